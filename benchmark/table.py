"""Loading a large table, and scoring candidates on one, beside NumPy."""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure
import numpy as np
from measure import Measurement
from peers import BATCH, COLUMNS, HIDDEN, POPULATION
from turns import alternate, header, peak, rate, ratio, row

ROWS = 1_000_000


def timed(run: Callable[[], tuple[object, float]]) -> Measurement:
    start = time.perf_counter()
    memory = run()[1]
    return Measurement(ROWS / (time.perf_counter() - start), memory)


def scoring(config: Path) -> Measurement:
    result, memory = measure.train(config)
    return Measurement(result["evaluations"] * BATCH / result["seconds"], memory)


def write_table(folder: str) -> tuple[Path, Path]:
    """The table, and a config that trains on it."""
    path, config = Path(folder, "table.csv"), Path(folder, "table.txtpb")
    numbers = np.random.default_rng(1).normal(size=(ROWS, COLUMNS))
    names = ",".join(f"x{i}" for i in range(COLUMNS))
    np.savetxt(path, numbers, fmt="%.6f", delimiter=",", header=names, comments="")
    config.write_text(
        f"population: {POPULATION} stop {{ generations: 50 }} task {{ dataset {{"
        f"path: 'table.csv' metric: MSE batch_size: {BATCH} test_every: 1000 "
        f"network {{ hidden: {HIDDEN} }} }} }}"
    )
    return path, config


def table(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, config = write_table(folder)
        load = f"import numpy; numpy.loadtxt({str(path)!r}, 'f4', delimiter=',', skiprows=1)"
        ours, theirs, scored, by_numpy = alternate(
            rounds,
            partial(timed, partial(measure.train, config, "stop.generations=0")),
            partial(timed, partial(measure.run, sys.executable, "-c", load)),
            partial(scoring, config),
            partial(measure.peer, "numpy_table"),
        )
    header("A table", "Contestant", "Rows a second", "Saltus's ratio", "Peak memory")
    row("Loading", "Saltus", rate(ours), "", peak(ours))
    row("", f"NumPy {np.__version__}", rate(theirs), ratio(ours, theirs), peak(theirs))
    row("Scoring", "Saltus", rate(scored), "", peak(scored))
    row("", f"NumPy {np.__version__}", rate(by_numpy), ratio(scored, by_numpy), peak(by_numpy))
