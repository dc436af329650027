"""Products with a factored matrix. Each costs one product with the mean, and two thin ones.

Inputs and results have the members along their first dimension.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from saltus.torch._values import Factored


def cast_as_autocast(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Autocast does not reach operations that write in place."""
    device = tensors[0].device.type
    if not torch.is_autocast_enabled(device) or tensors[0].dtype == torch.float64:
        return tensors
    return tuple(one.to(torch.get_autocast_dtype(device)) for one in tensors)


def linear(x: Tensor, matrix: Factored, bias: Tensor | None) -> Tensor:
    """x W^T + bias, where the bias has the shape [members, outputs] or [outputs]."""
    noise = matrix.batch.noise
    x, mean, a, b = cast_as_autocast(x, matrix.like, *matrix.factors())
    (outputs, inputs), draws, rank = mean.shape, noise.draws, a.shape[1]
    sides, rows = len(noise.signs), math.prod(x.shape[1:-1])
    flat = x.reshape(draws, sides * rows, x.shape[-1])
    thin = torch.bmm(b, flat.mT).view(draws, rank, sides, rows).mul_(noise.signs_like(x))
    if rank > 1:
        result = torch.bmm(thin.flatten(2).mT, a).view(draws, sides, rows, outputs)
    else:
        thin, a = thin.view(draws, sides, rows, 1), a.unsqueeze(1)
    if bias is None:
        result = result if rank > 1 else thin * a
    else:
        bias = (bias.view(draws, sides, 1, outputs) if bias.ndim > 1 else bias).to(x.dtype)
        result = result.add_(bias) if rank > 1 else torch.addcmul(bias, thin, a)
    # The large term comes last, so that a half-precision sum is rounded only once.
    result = result.contiguous().view(draws * sides * rows, outputs)
    result.addmm_(flat.view(-1, inputs) if flat.is_contiguous() else flat.flatten(0, 1), mean.T)
    return result.view(*x.shape[:-1], outputs)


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
    """`convolve` takes the input, the kernel and the number of groups. b acts as one more kernel."""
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
