"""The limited covariance, and the default strategy for many variables."""

import numpy as np
import pytest

import saltus


def sphere(points):
    return np.square(points - 5).sum(axis=-1)


def test_one_more_variable_than_a_hundred_makes_no_difference():
    results = [saltus.minimize(sphere, np.zeros(size), batch=True) for size in (100, 101)]
    assert all(result.strategy == "cma_es" and result.best_fitness < 1e-9 for result in results)


def test_the_change_to_a_limited_covariance_loses_nothing_on_a_sphere():
    full, limited = (
        saltus.minimize(sphere, np.zeros(size), "stop { generations: 400 }", batch=True)
        for size in (1000, 1001)
    )
    assert limited.best_fitness < 1.2 * full.best_fitness < 25000 / 5


def test_the_default_sigma_is_small_enough_for_very_many_variables():
    config = "stop { generations: 100 }"
    start = np.full(20000, 2.5)
    result = saltus.minimize(sphere, start, config, batch=True)
    assert result.best_fitness < 0.97 * sphere(start)


@pytest.mark.parametrize("scales", [1, 30])
def test_a_long_axis_in_any_direction_is_learned_beside_the_scales(scales):
    axis = np.random.default_rng(1).normal(size=100)
    axis /= np.linalg.norm(axis)

    def cigar(points):
        points = points * scales ** np.linspace(0, 1, 100)
        return 1e6 * np.square(points).sum(axis=1) - (1e6 - 1) * (points @ axis) ** 2

    def reason(covariance):
        config = f"cma_es {{ covariance: {covariance} }} stop {{ target: 1e-8 evaluations: 70000 }}"
        return saltus.minimize(cigar, np.ones(100), config, batch=True).stop_reason

    assert reason("LIMITED") == "target" != reason("DIAGONAL")


def test_a_large_population_with_bounds_and_integers_converges():
    config = "cma_es { covariance: LIMITED } population: 300 stop { generations: 150 }"
    for i in range(12):
        config += f"variable {{ name: 'x{i}' lower: 0 upper: {4 + i} integer: {i % 3 == 0} }}"
    result = saltus.minimize(lambda p: sphere(np.array(list(p.values()))), config=config)
    assert list(result.best.values()) == pytest.approx([4] + [5] * 11, abs=1e-3)


@pytest.mark.parametrize(
    ("size", "config", "words"),
    [
        (1000, "", "covariance: FULL"),
        (1001, "", "covariance: LIMITED"),
        (100_000, "", "covariance: LIMITED"),
        (100_001, "", "open_es {"),
        (1001, "cma_es {}", "covariance: LIMITED"),
        (1001, "cma_es { factorize_every: 2 }", "covariance: FULL"),
        (101, "revision: 1", "open_es {"),
        (101, "optimizer { learning_rate: 0.1 }", "open_es {"),
        # Neither leaves room for what cma_es would add: the start, or the population's memory.
        (101, "population: 64 stop { evaluations: 64 }", "open_es {"),
        (5000, "population: 2002", "open_es {"),
    ],
)
def test_the_default_follows_the_size_and_refuses_nothing_that_open_es_takes(
    size, config, words, tmp_path
):
    config += "" if "stop" in config else " stop { generations: 1 }"
    saltus.minimize(sphere, np.zeros(size, np.float32), config, batch=64, out="run")
    assert words in (tmp_path / "run/config.txtpb").read_text()
