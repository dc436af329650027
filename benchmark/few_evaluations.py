"""Small budgets on COCO's bbob suite: the surrogate beside pycma, SciPy and Optuna."""

import contextlib
import itertools
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import measure
import numpy as np
from bbob import FUNCTIONS, INSTANCES, SIGMA, TARGETS, Objective
from measure import Measurement
from turns import alternate, header, ratio, row

DIMENSIONS = (5, 10)
BUDGETS = (20, 100)  # Evaluations for each dimension.
GROUPS = {"1-5": (1, 5), "6-9": (6, 9), "10-14": (10, 14), "15-19": (15, 19), "20-24": (20, 24)}

# It is not told the target, and goes on until the objective raises SpentError.
Search = Callable[[Objective, int, int], None]


class SpentError(Exception):
    pass


def with_saltus(mode: str, f: Objective, dimension: int, seed: int) -> None:
    config = f"""seed: {seed} threads: 1 cma_es {{ sigma: {SIGMA} restarts: IPOP {mode} }}
        stop {{ evaluations: {2 * max(BUDGETS) * dimension} }}"""
    measure.package().minimize(f, np.zeros(dimension), config, progress=False)


def with_pycma(f: Objective, dimension: int, seed: int) -> None:
    import cma

    options = {"seed": seed, "verbose": -9}
    cma.fmin_lq_surr2(f, np.zeros(dimension), SIGMA, options, restarts=9)


def with_scipy(method: str, f: Objective, dimension: int, seed: int) -> None:
    from scipy.optimize import minimize

    options = {"COBYQA": {"initial_tr_radius": SIGMA, "final_tr_radius": 1e-9}}.get(
        method, {"ftol": 1e-11, "maxiter": 1000}
    )
    random, start = np.random.default_rng(seed), np.zeros(dimension)
    while True:
        minimize(f, start, method=method, options=options)
        start = random.uniform(-4, 4, dimension)


def with_optuna(f: Objective, dimension: int, seed: int) -> None:
    """Only for the smaller budget, because its time grows with the square of the count."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(
        lambda trial: f(np.array([trial.suggest_float(str(i), -5, 5) for i in range(dimension)])),
        n_trials=min(BUDGETS) * dimension,
    )


SURROGATE = partial(with_saltus, "surrogate {}")
SEARCHES: dict[str, Search] = {
    "Saltus with `surrogate`": SURROGATE,
    "… with six digits of the gap": SURROGATE,
    "… with six digits of the value": SURROGATE,
    "… with `round: 8`": partial(with_saltus, "surrogate { round: 8 }"),
    "Saltus without it": partial(with_saltus, ""),
    "pycma's lq-CMA-ES": with_pycma,
    "SciPy's COBYQA": partial(with_scipy, "COBYQA"),
    "SciPy's SLSQP": partial(with_scipy, "SLSQP"),
    "SLSQP with six digits of the gap": partial(with_scipy, "SLSQP"),
    "Optuna's TPE": with_optuna,
}


def gaps(name: str, dimension: int, function: int, instance: int) -> list[float]:
    """How far each evaluation was above the optimum, up to the budget or the last target."""
    import cocoex
    from threadpoolctl import threadpool_limits

    problem = cocoex.BareProblem("bbob", function, dimension, instance)
    found: list[float] = []

    def recorded(x: np.ndarray) -> float:
        value = float(problem(x))
        found.append(value - problem.best_value())
        if len(found) == max(BUDGETS) * dimension or found[-1] <= TARGETS[-1]:
            raise SpentError
        if "six digits" in name:
            return float(f"{found[-1] if 'gap' in name else value:.6g}")
        return value

    with threadpool_limits(1), contextlib.suppress(SpentError):
        SEARCHES[name](recorded, dimension, 100 * function + instance)
    return found


def shares(name: str, dimension: int, function: int, instance: int) -> list[float]:
    found = gaps(name, dimension, function, instance)
    return [float(np.mean(np.nanmin(found[: k * dimension]) <= TARGETS)) for k in BUDGETS]


def few_evaluations(_rounds: int) -> None:
    reached = {}  # By dimension, function and budget.
    header("Search", *(f"D {d}, {k} D" for d, k in itertools.product(DIMENSIONS, BUDGETS)))
    with ProcessPoolExecutor(2) as pool:
        for name in SEARCHES:
            problems = itertools.product([name], DIMENSIONS, FUNCTIONS, INSTANCES)
            results = list(pool.map(shares, *zip(*problems, strict=True)))
            shape = (len(DIMENSIONS), len(FUNCTIONS), len(INSTANCES), len(BUDGETS))
            reached[name] = np.reshape(results, shape).mean(axis=2)
            if "Optuna" in name:
                reached[name][..., 1:] = np.nan
            means = reached[name].mean(axis=1).ravel()
            row(name, *("" if np.isnan(share) else f"{share:.1%}" for share in means))
    for index, dimension in enumerate(DIMENSIONS):
        header(f"D {dimension}, within 20 D and 100 D", *GROUPS)
        for name, table in reached.items():
            means = [table[index, first - 1 : last].mean(axis=0) for first, last in GROUPS.values()]
            row(name, *(", ".join(f"{x:.0%}" for x in pair if not np.isnan(x)) for pair in means))


def own_time(name: str) -> Measurement:
    """Over one instance of every function in dimension 10. The functions' time is included."""
    start = time.perf_counter()
    count = sum(len(gaps(name, 10, function, 1)) for function in FUNCTIONS)
    return Measurement(count / (time.perf_counter() - start), 0)


def surrogate(rounds: int) -> None:
    names = ("Saltus with `surrogate`", "pycma's lq-CMA-ES")
    ours, theirs = alternate(rounds, *(partial(own_time, name) for name in names))
    header("`surrogate`", "Saltus, an evaluation", names[1], "Ratio")
    times = (f"{1e6 / np.median([m.rate for m in one]):,.0f} µs" for one in (ours, theirs))
    row("D 10", *times, ratio(ours, theirs))
