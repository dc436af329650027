"""Unordered choices beside their peers, and what a prior saves."""

import math
import statistics
from collections.abc import Callable
from typing import Any

import measure
import numpy as np
from turns import header, row

SEEDS = range(1001, 1016)  # The methods were tuned on seeds below 1000.


class Mixed:
    """So many reals from -3 to 3, and as many choices whose labels are shuffled."""

    def __init__(self, kind: str, size: int, labels: int, seed: int) -> None:
        chance = np.random.default_rng(seed)
        self.kind, self.size, self.labels = kind, size, labels
        self.ranks = np.array([chance.permutation(labels) for _ in range(size)])
        self.shifts = chance.uniform(-1, 1, (size, labels))
        self.values: list[float] = []
        self.right: list[bool] = []

    def __call__(self, reals: Any, choices: Any) -> float:
        every = np.arange(self.size)
        ranks = self.ranks[every, choices]
        grades, wrong = ranks / self.labels, ranks > 0
        best, costs = {
            "flat": (self.shifts[:, 0], wrong),
            "graded": (self.shifts[:, 0], grades),
            "coupled": (grades, grades),
            "deceptive": (self.shifts[every, choices], wrong),
        }[self.kind]
        self.values.append(float(np.square(reals - best).sum() + costs.sum()))
        self.right.append(not ranks.any())
        return self.values[-1]


def with_saltus(f: Mixed, budget: int, seed: int) -> None:
    reals = [{"name": f"x{i}", "lower": -3, "upper": 3} for i in range(f.size)]
    choices = [{"name": f"c{i}", "choice": list(range(f.labels))} for i in range(f.size)]
    stop = {"evaluations": budget, "target": 1e-6}

    def score(point: dict[str, Any]) -> float:
        values = list(point.values())
        return f(np.array(values[: f.size]), values[f.size :])

    config = {"seed": seed, "variable": reals + choices, "stop": stop}
    measure.package().minimize(score, config=config, progress=False)


def with_catcma(f: Mixed, budget: int, seed: int) -> None:
    from cmaes import CatCMAwM

    search = CatCMAwM(x_space=[[-3, 3]] * f.size, c_space=[f.labels] * f.size, seed=seed)
    while len(f.values) + search.population_size <= budget and min(f.values, default=1) > 1e-6:
        asked = [search.ask() for _ in range(search.population_size)]
        search.tell([(one, f(one.x, one.c.argmax(axis=1))) for one in asked])


def with_tpe(f: Mixed, budget: int, seed: int) -> None:
    import optuna

    def score(trial: Any) -> float:
        reals = [trial.suggest_float(f"x{i}", -3, 3) for i in range(f.size)]
        choices = [trial.suggest_categorical(f"c{i}", range(f.labels)) for i in range(f.size)]
        return f(np.array(reals), choices)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(score, budget)


Search = Callable[[Mixed, int, int], None]


def solved(search: Search, kind: str) -> str:
    needed = []
    for seed in SEEDS:
        search(f := Mixed(kind, 5, 10, seed), 10000, seed)
        needed.append(next((i + 1 for i, value in enumerate(f.values) if value <= 1e-6), math.inf))
    return f"{sum(map(math.isfinite, needed))} of {len(needed)}, {statistics.median(needed):,.0f}"


def share_right(search: Search) -> str:
    right = []
    for seed in range(SEEDS[0], SEEDS[0] + 100):
        search(f := Mixed("graded", 3, 8, seed), 300, seed)
        right.append(f.right[np.argmin(f.values)])
    return f"{np.mean(right):.0%}"


def choices(_rounds: int) -> None:
    kinds = ("flat", "coupled", "deceptive")
    header("Search", *(kind.title() for kind in kinds), "Small: every choice right")
    for name, search in (("Saltus", with_saltus), ("`cmaes`' CatCMAwM", with_catcma)):
        row(name, *(solved(search, kind) for kind in kinds), share_right(search))
    row("Optuna's TPE", "", "", "", share_right(with_tpe))


def ellipsoid(x: np.ndarray) -> float:
    return float(np.square(x - [3, 1, -1, 0.5, -0.5]) @ np.logspace(0, 2, 5))


def rosenbrock(x: np.ndarray) -> float:
    y = x - [2, 0, 0, 0, 0]
    return float(100 * np.square(y[1:] - y[:-1] ** 2).sum() + np.square(1 - y[:-1]).sum())


def needed_after_widening(f: Callable[..., float], widened: int, seed: int) -> tuple[float, float]:
    """The evaluations that better an old run's result: without it as a prior, and with it."""
    minimize, upper = measure.package().minimize, np.full(5, 2.0)
    config = f"seed: {seed} stop {{ evaluations: 300 }}"
    old = minimize(f, np.zeros(5), config, lower=-2, upper=upper, progress=False)
    upper[widened] = 5
    needed = []
    for prior in (None, old.history):
        config = f"seed: {seed + 100} stop {{ evaluations: 5000 }}"
        new = minimize(f, np.zeros(5), config, lower=-2, upper=upper, prior=prior, progress=False)
        better = np.flatnonzero(new.history.outputs["fitness"] < old.best_fitness)
        needed.append(better[0] + 1.0 if len(better) else math.inf)
    return needed[0], needed[1]


def prior(_rounds: int) -> None:
    header("Problem", "The widened bound", "Fresh run", "With the prior", "Worst seed")
    for f in (ellipsoid, rosenbrock):
        for widened, effect in enumerate(("held the optimum back", "did not matter")):
            fresh, warm = np.transpose([needed_after_widening(f, widened, seed) for seed in SEEDS])
            medians = (f"{np.median(needed):.0f}" for needed in (fresh, warm))
            row(f.__name__.title(), effect, *medians, f"{np.max(warm / fresh):.2f}x")
