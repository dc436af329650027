"""Many workers: uneven evaluation times, and what each kind of executor costs.

Evaluations sleep, so that 32 workers fit on two cores.
"""

import importlib
import math
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import measure
import numpy as np
from turns import header, row

WORKERS, DIMENSION, MEDIAN_SECONDS = 32, 10, 0.02
ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSION, DIMENSION)))[0]
STRETCH = np.logspace(0, 3, DIMENSION)[:, None] * ROTATION
PROBLEMS: dict[str, Callable[[Any], Any]] = {
    "Rotated ellipsoid": lambda x: np.square(STRETCH @ (x - 1)).sum(),
    "Rosenbrock": lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
}


def to_target(problem: str, deviation: float, asynchronous: bool, seed: int) -> Any:
    normal = statistics.NormalDist()

    def f(x: Any, seed: int) -> Any:
        time.sleep(MEDIAN_SECONDS * math.exp(deviation * normal.inv_cdf((seed + 0.5) / 2**32)))
        return PROBLEMS[problem](x)

    config = {"seed": seed, "population": WORKERS, "asynchronous": asynchronous}
    config |= {"stop": {"target": 1e-8, "evaluations": 100_000}}  # type: ignore[dict-item]
    with ThreadPoolExecutor(WORKERS) as pool:
        return measure.package().minimize(
            f, np.zeros(DIMENSION), config, seeded=True, executor=pool
        )


def spread(values: list[float], form: str) -> str:
    middle, lowest, highest = (format(pick(values), form) for pick in (statistics.median, min, max))
    return f"{middle} ({lowest} to {highest})"


def uneven(rounds: int) -> None:
    """Each round is a seed. The runs that wait mostly sleep, so they are made side by side."""
    measure.package()
    columns = (
        "Deviation of ln(time)",
        "Reached",
        "Speed-up",
        "Evaluations",
        "Busy",
        "Busy, waiting",
    )
    header("`uneven`", *columns)
    seeds = range(101, 101 + rounds)
    for problem in PROBLEMS:
        for deviation in (1, 0):
            with ThreadPoolExecutor(rounds if deviation else 1) as side_by_side:
                waiting = list(
                    side_by_side.map(partial(to_target, problem, deviation, False), seeds)
                )
            free = [to_target(problem, deviation, True, seed) for seed in seeds]
            reached = [sum(one.stop_reason == "target" for one in runs) for runs in (free, waiting)]
            pairs = list(zip(waiting, free, strict=True))
            row(
                problem,
                deviation,
                "{} and {} of {}".format(*reached, rounds),
                spread([a.seconds / b.seconds for a, b in pairs], ".1f"),
                spread([b.evaluations / a.evaluations for a, b in pairs], ".2f"),
                *(f"{statistics.median(one.busy for one in runs):.0%}" for runs in (free, waiting)),
            )


@contextmanager
def place(name: str, workers: int) -> Iterator[dict[str, Any]]:
    sys.path.append(str(measure.ROOT / "tests"))
    os.environ["PYTHONPATH"] = str(measure.built("python"))
    clusters = importlib.import_module("clusters")
    makers: dict[str, Callable[[int], Any]] = {
        "`ThreadPoolExecutor`": ThreadPoolExecutor,
        "`ProcessPoolExecutor`": lambda count: ProcessPoolExecutor(count, get_context("spawn")),
        "Dask": clusters.dask,
        "Ray": clusters.ray,
    }
    if name not in makers:
        yield {"workers": workers}
        return
    with makers[name](workers) as executor:
        yield {"executor": executor}


def written_bytes() -> int:
    """By this process to pipes and files, and by all processes to the loopback interface."""
    own = Path("/proc/self/io").read_text().split("wchar:")[1].split()[0]
    return int(own) + int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def executors(_rounds: int) -> None:
    saltus = measure.package()
    names = ("`workers=`", "`ThreadPoolExecutor`", "`ProcessPoolExecutor`", "Dask", "Ray")
    columns = (
        "Busy at 50 ms",
        "With `asynchronous`",
        "Quick evaluations a second",
        "Bytes a generation",
    )
    header("Executor", *columns)

    def slow(x: Any) -> Any:
        time.sleep(0.05)
        return x @ x

    for name in names:
        with place(name, 2) as where:
            saltus.minimize(
                slow, [1, 2], "open_es {} population: 8 stop { generations: 3 }", **where
            )
            config = "open_es {} population: 16 stop { generations: 8 } asynchronous: "
            busy = [
                saltus.minimize(slow, [1, 2], config + on, **where).busy for on in ("false", "true")
            ]
            marks: list[tuple[float, int]] = []
            options = where | {
                "callback": lambda now, to=marks: to.append((now.seconds, written_bytes()))
            }
            config = "open_es {} population: 10000 stop { generations: 11 }"
            saltus.minimize(lambda x: x @ x, np.ones(10), config, **options)
            config = "population: 256 stop { generations: 7 }"
            saltus.minimize(lambda x: x[0], np.ones(1_000_000), config, **options)
        quick, sent = 100_000 / (marks[10][0] - marks[0][0]), (marks[-1][1] - marks[-6][1]) / 5
        row(name, *(f"{one:.0%}" for one in busy), f"{quick:,.0f}", f"{sent / 1e6:.1f} MB")
