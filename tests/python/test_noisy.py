"""Under noise, the answer is the mean, and its estimate is honest."""

import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import outputs
from conftest import saltus as program

import saltus

ON = "cma_es { sigma: 2 noisy: true } "
START = np.full(5, 3.0)


def sphere(x):
    return np.square(x).sum(axis=-1)


def noisy_run(config, seed=0, noise=lambda value, z: value + z, **options):
    random = np.random.default_rng(seed)
    return saltus.minimize(
        lambda points: noise(sphere(points), random.normal(size=len(points))),
        START,
        f"seed: {seed} {config}",
        batch=True,
        **options,
    )


def seeded(x, seed):
    return sphere(x) + np.random.default_rng(seed).normal()


@pytest.mark.parametrize("seed", range(3))
def test_the_whole_budget_goes_into_an_answer_far_below_the_noise(seed):
    result = noisy_run(ON + "stop { evaluations: 20000 }", seed)
    assert result.stop_reason == "evaluations" and 19990 <= result.evaluations <= 20000
    assert np.array_equal(result.best, result.mean) and sphere(result.best) < 0.02


def test_noise_that_shrinks_with_the_value_is_no_obstacle():
    result = noisy_run(ON + "stop { evaluations: 20000 }", noise=lambda value, z: value * np.exp(z))
    assert sphere(result.best) < 1e-8


def test_the_estimate_is_of_fresh_evaluations_at_the_answer():
    result = noisy_run(ON + "stop { evaluations: 1000 }")
    there = (result.history.points == result.best).all(axis=1)
    values = result.history.outputs["fitness"][there]
    assert len(values) >= 50 and there[-len(values) :].all()
    assert result.best_fitness == pytest.approx(values.mean())
    assert result.standard_error == pytest.approx(values.std(ddof=1) / math.sqrt(len(values)))


@pytest.mark.parametrize("stop", ["evaluations: 400", "generations: 40", "target: 0.5"])
def test_the_true_value_is_mostly_within_two_standard_errors(stop):
    results = [noisy_run(f"{ON} stop {{ {stop} }}", seed) for seed in range(100)]
    assert sum(abs(r.best_fitness - sphere(r.best)) <= 2 * r.standard_error for r in results) >= 85


def test_a_lucky_draw_does_not_reach_a_target():
    assert noisy_run(ON + "stop { target: -1 evaluations: 5000 }").stop_reason == "evaluations"
    reached = noisy_run(ON + "stop { target: 0.5 evaluations: 5000 }")
    assert reached.stop_reason == "target" and sphere(reached.best) < 0.5


def test_wins_and_losses_are_enough():
    def lost(value, z):
        return (value + z > 1).astype(float)

    config = "cma_es { sigma: 2 noisy: true } stop { evaluations: 20000 }"
    result = noisy_run(config, noise=lambda value, z: lost(value / 20, z))
    assert result.stop_reason == "evaluations" and sphere(result.best) < 1


def newsvendor(point, seed):
    """An order of q costs 2 q, and the expected sales are 5 (q - q^2 / 400). So 120 is best."""
    demand = np.random.default_rng(seed).uniform(0, 200)
    return 2 * point["q"] - 5 * min(demand, point["q"])


ORDER = "variable { name: 'q' lower: 0 upper: 500 } cma_es { noisy: true } "


@pytest.mark.parametrize("seed", range(3))
def test_skewed_noise_gives_the_best_average_and_not_the_most_frequent_winner(seed):
    config = ORDER + f"seed: {seed} stop {{ evaluations: 20000 }}"
    result = saltus.minimize(newsvendor, config=config, seeded=True)
    assert result.best["q"] == pytest.approx(120, abs=25) and 19990 <= result.evaluations <= 20000


@pytest.mark.parametrize("failing", [0, 0.1])
def test_the_search_is_not_lured_to_where_the_noise_is_large(failing):
    random = np.random.default_rng(0)

    def f(x):
        noise = 2 * np.exp(x[:, 0].clip(-3, 3)) * random.normal(size=len(x))
        return np.where(random.random(len(x)) < failing, np.nan, sphere(x) + noise)

    configs = [ON + f"seed: {seed} stop {{ evaluations: 20000 }}" for seed in range(15)]
    values = [sphere(saltus.minimize(f, START, config, batch=True).best) for config in configs]
    assert np.median(values) < 0.25


