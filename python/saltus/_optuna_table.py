"""A study's trials as a table of numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from saltus._arrays import Array
from saltus._optuna_space import Axis


@dataclass(frozen=True)
class Table:
    """Places have a row for each trial, with NaN for a parameter that the trial did not use."""

    axes: Sequence[Axis]
    places: Array
    """Of the trials that have a result, from the oldest."""
    costs: Array
    """Their objectives, all finite and to be minimised."""
    excesses: Array
    """Their constraints, which hold at 0 and below."""
    lost: Array
    """The places of the trials that ended without a result."""
    running: Array

    @cached_property
    def numeric(self) -> Array:
        return np.array([not axis.choices for axis in self.axes])

    def rows(self, rows: Array) -> "Table":
        """With only these of the trials that have a result, in this order."""
        return replace(
            self, places=self.places[rows], costs=self.costs[rows], excesses=self.excesses[rows]
        )

    def distances(self, rows: Array, point: Array, spread: Array | float) -> Any:
        """Squared, in spreads. Another category is one away, and an unused parameter none."""
        offsets = np.nan_to_num(rows - point)
        return np.where(self.numeric, np.square(offsets / spread), offsets != 0).sum(axis=-1)


def places_of(axes: Mapping[str, Axis], trials: Sequence[Mapping[str, Any]]) -> Array:
    rows = [
        [axis.place(one[name]) if name in one else math.nan for name, axis in axes.items()]
        for one in trials
    ]
    return np.array(rows, float).reshape(len(trials), len(axes))


def tamed(columns: Array) -> Array:
    """Each infinity becomes a value a little beyond its column's others, and beyond 0."""
    columns = columns.copy()
    for column in columns.T:
        finite = column[np.isfinite(column)].clip(-1e100, 1e100)
        low, high = finite.min(initial=0), finite.max(initial=0)
        gap = high - low or 1
        column[:] = column.clip(low - gap, high + gap)
    return columns


def penalty_in(costs: Array) -> float:
    """The cost that stands for a failure: infinity, or a worst one that dwarfs all others."""
    values = np.unique(costs[np.isfinite(costs)]) / 2
    dwarfs = len(values) > 3 and (values[-1] - values[-2]) / 1000 > values[-2] - values[0]
    return 2 * float(values[-1]) if dwarfs else math.inf


def estimates(trials: Sequence[FrozenTrial], sign: float) -> dict[int, float]:
    """The costs that pruned trials were heading for, by their numbers.

    A trial stays as far behind as it was at its last step, and never beats a complete trial.
    """
    complete = [one for one in trials if one.state == TrialState.COMPLETE]
    complete = [one for one in complete if math.isfinite(one.value)]
    best = min((sign * one.value for one in complete), default=-math.inf)
    pruned: dict[int, list[FrozenTrial]] = {}
    for one in trials:
        if one.state == TrialState.PRUNED and one.last_step is not None:
            pruned.setdefault(one.last_step, []).append(one)
    costs = {}
    for step, group in pruned.items():
        pairs = [(one.intermediate_values.get(step, math.nan), one.value) for one in complete]
        then, final = sign * np.reshape([p for p in pairs if math.isfinite(p[0])], (-1, 2)).T
        if complete and len(then) == 0:
            continue
        slope = np.ptp(final) / np.ptp(then) if complete and np.ptp(then) > 0 else 1.0
        shift = np.median(final - slope * then) if complete else 0.0
        for one in group:
            if math.isfinite(reported := sign * one.intermediate_values[step]):
                costs[one.number] = max(slope * reported + shift, math.nextafter(best, math.inf))
    return costs


def table_of(
    axes: Mapping[str, Axis],
    finished: Sequence[FrozenTrial],
    running: Sequence[Mapping[str, Any]],
    signs: Sequence[float],
) -> Table:
    """Trials outside the present ranges are left out. A sign is -1 for what is maximised."""
    guessed = estimates(finished, signs[0]) if len(signs) == 1 else {}
    costs = np.full((len(finished), len(signs)), math.nan)
    for row, trial in zip(costs, finished, strict=True):
        complete = trial.state == TrialState.COMPLETE
        row[:] = np.multiply(signs, trial.values) if complete else guessed.get(trial.number, np.nan)
    limits = [trial.constraints for trial in finished]
    names = sorted({name for one in limits for name in one})
    excesses = np.array([[one.get(name, math.nan) for name in names] for one in limits])
    excesses = excesses.reshape(len(finished), len(names))
    # Optuna counts a missing constraint as met. A pruned trial may just not have come to it.
    unjudged = np.isnan(excesses).any(axis=1) & [one.number in guessed for one in finished]
    scored = (costs < [penalty_in(column) for column in costs.T]).all(axis=1) & ~unjudged
    places = places_of(axes, [trial.params for trial in finished])
    inside, busy = ~np.isinf(places).any(axis=1), places_of(axes, running)
    rows = inside & scored
    return Table(
        axes=list(axes.values()),
        places=places[rows],
        costs=tamed(costs[rows]),
        excesses=tamed(np.where(np.isnan(excesses), 0, excesses)[rows]),
        lost=places[inside & ~scored],
        running=busy[~np.isinf(busy).any(axis=1)],
    )
