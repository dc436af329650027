"""Checks that a call of a module gives a member what its own weights would.

The call runs twice, on copies of its arguments. In the first pass all members have the last
member's noise, and every operation is compared with torch's own on really perturbed weights. In
the second pass each member has its own noise, and the last member's results must not change.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map_only

from saltus.torch._axes import Axes, Guess, counts_up, distance, divides, length, repeats, split
from saltus.torch._batch import Batch
from saltus.torch._module import BLOCK
from saltus.torch._noise import Noise, Uniform
from saltus.torch._probe import Probe, gpus_of, is_dense
from saltus.torch._values import Refused, Unbatchable, Varied
from saltus.torch._weights import Weight

Function = Callable[..., Any]
# The two passes use the same kernels on the same shapes, so they usually agree to the bit.
SHARE_OF_EFFECT = 1e-3


@dataclass
class Call:
    """A call of a module's forward. Its inputs have `rows` rows along `axis`, or it has none."""

    name: str
    module: nn.Module
    forward: Function
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    axis: int = 0
    rows: int = 0


@contextmanager
def state_kept(module: nn.Module) -> Iterator[None]:
    """Undoes what a pass changes in the attributes and the small buffers of a module."""
    homes: list[Any] = [vars(one) for one in module.modules()]
    homes += [one for home in homes for one in home.values() if type(one) in (dict, list)]
    contents = [home.copy() for home in homes]
    held = [one for home in homes for one in (home.values() if type(home) is dict else home)]
    tensors = [one for one in held if type(one) is Tensor and one.numel() <= 16 * BLOCK]
    copies = [(one, one.clone()) for one in tensors if is_dense(one)]
    try:
        yield
    finally:
        for home, content in zip(homes, contents, strict=True):
            if isinstance(home, dict):
                home.clear()
                home.update(content)
            else:
                home[:] = content
        for tensor, values in copies:
            if not torch.equal(tensor, values):
                tensor.copy_(values)


class Checker:
    def __init__(self, batch: Batch, weights: Sequence[Weight], call: Call) -> None:
        self.batch = batch
        self.weights = weights
        self.call = call

    def confirmed(self, known: Axes) -> Axes:
        """The known axes, and those of any new places. Raises Unbatchable if none pass."""
        count, call = self.batch.count, self.call
        if count == 1:
            self._pass(self.batch.noise, Probe(self.weights, None), known)
            return known
        rows = call.rows or count
        failures = []
        for unit in dict.fromkeys((rows, count, None)):
            axes = dict(known)
            try:
                self._compare(Guess(count, call.axis, rows, unit), axes)
                return axes
            except (Refused, torch.OutOfMemoryError, MemoryError):
                raise
            except Unbatchable as error:
                failures.append(str(error))
            except Exception as error:
                # If the fault is the module's own, it will occur again for a single member.
                failures.append(f"{call.name} raised {error!r} for several members")
        raise Unbatchable(failures[0])

    def _compare(self, guess: Guess, axes: Axes) -> None:
        noise, count = self.batch.noise, self.batch.count
        first, second = Probe(self.weights, guess), Probe(self.weights, None)
        alike = self._pass(Uniform(noise), first, axes)
        own = self._pass(noise, second, axes)
        pairs = [(a, b, self._axes_of(a)) for a, b in zip(alike, own, strict=True)]
        if first.witness and second.witness:
            pairs.append((first.witness[0], second.witness[0], [first.witness[1]]))
        for a, b, candidates in pairs:
            if isinstance(a, Varied) and isinstance(b, Varied):
                if self.call.rows:
                    raise Unbatchable(f"an output of {self.call.name} has no rows for the members")
            elif not (
                a.shape == b.shape
                and (torch.equal(a, b) or any(same_last(a, b, axis, count) for axis in candidates))
            ):
                raise Unbatchable(
                    f"{self.call.name} mixes the rows of its input, or does not keep them in order"
                )

    def _axes_of(self, output: Tensor) -> list[int]:
        if isinstance(output, Varied):
            return []
        repeating = (axis for axis in range(output.ndim) if repeats(output, axis, self.batch.count))
        return [self.call.axis, *repeating]

    def _pass(self, noise: Noise, probe: Probe, axes: Axes) -> list[Tensor]:
        batch, call = self.batch, self.call
        args, kwargs = self._arguments()
        outer = batch.noise, batch.axes
        with state_kept(call.module), torch.random.fork_rng(gpus_of(self.weights)):
            batch.noise, batch.axes, batch.probe = noise, axes, probe
            try:
                with probe:
                    outputs = call.forward(*args, **kwargs)
            finally:
                (batch.noise, batch.axes), batch.probe = outer, None
                failure, batch.failure = probe.refusal or batch.failure, None
                if failure is not None:
                    raise failure
        return [one for one in tree_leaves(outputs) if isinstance(one, Varied) or is_dense(one)]

    def _arguments(self) -> Any:
        """Copies, in which every member has the last member's rows."""
        call, count = self.call, self.batch.count
        given = call.args, call.kwargs
        memo: dict[int, object] = {id(one): one for one in call.module.modules()}
        memo.update((id(weight.parameter), weight.parameter) for weight in self.weights)
        memo.update((id(one), one) for one in tree_leaves(given) if isinstance(one, nn.Parameter))
        for tensor in tree_leaves(given):
            if type(tensor) is not Tensor or id(tensor) in memo:
                continue
            twin = memo[id(tensor)] = tensor.detach().clone()
            fits = is_dense(tensor) and tensor.shape[call.axis : call.axis + 1] == (call.rows,)
            if fits and not counts_up(tensor):
                split(twin, call.axis, count).copy_(split(tensor, call.axis, count)[-1])
        try:
            return copy.deepcopy(given, memo)
        except TypeError:  # Such as a lock, which holds no results.
            return tree_map_only(Tensor, lambda one: memo.get(id(one), one), given)


def same_last(alike: Tensor, own: Tensor, axis: int, count: int) -> bool:
    """Whether the last member's part is the same, in proportion to how the others' parts differ."""
    if not divides(count, alike, axis):
        return False
    first, second = split(alike, axis, count), split(own, axis, count)
    allowed = SHARE_OF_EFFECT * distance(first[0], second[0])
    if alike.dtype in (torch.float32, torch.float64):
        allowed += 4 * torch.finfo(alike.dtype).eps * length(first[-1])
    return distance(first[-1], second[-1]) <= allowed
