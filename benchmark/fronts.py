"""Several objectives, beside pymoo's NSGA-II: the quality of the fronts, and the speed."""

import contextlib
import itertools
import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import measure
import numpy as np
from front_problems import Array, Problem, dtlz2, ellipsoids, from_pymoo, zdt1
from turns import alternate, header, peak, rate, ratio, row

BUDGET = 25_000
DENSE = 100_000  # Points on a true front.
SEEDS = range(1, 11)
PROBLEMS: dict[str, Callable[[int], Problem]] = {
    "ZDT1, 30 variables": lambda _: zdt1(),
    "DTLZ2, 12 variables, 3 objectives": lambda _: dtlz2(),
    "Two ellipsoids, one rotation": lambda seed: ellipsoids(seed, 1),
    "Two ellipsoids, two rotations": lambda seed: ellipsoids(seed, 2),
    "ZDT4, with many local fronts": lambda _: from_pymoo("zdt4", n_pareto_points=DENSE),
    "BNH, with two constraints": lambda _: from_pymoo("bnh", n_points=DENSE),
    "MW1, with a narrow feasible region": lambda _: from_pymoo(
        "mw1", ref_dirs=np.linspace([0, 1], [1, 0], DENSE)
    ),
    "DTLZ2, 14 variables, 5 objectives": lambda _: dtlz2(14, 5),
}


def with_saltus(problem: Problem, seed: int, budget: int) -> Any:
    config = {
        "seed": seed,
        "objective": [{"name": f"f{i}"} for i in range(problem.objectives)],
        "constraint": [{"name": f"g{i}", "upper": 0} for i in range(problem.constraints)],
        "stop": {"evaluations": budget},
    }
    # The middle of the box is the optimum of most DTLZ2 variables.
    start = np.random.default_rng([seed, 1]).uniform(problem.lower, problem.upper)
    bounds = {"lower": problem.lower, "upper": problem.upper}
    return measure.package().minimize(problem.costs, start, config, batch=True, **bounds)


def with_pymoo(problem: Problem, seed: int, budget: int) -> None:
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem as Wrapped
    from pymoo.optimize import minimize

    def evaluate(x: Array, out: dict[str, Array], *_: object, **__: object) -> None:
        out["F"], out["G"] = np.hsplit(problem.costs(x), [problem.objectives])

    sizes = {"n_obj": problem.objectives, "n_ieq_constr": problem.constraints}
    wrapped = Wrapped(n_var=len(problem.lower), xl=problem.lower, xu=problem.upper, **sizes)
    wrapped._evaluate = evaluate
    minimize(wrapped, NSGA2(), ("n_eval", budget), seed=seed)


Search = Callable[[Problem, int, int], Any]


def shares(search: Search, name: str, seed: int) -> tuple[float, float]:
    """Over all evaluations, and over the front that Saltus returns."""
    problem, seen = PROBLEMS[name](seed), []

    def recorded(x: Array) -> Array:
        seen.append(problem.costs(x))
        return seen[-1]

    result = search(replace(problem, costs=recorded), seed, BUDGET)
    front = 0 if result is None else problem.share(problem.costs(result.front.points))
    return problem.share(np.vstack(seen)), front


def fronts(_rounds: int) -> None:
    def spread(values: Array) -> str:
        return f"{np.median(values):.2f} ({values.min():.1f} to {values.max():.1f})"

    header("Problem", "Saltus", "Its `front` alone", f"NSGA-II of pymoo {version('pymoo')}")
    with ProcessPoolExecutor(2) as pool:
        for name in PROBLEMS:
            ours, theirs = (
                np.array(list(pool.map(partial(shares, search, name), SEEDS)))
                for search in (with_saltus, with_pymoo)
            )
            row(name, spread(ours[:, 0]), spread(ours[:, 1]), spread(theirs[:, 0]))


def coco_gaps(search: Search, budget: int, function: int) -> list[float]:
    """How far COCO's logger finds each of two instances from the best known hypervolume."""
    import cocoex

    cocoex.log_level("error")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        chosen = f"dimensions: 5 function_indices: {function} instance_indices: 1-2"
        observer = cocoex.Observer("bbob-biobj", "log_nondominated: none")
        for one in cocoex.Suite("bbob-biobj", "", chosen):
            one.observe_with(observer)
            box = np.full(5, 5.0)
            costs = partial(np.apply_along_axis, one, 1)
            search(Problem(costs, -box, box, 2, 1), function, budget)
            one.free()
        text = "".join(path.read_text() for path in Path("exdata").rglob("*_hyp.info"))
    return [float(gap) for gap in re.findall(r"\|([-+.e\d]+)", text)]


def biobj(_rounds: int) -> None:
    targets = np.r_[np.logspace(0, -5, 51), 0, -np.logspace(-5, -4, 6)]
    header("`bbob-biobj`, dimension 5", "Saltus", "NSGA-II")
    with ProcessPoolExecutor(2) as pool:
        for budget in (1000, 10_000):
            gaps = (
                list(itertools.chain(*pool.map(partial(coco_gaps, search, budget), range(1, 56))))
                for search in (with_saltus, with_pymoo)
            )
            reached = [f"{np.less_equal.outer(one, targets).mean():.1%}" for one in gaps]
            row(f"{budget:,} evaluations", *reached)


def pareto(rounds: int) -> None:
    cases = [
        ("saltus", BUDGET),
        ("pymoo", BUDGET),
        ("saltus", 10 * BUDGET),
        ("saltus", 100 * BUDGET),
    ]
    turns = [partial(measure.script, "fronts.py", name, str(budget)) for name, budget in cases]
    ours, theirs, *longer = alternate(rounds, *turns)
    header("`pareto`", "Evaluations a second", "Against", "Ratio", "Peak memory")
    row(
        f"{BUDGET:,} evaluations",
        rate(ours),
        f"NSGA-II, {rate(theirs)}",
        ratio(ours, theirs),
        peak(ours),
    )
    for (_, budget), own, before in zip(cases[2:], longer, [ours, *longer], strict=False):
        row(f"{budget:,}", rate(own), "The row above", ratio(own, before), peak(own))


if __name__ == "__main__":
    contestant = {"saltus": with_saltus, "pymoo": with_pymoo}[sys.argv[1]]
    contestant(zdt1(), 0, 500)
    began = time.perf_counter()
    contestant(zdt1(), 1, int(sys.argv[2]))
    print(json.dumps({"rate": int(sys.argv[2]) / (time.perf_counter() - began)}))
