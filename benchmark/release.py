"""The main workloads in turns with the first release, and small populations beside large ones."""

import os
from functools import partial
from unittest import mock

import against
import measure
from measure import Measurement
from turns import Contestant, alternate, header, rate, ratio, row

FIRST_RELEASE = "8ce42f9"


def capped(contestant: Contestant) -> Measurement:
    with mock.patch.dict(os.environ, SALTUS_SIMD="avx2"):
        return contestant()


def release(rounds: int) -> None:
    earlier = against.build(FIRST_RELEASE, measure.ROOT / "build/venv/bin/python")
    wide = partial(measure.saltus, "wide", "generations")
    groups: list[dict[str, Contestant]] = [
        {"pendulum": partial(measure.saltus, "pendulum", "steps")},
        {"large": partial(measure.saltus, "large", "steps", "stop.generations=30")},
        {"wide": wide, "wide_signs": partial(wide, "open_es.noise=SIGNS")},
    ]
    header("Workload", "A second", "The first release", "Ratio", "Both capped at AVX2")
    for ours in groups:
        usual = next(iter(ours.values()))
        turns: list[Contestant] = [partial(against.on, earlier, usual), *ours.values()]
        results = alternate(rounds, *turns, *(partial(capped, one) for one in turns))
        (theirs, *own), (theirs_narrow, *narrow) = results[: len(turns)], results[len(turns) :]
        for name, one, other in zip(ours, own, narrow, strict=True):
            row(
                f"`{name}`",
                rate(one),
                rate(theirs),
                ratio(one, theirs),
                ratio(other, theirs_narrow),
            )


def small(rounds: int) -> None:
    usual = partial(measure.saltus, "pendulum", "steps")
    large, few = alternate(rounds, usual, partial(usual, "population=10", "stop.generations=20000"))
    header("Workload", "Steps a second", "With population 256", "Ratio")
    row("`small`", rate(few), rate(large), ratio(few, large))
