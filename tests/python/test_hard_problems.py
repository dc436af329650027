"""Problems on which a search could give a wrong answer, or none, without saying so."""

import numpy as np
import pytest
from conftest import STRATEGY_NAMES, outputs

import saltus

POWERS = range(-12, 13)
OPTIMUM = np.array([3, -1])


def bowl(x):
    return float(np.square(x - OPTIMUM).sum())


@pytest.mark.parametrize("power", POWERS)
def test_the_units_of_the_variables_only_scale_the_answer(power):
    unit = 10.0**power
    result = saltus.minimize(lambda x: bowl(x / unit), [unit, unit], f"seed: {power + 12}")
    assert result.stop_reason == "converged"
    assert np.array(result.best) / unit == pytest.approx(OPTIMUM, rel=1e-4)


@pytest.mark.parametrize("power", POWERS)
def test_the_units_of_the_fitness_do_not_change_the_answer(power):
    result = saltus.minimize(lambda x: bowl(x) * 10.0**power, [1.0, 1.0], f"seed: {power + 12}")
    assert result.best == pytest.approx(OPTIMUM, rel=1e-4)


def wide_bowl(points):
    return np.square(points - np.linspace(-1, 3, 120)).sum(axis=1)


@pytest.mark.parametrize("power", POWERS)
@pytest.mark.parametrize("strategy", ["", "open_es { relative: true }"])
def test_units_do_not_matter_with_many_variables_either(power, strategy):
    def answer(unit, worth):
        config = f"{strategy} seed: {power + 12} stop {{ generations: 30 }}"
        start = np.full(120, 1.5 * unit)
        result = saltus.minimize(lambda x: worth * wide_bowl(x / unit), start, config, batch=True)
        assert result.best_fitness == worth * wide_bowl(result.best[None] / unit)[0]
        return result.mean / unit

    plain = answer(1, 1)
    assert wide_bowl(plain[None]) < 0.8 * wide_bowl(np.full((1, 120), 1.5))
    assert answer(10.0**power, 1) == pytest.approx(plain, abs=1e-3)
    assert answer(1, 10.0**power) == pytest.approx(plain, abs=1e-3)


@pytest.mark.parametrize("name", sorted(set(STRATEGY_NAMES) - {"cma_es"}))
@pytest.mark.parametrize("unit", [1e-9, 1e4])
def test_a_named_strategy_says_when_its_default_does_not_suit_the_start(name, unit, caplog):
    def search(settings):
        config = f"{name} {{ {settings} }}"
        return np.array(saltus.minimize(lambda x: bowl(x / unit), [unit, unit], config).best) / unit

    assert search("relative: true") == pytest.approx(OPTIMUM, abs=0.05)
    assert not caplog.text
    search("")
    saltus.Engine(f"{name} {{}}", [unit, unit])
    assert caplog.text.count(f"set {name}.relative to true") == 2


def test_a_search_that_outgrows_a_tiny_start_says_so(caplog):
    saltus.minimize(wide_bowl, np.full(120, 1e-3), "open_es { relative: true }", batch=True)
    assert "the steps were sized for a start of the size 0.001" in caplog.text


