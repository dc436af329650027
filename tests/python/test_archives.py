"""Descriptors, and cma_mae."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import saltus

GRID = """descriptor { name: 'u' lower: -4 upper: 4 cells: 10 }
    descriptor { name: 'v' lower: -4 upper: 4 cells: 12 } """


def bowl(x):
    return np.column_stack([np.square(x).sum(1), x[:, 0] + x[:, 1], x[:, 2] - x[:, 3]])


def search(f=bowl, more="", evaluations=20000, start=1.0, **options):
    config = GRID + more + f" stop {{ evaluations: {evaluations} }}"
    return saltus.minimize(f, np.full(6, start), config, batch=True, **options)


def test_the_archive_is_the_best_of_the_history_in_each_cell(caplog):
    result = search(more="cma_mae { worst_fitness: 10 }", out="run")
    history = result.history.to_pandas()
    edges = {"u": np.linspace(-4, 4, 11)[1:-1], "v": np.linspace(-4, 4, 13)[1:-1]}
    across, up = (np.digitize(history[name], inner) for name, inner in edges.items())
    best = history.groupby(12 * across + up).fitness.idxmin()
    assert np.array_equal(result.archive.cells, best.index)
    assert np.array_equal(result.archive.points, result.history.points[best])
    assert result.coverage == len(best) / 120
    assert result.score == pytest.approx(np.maximum(10 - history.fitness[best], 0).sum())
    outside = (history[["u", "v"]].abs() > 4).any(axis=1).sum()
    assert result.out_of_range == outside > 0 and f"{outside} of the" in caplog.text
    assert np.array_equal(result.best, result.mean) and result.best_fitness == history.fitness.min()

    last = np.genfromtxt("run/metrics.csv", delimiter=",", names=True)[-1]
    figures = (result.coverage, result.score, outside, len(best))
    assert tuple(last[["coverage", "score", "out_of_range", "archive_size"]]) == figures
    assert Path("run/archive.csv").read_text().startswith("member,generation,cell,x[0],")
    assert saltus.load_members("run").to_pandas().equals(result.archive.to_pandas())


@pytest.mark.parametrize(("scale", "shift", "unit"), [(1, 0, 1), (1e9, 0, 1e-6), (1e-6, -50, 1e4)])
def test_the_defaults_fill_it_well_in_any_units(scale, shift, unit):
    result = search(lambda x: bowl(x / unit) * [scale, 1, 1] + [shift, 0, 0], start=unit)
    assert result.strategy == "cma_mae" and result.coverage == 1
    fitness, u, v = result.archive.outputs.values()
    # The least that a point with these descriptors can cost.
    assert np.mean((fitness - shift) / scale - (u * u + v * v) / 2) < 0.5


def test_a_learning_rate_of_zero_only_optimizes():
    result = search(more="cma_mae { learning_rate: 0 emitters: 1 worst_fitness: 1e-3 }")
    assert result.best_fitness < 1e-10


def test_only_feasible_points_enter():
    def f(x):
        return dict(zip(["fitness", "u", "v"], bowl(x).T, strict=True), last=x[:, -1])

    archive = search(f, "constraint { name: 'last' lower: 2 }").archive
    assert len(archive) > 100 and 2 <= archive.points[:, -1].min() < 2.01


def test_failures_around_a_narrow_valid_region_do_not_end_the_search():
    def f(x):
        return np.where((abs(x[:, 4:] - 1) < 0.002).all(1, keepdims=True), bowl(x), np.nan)

    result = search(f, evaluations=40000)
    assert result.stop_reason == "evaluations" and result.coverage > 0.3


def test_many_descriptors_get_voronoi_cells():
    config = "".join(f"descriptor {{ name: 'd{i}' lower: 0 upper: 1 }}" for i in range(8))
    assert "voronoi_cells: 10000" in str(saltus.Engine(config, np.zeros(8)).config())
    config += "voronoi_cells: 300 stop { evaluations: 30000 }"
    options = {"lower": 0, "upper": 1, "batch": True}
    result = saltus.maximize(lambda x: np.c_[-x.var(1), x], np.full(8, 0.5), config, **options)
    assert len(set(result.archive.cells)) == len(result.archive) == 300 * result.coverage > 290


def test_choices_and_integers_reach_every_cell():
    config = """variable { name: 'n' lower: 0 upper: 9 integer: true }
        variable { name: 'kind' choice: ['a', 'b', 'c'] } variable { name: 'x' lower: -1 upper: 1 }
        descriptor { name: 'n' lower: 0 upper: 10 cells: 10 }
        descriptor { name: 'k' lower: 0 upper: 3 cells: 3 } stop { evaluations: 5000 }"""
    result = saltus.minimize(lambda p: (p["x"] ** 2, p["n"], "abc".index(p["kind"])), config=config)
    assert list(result.archive.points["kind"]) == ["a", "b", "c"] * 10
    assert result.archive.outputs["fitness"].max() < 0.01


def test_a_prior_fills_the_archive_and_the_search_goes_on_from_it():
    old = search(more="history: false", evaluations=5000, out="old")
    for prior in (old.archive, "old", "old/archive.csv"):
        new = search(evaluations=500, prior=prior).archive
        assert list(new.outputs) == ["fitness", "u", "v"]
        gains = (
            old.archive.outputs["fitness"]
            - new.outputs["fitness"][np.isin(new.cells, old.archive.cells)]
        )
        assert gains.min() == 0 and gains.max() > 0


class Steady(gymnasium.Wrapper):
    def __init__(self):
        super().__init__(gymnasium.make("Pendulum-v1", max_episode_steps=15))

    def reset(self, **_):
        return self.env.reset(seed=1)

    def step(self, action):
        observation, *middle, _ = self.env.step(action)
        return observation, *middle, {"spin": observation[2]}


def test_an_archive_of_large_policies_gives_each_one_back():
    config = """descriptor { name: 'spin' lower: -8 upper: 8 cells: 20 } population: 20
        stop { generations: 5 }
        task { control { network { hidden: [32, 32] normalize: true } final_test_episodes: 1 } }"""
    result = pickle.loads(pickle.dumps(saltus.train(config, Steady, out="run")))
    assert len(result.archive) > 3 and result.test_fitness == result.best_fitness
    for member, recorded in enumerate(zip(*result.archive.outputs.values(), strict=True)):
        for policy in (result.member_policy(member), saltus.load_policy("run", member=member)):
            env, total = Steady(), 0
            observation, _ = env.reset()
            for _ in range(15):
                observation, reward, *_, info = env.step(policy(observation))
                total += reward
            assert (total, info["spin"]) == recorded
    for missing in (-1, len(result.archive)):
        with pytest.raises(ValueError, match="no member"):
            result.member_policy(missing)
        with pytest.raises(ValueError, match="no member"):
            saltus.load_policy("run", member=missing)


@pytest.mark.parametrize("weight", [1, 0])
@pytest.mark.parametrize(("count", "cells", "reach"), [(2, 20, 10), (2, 20, 100), (3, 6, 10)])
def test_the_search_leaves_an_optimum_whose_cells_are_wide(weight, count, cells, reach):
    axis = {"lower": -reach, "upper": reach, "cells": cells}
    config = {"descriptor": [axis | {"name": name} for name in "uvw"[:count]]}
    result = saltus.minimize(
        lambda x: np.c_[weight * np.square(x).sum(1), x[:, :count]],
        np.zeros(10),
        config | {"stop": {"evaluations": 20000}},
        batch=True,
    )
    assert result.coverage > 0.9


def test_a_worst_fitness_that_no_member_beats_gets_a_notice(caplog):
    assert search(more="cma_mae { worst_fitness: -1 }", evaluations=500).score == 0
    assert "no member is better than cma_mae.worst_fitness" in caplog.text
