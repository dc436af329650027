"""COCO's bbob-mixint suite: the targets that Saltus, pycma and CMAwM reach with one budget."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import measure
import numpy as np
from bbob import FUNCTIONS, INSTANCES, RESTARTS, TARGETS
from turns import header, row

DIMENSIONS = (5, 10, 20)
BUDGETS = (500, 1000)  # Evaluations for each dimension.
SIGMA = 0.2  # As a share of each range.


class Recorded:
    """A problem that keeps its values."""

    def __init__(self, problem: Any) -> None:
        self.problem = problem
        self.values: list[float] = []
        self.lower, self.upper = problem.lower_bounds, problem.upper_bounds
        self.start = np.array(problem.initial_solution, float)
        self.whole = np.arange(problem.dimension) < problem.number_of_integer_variables
        self.budget = max(BUDGETS) * problem.dimension

    def __call__(self, x: np.ndarray) -> float:
        self.values.append(float(self.problem(x)))
        return self.values[-1]

    def done(self) -> bool:
        return len(self.values) >= self.budget or bool(self.problem.final_target_hit)


def with_saltus(f: Recorded, seed: int) -> None:
    ranges = enumerate(zip(f.lower.tolist(), f.upper.tolist(), f.whole.tolist(), strict=True))
    config = {
        "seed": seed,
        "variable": [
            {"name": f"x{i}", "lower": lower, "upper": upper, "integer": whole}
            for i, (lower, upper, whole) in ranges
        ],
        "cma_es": {"sigma": SIGMA, "restarts": "IPOP", "max_restarts": RESTARTS},
        "stop": {"evaluations": f.budget},
    }
    measure.package().minimize(f, f.start, config, callback=lambda _: f.done(), progress=False)


def with_pycma(f: Recorded, seed: int) -> None:
    import cma

    options = {
        "seed": seed,
        "verbose": -9,
        "bounds": [f.lower, f.upper],
        "integer_variables": np.flatnonzero(f.whole).tolist(),
        "CMA_stds": f.upper - f.lower + f.whole,
        "maxfevals": f.budget,
        "termination_callback": lambda _: f.done(),
    }
    cma.fmin2(f, f.start, SIGMA, options, restarts=RESTARTS)


def with_cmawm(f: Recorded, seed: int) -> None:
    from cmaes import CMAwM

    bounds, population = np.column_stack([f.lower, f.upper]), None
    shape = np.diag(np.square(f.upper - f.lower + f.whole))
    while not f.done():
        search = CMAwM(
            f.start.copy(),
            SIGMA,
            bounds,
            f.whole.astype(float),
            seed=seed + len(f.values),
            population_size=population,
            cov=shape.copy(),
        )
        while not f.done() and not search.should_stop():
            asked = [search.ask() for _ in range(search.population_size)]
            search.tell([(raw, f(point)) for point, raw in asked])
        population = 2 * search.population_size


Search = Callable[[Recorded, int], None]


def targets_reached(search: Search, dimension: int, function: int, instance: int) -> list[int]:
    """Within each of the budgets."""
    import cocoex
    from threadpoolctl import threadpool_limits

    chosen = f"dimensions: {dimension} function_indices: {function}"
    suite = cocoex.Suite("bbob-mixint", f"instances: {instance}", chosen)
    f = Recorded(suite[0])
    with threadpool_limits(1):
        search(f, 100 * function + instance)
    # COCO tells the optimum only through a file.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        f.problem._best_parameter("print")
        optimum = f.problem(np.loadtxt(Path("._bbob_problem_best_parameter.txt")))
    bests = (min(f.values[: budget * dimension]) for budget in BUDGETS)
    return [int(np.sum(best <= optimum + TARGETS)) for best in bests]


def mixint(_rounds: int) -> None:
    header("Dimension", "Budget", "Saltus", "pycma", "CMAwM", "Against the better")
    with ProcessPoolExecutor(2) as pool:
        for dimension in DIMENSIONS:
            counts = []
            for search in (with_saltus, with_pycma, with_cmawm):
                problems = itertools.product([search], [dimension], FUNCTIONS, INSTANCES)
                reached = pool.map(targets_reached, *zip(*problems, strict=True))
                counts.append(np.sum(list(reached), axis=0))
            for budget, (ours, *peers) in zip(BUDGETS, np.transpose(counts), strict=True):
                figures = (f"{n:,}" for n in (budget * dimension, ours, *peers))
                row(dimension, *figures, f"{ours / max(peers):.3f}x")
