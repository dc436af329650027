"""COCO's bbob suite: how many evaluations Saltus and pycma need to reach its targets."""

import itertools
import math
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from typing import Any

import measure
import numpy as np
from turns import header, row

DIMENSIONS = (2, 5, 10, 20)
FUNCTIONS = range(1, 25)
INSTANCES = range(1, 6)
BUDGET = 2000  # Evaluations for each dimension.
TARGETS = np.logspace(2, -8, 51)  # Above the optimum.
SIGMA, RESTARTS = 2, 9
PLOT = measure.ROOT / "docs" / "bbob.svg"

Objective = Callable[[np.ndarray], float]
Search = Callable[[Objective, int, int, float], None]


def with_saltus(f: Objective, dimension: int, seed: int, target: float) -> None:
    config = {
        "seed": seed,
        "cma_es": {"sigma": SIGMA, "restarts": "IPOP", "max_restarts": RESTARTS},
        "stop": {"evaluations": BUDGET * dimension, "target": target},
    }
    measure.package().minimize(f, np.zeros(dimension), config, progress=False)


def with_pycma(f: Objective, dimension: int, seed: int, target: float) -> None:
    import cma

    options = {"seed": seed, "maxfevals": BUDGET * dimension, "ftarget": target, "verbose": -9}
    cma.fmin2(f, np.zeros(dimension), SIGMA, options, restarts=RESTARTS, eval_initial_x=True)


def first_hits(search: Search, dimension: int, function: int, instance: int) -> np.ndarray:
    """The evaluation that first reached each target, or infinity if none within the budget did."""
    import cocoex
    from threadpoolctl import threadpool_limits

    problem = cocoex.BareProblem("bbob", function, dimension, instance)
    values: list[float] = []

    def recorded(x: np.ndarray) -> float:
        values.append(float(problem(x)))
        return values[-1]

    with threadpool_limits(1):
        search(recorded, dimension, 100 * function + instance, problem.best_value() + TARGETS[-1])
    best = np.minimum.accumulate(values[: BUDGET * dimension])
    hits = np.searchsorted(-best, -(problem.best_value() + TARGETS))
    return np.where(hits < len(best), hits + 1, np.inf)


def run_suite(search: Search) -> np.ndarray:
    """By dimension, problem and target."""
    problems = list(itertools.product(DIMENSIONS, FUNCTIONS, INSTANCES))
    with ProcessPoolExecutor(2) as pool:
        hits = list(pool.map(first_hits, itertools.repeat(search), *zip(*problems, strict=True)))
    return np.reshape(hits, (len(DIMENSIONS), -1, len(TARGETS)))


def compare(title: object, ours: np.ndarray, theirs: np.ndarray) -> None:
    def cost(mine: np.ndarray, other: np.ndarray) -> str:
        both = np.isfinite(mine) & np.isfinite(other)
        return f"{math.exp(np.log(mine[both] / other[both]).mean()):.3f}x"

    reached = [np.isfinite(hits).sum() for hits in (ours, theirs)]
    counts = [*(f"{count:,}" for count in reached), f"{reached[0] / reached[1]:.3f}x"]
    row(title, *counts, cost(ours, theirs), cost(ours[..., -1], theirs[..., -1]))


def plot(results: dict[str, np.ndarray]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bbob", "font.size": 9})
    figure = Figure(figsize=(10, 2.9), layout="constrained")
    panels: Any = figure.subplots(1, len(DIMENSIONS), sharey=True)
    budgets = np.geomspace(1, BUDGET, 120)
    for index, (panel, dimension) in enumerate(zip(panels, DIMENSIONS, strict=True)):
        for (name, hits), color in zip(results.items(), ("#2f6fed", "#e8710a"), strict=True):
            shares = [np.mean(hits[index] <= budget * dimension) for budget in budgets]
            panel.semilogx(budgets, shares, label=name, color=color)
        panel.set(title=f"Dimension {dimension}", xlabel="Evaluations / dimension", ylim=(0, 1))
        panel.grid(color="#e5e7eb")
    panels[0].set_ylabel("Share of the targets reached")
    panels[0].legend(frameon=False)
    figure.savefig(PLOT, metadata={"Date": None})


def bbob(_rounds: int) -> None:
    ours, theirs = run_suite(with_saltus), run_suite(with_pycma)
    header("Dimension", "Targets, Saltus", "pycma", "Ratio", "Evaluations", "To the last target")
    for dimension, mine, other in zip(DIMENSIONS, ours, theirs, strict=True):
        compare(dimension, mine, other)
    compare("All", ours, theirs)
    plot({"Saltus": ours, f"pycma {version('cma')}": theirs})
