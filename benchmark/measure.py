"""Runs one contestant in a process of its own, and returns its rate and peak memory."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def built(*parts: str) -> Path:
    """A path in the build that is being timed."""
    return Path(os.environ.get("SALTUS_BUILD_DIR", ROOT / "build"), *parts)


@dataclass(frozen=True)
class Measurement:
    rate: float  # Units of work a second.
    peak_mib: float


def run(*command: str | Path) -> tuple[str, float]:
    """A command's output, and its peak resident memory in MiB."""
    # Some machines set these for old OpenBLAS builds, and they slow a current NumPy.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    with tempfile.NamedTemporaryFile("r") as peak:
        # A child's own usage would start from this interpreter's, so GNU time stands between.
        timed = ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command]
        done = subprocess.run(timed, env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
        return done.stdout, int(peak.read()) / 1024


def take_two_cores() -> str:
    """Holds this process and its children to two cores, and describes the machine."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((s.split(":")[1].strip() for s in lines if s.startswith("model name")), "CPU")
    program = run(built("bin/saltus"), "--version")[0].splitlines()[:2]
    return f"{processor}, {len(os.sched_getaffinity(0))} cores; {'; '.join(program)}"


def set_options(*assignments: str) -> list[str]:
    return [word for assignment in assignments for word in ("--set", assignment)]


def train(
    config: Path, *assignments: str, launcher: Sequence[str] = ()
) -> tuple[dict[str, Any], float]:
    """The JSON result of `saltus train`, and its peak memory. A launcher starts MPI ranks."""
    options = set_options(*assignments)
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [
            built("bin/saltus"),
            "train",
            config,
            "--json",
            "--out",
            folder,
            *options,
        ]
        output, peak = run(*launcher, *command, *(["--mpi"] if launcher else []))
    return json.loads(output), peak


def saltus(
    workload: str, unit: str, *assignments: str, launcher: Sequence[str] = ()
) -> Measurement:
    """`unit` is a count in the result. A short run is lengthened until it fills a second."""
    config = ROOT / "benchmark" / "workloads" / f"{workload}.txtpb"
    result, peak = train(config, *assignments, launcher=launcher)
    while result["seconds"] < 1:
        longer = f"stop.generations={2 * result['generations']}"
        result, peak = train(config, *assignments, longer, launcher=launcher)
    return Measurement(result[unit] / result["seconds"], peak)


def kernels(pattern: str, *options: str) -> tuple[list[dict[str, Any]], float]:
    """Google Benchmark's results for the cases that match, and their peak memory."""
    chosen = [f"--benchmark_filter={pattern}", "--benchmark_format=json", *options]
    output, peak = run(built("bin/saltus_kernels"), *chosen)
    return json.loads(output)["benchmarks"], peak


def kernel(name: str) -> Measurement:
    cases, peak = kernels(name)
    return Measurement(cases[0]["items_per_second"], peak)


def adam() -> Measurement:
    """From the median of short runs, as for the peer."""
    cases, peak = kernels("Step/adam/", "--benchmark_repetitions=15", "--benchmark_min_time=0.1")
    median = next(case for case in cases if case.get("aggregate_name") == "median")
    return Measurement(median["items_per_second"], peak)


def peer(name: str) -> Measurement:
    return script("peers.py", name)


def script(name: str, *arguments: str) -> Measurement:
    output, peak = run(sys.executable, "-B", ROOT / "benchmark" / name, *arguments)
    return Measurement(json.loads(output.splitlines()[-1])["rate"], peak)


def package() -> Any:
    """The Python package, as it was built here."""
    if (folder := str(built("python"))) not in sys.path:
        sys.path.insert(0, folder)
    return importlib.import_module("saltus")
