"""Optuna's side of the sampler. All that it knows comes from the study's trials."""

import math
import secrets
import threading
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any
from zlib import crc32

import numpy as np
from optuna.samplers import BaseSampler
from optuna.study import Study, StudyDirection
from optuna.trial import FrozenTrial, TrialState

from saltus._optuna_search import propose
from saltus._optuna_space import Axis, Categories, Numbers, axes_of, axis_of
from saltus._optuna_table import table_of


def whole(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} = {value!r}: must be a whole number, and at least {least}")
    return int(value)


class Sampler(BaseSampler):  # type: ignore[misc, unused-ignore]
    """Chooses each trial's parameters with Saltus, from the study's earlier trials.

    Args:
        seed: Makes a study repeat exactly, if its trials run one after another.
        n_startup_trials: So many trials are spread evenly before the search begins. Enqueued and
            added trials count.
        constraints_func: Gets each complete trial, and returns numbers that must be at most 0.
            Those of `trial.set_constraint` count too.
    """

    __module__ = "saltus.optuna"

    def __init__(
        self,
        *,
        seed: int | None = None,
        n_startup_trials: int = 10,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
    ) -> None:
        if constraints_func is not None and not callable(constraints_func):
            raise ValueError(f"constraints_func = {constraints_func!r}: must be callable")
        self._seed = secrets.randbits(64) if seed is None else whole("seed", seed, 0)
        self._startup = whole("n_startup_trials", n_startup_trials, 1)
        self._constraints_func = constraints_func
        self._forget_plans()

    def _forget_plans(self) -> None:
        # The values meant for each running trial, by its study's name and its number.
        self._plans: dict[tuple[Any, ...], dict[str, Any]] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: one for name, one in vars(self).items() if name not in ("_plans", "_lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self._forget_plans()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, Any]:
        """Nothing, because a parameter's range is only certain once the trial asks for it."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, Any]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        """The first call for a trial plans all of its parameters together."""
        axis, key = axis_of(param_distribution), key_of(study, trial)
        with self._lock:
            if key not in self._plans:
                self._plans[key] = self._plan(study, trial)
            plan = self._plans[key]
        if param_name in plan:
            value = plan[param_name]
            if isinstance(axis, Numbers) and isinstance(value, int | float):
                return axis.nearest(value)
            if isinstance(axis, Categories) and math.isfinite(place := axis.place(value)):
                return axis.value(place)
        return self._spread(trial.number, param_name, axis)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        """An earlier study of the same name may have left a plan."""
        with self._lock:
            self._plans.pop(key_of(study, trial), None)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            self._plans.pop(key_of(study, trial), None)
        if self._constraints_func is None or state != TrialState.COMPLETE:
            return
        excesses = [float(one) for one in np.ravel(self._constraints_func(trial))]
        if any(map(math.isnan, excesses)):
            raise ValueError(f"constraints_func gave NaN for trial {trial.number}: {excesses}")
        # Optuna's own samplers keep them here, and `study.best_trial` reads them.
        study._storage.set_trial_system_attr(trial._trial_id, "constraints", excesses)

    def _spread(self, number: int, name: str, axis: Axis) -> Any:
        """Each block of trials is a Latin hypercube, without the need to know all parameters."""
        size = max(self._startup, axis.choices)
        block, row = divmod(number, size)
        chance = np.random.default_rng([self._seed, block, 1, crc32(name.encode())])
        place = (chance.permutation(size) + chance.random(size))[row] / size
        return axis.value(place * (axis.choices or 1))

    def _plan(self, study: Study, trial: FrozenTrial) -> dict[str, Any]:
        trials = study.get_trials(deepcopy=False)
        finished = [one for one in trials if one.state.is_finished()]
        axes = axes_of(finished)
        if len(finished) < self._startup or not axes:
            return {}
        running = [
            {**self._plans.get(key_of(study, one), {}), **one.params}
            for one in trials
            if one.state == TrialState.RUNNING and one.number != trial.number
        ]
        signs = [-1.0 if one == StudyDirection.MAXIMIZE else 1.0 for one in study.directions]
        table = table_of(axes, finished, running, signs)
        places = propose(table, np.random.default_rng([self._seed, trial.number]))
        if places is None:
            return {}
        return {name: axes[name].value(one) for name, one in zip(axes, places, strict=True)}


def key_of(study: Study, trial: FrozenTrial) -> tuple[Any, ...]:
    return study.study_name, trial.number
