"""Times the Python package on one workload, and prints its work per second as JSON.

Usage: from_python.py wide | from_python.py sleep WORKERS
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
from peers import WIDE_DIMENSION

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "build" / "python"))
import saltus


def wide() -> float:
    config = Path(__file__).parent / "workloads" / "wide.txtpb"
    result = saltus.minimize(
        lambda x: np.einsum("i,i", x, x), np.ones(WIDE_DIMENSION, np.float32), config
    )
    return result.generations / result.seconds


def nap(_: object) -> float:
    time.sleep(0.02)
    return 0


def sleep(workers: int) -> float:
    """The whole call is timed, with the start of its workers."""
    start = time.perf_counter()
    result = saltus.minimize(nap, [0], "open_es {} stop { generations: 8 }", workers=workers)
    return result.evaluations / (time.perf_counter() - start)


if __name__ == "__main__":
    print(json.dumps({"rate": wide() if sys.argv[1] == "wide" else sleep(int(sys.argv[2]))}))
