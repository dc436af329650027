"""Products with a factored matrix. Each costs one product with the mean, and two thin ones.

Inputs and results have the members in order along their first dimension.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from saltus.torch._values import Factored

# In half precision the CPU takes longer to set up a product of so few values than to compute it.
HAND_PRODUCT = 1 << 17


def cast_as_autocast(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Autocast does not reach operations that write in place."""
    device = tensors[0].device.type
    if not torch.is_autocast_enabled(device) or tensors[0].dtype == torch.float64:
        return tensors
    return tuple(one.to(torch.get_autocast_dtype(device)) for one in tensors)


class Linear:
    """A matrix's operands in the shapes that its product needs, since every view costs time."""

    def __init__(self, matrix: Factored) -> None:
        self.noise = noise = matrix.batch.noise
        self.mean, a, self.b = cast_as_autocast(matrix.like, *matrix.factors())
        self.draws, self.sides, self.rank = noise.draws, len(noise.signs), a.shape[1]
        self.outputs, self.device_type = len(self.mean), a.device.type
        self.a = a if self.rank > 1 else a.unsqueeze(1)
        self.signs = noise.signs_like(a)[..., None]
        self.half = a.element_size() == 2
        self.transposed, self.b_row = self.mean.T, self.b.unsqueeze(1)
        self.by_hand = HAND_PRODUCT if self.half and a.is_cpu and self.rank == 1 else -1

    @staticmethod
    def of(matrix: Factored) -> "Linear":
        noise, kept = matrix.batch.noise, matrix.prepared
        if kept is None or kept.noise is not noise or torch.is_autocast_enabled(kept.device_type):
            kept = Linear(matrix)
            if noise.keeps(matrix.origin) and not torch.is_autocast_enabled(kept.device_type):
                matrix.prepared = kept
        return kept  # type: ignore[no-any-return]

    def __call__(self, x: Tensor, bias: Tensor | None) -> Tensor:
        """x W^T + bias, where the bias has the shape [members, outputs] or [outputs]."""
        if self.half and torch.is_autocast_enabled(self.device_type):
            (x,) = cast_as_autocast(x)
        *leading, inputs = x.shape
        draws, sides, total = self.draws, self.sides, math.prod(leading)
        rows = total // (draws * sides)
        if total * inputs <= self.by_hand:
            thin = (x.reshape(draws, sides, rows, inputs) * self.b_row).sum(-1, True)
        else:
            # With b on the left, the CPU's kernel is up to ten times as fast.
            thin = torch.bmm(self.b, x.reshape(draws, sides * rows, inputs).mT)
            thin = (thin if self.rank == 1 else thin.mT).view(draws, sides, rows, self.rank)
        thin.mul_(self.signs)
        if bias is not None:
            bias = (bias.view(draws, sides, 1, -1) if bias.ndim > 1 else bias).to(x.dtype)
        if self.rank == 1 and not self.half and bias is None:
            result = functional.linear(x, self.mean).contiguous()
            result.view(draws, sides, rows, self.outputs).addcmul_(thin, self.a)
            return result
        if self.rank == 1:
            result = thin * self.a if bias is None else torch.addcmul(bias, thin, self.a)
        else:
            result = torch.bmm(thin.flatten(1, 2), self.a).view(draws, sides, rows, self.outputs)
            result = result if bias is None else result.add_(bias)
        # The large term comes last, so that a half-precision sum is rounded only once.
        result = result.reshape(total, self.outputs)
        result.addmm_(x.reshape(total, inputs), self.transposed)
        return result.view(*leading, self.outputs)


def rows_at(ids: Tensor, matrix: Factored) -> Tensor:
    noise = matrix.batch.noise
    result = torch.embedding(matrix.like, ids.contiguous())
    ids = ids.reshape(noise.draws, len(noise.signs), -1).long()
    by_draw = result.view(*ids.shape, result.shape[-1])
    for run, factors in noise.factors_in_runs(matrix.origin):
        a, b = matrix.select(*factors)
        for k in range(a.shape[1]):
            thin = a[:, k].gather(1, ids[run].flatten(1)).view(ids[run].shape)
            by_draw[run].addcmul_(thin.mul_(noise.signs_like(a))[..., None], b[:, k, None, None])
    return result


def convolution(
    x: Tensor, kernel: Factored, groups: int, convolve: Callable[[Tensor, Tensor, int], Tensor]
) -> Tensor:
    """`convolve` takes the input, the kernel and the number of groups."""
    noise = kernel.batch.noise
    x, mean, a, b = cast_as_autocast(x, kernel.like, *kernel.factors())
    draws, rank, sides = noise.draws, a.shape[1], len(noise.signs)
    result = convolve(x.flatten(0, 1), mean, groups)
    space = result.shape[2:]
    # With the draws as groups, each draw's rows meet only its own b.
    by_draw = x.reshape(draws, -1, mean.shape[1], *x.shape[3:]).transpose(0, 1).flatten(1, 2)
    thin = convolve(by_draw, b.reshape(draws * rank, *mean.shape[1:]), draws)
    thin = thin.unflatten(1, (draws, rank)).movedim(0, 2).unflatten(2, (sides, -1, groups, 1))
    ones = (1,) * len(space)
    thin = thin * noise.signs_like(thin).view(sides, 1, 1, 1, *ones)
    target = result.unflatten(1, (groups, -1)).unflatten(0, (draws, sides, -1))
    for k in range(rank):
        target.addcmul_(thin[:, k], a[:, k].view(draws, 1, 1, groups, -1, *ones))
    return result.unflatten(0, x.shape[:2])
