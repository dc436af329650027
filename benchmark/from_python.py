"""Times the Python package on one workload, and prints its work per second as JSON.

Usage: from_python.py wide | loop | tiny CONFIG | whole|steady WORKERS
"""

import json
import sys
import time
from pathlib import Path

import measure
import numpy as np
from peers import WIDE_DIMENSION

sys.path.insert(0, str(measure.built("python")))
import saltus


def wide() -> float:
    config = Path(__file__).parent / "workloads" / "wide.txtpb"
    result = saltus.minimize(
        lambda x: np.einsum("i,i", x, x), np.ones(WIDE_DIMENSION, np.float32), config
    )
    return result.generations / result.seconds


def tiny(config: str) -> float:
    evaluations, seconds = 0, 0.0
    while seconds < 1:
        result = saltus.minimize(lambda x: x @ x, np.ones(10), config)
        evaluations, seconds = evaluations + result.evaluations, seconds + result.seconds
    return evaluations / seconds


def loop() -> float:
    engine = saltus.Engine("population: 10 stop { seconds: 1 flat_generations: 0 }", np.ones(10))
    while not engine.stopped():
        for ticket in engine.ask():
            engine.tell(ticket, engine.sample(ticket)[0])
        engine.update()
    return engine.report().evaluations / engine.report().seconds


def nap(_: object) -> float:
    time.sleep(0.02)
    return 0


def sleep(workers: int, whole: bool) -> float:
    """The whole call with the start of its workers, or the generations after the first."""
    reports: list[saltus.Report] = []
    start = time.perf_counter()
    config = "open_es {} stop { generations: 8 }"
    result = saltus.minimize(nap, [0], config, workers=workers, callback=reports.append)
    if whole:
        return result.evaluations / (time.perf_counter() - start)
    return (result.evaluations - reports[0].evaluations) / (result.seconds - reports[0].seconds)


if __name__ == "__main__":
    name = sys.argv[1]
    if name in ("whole", "steady"):
        rate = sleep(int(sys.argv[2]), name == "whole")
    else:
        rate = tiny(sys.argv[2]) if name == "tiny" else {"wide": wide, "loop": loop}[name]()
    print(json.dumps({"rate": rate}))
