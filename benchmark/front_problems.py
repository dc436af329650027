"""Problems with several objectives, and the share of the best hypervolume that a front reaches."""

from collections.abc import Callable
from dataclasses import dataclass
from math import gamma, pi
from typing import Any

import moocore
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """`costs` takes a row for each point. Its last `constraints` columns must be at most 0.

    The objectives are scaled so that the true front spans 0 to 1.
    """

    costs: Callable[[Array], Array]
    lower: Array
    upper: Array
    objectives: int
    best_volume: float
    constraints: int = 0

    def share(self, costs: Array) -> float:
        """Of the true front's hypervolume, in per cent, with the reference 1.1."""
        feasible = costs[(costs[:, self.objectives :] <= 0).all(1), : self.objectives]
        return 100 * volume_of(feasible) / self.best_volume


def volume_of(costs: Array) -> float:
    inside = costs[(costs < 1.1).all(1)]
    if len(inside) == 0:
        return 0
    return float(moocore.hypervolume(moocore.filter_dominated(inside), ref=1.1))


def zdt1(dimension: int = 30) -> Problem:
    def costs(x: Array) -> Array:
        g = 1 + 9 * x[:, 1:].mean(1)
        return np.column_stack([x[:, 0], g - np.sqrt(x[:, 0] * g)])

    return Problem(costs, np.zeros(dimension), np.ones(dimension), 2, 1.21 - 1 / 3)


def dtlz2(dimension: int = 12, objectives: int = 3) -> Problem:
    def costs(x: Array) -> Array:
        angles, ones = x[:, : objectives - 1] * pi / 2, np.ones((len(x), 1))
        radius = 1 + np.square(x[:, objectives - 1 :] - 0.5).sum(1, keepdims=True)
        cosines = np.hstack([ones, np.cos(angles).cumprod(1)])
        return np.fliplr(radius * cosines * np.hstack([np.sin(angles), ones]))

    ball = pi ** (objectives / 2) / gamma(objectives / 2 + 1) / 2**objectives
    return Problem(
        costs, np.zeros(dimension), np.ones(dimension), objectives, 1.1**objectives - ball
    )


def ellipsoids(seed: int, rotations: int, dimension: int = 10) -> Problem:
    """Two ellipsoids of condition 10^6.

    With one rotation, their optima are 1 apart along the flattest axis, so a search must learn the
    whole shape. With two, the optima are random, and the front's points lie on a curve.
    """
    random = np.random.default_rng(seed)
    axes = [np.linalg.qr(random.normal(size=(dimension, dimension)))[0] for _ in range(rotations)]
    roots = [one * np.logspace(0, 3, dimension) for one in (axes[0], axes[-1])]
    first = random.uniform(-3, 3, dimension)
    second = first + axes[0][:, 0] if rotations == 1 else random.uniform(-3, 3, dimension)
    nadir = [np.square((second - first) @ root).sum() for root in roots]
    roots = [root / np.sqrt(scale) for root, scale in zip(roots, nadir, strict=True)]

    def costs(x: Array) -> Array:
        pairs = zip((first, second), roots, strict=True)
        return np.column_stack([np.square((x - at) @ root).sum(1) for at, root in pairs])

    # Each point of the front is the optimum of a weighted sum.
    a, b = (root @ root.T for root in roots)
    weights = np.logspace(-8, 8, 20001)[:, None, None]
    optima = np.linalg.solve(
        a + weights * b, (a @ first)[:, None] + weights * (b @ second)[:, None]
    )
    box = np.full(dimension, 5.0)
    return Problem(costs, -box, box, 2, volume_of(costs(optima[..., 0].astype(float))))


def from_pymoo(name: str, **sampling: Any) -> Problem:
    """`sampling` tells pymoo at which points to give the true front."""
    from pymoo.problems import get_problem

    problem = get_problem(name)
    front = problem.pareto_front(**sampling)
    ideal, extent = front.min(0), np.ptp(front, axis=0)

    def costs(x: Array) -> Array:
        values, excesses = problem.evaluate(x, return_values_of=["F", "G"])
        return np.hstack([(values - ideal) / extent, excesses])

    volume = volume_of((front - ideal) / extent)
    return Problem(costs, problem.xl, problem.xu, problem.n_obj, volume, problem.n_ieq_constr)