def test_a_run_with_copies_of_its_candidates_resumes_to_the_same_bytes_within_its_limit():
    config = ORDER.replace("true", "true max_population: 48") + "stop { evaluations: 3000 }"
    options = {"config": config, "seeded": True, "resume": True}
    whole = saltus.minimize(newsvendor, out="whole", **options)
    generations = whole.history.to_pandas().groupby("generation").q.agg(["size", "nunique"])[:-1]
    assert generations["size"].max() == 48 and generations["nunique"].iloc[-2] <= 12
    options["callback"] = lambda report: report.generation % 9 == 0
    for _ in range(whole.generations // 9 + 1):
        saltus.minimize(newsvendor, out="parted", **options)
    assert outputs("parted") == outputs("whole")


@pytest.mark.parametrize(
    ("noise", "mentioned"),
    [
        (lambda value, z: value + 100 * (z > 1.3), True),
        (lambda value, z: value - 100 * (z > 1.3), True),
        (lambda value, z: value + z, False),
        (lambda value, z: value + np.exp(z), False),
        (lambda value, z: (value + z > 1).astype(float), False),
        (lambda value, z: value, False),
    ],
)
def test_rare_results_that_ranks_may_overlook_get_a_notice(noise, mentioned, caplog):
    noisy_run(ON + "stop { evaluations: 3000 }", noise=noise)
    assert ("raise `repeats`" in caplog.text) == mentioned


def test_a_noisy_constraint_is_judged_by_its_average():
    def f(x, seed):
        z = np.random.default_rng(seed).normal(size=2)
        return {"cost": sphere(x) + z[0] / 10, "sum": x.sum() + z[1] / 10, "first": x[0]}

    config = ON + "objective { name: 'cost' } constraint { name: 'sum' lower: 5 }"
    result = saltus.minimize(f, START, config + "stop { evaluations: 8000 }", seeded=True)
    assert result.feasible and result.best.sum() >= 5 and sphere(result.best) < 5.6
    assert result.outputs["first"] == pytest.approx(result.best[0])


@pytest.mark.parametrize(("lower", "optimum"), [(-0.3, 0), (0.3, 0.3)])
def test_an_optimum_just_inside_a_bound_is_told_from_one_on_it(lower, optimum):
    result = noisy_run(ON + "stop { evaluations: 40000 }", lower=lower)
    assert result.best == pytest.approx(np.full(5, optimum), abs=0.12)


@pytest.mark.parametrize("step", ["", "step: 0.5"])
def test_an_exact_constraint_is_met_on_every_seed(step):
    config = f"""cma_es {{ noisy: true }} stop {{ evaluations: 4000 }}
        variable {{ name: "a" lower: 0 upper: 20 {step} }}
        variable {{ name: "b" lower: 0 upper: 20 }}
        constraint {{ name: "area" lower: 10 }}"""
    random = np.random.default_rng(0)

    def f(p):
        return p["a"] + p["b"] + random.normal() / 10, p["a"] * p["b"]

    results = [saltus.minimize(f, config=f"{config} seed: {seed}") for seed in range(9)]
    assert all(result.feasible for result in results)
    assert np.median([sum(result.best.values()) for result in results]) < 1.02 * 2 * math.sqrt(10)


def test_a_start_far_smaller_than_the_noise_can_resolve_is_left_behind():
    config = "cma_es { noisy: true } stop { evaluations: 10000 }"
    result = saltus.minimize(lambda x, seed: seeded(x - 1, seed), [0.1] * 3, config, seeded=True)
    assert result.best == pytest.approx([1] * 3, abs=0.15)


def test_a_prior_of_lucky_draws_guides_the_search_unchecked(caplog):
    prior = noisy_run("cma_es { sigma: 2 } stop { evaluations: 600 }").history
    caplog.clear()
    result = noisy_run(ON + "stop { evaluations: 60 }", 1, prior=prior)
    assert "prior" not in caplog.text and sphere(result.best) < 2


def test_no_estimate_for_a_target_is_too_small_to_judge():
    runs = [noisy_run(ON + "stop { target: -0.02 evaluations: 1500 }", seed) for seed in range(40)]
    assert {run.stop_reason for run in runs} == {"evaluations"}


def test_integers_choices_repeats_and_failures_work():
    def f(p, seed):
        noise = np.random.default_rng(seed).normal()
        return math.nan if seed % 20 == 0 else (p["n"] - 4) ** 2 + (p["kind"] != "b") + noise

    config = """cma_es { noisy: true } repeats: 2 stop { evaluations: 3000 }
        variable { name: "n" lower: 0 upper: 20 integer: true }
        variable { name: "kind" choice: ["a", "b", "c"] }"""
    result = saltus.minimize(f, config=config, seeded=True)
    assert result.best == {"n": 4, "kind": "b"} and result.evaluations <= 3000
    assert abs(result.best_fitness) < 3 * result.standard_error < 0.4


@pytest.mark.parametrize("stop_at", [1, 30, -2, -1])
def test_a_run_that_is_stopped_and_resumed_gives_the_same_bytes(stop_at, caplog):
    config = ON + "stop { evaluations: 1500 }"
    whole = saltus.minimize(seeded, START, config, seeded=True, out="whole")
    last = stop_at % whole.generations
    options = {"seeded": True, "out": "parted", "resume": True}
    early = saltus.minimize(
        seeded, START, config, callback=lambda report: report.generation == last, **options
    )
    assert math.isnan(early.standard_error) and "before it evaluated its mean" in caplog.text
    assert saltus.minimize(seeded, START, config, **options).standard_error == whole.standard_error
    assert outputs("parted") == outputs("whole")


@pytest.mark.parametrize("more", [0, 3, 12, 500])
def test_a_longer_budget_ends_in_an_estimate_too(more):
    options = {"seeded": True, "out": "run", "resume": True}
    saltus.minimize(seeded, START, ON + "stop { evaluations: 300 }", **options)
    result = saltus.minimize(seeded, START, f"stop {{ evaluations: {300 + more} }}", **options)
    assert 290 + more <= result.evaluations <= 300 + more and 0 < result.standard_error < 1


def test_a_loop_of_ones_own_gets_tickets_for_the_estimate():
    engine = saltus.Engine(ON + "goal: MINIMIZE stop { evaluations: 600 }", START)
    random = np.random.default_rng(1)
    while not engine.stopped():
        points = engine.sample_batch(tickets := engine.ask())
        for ticket, point in zip(tickets, points, strict=True):
            engine = pickle.loads(pickle.dumps(engine)) if ticket.member == 1 else engine
            engine.tell(ticket, sphere(point) + random.normal())
        report = engine.update()
    assert (points == engine.best()).all() and np.array_equal(engine.best(), engine.mean())
    assert report.standard_error == pytest.approx(1 / math.sqrt(len(points)), rel=0.4)
    with pytest.raises(ValueError, match="takes no told point"):
        engine.tell_point(START, 0)


def test_the_program_reports_the_error_and_reuses_no_result():
    Path("c.txtpb").write_text(
        """cma_es { noisy: true } threads: 1 stop { evaluations: 60 }
        variable { name: "n" lower: 0 upper: 3 integer: true }
        task { command { argv: ["sh", "-c", "echo {n} >> LOG; wc -l < LOG"] } }
        """.replace("LOG", str(Path("log").resolve()))
    )
    result = json.loads(program("train", "c.txtpb", "--out", "run", "--json").stdout)
    assert len(Path("log").read_text().split()) == result["evaluations"]
    stored = json.loads(Path("run/saltus-result.json").read_text())
    assert stored["standard_error"] == result["standard_error"] > 0
    assert "std. error" in program("train", "c.txtpb").stdout


@pytest.mark.parametrize("stop", ["", "stop { evaluations: 3000 }"])
def test_a_plainly_noisy_run_without_it_suggests_it(stop, caplog):
    for seed in range(5):
        noisy_run(stop, seed)
    assert caplog.text.count("noisy: true") == 5


@pytest.mark.parametrize("budget", [300, 1000, 3000, 20000])
def test_an_exact_objective_brings_no_such_suggestion(budget, caplog):
    for f in (
        lambda x: np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x)),
        lambda x: np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2),
        lambda x: np.square(x) @ 1e6 ** np.linspace(0, 1, 5),
        lambda x: np.abs(x).max(),
        lambda x: np.square(np.round(x)).sum(),
    ):
        saltus.minimize(f, START, f"stop {{ evaluations: {budget} }}")
    assert "noisy" not in caplog.text


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("cma_es { noisy: true restarts: IPOP }", "cannot be combined with `noisy`"),
        ("cma_es { max_population: 50 }", "no effect without"),
        ("cma_es { noisy: true max_population: 5 } population: 6", "at least the population"),
        ("cma_es { noisy: true } population: 6 stop { evaluations: 8 }", "at least 9"),
    ],
)
def test_what_cannot_work_is_refused(config, words):
    with pytest.raises(ValueError, match=words):
        saltus.minimize(sphere, START, config)
