"""Engine has the same methods in both languages, and they give the same bytes."""

import re
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, NETWORK_STRATEGIES, ROOT, run

import saltus

START = np.array([0.5, 1, -1, 0, 0.25, 2])
UPPER = np.array([1, 1, 1, 1, np.inf, 2])


def named(values):
    return {"w": values[:4].reshape(2, 2), "b": values[4:]}


def flat(point, *rows):
    parts = point.values() if isinstance(point, dict) else [point]
    return np.concatenate([part.reshape(*rows, -1) for part in parts], axis=-1)


def report_lines(name, report):
    yield name, np.int64([report.generation, report.evaluations, report.failures, report.too_late])
    figures = (report.best_ever, report.fitness_mean, report.fitness_best, report.sigma)
    yield name, np.float64([*figures, report.progress])


def play_generation(engine):
    tickets = engine.ask()
    yield "ask", np.int64(tickets)
    yield "sample", flat(engine.sample(tickets[1]))
    batch = flat(engine.sample_batch(tickets), len(tickets))
    yield "sample_batch", batch
    yield "fingerprint", np.uint64(engine.fingerprint())
    yield "tell", np.float64(engine.tell(tickets[0], np.nan))
    yield "ready", np.float64(engine.ready())
    log = [
        saltus.LogEntry(engine.fingerprint(), ticket, row[place])
        for ticket, row in zip(tickets[1:], batch[1:], strict=True)
        for place in (0, 5)
    ]
    yield "tell_log", np.float64(engine.tell_log(log))
    yield "ready", np.float64(engine.ready())
    engine.tell_point(named(np.full(6, 0.25)), -5)
    yield "tell_point", flat(engine.best())
    yield from report_lines("update", engine.update())
    yield "tell", np.float64(engine.tell(tickets[0], 1))


def state(engine):
    yield from report_lines("report", engine.report())
    yield "stopped", np.float64(engine.stopped())
    yield "stop_reason", (engine.stop_reason() or "none").encode()
    yield "best_fitness", np.float64(engine.best_fitness())
    yield "best_outputs", np.float64(engine.best_outputs().get("fitness", 0))
    yield "feasible", np.float64(engine.feasible())
    yield "started_in_double", np.float64(engine.started_in_double())
    yield "notices", "".join(engine.notices()).encode()
    yield "config", str(engine.config()).encode()
    for name, shape in engine.layout().items():
        yield "layout", name.encode()
        yield "layout", np.int64(shape)
    yield "mean", flat(engine.mean())
    yield "best", flat(engine.best())


def members(dtype):
    for name, outputs in (
        ("front", "objective { name: 'a' } objective { name: 'b' }"),
        ("archive", "descriptor { name: 'b' lower: 0 upper: 2 }"),
    ):
        engine = saltus.Engine(outputs, np.ones(2, dtype))
        for ticket in engine.ask():
            engine.tell(ticket, engine.sample(ticket))
        engine.update()
        yield name, getattr(engine, name)().points.astype(float)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("strategy", [*NETWORK_STRATEGIES, "cma_es { surrogate { round: 6 } }"])
def test_every_method_gives_the_same_bytes_in_both_languages(strategy, dtype):
    config = strategy + " seed: 4 population: 6 goal: MINIMIZE stop { generations: 1 }"
    start, bounded = START.astype(dtype), "low_rank" not in strategy
    bounds = {"lower": -1, "upper": named(UPPER)} if bounded else {}
    engine = saltus.Engine(config, named(start), **bounds)
    engine.tell((0, 3), 1.5)
    engine.save("python-first.ckpt")
    answers = [*play_generation(engine), *state(engine)]
    engine.save("python.ckpt")

    # Each language goes on from the other's checkpoint.
    printed = run(BUILD / "bin/engine_probe", dtype, config).stdout.splitlines()
    answers += state(saltus.Engine.load("cpp.ckpt"))
    engine = saltus.Engine.load("cpp.ckpt", "stop { generations: 2 }")
    answers += [*play_generation(engine), *state(engine)]
    answers += state(saltus.Engine(config, start, **(bounds and {"lower": -1, "upper": UPPER})))
    answers += members(dtype)

    assert [f"{name} {bytes(memoryview(value)).hex()}" for name, value in answers] == printed
    # Later checkpoints hold the time that the search took.
    assert Path("python-first.ckpt").read_bytes() == Path("cpp-first.ckpt").read_bytes()

    header = (ROOT / "core/include/saltus/engine.h").read_text().split("public:")[1]
    declared = set(re.findall(r"^  \w[^(=\n]* (\w+)\(", header.split("private:")[0], re.M))
    in_cpp = {re.sub(r"(?<=.)([A-Z])", r"_\1", name).lower() for name in declared}
    in_python = {name for name in vars(saltus.Engine) if not name.startswith("_")}
    assert in_cpp == in_python == {name for name, _ in answers} | {"save", "load"}


def test_a_bad_log_is_refused_whole():
    engine = saltus.Engine("population: 4", [1.0])
    good = (engine.fingerprint(), (0, 0), 1)
    for entry, message in [
        ((engine.fingerprint() ^ 2**63, (0, 1), 1), "another search"),
        ((-1, (0, 1), 1), "unknown fingerprint"),
        ((float(engine.fingerprint()), (0, 1), 1), "a log entry is"),
        (((0, 1), 1), "a log entry is"),
        ((engine.fingerprint(), (0, 1), None), "one number"),
    ]:
        with pytest.raises(ValueError, match=message):
            engine.tell_log([good, entry])
    assert len(engine.ask()) == 4