def test_a_small_engine_keeps_its_strategy_and_gets_a_notice(caplog):
    for config, size in [("open_es {}", 5), ("optimizer { learning_rate: 1 }", 5), ("", 101)]:
        assert saltus.Engine(config, np.full(size, 3.0)).notices() == []
    unnamed, named = (
        saltus.Engine(text, np.full(5, 3.0)) for text in ("", "open_es { sigma: 0.1 }")
    )
    assert unnamed.sample_batch(unnamed.ask()).tolist() == named.sample_batch(named.ask()).tolist()
    assert caplog.messages == unnamed.notices()
    assert "uses open_es" in caplog.text and "cma_es {}" in caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_first_generation_is_not_taken_as_the_scale(seed):
    config = f"seed: {seed} cma_es {{ sigma: 1 }}"
    result = saltus.minimize(lambda x: bowl(x / 1e-12), [1e-12, 1e-12], config)
    assert np.array(result.best) / 1e-12 == pytest.approx(OPTIMUM, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_variables_of_very_different_sizes_are_both_found(seed):
    units = np.array([1e-9, 1e3])
    result = saltus.minimize(lambda x: bowl(x / units), units, f"seed: {seed}")
    assert result.best / units == pytest.approx(OPTIMUM, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_of_tiny_positive_parameters(seed):
    times = np.linspace(0, 1e8, 20)

    def decay(p):
        return p[0] * np.exp(-p[1] * times)

    def error(p):
        return float(np.square(decay(p) - decay([4e-8, 2.5e-8])).sum())

    result = saltus.minimize(error, np.full(2, 1e-8), f"seed: {seed}", lower=0)
    assert result.best == pytest.approx([4e-8, 2.5e-8], rel=1e-3, abs=0)


@pytest.mark.parametrize("seed", range(5))
def test_bounds_far_wider_than_the_start_do_not_end_the_search_early(seed):
    def error(x):
        return float(np.square(x - [3e-9, 2e-8]).sum())

    result = saltus.minimize(error, [1e-9, 1e-8], f"seed: {seed}", lower=0, upper=1)
    assert result.best == pytest.approx([3e-9, 2e-8], rel=1e-3, abs=0)


def test_a_start_on_a_tiny_bound_sets_no_unit():
    result = saltus.minimize(lambda x: bowl(x - 2), np.full(2, 1e-30), lower=1e-30)
    assert result.best == pytest.approx(OPTIMUM + 2, rel=1e-4)


def mixed_ellipsoid(points):
    return np.square(points) @ np.logspace(0, 3, 20)


def mixed_config(rest):
    kinds = (f"name: 'x{i}' integer: {'true' if i % 2 else 'false'}" for i in range(20))
    return " ".join(f"variable {{ {kind} }}" for kind in kinds) + f" cma_es {{ sigma: 1 }} {rest}"


def test_integers_do_not_stall_the_search():
    configs = (mixed_config(f"seed: {seed} stop {{ target: 1e-6 }}") for seed in range(10))
    results = [saltus.minimize(mixed_ellipsoid, np.full(20, 3.0), c, batch=True) for c in configs]
    assert sum(result.stop_reason == "target" for result in results) >= 9


@pytest.mark.parametrize(
    ("objective", "start", "config"),
    [
        (mixed_ellipsoid, np.full(20, 3.0), mixed_config("")),
        (lambda points: np.square(points / 1e-7 - 3).sum(axis=1), np.full(3, 1e-7), ""),
    ],
    ids=["integers", "unit"],
)
def test_the_new_state_survives_a_resume(objective, start, config):
    def run(generations, out):
        whole = f"{config} stop {{ generations: {generations} }}"
        return saltus.minimize(objective, start, whole, batch=True, out=out, resume=True)

    run(60, "parts")
    assert run(80, "parts").mean.tolist() == run(80, "whole").mean.tolist()


@pytest.mark.parametrize("outside", [np.nan, 1e9])
def test_a_search_draws_back_into_the_region_that_works(outside):
    def fenced(x):
        return outside if np.abs(x).max() > 2 else float(np.square(x - 1).sum())

    results = [
        saltus.minimize(fenced, np.zeros(10), f"seed: {seed}", lower=-5, upper=5)
        for seed in range(20)
    ]
    assert sum(result.best_fitness < 1e-6 for result in results) >= 18


@pytest.mark.parametrize("name", STRATEGY_NAMES)
@pytest.mark.parametrize("bounds", [{}, {"lower": -5, "upper": 5}], ids=["open", "bounded"])
def test_every_strategy_draws_back_and_resumes_exactly(name, bounds):
    def fenced(x):
        return np.nan if np.abs(x).max() > 0.04 else float(np.square(x - 0.02).sum())

    def search(generations, out):
        config = f"{name} {{}} stop {{ generations: {generations} }}"
        return saltus.minimize(fenced, np.zeros(10), config, out=out, resume=True, **bounds)

    assert search(300, "whole").best_fitness < 0.2 * fenced(np.zeros(10))
    for generations in (2, 9, 300):
        search(generations, "parts")
    assert outputs("parts") == outputs("whole")


def far_bowl(x):
    return float(np.square(x - [3, 1]).sum()) if x[0] > 2.5 else np.nan


@pytest.mark.parametrize("seed", range(5))
def test_a_first_run_that_only_fails_restarts(seed):
    config = f"seed: {seed} cma_es {{ restarts: IPOP }} stop {{ target: 1e-8 }}"
    result = saltus.minimize(far_bowl, [-3.0, 0.0], config, lower=-4, upper=4)
    assert result.best == pytest.approx([3, 1], abs=1e-3)


def test_a_run_without_a_valid_result_warns(caplog):
    assert saltus.minimize(lambda x: np.nan, [1.0, 1.0]).stop_reason == "failed"
    assert "no evaluation gave a valid result" in caplog.text
    assert "stop.failed_generations" in caplog.text


def test_a_run_that_does_not_beat_its_start_warns_also_after_a_resume(caplog):
    for generations in (2, 4):
        config = f"stop {{ generations: {generations} }}"
        saltus.minimize(bowl, [3.0, -1.0], config, out="run", resume=True)
    assert caplog.text.count("no candidate was better than the start") == 2


def test_a_result_names_its_strategy_and_the_setting_that_ended_it(caplog):
    small = saltus.minimize(bowl, [1.0, 1.0])
    large = saltus.minimize(lambda x: float(x @ x), np.ones(100_001), "stop { generations: 3 }")
    assert not caplog.text
    assert (small.strategy, large.strategy) == ("cma_es", "open_es")
    assert "cma_es.tol_fun" in small.explanation
    assert "limit of 3 generations; raise stop.generations" in large.explanation


def test_a_run_keeps_the_revision_that_it_began_with():
    def run(config, out):
        return saltus.minimize(bowl, [50.0, 50.0], config, out=out, resume=True).mean

    run("revision: 1 stop { generations: 5 }", "old")
    resumed = list(run("stop { generations: 9 }", "old"))
    assert resumed == list(run("cma_es { sigma: 0.3 } stop { generations: 9 }", "absolute"))
    assert resumed != list(run("stop { generations: 9 }", "new"))
    with pytest.raises(ValueError, match="revision"):
        run("revision: 2", "old")
