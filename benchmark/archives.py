"""The linear-projection sphere, beside pyribs' CMA-MAE: the archive's score, and the speed."""

import json
import statistics
import sys
import time
from functools import partial
from importlib.metadata import version
from typing import Any

import measure
import numpy as np
from turns import alternate, header, peak, rate, ratio, row

DIMENSION, EMITTERS, BATCH = 100, 15, 36
EDGE, OPTIMUM, REACH = 5.12, 2.048, 256
SHORT, WHOLE = 200, 10_000  # Generations.


def projected_sphere(x: Any) -> Any:
    """A fitness from 0 to 100, and the sum of each half of the clipped values."""
    gaps = x - OPTIMUM
    fitness = 100 * (1 - np.einsum("ij,ij->i", gaps, gaps) / (DIMENSION * (EDGE + OPTIMUM) ** 2))
    clipped = np.divide(EDGE, x, out=x.copy(), where=np.abs(x) > EDGE)
    return np.column_stack([fitness, clipped.reshape(len(x), 2, -1).sum(2)])


def with_saltus(generations: int, side: int, seed: int) -> Any:
    config = {
        "seed": seed,
        "population": EMITTERS * BATCH,
        "descriptor": [{"name": n, "lower": -REACH, "upper": REACH, "cells": side} for n in "uv"],
        "cma_mae": {"emitters": EMITTERS, "sigma": 0.5, "learning_rate": 0.01, "worst_fitness": 0},
        "stop": {"generations": generations},
    }
    return measure.package().maximize(projected_sphere, np.zeros(DIMENSION), config, batch=True)


def with_pyribs(generations: int, side: int, seed: int) -> None:
    from ribs.archives import GridArchive
    from ribs.emitters import EvolutionStrategyEmitter
    from ribs.schedulers import Scheduler

    grid = partial(
        GridArchive, solution_dim=DIMENSION, dims=(side, side), ranges=[(-REACH, REACH)] * 2
    )
    annealed = grid(learning_rate=0.01, threshold_min=0, seed=seed)
    rules = {"ranker": "imp", "selection_rule": "mu", "restart_rule": "basic", "batch_size": BATCH}
    emitters = [
        EvolutionStrategyEmitter(annealed, x0=np.zeros(DIMENSION), sigma0=0.5, seed=i, **rules)
        for i in range(EMITTERS)
    ]
    scheduler = Scheduler(annealed, emitters, result_archive=grid())
    for _ in range(generations):
        values = projected_sphere(scheduler.ask())
        scheduler.tell(values[:, 0], values[:, 1:])


def archive(rounds: int) -> None:
    def case(name: str, generations: int, side: int) -> Any:
        return partial(measure.script, "archives.py", name, str(generations), str(side))

    ours, theirs, longer, finer = alternate(
        rounds,
        case("saltus", SHORT, 100),
        case("pyribs", SHORT, 100),
        case("saltus", 10 * SHORT, 100),
        case("saltus", 10 * SHORT, 316),
    )
    header("`archive`", "Evaluations a second", "Against", "Ratio", "Peak memory")
    peer = f"pyribs {version('ribs')}, {rate(theirs)}"
    row(f"{SHORT} generations", rate(ours), peer, ratio(ours, theirs), peak(ours))
    row("Ten times as many", rate(longer), "The row above", ratio(longer, ours), peak(longer))
    row("And ten times the cells", rate(finer), "The row above", ratio(finer, longer), peak(finer))

    results = [with_saltus(WHOLE, 100, seed) for seed in (1, 2, 3)]
    header("Seed", "Score", "Coverage", "Time")
    for seed, one in enumerate(results, 1):
        row(seed, f"{one.score:,.0f}", f"{one.coverage:.1%}", f"{one.seconds:.0f} s")
    row("Median", f"{statistics.median(one.score for one in results):,.0f}", "", "")


if __name__ == "__main__":
    contestant = {"saltus": with_saltus, "pyribs": with_pyribs}[sys.argv[1]]
    count, cells_a_side = map(int, sys.argv[2:])
    contestant(3, 10, 0)  # pyribs compiles its functions.
    began = time.perf_counter()
    contestant(count, cells_a_side, 1)
    print(json.dumps({"rate": count * EMITTERS * BATCH / (time.perf_counter() - began)}))
