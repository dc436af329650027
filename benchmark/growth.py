"""How time and memory grow with ten times the size."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure
import numpy as np
from measure import Measurement
from turns import alternate, header, peak, ratio, row

Sized = Callable[[Path, int], Measurement]


def generation(workload: str, path: str, *changes: str) -> Sized:
    return lambda _, size: measure.saltus(workload, "generations", f"{path}={size}", *changes)


def process(*arguments: str | Path) -> Measurement:
    start = time.perf_counter()
    memory = measure.run(measure.built("bin/saltus"), *arguments)[1]
    return Measurement(1 / (time.perf_counter() - start), memory)


def load_table(folder: Path, rows: int) -> Measurement:
    table, config = folder / f"{rows}.csv", folder / "table.txtpb"
    if not table.exists():
        numbers = np.random.default_rng(1).normal(size=(rows, 20))
        names = ",".join(f"x{i}" for i in range(20))
        np.savetxt(table, numbers, fmt="%.6f", delimiter=",", header=names, comments="")
    config.write_text(f"task {{ dataset {{ path: '{table.name}' metric: MSE }} }}")
    return process("check", config)


def search_variables(folder: Path, count: int) -> Measurement:
    config = folder / "variables.txtpb"
    config.write_text(
        "".join(f"variable {{ name: 'v{i}' lower: -1 upper: 2 }}" for i in range(count))
        + "open_es {} stop { generations: 300 } task { function {} }"
    )
    result, memory = measure.train(config)
    return Measurement(result["generations"] / result["seconds"], memory)


def finished_run(folder: Path, name: str, text: str) -> list[str | Path]:
    """The command that resumes it."""
    config = folder / f"{name}.txtpb"
    config.write_text(text + " open_es {} task { function { name: 'rastrigin' } }")
    command: list[str | Path] = ["train", config, "--out", folder / name, "--resume"]
    process(*command)
    return command


def resume_journal(folder: Path, evaluations: int) -> Measurement:
    text = f"journal: true population: 100 stop {{ evaluations: {evaluations} }}"
    return process(*finished_run(folder, f"journal-{evaluations}", text))


def write_report(folder: Path, generations: int) -> Measurement:
    name = f"long-{generations}"
    finished_run(folder, name, f"population: 4 stop {{ generations: {generations} }}")
    return process("report", folder / name, "--out", folder / "page.html")


SHORT = "stop.generations=4"
DIMENSION = "task.function.dimension"
CASES: list[tuple[str, int, Sized]] = [
    ("A generation of `wide`: population", 256, generation("wide", "population", SHORT)),
    ("… parameters", 1_000_000, generation("wide", DIMENSION, SHORT)),
    ("A generation of `pendulum`: population", 256, generation("pendulum", "population", SHORT)),
    ("… episodes", 4, generation("pendulum", "task.control.episodes", SHORT)),
    ("A generation of `cma`: dimension", 300, generation("cma", DIMENSION, "stop.generations=200")),
    ("A generation with bounds: variables", 1000, search_variables),
    ("Loading a table: rows", 100_000, load_table),
    ("Resuming: evaluations in the journal", 5000, resume_journal),
    ("A report page: generations", 100_000, write_report),
]


def growth(rounds: int) -> None:
    header("Work, and what grows tenfold", "From", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as folder:
        for title, size, run in CASES:
            small, large = alternate(
                rounds, partial(run, Path(folder), size), partial(run, Path(folder), 10 * size)
            )
            row(title, f"{size:,}", ratio(small, large), f"{peak(small)} to {peak(large)}")
