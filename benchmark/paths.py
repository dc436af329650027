"""The ways in which users run Saltus that the workloads leave out."""

import os
from collections.abc import Iterator
from functools import partial
from unittest import mock

import measure
from measure import Measurement
from turns import Contestant, alternate, header, rate, ratio, row


def groups() -> Iterator[tuple[str, Contestant, dict[str, Contestant]]]:
    """Of each usual path: its title, its contestant, and its variants."""
    pendulum = partial(measure.saltus, "pendulum", "steps", "stop.generations=500")
    python = partial(measure.script, "from_python.py")

    def without_avx() -> Measurement:
        with mock.patch.dict(os.environ, SALTUS_SIMD="sse4"):
            return pendulum()

    variants: dict[str, Contestant] = {
        "on a plain `Environment`": partial(measure.kernel, "PlainEnvironment"),
        "on one thread": partial(pendulum, "threads=1"),
        "with population 250": partial(pendulum, "population=250"),
        "with 4 episodes a member": partial(pendulum, "task.control.episodes=4"),
        "capped at SSE4": without_avx,
    }
    yield "`pendulum`, steps", pendulum, variants
    wide = partial(measure.saltus, "wide", "generations")
    variants = {"from Python, with a NumPy objective": partial(python, "wide")}
    yield "`wide`, generations", wide, variants
    sizes = ["task.function.dimension=10", "population=10", "stop.generations=400000"]
    tiny = partial(measure.saltus, "wide", "evaluations", *sizes, "stop.flat_generations=0")
    variants = {
        "from Python": partial(python, "tiny", "open_es {} population: 10"),
        "from Python, with `cma_es`": partial(python, "tiny", "cma_es {}"),
        "from Python, in a loop over an `Engine`": partial(python, "loop"),
    }
    yield "`open_es` with 10 variables and 10 members, evaluations", tiny, variants
    for name, title in {"steady": "once it runs", "whole": "for a call of 10 s"}.items():
        title = f"One Python worker on an objective that sleeps 20 ms, {title}"
        yield title, partial(python, name, "1"), {"two": partial(python, name, "2")}


def paths(rounds: int) -> None:
    header("Path", "Rate a second", "Against its first row")
    for title, usual, variants in groups():
        first, *others = alternate(rounds, usual, *variants.values())
        row(title, rate(first), "")
        for name, measurements in zip(variants, others, strict=True):
            row(f"… {name}", rate(measurements), ratio(measurements, first))
