"""One step of the optimizer, from a coefficient for each draw."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import torch
from torch import Tensor

from saltus import _core
from saltus.torch._module import BLOCK
from saltus.torch._rules import DIRECTIONS, State
from saltus.torch._weights import Weight

# The order of a sum decides its rounding, so a replay needs the same runs of draws.
RUN_BYTES = 1 << 22


def keeps_no_state(rule: str, state: State) -> bool:
    return rule == "sgd" and not state["momentum"]


class Step:
    """Holds at most one tensor's gradient at a time, and none with plain SGD."""

    def __init__(
        self,
        step: _core.WeightStep,
        rule: str,
        states: dict[Weight, State],
        starts: dict[Weight, Tensor],
    ) -> None:
        self.generation, self.count = step.generation, step.count
        self.rates, self.max_speeds = step.learning_rates, step.max_speeds
        self.rule = rule
        self.states = states
        self.starts = starts
        values = step.coefficients
        self.flat = not any(values)
        self.coefficients = cache(
            lambda dtype, device: torch.tensor(values, dtype=dtype, device=device)
        )

    def take(self) -> None:
        scales = self.clipping()
        if self.rule == "clip_up":
            self.take_clip_up(scales)
            return
        for weight, state in self.states.items():
            rate, scale = self.rates[weight.index], scales[weight.settings.clip_group]
            if keeps_no_state(self.rule, state):
                self.decay(weight, rate)
                self.add_gradient(weight, weight.master, -rate * scale)
            else:
                x = DIRECTIONS[self.rule](self.adjusted(weight, scale), state, self.count)
                if not weight.settings.decay_in_gradient:
                    self.add_decay(weight, x)
                weight.master.sub_(trusted(x, state) if self.rule == "lamb" else x, alpha=rate)
            weight.publish()

    def take_clip_up(self, scales: dict[int, float]) -> None:
        def adjusted(weight: Weight) -> Tensor:
            return self.adjusted(weight, scales[weight.settings.clip_group])

        size = joint_norm(map(adjusted, self.states))
        for weight, state in self.states.items():
            if rate := self.rates[weight.index]:
                velocity = state.array("velocity").mul_(state["momentum"])
                velocity.add_(adjusted(weight), alpha=rate / size if size else 0)
            else:
                state.array("velocity").zero_()
        speed = joint_norm(state.array("velocity") for state in self.states.values())
        for weight, state in self.states.items():
            limit = self.max_speeds[weight.index]
            if not weight.settings.decay_in_gradient:
                self.decay(weight, self.rates[weight.index])
            weight.master.sub_(state.array("velocity").mul_(limit / speed if speed > limit else 1))
            weight.publish()

    def clipping(self) -> dict[int, float]:
        """The factor of each group's gradients."""
        groups = defaultdict(list)
        for weight in self.states:
            groups[weight.settings.clip_group].append(weight)
        scales = {-1: 1.0}
        for group in groups.keys() - {-1}:
            limit = groups[group][0].settings.clip_norm
            scales[group] = limit / max(limit, joint_norm(map(self.gradient, groups[group])))
        return scales

    def add_gradient(self, weight: Weight, target: Tensor, scale: float) -> Tensor:
        if self.flat:
            return target
        coefficients = self.coefficients(target.dtype, target.device)
        for run in weight.runs(len(coefficients), RUN_BYTES):
            a, b = weight.factors(weight.draw(self.generation, run.start, run.stop - run.start))
            if weight.rows:
                (a if weight.rows < weight.columns else b).mul_(coefficients[run, None, None])
                target.view(weight.rows, -1).addmm_(
                    a.flatten(0, 1).T, b.flatten(0, 1), alpha=scale / math.sqrt(weight.rank)
                )
            else:
                target.view(-1).addmv_(b[:, 0].T, coefficients[run], alpha=scale)
        return target

    def gradient(self, weight: Weight, scale: float = 1) -> Tensor:
        return self.add_gradient(weight, torch.zeros_like(weight.master), scale)

    def adjusted(self, weight: Weight, scale: float) -> Tensor:
        h = self.gradient(weight, scale)
        if weight.settings.decay_in_gradient:
            self.add_decay(weight, h)
        return h

    def add_decay(self, weight: Weight, target: Tensor) -> None:
        if decay := weight.settings.weight_decay:
            start = self.starts.get(weight)
            target.add_(weight.master if start is None else weight.master - start, alpha=decay)

    def decay(self, weight: Weight, rate: float) -> None:
        share = rate * weight.settings.weight_decay
        if share and weight not in self.starts:
            weight.master.sub_(weight.master, alpha=share)
        elif share:
            blocks = weight.master.view(-1).split(BLOCK), self.starts[weight].view(-1).split(BLOCK)
            for block, start in zip(*blocks, strict=True):
                block.lerp_(start.to(block.dtype), share)


def joint_norm(tensors: Iterable[Tensor]) -> float:
    norms = [
        torch.linalg.vector_norm(block) for one in tensors for block in one.view(-1).split(BLOCK)
    ]
    return math.hypot(*map(float, norms))


def trusted(direction: Tensor, state: State) -> Tensor:
    """LAMB's scaling to the norm of the weights."""
    wanted = min(joint_norm([state.master]), state["max_weight_norm"] or math.inf)
    size = joint_norm([direction])
    return direction.mul_(wanted / size) if wanted and size else direction
