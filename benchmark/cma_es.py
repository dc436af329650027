"""CMA-ES beside pagmo and pycma: its speed, and what its lazy Cholesky factor costs."""

import statistics
from collections.abc import Callable
from functools import partial

import measure
from measure import Measurement
from turns import header, row

WORKLOAD = measure.ROOT / "benchmark" / "workloads" / "cma.txtpb"


def ours(dimension: int) -> Measurement:
    """A run that converges sooner is repeated with other seeds until they fill a second."""
    seed, evaluations, seconds, memory = 0, 0, 0.0, 0.0
    while seconds < 1:
        seed += 1
        changes = [f"task.function.dimension={dimension}", f"seed={seed}"]
        result, memory = measure.train(WORKLOAD, *changes)
        evaluations += result["evaluations"]
        seconds += result["seconds"]
    return Measurement(evaluations / seconds, memory)


def pagmo(dimension: int) -> Measurement:
    output, memory = measure.run(measure.built("bin/pagmo_peer"), str(dimension))
    return Measurement(float(output), memory)


def factors(_rounds: int) -> None:
    import cma as pycma
    import numpy as np

    saltus = measure.package()
    size, target, seeds = 100, 1e-8, range(1, 4)
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(size, size)))[0]
    roots = 1e3 ** np.linspace(0, 1, size)

    def ellipsoid(points: np.ndarray) -> np.ndarray:
        values: np.ndarray = np.square(np.asarray(points) @ rotation * roots).sum(axis=-1)
        return values

    def with_saltus(options: str, seed: int) -> int:
        config = f"seed: {seed} cma_es {{ sigma: 0.5 {options} }} stop {{ target: {target} }}"
        return int(saltus.minimize(ellipsoid, np.ones(size), config, batch=True).evaluations)

    def with_pycma(seed: int) -> int:
        options = {"verbose": -9, "seed": seed, "ftarget": target}
        search = pycma.CMAEvolutionStrategy(np.ones(size), 0.5, options)
        while search.best.f > target:
            points = search.ask()
            search.tell(points, ellipsoid(points).tolist())
        return int(search.countevals)

    header("A rotated ellipsoid in dimension 100", "Evaluations to 1e-8, median of 3 seeds")
    searches: dict[str, Callable[[int], int]] = {
        "Saltus": partial(with_saltus, ""),
        "`factorize_every: 1`": partial(with_saltus, "factorize_every: 1"),
        "`orthogonal: false`": partial(with_saltus, "orthogonal: false"),
        "pycma, with an eigendecomposition": with_pycma,
    }
    for title, search in searches.items():
        row(title, f"{statistics.median(map(search, seeds)):,}")
