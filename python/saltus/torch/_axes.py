"""Which dimension of a plain tensor runs over the members."""

from collections.abc import Hashable

import torch
from torch import Tensor, nn

from saltus.torch._values import Unbatchable

# An axis for each place where a plain tensor meets a trained one. None means that the tensor is
# the same for all members, as positions are.
Axes = dict[Hashable, int | None]


class Unchecked(Unbatchable):
    """A call took a path through the module that its check did not take."""


def split(tensor: Tensor, axis: int | None, count: int) -> Tensor:
    """A view with the members along a new first dimension."""
    if axis is None:
        return tensor.expand(count, *tensor.shape)
    shape = tuple(tensor.shape)
    apart = tensor.view(*shape[:axis], count, shape[axis] // count, *shape[axis + 1 :])
    return apart.movedim(axis, 0) if axis else apart


def join(tensor: Tensor, axis: int) -> Tensor:
    return (
        tensor.movedim(0, axis).flatten(axis, axis + 1).contiguous()
        if axis
        else tensor.flatten(0, 1)
    )


def divides(count: int, tensor: Tensor, axis: int) -> bool:
    return bool(
        axis < tensor.ndim and tensor.shape[axis] >= count and tensor.shape[axis] % count == 0
    )


def length(tensor: Tensor) -> float:
    """The Euclidean norm of the finite values."""
    exact = torch.promote_types(tensor.dtype, torch.float32)
    return float(torch.linalg.vector_norm(tensor.to(exact).nan_to_num(0, 0, 0)))


def distance(first: Tensor, second: Tensor) -> float:
    exact = torch.promote_types(first.dtype, torch.float32)
    return length(first.to(exact) - second.to(exact))


def repeats(tensor: Tensor, axis: int, count: int) -> bool:
    """Whether it holds `count` copies of something along the axis, to rounding."""
    if not divides(count, tensor, axis):
        return False
    parts = split(tensor, axis, count)
    if not tensor.is_floating_point():
        return bool((parts == parts[:1]).all())
    rounding = min(100 * torch.finfo(tensor.dtype).eps, 1e-3) * length(parts[0])
    return bool(distance(parts, parts[:1]) <= rounding * count**0.5)


def counts_up(tensor: Tensor) -> bool:
    """Whether it looks like torch.arange, and so like positions."""
    if tensor.ndim != 1 or tensor.dtype not in (torch.int32, torch.int64) or len(tensor) < 2:
        return False
    return bool((tensor.diff() == 1).all())


class Guess:
    """Guesses axes while all members have the same weights and inputs. A check must confirm them.

    A tensor then repeats along its members' axis, unless it depends on earlier calls, as a cache
    does. One that does not repeat is taken to be the members' if `unit` divides its size.
    """

    def __init__(self, count: int, axis: int, rows: int, unit: int | None) -> None:
        self.count = count
        self.axis = axis
        self.rows = rows
        self.unit = unit
        self.unsure = False

    def __call__(self, tensor: Tensor, dimensions: int) -> int | None:
        """Only the first `dimensions` are candidates."""
        if isinstance(tensor, nn.Parameter):
            return None
        if found := [axis for axis in range(dimensions) if repeats(tensor, axis, self.count)]:
            self.unsure |= len(found) > 1 and tensor.is_floating_point() and not tensor.any()
            return min(found, key=lambda axis: (tensor.shape[axis] % self.rows, axis != self.axis))
        fits = self.unit and self.axis < dimensions and divides(self.unit, tensor, self.axis)
        return self.axis if fits and not counts_up(tensor) else None
