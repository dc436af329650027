"""Constraints: COCO's bbob-constrained suite beside pycma, and two engineering designs."""

import contextlib
import itertools
import math
import re
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import measure
import numpy as np
from turns import header, row

DIMENSION = 5
FUNCTIONS = range(1, 55, 2)
INSTANCES = range(3, 8)  # The method was tuned on instances 1 and 2.
BUDGETS = (100 * DIMENSION, 1000 * DIMENSION)
TARGETS = np.logspace(2, -6, 41)
SEEDS = range(101, 111)


class Recorded:
    """A problem that keeps the value of each feasible point, and infinity for any other."""

    def __init__(self, problem: Any) -> None:
        self.problem = problem
        self.values: list[float] = []

    def __call__(self, x: np.ndarray) -> list[float]:
        value, excesses = float(self.problem(x)), self.problem.constraint(x)
        self.values.append(value if (excesses <= 0).all() else math.inf)
        return [value, *excesses]


def with_saltus(mode: dict[str, Any], f: Recorded, seed: int) -> None:
    count = f.problem.number_of_constraints
    config = {
        "seed": seed,
        "constraint": [{"name": f"g{i}", "upper": 0} for i in range(count)],
        "cma_es": {"sigma": 1, "restarts": "IPOP", **mode},
        "stop": {"evaluations": max(BUDGETS)},
    }
    measure.package().minimize(f, np.array(f.problem.initial_solution), config, progress=False)


def with_pycma(f: Recorded, seed: int) -> None:
    import cma

    population = 8
    while len(f.values) < max(BUDGETS):
        fitness = cma.ConstrainedFitnessAL(lambda x: f(x)[0], f.problem.constraint, logging=0)
        options = {"seed": seed + population, "verbose": -9, "popsize": population}
        options |= {"maxfevals": max(BUDGETS) - len(f.values), "tolstagnation": 0}
        cma.fmin2(fitness, f.problem.initial_solution, 1, options, callback=fitness.update)
        population *= 2


def with_cobyla(f: Recorded, seed: int) -> None:
    """Only for the smaller budget. It asks for the constraints and the value at the same points."""
    from scipy.optimize import minimize

    start, random = f.problem.initial_solution, np.random.default_rng(seed)
    limits = {"type": "ineq", "fun": lambda x: -f.problem.constraint(x)}
    while (left := min(BUDGETS) - len(f.values)) > DIMENSION + 2:
        options = {"maxiter": left, "tol": 1e-10, "catol": 0}
        minimize(lambda x: f(x)[0], start, method="COBYLA", constraints=limits, options=options)
        start = f.problem.initial_solution + random.normal(size=DIMENSION)


Search = Callable[[Recorded, int], None]
SEARCHES: dict[str, Search] = {
    "Saltus with `surrogate`": partial(with_saltus, {"surrogate": {}}),
    "Saltus without it": partial(with_saltus, {}),
    "pycma": with_pycma,
    "SciPy's COBYLA": with_cobyla,
}


def shares_reached(search: Search, function: int, instance: int) -> list[float]:
    """Of the targets, within each of the budgets."""
    import cocoex

    chosen = f"dimensions: {DIMENSION} function_indices: {function}"
    suite = cocoex.Suite("bbob-constrained", f"instances: {instance}", chosen)
    f = Recorded(suite[0])
    search(f, 100 * function + instance)
    # COCO tells the optimum only through a file.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        f.problem._best_parameter("print")
        optimum = f.problem(np.loadtxt(Path("._bbob_problem_best_parameter.txt")))
    return [float(np.mean(min(f.values[:budget]) <= optimum + TARGETS)) for budget in BUDGETS]


def welded_beam(x: dict[str, float]) -> dict[str, float]:
    """Coello's form (2000), whose best known cost is 1.724852."""
    weld, length, height, width = x["weld"], x["length"], x["height"], x["width"]
    radius = math.hypot(length / 2, (weld + height) / 2)
    inertia = 2 * math.sqrt(2) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct = 6000 / (math.sqrt(2) * weld * length)
    twisting = 6000 * (14 + length / 2) * radius / inertia
    stiffness = 4.013 * 30e6 * height * width**3 / 6 / 14**2
    return {
        "cost": 1.10471 * weld**2 * length + 0.04811 * height * width * (14 + length),
        "shear": math.sqrt(direct**2 + direct * twisting * length / radius + twisting**2),
        "stress": 6 * 6000 * 14 / (width * height**2),
        "overhang": weld - width,
        "deflection": 4 * 6000 * 14**3 / (30e6 * height**3 * width),
        "buckling": stiffness * (1 - height / 28 * math.sqrt(30e6 / 48e6)),
    }


