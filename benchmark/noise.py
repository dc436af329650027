"""Noisy objectives: how good the answer truly is, and how honest its estimate."""

import itertools
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import measure
import numpy as np
from turns import header, row

DIMENSION, START, SIGMA, BUDGET = 10, 3.0, 2, 50_000
SEEDS = range(101, 111)  # The method was tuned on seeds 1 to 9.
PROBLEMS = ("Sphere + N", "Ellipsoid + N", "Ellipsoid * exp(N)", "Sphere + uneven N")


class Noisy:
    """It takes one point, or a row for each of several."""

    def __init__(self, name: str, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.multiplies = "exp" in name
        self.uneven = "uneven" in name
        rotation = np.linalg.qr(self.random.normal(size=(DIMENSION, DIMENSION)))[0]
        self.roots = rotation * (1 if "Sphere" in name else 1e3) ** np.linspace(0, 1, DIMENSION)

    def true(self, x: np.ndarray) -> Any:
        return np.square(x @ self.roots).sum(axis=-1)

    def expected(self, x: np.ndarray) -> Any:
        return self.true(x) * (np.exp(0.5) if self.multiplies else 1)

    def __call__(self, x: np.ndarray) -> Any:
        noise = self.random.normal(size=np.shape(x)[:-1])
        if self.uneven:
            noise *= np.exp(np.clip(x[..., 0], -3, 3))
        return self.true(x) * np.exp(noise) if self.multiplies else self.true(x) + noise


def run_saltus(mode: str, f: Noisy, seed: int, budget: int = BUDGET) -> Any:
    config = f"seed: {seed} cma_es {{ sigma: {SIGMA} {mode} }} stop {{ evaluations: {budget} }}"
    start = np.full(DIMENSION, START)
    return measure.package().minimize(f, start, config, batch=True, progress=False)


def with_saltus(mode: str, f: Noisy, seed: int) -> Any:
    return run_saltus(mode, f, seed).best


def with_pycma(f: Noisy, seed: int) -> Any:
    import cma

    options = {"seed": seed, "maxfevals": BUDGET, "verbose": -9}
    handler = cma.NoiseHandler(DIMENSION, [1, 1, 30])
    search = cma.fmin2(f, np.full(DIMENSION, START), SIGMA, options, noise_handler=handler)[1]
    return search.result.xfavorite


def with_cmaes(f: Noisy, seed: int) -> Any:
    from cmaes import CMA

    search = CMA(np.full(DIMENSION, START), SIGMA, seed=seed, lr_adapt=True)
    for _ in range(BUDGET // search.population_size):
        points = [search.ask() for _ in range(search.population_size)]
        search.tell([(x, f(x)) for x in points])
    return search.mean


SEARCHES: dict[str, Callable[[Noisy, int], Any]] = {
    "Saltus with `noisy`": partial(with_saltus, "noisy: true"),
    "Saltus without it": partial(with_saltus, ""),
    "LRA-CMA-ES of `cmaes`": with_cmaes,
    "pycma's `NoiseHandler`": with_pycma,
}


def true_value(search: str, problem: str, seed: int) -> float:
    from threadpoolctl import threadpool_limits

    f = Noisy(problem, seed)
    with threadpool_limits(1):
        return float(f.true(SEARCHES[search](f, seed)))


def is_covered(problem: str, budget: int, seed: int) -> bool:
    f = Noisy(problem, seed)
    result = run_saltus("noisy: true", f, seed, budget)
    return bool(abs(result.best_fitness - f.expected(result.best)) <= 2 * result.standard_error)


def noise(_rounds: int) -> None:
    header("Median true value (worst)", *PROBLEMS)
    with ProcessPoolExecutor(2) as pool:
        for search in SEARCHES:
            runs = zip(*itertools.product([search], PROBLEMS, SEEDS), strict=True)
            values = np.reshape(list(pool.map(true_value, *runs)), (len(PROBLEMS), -1))
            row(search, *(f"{statistics.median(one):.2g} ({max(one):.2g})" for one in values))
    header("Of 100 runs, within two standard errors", *PROBLEMS)
    for budget in (500, BUDGET):
        counts = (sum(is_covered(p, budget, seed) for seed in range(101, 201)) for p in PROBLEMS)
        row(f"{budget:,} evaluations", *counts)
