"""Two MPI ranks against one, on equal cores and with one of them slowed."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import measure
from measure import Measurement
from turns import alternate, header, rate, ratio, row

WORKLOADS = {
    "pendulum": ("steps", "task.control.episodes=16", "stop.generations=100"),
    "wide": ("generations", "stop.generations=12"),
}


def on_cores(workload: str, cores: Sequence[int]) -> Measurement:
    """A rank of one thread on each of the cores."""
    unit, *changes = WORKLOADS[workload]
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    local = [
        "--mca",
        "pml",
        "ob1",
        "--mca",
        "btl",
        "self,vader",
        "--mca",
        "oob_tcp_if_include",
        "lo",
    ]
    pin = 'cores=($0); exec taskset -c "${cores[OMPI_COMM_WORLD_RANK]}" "$@"'
    launcher = [
        *mpirun,
        *local,
        "-n",
        str(len(cores)),
        "bash",
        "-c",
        pin,
        " ".join(map(str, cores)),
    ]
    return measure.saltus(workload, unit, "threads=1", *changes, launcher=launcher)


def apart(workload: str, cores: Sequence[int]) -> Measurement:
    """Separate runs at the same time, which shows what the cores can give together."""
    with ThreadPoolExecutor(len(cores)) as pool:
        runs = list(pool.map(lambda core: on_cores(workload, [core]), cores))
    return Measurement(sum(run.rate for run in runs), 0)


@contextmanager
def slowed(core: int) -> Iterator[None]:
    """Two busy processes leave a rank a third of its core."""
    spin = ["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"]
    rivals = [subprocess.Popen(spin) for _ in range(2)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def with_slow(workload: str, cores: Sequence[int], slow: int) -> Measurement:
    with slowed(slow):
        return on_cores(workload, cores)


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def slowed_ranks(rounds: int) -> None:
    first, second = cores = usable_cores()
    header("Workload", "Ranks", "Rate a second", "Against one rank")
    for workload in WORKLOADS:
        jobs = {
            "one": partial(on_cores, workload, [first]),
            "two": partial(on_cores, workload, cores),
            "two separate runs": partial(apart, workload, cores),
            "one, slowed": partial(with_slow, workload, [second], second),
            "two, rank 1 slowed": partial(with_slow, workload, cores, second),
            "two, rank 0 slowed": partial(with_slow, workload, cores, first),
        }
        results = alternate(rounds, *jobs.values())
        for name, measurements in zip(jobs, results, strict=True):
            row(f"`{workload}`", name, rate(measurements), ratio(measurements, results[0]))