BEAM = """objective { name: "cost" }
    constraint { name: "shear" upper: 13600 } constraint { name: "stress" upper: 30000 }
    constraint { name: "overhang" upper: 0 } constraint { name: "deflection" upper: 0.25 }
    constraint { name: "buckling" lower: 6000 }
    variable { name: "weld" lower: 0.125 upper: 2 } variable { name: "length" lower: 0.1 upper: 10 }
    variable { name: "height" lower: 0.1 upper: 10 } variable { name: "width" lower: 0.1 upper: 2 }
"""


def pressure_vessel(x: dict[str, float]) -> dict[str, float]:
    """Its optimum is 5885.33, or 6059.714 if the plates come in sixteenths of an inch."""
    shell, head, radius, length = x["shell"], x["head"], x["radius"], x["length"]
    plates = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return {
        "cost": plates + 3.1661 * shell**2 * length + 19.84 * shell**2 * radius,
        "shell_lacks": 0.0193 * radius - shell,
        "head_lacks": 0.00954 * radius - head,
        "volume": math.pi * radius**2 * (length + 4 / 3 * radius),
    }


VESSEL = """objective { name: "cost" } constraint { name: "volume" lower: 1296000 }
    constraint { name: "shell_lacks" upper: 0 } constraint { name: "head_lacks" upper: 0 }
    variable { name: "shell" lower: 0.0625 upper: 6.1875 STEP }
    variable { name: "head" lower: 0.0625 upper: 6.1875 STEP }
    variable { name: "radius" lower: 10 upper: 200 }
    variable { name: "length" lower: 10 upper: 200 }
"""

DESIGNS = {
    "Welded beam": (welded_beam, BEAM, 1.724852),
    "Pressure vessel": (pressure_vessel, VESSEL.replace("STEP", ""), 5885.33),
    "… with plates in steps": (pressure_vessel, VESSEL.replace("STEP", "step: 0.0625"), 6059.714),
}


def evaluations_needed(mode: str, name: str, seed: int) -> float:
    """To come within 0.1% of the optimum, or infinity."""
    function, config, optimum = DESIGNS[name]
    config += f"{mode} seed: {seed} stop {{ evaluations: 20000 target: {optimum * 1.001} }}"
    result = measure.package().minimize(function, config=config, progress=False)
    return result.evaluations if result.stop_reason == "target" else math.inf


def cobyla_needs(name: str, seed: int) -> float:
    """The same, on variables that are scaled to their ranges, from a random start."""
    from scipy.optimize import Bounds, minimize

    function, config, optimum = DESIGNS[name]
    ranges = re.findall(r'variable { name: "(\w+)" lower: (\S+) upper: (\S+)', config)
    limits = re.findall(r'constraint { name: "(\w+)" (\w+): (\S+)', config)
    hits = []

    def outputs(x: np.ndarray) -> dict[str, float]:
        shares = zip(ranges, x.clip(0, 1), strict=True)
        return function({n: float(a) + (float(b) - float(a)) * u for (n, a, b), u in shares})

    def slacks(x: np.ndarray) -> np.ndarray:
        gaps = [(outputs(x)[n] - float(b)) / (float(b) or 1) for n, _, b in limits]
        return np.where([side == "lower" for _, side, _ in limits], gaps, np.negative(gaps))

    def cost(x: np.ndarray) -> float:
        # It comes to a limit from either side, so a millionth beyond one counts as feasible.
        hits.append(outputs(x)["cost"] <= optimum * 1.001 and slacks(x).min() >= -1e-6)
        return outputs(x)["cost"] / optimum

    minimize(
        cost,
        np.random.default_rng(seed).uniform(size=len(ranges)),
        method="COBYLA",
        bounds=Bounds(0, 1),
        constraints={"type": "ineq", "fun": slacks},
        options={"rhobeg": 0.3, "tol": 1e-9, "maxiter": 2000},
    )
    return hits.index(True) + 1 if any(hits) else math.inf


def constraints(_rounds: int) -> None:
    header("`bbob-constrained`", *(f"Within {budget:,}" for budget in BUDGETS))
    with ProcessPoolExecutor(2) as pool:
        for name, search in SEARCHES.items():
            problems = itertools.product([search], FUNCTIONS, INSTANCES)
            shares = np.mean(list(pool.map(shares_reached, *zip(*problems, strict=True))), axis=0)
            row(name, *(f"{share:.1%}" for share in shares[: 1 if "COBYLA" in name else 2]))
    header("Runs within 0.1%, median evaluations", "With `surrogate`", "Without it", "COBYLA")
    for name in DESIGNS:
        searches: list[Callable[[str, int], float]] = [
            partial(evaluations_needed, mode) for mode in ("cma_es { surrogate {} }", "")
        ]
        cells = []
        for needs in [*searches, cobyla_needs][: 2 if "steps" in name else 3]:
            needed = [needs(name, seed) for seed in SEEDS]
            solved = sum(map(math.isfinite, needed))
            cells.append(f"{solved} of {len(SEEDS)}, {statistics.median(needed):,.0f}")
        row(name, *cells)
