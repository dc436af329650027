"""The surrogate saves evaluations, and keeps every promise of a plain run."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest

import saltus

ON = "cma_es { surrogate {} } "
ROTATION = np.linalg.qr(np.random.default_rng(1).normal(size=(6, 6)))[0]


def ellipsoid(x):
    return float(np.square((x - 0.5) @ ROTATION) @ 1e4 ** np.linspace(0, 1, 6))


def rosenbrock(x):
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def needed(f, start, config, target=1e-8, **options):
    config += f" stop {{ evaluations: 20000 target: {target} }}"
    result = saltus.minimize(f, start, config, **options)
    assert result.stop_reason == "target", result.explanation
    return result.evaluations


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("f", [ellipsoid, rosenbrock])
def test_a_smooth_problem_takes_a_quarter_of_the_evaluations(f, seed):
    start, plain = np.zeros(6), f"seed: {seed} "
    assert needed(f, start, plain + ON) < needed(f, start, plain) / 4


@pytest.mark.parametrize(("unit", "worth"), [(1e-12, 1e-40), (1e9, 1e60)])
def test_units_do_not_matter(unit, worth):
    start = np.full(6, 2.0)
    scaled = needed(lambda x: worth * ellipsoid(x / unit), unit * start, ON, 1e-8 * worth)
    assert scaled < 1.5 * needed(ellipsoid, start, ON)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: float(np.abs(x - 0.3).max()),
        lambda x: float(np.square(x - 0.3).sum() ** 0.1) - 1e-8**0.1,
        lambda x: float(np.square(np.floor(20 * (x - 0.3))).sum()),
        lambda x: 1e30 if x[0] > 0.4 else float(np.square(x - 0.3).sum()),
        lambda x: math.nan if x[0] > 0.31 else float(np.square(x - 0.3).sum()),
    ],
    ids=["corner", "cusp", "steps", "cliff", "failures"],
)
def test_a_bad_model_costs_little_more_than_none(f):
    def total(config):
        return sum(needed(f, np.zeros(4), f"seed: {seed} {config}", 1e-5) for seed in range(5))

    assert total(ON) < 1.3 * total("")


def test_an_optimum_on_the_bounds_is_found_without_leaving_them():
    result = saltus.minimize(
        lambda x: float(np.square(x - [2, 0.5, -3]).sum()),
        [0, 0, 0],
        ON + "stop { evaluations: 30 }",
        lower=-1,
        upper=1,
    )
    assert result.best == pytest.approx([1, 0.5, -1], abs=1e-6)
    assert np.abs(result.history.points).max() <= 1


@pytest.mark.parametrize("start", [[0.1, 0.2, 0.1], [3.0, -2.0, 4.0]])
def test_a_curved_constraint_is_met_from_either_side(start):
    config = ON + "constraint { name: 'squares' upper: 3 } stop { evaluations: 100 }"
    result = saltus.minimize(lambda x: (x.sum(), x @ x), start, config)
    assert result.feasible and result.best_fitness == pytest.approx(-3, abs=1e-6)


def test_an_equality_is_met():
    config = ON + "constraint { name: 'product' lower: 4 upper: 4 tolerance: 1e-6 }"
    config += "stop { evaluations: 100 }"
    result = saltus.minimize(lambda x: (x @ x, x[0] * x[1]), [1.0, 3.0], config)
    assert result.feasible and result.best_fitness == pytest.approx(8, abs=1e-4)


MIXED = """variable { name: "x" lower: -5 upper: 5 }
    variable { name: "n" lower: 0 upper: 30 integer: true }
    variable { name: "rate" lower: 1e-5 upper: 1 log: true }
    variable { name: "kind" choice: ["a", "b", "c", "d"] } """


def mixed(p):
    reals = (p["x"] - 1) ** 2 + (math.log10(p["rate"]) + 3) ** 2
    return reals + (p["n"] - 7) ** 2 / 10 + (p["kind"] != "c")


def test_integers_and_choices_take_half_the_evaluations():
    def total(config):
        return sum(needed(mixed, None, f"{MIXED} seed: {seed} {config}") for seed in range(5))

    assert total(ON) < total("") / 2


def test_choices_alone_work():
    config = ON + "".join(f"variable {{ name: 'c{i}' choice: ['a', 'b', 'c'] }}" for i in range(4))
    assert needed(lambda p: sum(value != "b" for value in p.values()), None, config, 0) < 81


def test_restarts_find_the_global_optimum():
    def rastrigin(x):
        return float(np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x)))

    config = "cma_es { sigma: 2 restarts: IPOP surrogate {} }"
    assert needed(rastrigin, [3.3, -2.2, 4.1], config) < 10000


@pytest.mark.parametrize("size", [70, 1500])
def test_many_variables_get_a_simpler_model(size):
    def best(config):
        config += "stop { evaluations: 200 }"
        return saltus.minimize(lambda x: x @ x, np.ones(size), config).best_fitness

    assert best(ON) < best("")


def test_a_prior_replaces_the_first_evaluations():
    config = "cma_es { sigma: 1 } stop { evaluations: 100 }"
    earlier = saltus.minimize(ellipsoid, np.zeros(6), config).history
    assert needed(ellipsoid, np.zeros(6), ON, prior=earlier) < 15


def test_told_points_feed_the_model():
    engine = saltus.Engine(ON + "goal: MINIMIZE", np.zeros(6))
    for point in np.random.default_rng(2).uniform(-0.5, 1, (40, 6)):
        engine.tell_point(point, ellipsoid(point))
    while engine.report().evaluations < 25:
        for ticket in engine.ask():
            engine.tell(ticket, ellipsoid(engine.sample(ticket)))
        engine.update()
    assert engine.best_fitness() < 1e-6


@pytest.mark.parametrize("size", [1, 3, 8])
def test_each_generation_has_at_least_a_round_and_workers_change_nothing(size):
    sizes = []

    def batch(points):
        sizes.append(len(points))
        return np.abs(points - 0.3).max(axis=1)

    config = f"cma_es {{ surrogate {{ round: {size} }} }} stop {{ evaluations: 900 }}"
    result = saltus.minimize(batch, np.zeros(3), config, batch=True)
    assert min(sizes[1:]) == size and result.evaluations == sum(sizes) <= 900
    shared = saltus.minimize(lambda x: np.abs(x - 0.3).max(), np.zeros(3), config, workers=2)
    assert np.array_equal(shared.history.points, result.history.points)


def test_a_saved_engine_goes_on_alike_from_every_generation():
    def f(x):
        return math.nan if x[0] > 2.5 else (np.abs(x - 0.3).sum(), x[0] + x[1])

    config = """cma_es { sigma: 1 restarts: IPOP tol_x: 1e-3 surrogate {} } goal: MINIMIZE
        constraint { name: "sum" lower: 1 }"""
    steady, saved = (saltus.Engine(config, [2.0, 1.0], lower=-3) for _ in range(2))
    while steady.report().restarts < 2:
        saved = pickle.loads(pickle.dumps(saved))
        assert np.array_equal(saved.sample_batch(saved.ask()), steady.sample_batch(steady.ask()))
        for engine in (steady, saved):
            for ticket in engine.ask():
                engine.tell(ticket, f(engine.sample(ticket)))
            engine.update()


def test_a_journal_repeats_nothing_after_an_exception():
    calls = []

    def f(x):
        calls.append(x)
        if len(calls) == 50:
            raise KeyError
        return rosenbrock(x)

    config = "cma_es { surrogate { round: 4 } } journal: true stop { evaluations: 101 }"
    with pytest.raises(KeyError):
        saltus.minimize(f, np.zeros(4), config, out="parted")
    saltus.minimize(f, np.zeros(4), config, out="parted", resume=True)
    saltus.minimize(rosenbrock, np.zeros(4), config, out="whole")
    assert len(calls) == 102
    assert (
        Path("parted/best.safetensors").read_bytes() == Path("whole/best.safetensors").read_bytes()
    )


@pytest.mark.parametrize(
    ("f", "reason"),
    [(lambda x: 1.0, "flat"), (lambda x: math.nan, "failed"), (lambda x: x[0], "diverged")],
)
def test_a_hopeless_run_ends_for_its_usual_reason(f, reason):
    assert saltus.minimize(f, [1.0, 2.0], ON).stop_reason == reason


@pytest.mark.parametrize(("size", "budget"), [(3, 300), (10, 1500)])
def test_an_optimum_behind_a_failing_region_does_not_take_the_budget(size, budget):
    def f(x):
        return math.nan if x[0] > 0.5 else float(np.square(x - 1).sum())

    result = saltus.minimize(f, np.zeros(size), ON + f"stop {{ evaluations: {budget} }}")
    assert result.best_fitness == pytest.approx(0.25, abs=0.01)


WHOLE = "".join(f"variable {{ name: 'x{i}' lower: -7 upper: 13 integer: true }}" for i in range(2))


@pytest.mark.parametrize(
    ("start", "config", "lower", "most"),
    [
        # Once every member is known, each population still costs one evaluation.
        (None, ON + WHOLE, None, 20),
        (np.ones(2), ON, 0.5, 8),
        (np.ones(2), "cma_es { surrogate { round: 8 } restarts: IPOP }", None, 3),
        (np.ones(1), "cma_es { surrogate { round: 8 } }", None, 3),
    ],
    ids=["integers", "corner", "restarts", "one variable"],
)
def test_no_point_is_evaluated_again_and_again(start, config, lower, most):
    points = []

    def f(x):
        points.append(np.array(list(x.values()) if start is None else x))
        return np.square(points[-1] - 0.3).sum()

    saltus.minimize(f, start, config + "stop { evaluations: 500 }", lower=lower)
    assert np.unique(points, axis=0, return_counts=True)[1].max() <= most


def test_the_next_update_moves_the_search_to_a_told_best_point():
    engine = saltus.Engine(ON + "goal: MINIMIZE", np.zeros(6))
    engine.tell_point(np.full(6, 0.51), ellipsoid(np.full(6, 0.51)))
    for ticket in engine.ask():
        engine.tell(ticket, ellipsoid(engine.sample(ticket)))
    engine.update()
    assert engine.mean() == pytest.approx(np.full(6, 0.51))


def test_a_few_failures_in_a_row_do_not_end_the_run():
    def flaky(x, seed):
        return math.nan if seed % 5 < 2 else rosenbrock(x)

    assert needed(flaky, np.zeros(3), ON, seeded=True) < 3000


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("cma_es { surrogate { round: 9 } } population: 8", "round = 9.*at most the population"),
        ("cma_es { surrogate { round: 0 } }", "round"),
        ("cma_es { surrogate {} noisy: true }", "cannot be combined with a surrogate"),
        ("cma_es { surrogate { round: 4 } } stop { evaluations: 4 }", "at least 5"),
    ],
)
def test_what_cannot_work_is_refused(config, words):
    with pytest.raises(ValueError, match=words):
        saltus.minimize(rosenbrock, np.zeros(3), config)


def test_slow_evaluations_on_a_small_budget_bring_one_suggestion(caplog):
    def suggestions(config):
        caplog.clear()
        # The sleep sets only a lower bound, so no load on the machine changes the outcome.
        command = "task { command { argv: ['sh', '-c', 'sleep 0.06; echo {x}'] } }"
        saltus.train(f"{config} {command} variable {{ name: 'x' }} threads: 1 population: 2")
        return caplog.text.count("surrogate {}")

    assert suggestions("stop { evaluations: 9 }") == 1
    assert suggestions(ON + "stop { evaluations: 9 }") == 0
