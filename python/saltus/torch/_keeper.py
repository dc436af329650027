"""Keeps the weights and the optimizer's state for the search, which holds neither."""

import math
from pathlib import Path
from typing import NoReturn

import torch
from torch import Tensor

from saltus import _core
from saltus.torch._interrupts import Delay
from saltus.torch._rules import State
from saltus.torch._steps import Step, keeps_no_state
from saltus.torch._weights import Weight

# No value of a normal draw reaches 7, so no product of two reaches this.
LARGEST_NOISE = 49
# A generous bound on a direction, in units of the largest gradient so far or of 1.
LARGEST_GAIN = 1000


class Keeper:
    def __init__(self, rule: str, weights: list[Weight], logged: bool = False) -> None:
        self.rule = rule
        self.weights = weights
        self.states = {one: State(one.master, one.settings.rule_settings) for one in weights}
        self.starts = {
            one: one.mean.clone(memory_format=torch.contiguous_format)
            for one in weights
            if one.settings.decay_toward_start and one.settings.weight_decay
        }
        self._stateless = all(keeps_no_state(rule, state) for state in self.states.values())
        self._decay = max(one.settings.weight_decay for one in weights)
        self._rank = max(one.rank for one in weights)
        self._largest_of_type = min(torch.finfo(one.mean.dtype).max for one in weights)
        self._peak_gradient = 1.0
        self._bound = self._largest()
        if not math.isfinite(self._bound):
            name = next(one.name for one in weights if not one.master.isfinite().all())
            raise ValueError(f"{name} holds a value that is not finite")
        # Without a log, a change does harm only where a master would overwrite it.
        watched = [one for one in weights if logged or one.master is not one.mean]
        self._sampled = {one: sample_of(one.mean) for one in watched}
        self._changed()

    def for_search(self, checksum: int) -> _core.WeightKeeper:
        return _core.WeightKeeper(checksum, self.apply, self.save, self.load)

    def require_untouched(self) -> None:
        for weight, then, now in zip(self.weights, self._stamps, self._read_stamps(), strict=True):
            if then != now:
                refuse_change(weight)

    def require_same_samples(self) -> None:
        """A change through `.data` leaves no stamp."""
        for (weight, view), sample in zip(self._sampled.items(), self._samples, strict=True):
            if not torch.equal(view, sample):
                refuse_change(weight)

    def apply(self, step: _core.WeightStep) -> bool:
        limit = min(step.largest_weight, self._largest_of_type)
        if not self._stateless or self._bound + self._reach(step) > limit:
            self._bound = self._largest()
        expected = self._bound + self._reach(step)
        backup = {} if expected <= limit else {n: one.clone() for n, one in self._all().items()}
        with Delay():
            Step(step, self.rule, self.states, self.starts).take()
            taken = not backup or self._largest() <= limit
            if not taken:
                self._replace(backup)
            self._bound = expected
            self._changed()
        return taken

    def save(self, path: Path) -> None:
        from safetensors.torch import save_file

        save_file(self._all(), path)

    def load(self, path: Path) -> None:
        from safetensors.torch import load_file

        with Delay():
            self._replace(load_file(path))
            self._bound = self._largest()
            self._changed()

    def _reach(self, step: _core.WeightStep) -> float:
        """How far the step can move a weight, so that only a risky one needs a backup."""
        gradient = LARGEST_NOISE * math.sqrt(self._rank) * sum(map(abs, step.coefficients))
        self._peak_gradient = max(self._peak_gradient, gradient)
        if not self._stateless:
            gradient = LARGEST_GAIN * (
                self._peak_gradient if self.rule == "sgd" else 1 + self._bound
            )
        return max(step.learning_rates) * (gradient + 2 * self._decay * self._bound)

    def _largest(self) -> float:
        ends = [end for weight in self.weights for end in torch.aminmax(weight.master)]
        return float(
            torch.stack([end.to(ends[0].device, torch.float32) for end in ends]).abs().max()
        )

    def _all(self) -> dict[str, Tensor]:
        tensors = {weight.name: weight.master for weight in self.weights}
        for weight, state in self.states.items():
            tensors.update((f"{weight.name}/{name}", one) for name, one in state.arrays.items())
        return tensors

    def _replace(self, tensors: dict[str, Tensor]) -> None:
        for weight, state in self.states.items():
            weight.master.copy_(tensors[weight.name])
            weight.publish()
            state.arrays.clear()
            for name, values in tensors.items():
                if name.startswith(f"{weight.name}/"):
                    state.array(name.rpartition("/")[2]).copy_(values)

    def _changed(self) -> None:
        self._stamps = self._read_stamps()
        self._samples = [view.clone() for view in self._sampled.values()]
        torch.clear_autocast_cache()

    def _read_stamps(self) -> list[tuple[int, int]]:
        with torch._C.DisableTorchFunctionSubclass():
            return [(one.parameter._version, one.parameter.data_ptr()) for one in self.weights]


def sample_of(tensor: Tensor) -> Tensor:
    """A view of about a thousand values."""
    side = max(1, round(1024 ** (1 / max(1, tensor.ndim))))
    return tensor[tuple(slice(None, None, max(1, size // side)) for size in tensor.shape)]


def refuse_change(weight: Weight) -> NoReturn:
    raise ValueError(
        f"{weight.name} was changed or moved during the run, but a run's log can rebuild only the "
        "steps that Saltus took; finish this run, and start another"
    )
