"""Times Saltus beside its peers on two cores, and prints Markdown tables."""

import argparse
import os
import statistics
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import measure
from bbob import bbob
from cma_es import cma, factors
from measure import Measurement
from ranks import ranks
from robots import LEARNERS, robot
from table import table
from turns import Contestant, alternate, header, peak, rate, ratio, row


def against(rounds: int, workload: str, unit: str, ours: Contestant, peers: Iterable[str]) -> None:
    packages = list(peers)
    rivals = [partial(measure.peer, f"{package}_{workload}") for package in packages]
    mine, *others = alternate(rounds, ours, *rivals)
    header(
        f"`{workload}`", f"{unit[0].upper() + unit[1:]} a second", "Saltus's ratio", "Peak memory"
    )
    row("Saltus", rate(mine), "", peak(mine))
    for package, theirs in zip(packages, others, strict=True):
        row(f"{package} {version(package)}", rate(theirs), ratio(mine, theirs), peak(theirs))


def wide(rounds: int) -> None:
    ours = partial(measure.saltus, "wide", "generations")
    against(rounds, "wide", "generations", ours, ["evosax", "evotorch"])


def pendulum(rounds: int) -> None:
    against(rounds, "pendulum", "steps", partial(measure.saltus, "pendulum", "steps"), ["evosax"])


def large(rounds: int) -> None:
    against(rounds, "large", "steps", partial(measure.saltus, "large", "steps"), ["evosax"])


def python(rounds: int) -> None:
    timed = partial(measure.script, "from_python.py")
    against(rounds, "wide", "generations from Python", partial(timed, "wide"), ["evosax"])
    header("Two workers on an objective that sleeps 20 ms", "Evaluations a second", "Against one")
    for name, title in {"steady": "Once they run", "whole": "A call of 512 evaluations"}.items():
        one, two = alternate(rounds, partial(timed, name, "1"), partial(timed, name, "2"))
        row(title, rate(two), ratio(two, one))


def adam(rounds: int) -> None:
    against(rounds, "adam", "weights", measure.adam, ["torch"])


def rules(rounds: int) -> None:
    turns = [measure.kernels("Step/|MemoryCopy")[0] for _ in range(rounds)]
    header("On 10,000,000 weights", "Step", "Bytes moved a weight", "Bytes a second")
    for cases in zip(*turns, strict=True):
        name = cases[0]["name"].removeprefix("Step/").removesuffix("/real_time")
        name = name.replace("MemoryCopy", "memory copy")
        speed = statistics.median(case["bytes_per_second"] for case in cases)
        milliseconds = statistics.median(case["real_time"] for case in cases)
        moved = cases[0]["bytes_per_second"] / cases[0]["items_per_second"]
        row(name, f"{milliseconds:.1f} ms", f"{moved:.0f}", f"{speed / 1e9:.0f} G")


def scaling(rounds: int) -> None:
    changes = ["population=2560", "task.function.dimension=10000000"]
    run = partial(measure.saltus, "wide", "generations")
    base, *larger = alternate(
        rounds, run, *(partial(run, c, "stop.generations=4") for c in changes)
    )
    header("`wide` with", "Time of a generation", "Peak memory")
    row("no change", "1x", peak(base))
    for change, measurements in zip(changes, larger, strict=True):
        row(f"`{change}`", ratio(base, measurements), peak(measurements))


def checkpoint(rounds: int) -> None:
    def save() -> Measurement:
        cases, memory = measure.kernels("SaveWide")
        return Measurement(cases[0]["items_per_second"], memory)

    generations, saves = alternate(rounds, partial(measure.saltus, "wide", "generations"), save)
    header("`wide`", "Saves a second", "Time of a save, in generations")
    row("A checkpoint of 16 MB", rate(saves), ratio(generations, saves))


def learning(_rounds: int) -> None:
    header("Shipped config", "Test return, seeds 1 to 10", "Longest run")
    for name in ("cartpole", "pendulum"):
        config = measure.ROOT / "demo" / "configs" / f"{name}.txtpb"
        results = [measure.train(config, f"seed={seed}")[0] for seed in range(1, 11)]
        scores = ", ".join(f"{result['test_fitness']:.0f}" for result in results)
        row(f"`{name}`", scores, f"{max(result['seconds'] for result in results):.1f} s")


SECTIONS: dict[str, Callable[[int], None]] = {
    section.__name__: section
    for section in (
        wide,
        pendulum,
        large,
        cma,
        robot,
        ranks,
        table,
        python,
        scaling,
        adam,
        rules,
        checkpoint,
        learning,
        bbob,
        factors,
    )
} | LEARNERS


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next((s.split(":")[1].strip() for s in lines if s.startswith("model name")), "CPU")
    program = measure.run(measure.PROGRAMS / "saltus", "--version")[0].splitlines()[:2]
    return f"{processor}, {len(os.sched_getaffinity(0))} cores; {'; '.join(program)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # Children inherit it.
    print(describe_machine())
    for name in arguments.sections or SECTIONS:
        SECTIONS[name](arguments.rounds)


if __name__ == "__main__":
    main()
