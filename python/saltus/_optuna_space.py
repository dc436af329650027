"""A study's distributions as axes, on which every value has a place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from optuna.distributions import CategoricalDistribution, IntDistribution
from optuna.trial import FrozenTrial


@dataclass(frozen=True)
class Numbers:
    """Floats or integers. Their places run from 0 to 1, with an equal share for each step."""

    low: float
    high: float
    step: float | None
    log: bool
    whole: bool
    choices = 0

    def _scaled(self, value: Any) -> float:
        # Halves keep the widest range finite.
        return math.log(value) if self.log else float(value) / 2

    def _ends(self) -> tuple[float, float]:
        half = (self.step or 0) / 2
        return self._scaled(self.low - half), self._scaled(self.high + half)

    def place(self, value: Any) -> float:
        """It is infinite for a value that the axis does not have."""
        if not isinstance(value, int | float | np.number) or not self.low <= value <= self.high:
            return math.inf
        first, last = self._ends()
        return (self._scaled(value) - first) / (last - first) if last > first else 0.5

    def value(self, place: float) -> Any:
        if not 0 < place < 1:
            return self.low if place <= 0 else self.high
        first, last = self._ends()
        scaled = (1 - place) * first + place * last
        return self.nearest(math.exp(scaled) if self.log else 2 * scaled)

    def nearest(self, value: Any) -> Any:
        if self.step is not None:
            value = self.low + round((value - self.low) / self.step) * self.step
        return (int if self.whole else float)(min(max(value, self.low), self.high))

    def cell(self, place: float) -> float:
        """The distance to the next value, which is 0 without a step."""
        if self.step is None:
            return 0.0
        value, (first, last) = self.value(place), self._ends()
        return (self._scaled(value + self.step) - self._scaled(value)) / (last - first)


@dataclass(frozen=True)
class Categories:
    """A category's place is its index."""

    distribution: Any

    @property
    def choices(self) -> int:
        return len(self.distribution.choices)

    def place(self, value: Any) -> float:
        try:
            return float(self.distribution.to_internal_repr(value))
        except ValueError:
            return math.inf

    def value(self, place: float) -> Any:
        return self.distribution.choices[int(place)]

    def cell(self, place: float) -> float:
        return 1.0


Axis: TypeAlias = Numbers | Categories


def axis_of(distribution: Any) -> Axis:
    if isinstance(distribution, CategoricalDistribution):
        return Categories(distribution)
    whole = isinstance(distribution, IntDistribution)
    return Numbers(distribution.low, distribution.high, distribution.step, distribution.log, whole)


def axes_of(trials: Sequence[FrozenTrial]) -> dict[str, Axis]:
    """Each parameter that varies, in its latest range, or in all of them if it keeps changing."""
    seen: dict[str, list[Any]] = {}
    for trial in trials:
        for name, distribution in trial.distributions.items():
            seen.setdefault(name, []).append(distribution)
    axes: dict[str, Axis] = {}
    for name, ranges in sorted(seen.items()):
        latest = ranges[-1]
        axis = axis_of(latest)
        if isinstance(axis, Numbers) and any(one != latest for one in ranges[-4:]):
            alike = [one for one in ranges if type(one) is type(latest) and one.log == latest.log]
            low, high = min(one.low for one in alike), max(one.high for one in alike)
            axis = replace(axis, low=low, high=high)
        if axis.low < axis.high if isinstance(axis, Numbers) else axis.choices > 1:
            axes[name] = axis
    return axes
