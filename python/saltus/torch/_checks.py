"""Checks that a call of a module gives a member what its own weights would.

The call runs several times, on copies of its arguments:
1. All members have the last member's noise and rows, and every operation is compared with torch's
   own on really perturbed weights.
2. Each member has its own noise, and the last member's results must not change.
3. The first and the last member run alone, and must get what they get in the batch.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from saltus.torch._axes import Axes, Guess, distance, divides, length, repeats, split
from saltus.torch._batch import Batch
from saltus.torch._calls import Call
from saltus.torch._noise import Noise, Uniform
from saltus.torch._probe import Probe, gpus_of, is_dense
from saltus.torch._state import state_kept
from saltus.torch._values import Refused, Unbatchable, Varied
from saltus.torch._weights import Weight

# The first two passes use the same kernels on the same shapes, so they usually agree to the bit.
SHARE_OF_EFFECT = 1e-3
FATAL = (Refused, torch.OutOfMemoryError, MemoryError)


class Checker:
    def __init__(self, batch: Batch, weights: Sequence[Weight], call: Call) -> None:
        self.batch = batch
        self.weights = weights
        self.call = call
        self.count = batch.count
        self.unsure = False

    def confirmed(self, known: Axes) -> Axes:
        """The known axes, and those of any new places. Raises Unbatchable if none pass."""
        count, call = self.count, self.call
        if count == 1:
            self._pass(self.batch.noise, self._probe(), known, call.copied())
            return known
        rows = call.rows or count
        failures = []
        for unit in dict.fromkeys((rows, count, None)):
            axes, guess = dict(known), Guess(count, call.axis, rows, unit)
            try:
                self._compare(guess, axes)
            except FATAL:
                raise
            except Unbatchable as error:
                failures.append(str(error))
            except Exception as error:
                # If the fault is the module's own, it will occur again for a single member.
                failures.append(f"{call.name} raised {error!r} for several members")
            else:
                self.unsure = guess.unsure
                return axes
        raise Unbatchable(failures[0])

    def _compare(self, guess: Guess, axes: Axes) -> None:
        noise, call = self.batch.noise, self.call
        first, second = self._probe(guess), self._probe()
        alike = self._pass(Uniform(noise), first, axes, call.copied(-1))
        if not first.saw_weights:
            return
        own = self._pass(noise, second, axes, call.copied(-1))
        second.require_unpooled(own)
        places = [self._rows_of(a, b, self._candidates(a)) for a, b in zip(alike, own, strict=True)]
        if first.witness and second.witness:
            self._rows_of(first.witness[0], second.witness[0], [first.witness[1]])
        if call.rows and not second.drew_at_random:
            effects = [
                0 if axis is None else distance(*(split(one, axis, self.count)[0] for one in pair))
                for axis, *pair in zip(places, alike, own, strict=True)
            ]
            del alike
            if not call.is_repeated():
                own = self._pass(noise, self._probe(), axes, call.copied())
            for member in (0, self.count - 1):
                self._compare_alone(member, zip(own, places, effects, strict=True), second.rounding)

    def _candidates(self, output: Tensor) -> list[int]:
        if isinstance(output, Varied):
            return []
        repeating = [axis for axis in range(output.ndim) if repeats(output, axis, self.count)]
        return [self.call.axis, *repeating]

    def _rows_of(self, alike: Tensor, own: Tensor, candidates: list[int]) -> int | None:
        """The axis along which the last member's part stayed the same, if the rest changed."""
        if isinstance(alike, Varied) and isinstance(own, Varied):
            if self.call.rows:
                raise Unbatchable(f"an output of {self.call.name} has no rows for the members")
            return None
        if alike.shape == own.shape:
            if torch.equal(alike, own):
                return None
            for axis in candidates:
                if same_last(alike, own, axis, self.count):
                    return axis
        raise Unbatchable(f"{self.call.name} mixes its input's rows, or does not keep their order")

    def _compare_alone(
        self, member: int, outputs: Iterable[tuple[Tensor, int | None, float]], rounding: float
    ) -> None:
        """Each output of the batch comes with its members' axis and the noise's effect on it."""
        noise, arguments = self.batch.noise.of_member(member), self.call.copied(member, alone=True)
        try:
            alone = self._pass(noise, self._probe(), {}, arguments, fixed_axis=0)
        except FATAL:
            raise
        except Exception:
            return  # Some arguments, such as a cache, cannot be cut down to one member.
        for expected, (output, axis, effect) in zip(alone, outputs, strict=False):
            if axis is None or not output.is_floating_point() or isinstance(expected, Varied):
                continue
            got = split(output, axis, self.count)[member]
            allowed = rounding * length(got) + SHARE_OF_EFFECT * effect
            if got.shape == expected.shape and distance(got, expected) > allowed:
                raise Unbatchable(
                    f"what {self.call.name} gives a member depends on the rest of the batch"
                )

    def _probe(self, guess: Guess | None = None) -> Probe:
        return Probe(self.weights, guess, self.call.module.training)

    def _pass(
        self, noise: Noise, probe: Probe, axes: Axes, arguments: Any, fixed_axis: int | None = None
    ) -> list[Tensor]:
        batch, (args, kwargs) = self.batch, arguments
        outer = batch.noise
        with state_kept(self.call.module), torch.random.fork_rng(gpus_of(self.weights)):
            batch.noise, batch.count = noise, noise.count
            batch.axes, batch.probe, batch.fixed_axis = axes, probe, fixed_axis
            try:
                with probe:
                    outputs = self.call.function(*args, **kwargs)
            finally:
                batch.noise, batch.count = outer, outer.count
                batch.axes = batch.probe = batch.fixed_axis = None
                failure, batch.failure = probe.refusal or batch.failure, None
                if failure is not None:
                    raise failure
        return [one for one in tree_leaves(outputs) if isinstance(one, Varied) or is_dense(one)]


def same_last(alike: Tensor, own: Tensor, axis: int, count: int) -> bool:
    """Whether the last member's part is the same, in proportion to how the first's differs."""
    if not divides(count, alike, axis):
        return False
    first, second = split(alike, axis, count), split(own, axis, count)
    allowed = SHARE_OF_EFFECT * distance(first[0], second[0])
    if alike.dtype in (torch.float32, torch.float64):
        allowed += 4 * torch.finfo(alike.dtype).eps * length(first[-1])
    return distance(first[-1], second[-1]) <= allowed
