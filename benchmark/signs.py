"""The evaluations that `noise: SIGNS` needs to reach a target, beside normal noise."""

import statistics
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import measure
import numpy as np
from turns import header, row

SEEDS = range(101, 121)
DIMENSION = 1000

Run = Callable[[dict[str, Any], int], tuple[bool, int]]


def control(name: str, target: float, noise: dict[str, Any], seed: int) -> tuple[bool, int]:
    """The shipped config, until a test of the mean reaches the target."""
    changes = [f"open_es.{key}={value}" for key, value in noise.items()]
    tests = ("task.control.test_every=1", "task.control.test_episodes=32")
    config = measure.ROOT / "demo" / "configs" / f"{name}.txtpb"
    result = measure.train(config, f"seed={seed}", f"stop.target={target}", *tests, *changes)[0]
    return result["stop_reason"] == "target", result["evaluations"]


@cache
def stretch() -> Any:
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSION, DIMENSION)))[0]
    return (rotation * np.logspace(0, 3, DIMENSION)).astype(np.float32)


def ellipsoid(points: Any) -> Any:
    """As a share of its value at the start."""
    return np.square(points @ stretch()).sum(1) / np.square(stretch().sum(0)).sum()


def rastrigin(points: Any) -> Any:
    return (points**2 + 10 - 10 * np.cos(2 * np.pi * points)).sum(1)


def terraces(points: Any) -> Any:
    return np.square(np.round(points)).sum(1)


def function(
    f: Any, start: Any, sigma: float, target: float, noise: dict[str, Any], seed: int
) -> tuple[bool, int]:
    """Until the mean itself reaches the target."""
    config = {"seed": seed, "goal": "MINIMIZE", "open_es": {"sigma": sigma, **noise}}
    engine = measure.package().Engine(config | {"stop": {"flat_generations": 0}}, start)
    while (missed := f(engine.mean()[None])[0] > target) and not engine.stopped():
        tickets = engine.ask()
        values = f(np.array([engine.sample(ticket) for ticket in tickets]))
        for ticket, value in zip(tickets, values, strict=True):
            engine.tell(ticket, value)
        engine.update()
    return not missed, engine.report().evaluations


def signs(_rounds: int) -> None:
    ones = partial(np.ones, dtype=np.float32)
    problems: dict[str, Run] = {
        "`cartpole`, to 475": partial(control, "cartpole", 475),
        "`pendulum`, to -200": partial(control, "pendulum", -200),
        "Rotated ellipsoid, 1,000 variables": partial(
            function, ellipsoid, ones(DIMENSION), 0.01, 0.01
        ),
        "Rastrigin, 2 variables": partial(function, rastrigin, 3 * ones(2), 1, 0.5),
        "Terraces, 10 variables": partial(function, terraces, 3 * ones(10), 0.3, 0),
    }
    header("Problem", "Normal: reached", "Evaluations", "Signs: reached", "Evaluations", "Ratio")
    for title, run in problems.items():
        cells, medians = [], []
        for noise in ("NORMAL", "SIGNS"):
            reached, spent = zip(*(run({"noise": noise}, seed) for seed in SEEDS), strict=True)
            medians.append(statistics.median(spent))
            cells += [f"{sum(reached)} of {len(SEEDS)}", f"{medians[-1]:,.0f}"]
        row(title, *cells, f"{medians[1] / medians[0]:.2f}x")
