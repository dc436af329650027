"""An outermost call of a module, and where the members' rows are in its arguments."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map_only

from saltus.torch._axes import counts_up, divides, repeats, split
from saltus.torch._probe import is_dense
from saltus.torch._values import Unbatchable, Varied

# An argument up to this may choose a head or a task. A larger one is rather a counter.
LARGEST_CHOICE = 7


def kind_of(argument: object) -> Hashable:
    """What decides an argument's path through a module, as a rule."""
    if isinstance(argument, Tensor):
        return argument.dtype, *[size == 1 for size in argument.shape]
    chooses = (isinstance(argument, int) and 0 <= argument <= LARGEST_CHOICE) or (
        isinstance(argument, str) and argument.isidentifier()
    )
    return argument if chooses else type(argument).__name__


@dataclass
class Call:
    """After `find_rows`, its inputs have `rows` rows along `axis`, or it has no inputs."""

    name: str
    module: nn.Module
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    count: int
    axis: int = 0
    rows: int = 0

    def inputs(self) -> list[Tensor]:
        leaves = tree_leaves((self.args, self.kwargs))
        return [one for one in leaves if type(one) is Tensor and is_dense(one) and one.ndim]

    def find_rows(self, model: nn.Module, repeated_rows: set[int]) -> None:
        """`repeated_rows` are the lengths of what members.repeat has returned."""
        inputs, count = self.inputs(), self.count
        if count == 1 or not inputs:
            return
        for tensor in inputs:
            for axis, size in enumerate(tensor.shape[: max(1, tensor.ndim - 1)]):
                if not repeats(tensor, axis, count):
                    continue
                merely_constant = divides(count, tensor, 0) and repeats(tensor, axis, size)
                if axis == 0 or size in repeated_rows or not merely_constant:
                    self.axis, self.rows = axis, size
                    return
        buffers = set(map(id, model.buffers()))
        divided = [one for one in inputs if divides(count, one, 0) and id(one) not in buffers]
        divided.sort(key=counts_up)
        if divided and (self.module is model or not counts_up(divided[0])):
            self.rows = len(divided[0])
        elif self.module is model:
            raise ValueError(
                f"the model stands for {count} members, so the first dimension of its input must "
                f"hold equally many rows for each, but the shape is {tuple(inputs[0].shape)}; "
                "pass members.repeat(input)"
            )
        else:
            raise Unbatchable(f"{self.name} is called without rows for each member")

    def is_repeated(self) -> bool:
        inputs = filter(self._has_rows, self.inputs())
        return all(repeats(one, self.axis, self.count) for one in inputs)

    def copied(self, member: int | None = None, alone: bool = False) -> Any:
        """Copies of the arguments. With `member`, all have that one's rows, or it is alone."""
        given = self.args, self.kwargs
        kept = *self.module.modules(), *self.module.parameters()
        memo: dict[int, Any] = {id(one): one for one in kept}
        for tensor in tree_leaves(given):
            if isinstance(tensor, nn.Parameter | Varied):
                memo[id(tensor)] = tensor
            elif type(tensor) is Tensor:
                memo[id(tensor)] = twin = tensor.detach().clone()
                if member is not None and self._has_rows(tensor):
                    rows = split(tensor, self.axis, self.count)[member]
                    if alone:
                        memo[id(tensor)] = rows.clone()
                    else:
                        split(twin, self.axis, self.count).copy_(rows)
        try:
            return copy.deepcopy(given, memo)
        except TypeError:  # Such as a lock, which holds no results.
            return tree_map_only(Tensor, lambda one: memo.get(id(one), one), given)

    def _has_rows(self, tensor: Tensor) -> bool:
        fits = is_dense(tensor) and tensor.shape[self.axis : self.axis + 1] == (self.rows,)
        return fits and not counts_up(tensor)
