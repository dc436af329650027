"""Many variables: the limited covariance beside pyribs, and the choice of the default."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import measure
import numpy as np
from measure import Measurement
from turns import header, ratio, row

Batch = Callable[[np.ndarray], np.ndarray]
SIZE, TARGET, INSTANCES = 1000, 1e-8, range(101, 106)


def sphere(_size: int, _seed: int) -> Batch:
    return lambda points: np.einsum("ij,ij->i", points, points)


def cigar(size: int, seed: int) -> Batch:
    """Its long axis has a random direction, which is all that a rotation changes."""
    axis = np.random.default_rng(seed).normal(size=size)
    axis /= np.linalg.norm(axis)

    def values(points: np.ndarray) -> Any:
        along = points @ axis
        return 1e6 * np.einsum("ij,ij->i", points, points) - (1e6 - 1) * along**2

    return values


def discus(size: int, seed: int) -> Batch:
    """It has one short axis in a random direction, which only a full covariance can learn."""
    axis = np.random.default_rng(seed).normal(size=size)
    axis /= np.linalg.norm(axis)
    return lambda points: np.einsum("ij,ij->i", points, points) + (1e6 - 1) * (points @ axis) ** 2


def ellipsoid(size: int, _seed: int) -> Batch:
    squares = 1e6 ** np.linspace(0, 1, size)
    return lambda points: np.square(points) @ squares


def mixed_ellipsoid(size: int, seed: int) -> Batch:
    """Of condition 10,000. A cosine transform stands in for a rotation, which would cost more."""
    from scipy.fft import dct

    signs = np.random.default_rng(seed).choice([-1, 1], size)
    squares = 1e4 ** np.linspace(0, 1, size)
    return lambda points: np.square(dct(points * signs, norm="ortho")) @ squares


def with_saltus(f: Batch, seed: int) -> int:
    config = f"seed: {seed} cma_es {{ sigma: 1 covariance: LIMITED }} stop {{ target: {TARGET} }}"
    result = measure.package().minimize(f, np.ones(SIZE), config, batch=True, progress=False)
    assert result.stop_reason == "target", result.explanation
    return int(result.evaluations)


def with_pyribs(f: Batch, seed: int, most: float = np.inf) -> int:
    from ribs.emitters.opt import LMMAEvolutionStrategy

    search = LMMAEvolutionStrategy(sigma0=1.0, solution_dim=SIZE, seed=seed)
    search.reset(np.ones(SIZE))
    count, best = 0, np.inf
    while best > TARGET and count < most:
        values = f(search.ask())
        search.tell(np.argsort(values), -values, search.batch_size // 2)
        count, best = count + len(values), values.min()
    return count


def limited(_rounds: int) -> None:
    with_pyribs(cigar(SIZE, 0), 0, most=100)  # Compiles it.
    counts: dict[Any, list[int]] = {with_saltus: [], with_pyribs: []}
    rates: dict[Any, list[Measurement]] = {with_saltus: [], with_pyribs: []}
    for seed, search in itertools.product(INSTANCES, counts):
        start = time.perf_counter()
        counts[search].append(search(cigar(SIZE, seed), seed))
        rates[search].append(Measurement(counts[search][-1] / (time.perf_counter() - start), 0))
    header("A rotated cigar of 1,000 variables", "Evaluations to 1e-8", "Time of each", "Rate")
    for name, search in {"Saltus": with_saltus, "pyribs' LM-MA-ES": with_pyribs}.items():
        each = 1e6 / statistics.median(one.rate for one in rates[search])
        evaluations = f"{statistics.median(counts[search]):,}"
        row(name, evaluations, f"{each:.1f} µs", ratio(rates[search], rates[with_pyribs]))
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "large.txtpb")
        config.write_text("task { function { dimension: 100000 } } stop { generations: 50 }")
        result, memory = measure.train(config)
    each = 1e6 * result["seconds"] / result["evaluations"]
    print(f"\n100,000 variables take {memory:.0f} MiB, and {each:.0f} µs an evaluation.")


PROBLEMS = {one.__name__: one for one in (sphere, cigar, discus, ellipsoid, mixed_ellipsoid)}
STRATEGIES = {
    "`FULL`": "cma_es { covariance: FULL }",
    "`LIMITED`": "cma_es { covariance: LIMITED }",
    "`open_es`": "open_es { relative: true }",
}


def digits_gained(size: int, budget: int, strategy: str, problem: str) -> tuple[float, float]:
    """The powers of ten by which the start's value falls, up to 12, and seconds an evaluation."""
    from threadpoolctl import threadpool_limits

    f = PROBLEMS[problem](size, 101)
    start = np.random.default_rng(102).uniform(1, 2, size)
    first = f(start[np.newaxis])[0]
    config = f"""{STRATEGIES[strategy]} seed: 101 threads: 1 history: false
        stop {{ evaluations: {budget} target: {1e-12 * first} }}"""
    with threadpool_limits(1):
        result = measure.package().minimize(f, start, config, batch=True, progress=False)
    return min(np.log10(first / result.best_fitness), 12), result.seconds / result.evaluations


def defaults(_rounds: int) -> None:
    header("Variables", "Evaluations", "Strategy", *PROBLEMS, "Time of each")
    sizes = [(100, 20_000), (100, 200_000), (300, 1_000_000), (1000, 200_000), (10_000, 200_000)]
    with ProcessPoolExecutor(2) as pool:
        for (size, budget), strategy in itertools.product(sizes, STRATEGIES):
            if size > SIZE and "FULL" in strategy:
                continue
            runs = zip(*itertools.product([size], [budget], [strategy], PROBLEMS), strict=True)
            digits, times = zip(*pool.map(digits_gained, *runs), strict=True)
            cells = (f"{one:.1f}" for one in digits)
            row(f"{size:,}", f"{budget:,}", strategy, *cells, f"{1e6 * times[0]:.0f} µs")
