"""Times Saltus beside its peers on two cores, and prints Markdown tables.

With --against COMMIT as the first arguments, it times the working tree beside that commit instead.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial

import measure
from archives import archive
from bbob import bbob
from busy import busy
from chart import chart
from cma_es import factors
from constraints import constraints
from few_evaluations import few_evaluations, surrogate
from fronts import biobj, fronts, pareto
from growth import growth
from many_variables import defaults, limited
from many_workers import executors, uneven
from measure import Measurement
from mixint import mixint
from modules import gpu, language, language_learning, language_longer, module, module_memory
from noise import noise
from paths import paths
from ranks import slowed_ranks
from release import release, small
from robots import LEARNERS
from signs import signs
from studies import studies
from table import table
from tuning import choices, prior
from turns import alternate, header, rate, ratio, row
from vectors import vector
from workloads import NAMES, workloads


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
        release,
        small,
        signs,
        paths,
        busy,
        slowed_ranks,
        table,
        growth,
        rules,
        checkpoint,
        learning,
        bbob,
        mixint,
        few_evaluations,
        surrogate,
        noise,
        limited,
        defaults,
        constraints,
        choices,
        prior,
        fronts,
        biobj,
        pareto,
        archive,
        studies,
        uneven,
        vector,
        executors,
        factors,
        language,
        module,
        module_memory,
        language_learning,
        language_longer,
        gpu,
        chart,
    )
} | LEARNERS


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    listing = f"of the main table, {', '.join(NAMES)}; or {', '.join(SECTIONS)}"
    parser.add_argument("sections", nargs="*", help=f"{listing}. By default the main table")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*NAMES, *SECTIONS}:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    print(measure.take_two_cores())
    chosen = [name for name in arguments.sections if name in NAMES]
    if chosen or not arguments.sections:
        workloads(arguments.rounds, chosen)
    for name in arguments.sections:
        if name in SECTIONS:
            SECTIONS[name](arguments.rounds)


if __name__ == "__main__":
    main()
