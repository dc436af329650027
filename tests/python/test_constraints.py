"""Constraints, on problems whose optima are known."""

import pickle
import sys

import numpy as np
import pytest
from conftest import ROOT

import saltus

sys.path.append(str(ROOT / "benchmark"))
from constraints import DESIGNS


@pytest.mark.parametrize("name", DESIGNS)
def test_engineering_designs_come_within_a_thousandth_of_their_published_optima(name):
    f, config, optimum = DESIGNS[name]
    config += "stop { evaluations: 8000 } seed: "
    results = [saltus.minimize(f, config=config + str(seed)) for seed in range(10)]
    assert all(result.feasible and result.outputs == f(result.best) for result in results)
    assert min(result.best_fitness for result in results) > optimum * (1 - 1e-5)
    assert sum(result.best_fitness < optimum * 1.001 for result in results) >= 9


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_a_curved_limit_works_in_any_units(scale):
    # The lowest sum on the ball of radius 2 in four dimensions is at -1 in each.
    config = {"constraint": {"name": "squares", "upper": 4 / scale}}
    result = saltus.minimize(lambda x: (x.sum() * scale, x @ x / scale), [5.0] * 4, config)
    assert result.feasible and result.best == pytest.approx([-1] * 4, abs=1e-3)


def test_a_limit_that_depends_on_a_choice_is_reached_exactly():
    config = """constraint { name: "load" lower: 3 } variable { name: "x" lower: 0 upper: 9 }
        variable { name: "part" choice: ["weak", "fair", "costly"] } stop { evaluations: 1500 }"""
    parts = {"weak": (0, -5), "fair": (1, 1), "costly": (50, 9)}

    def f(p):
        cost, load = parts[p["part"]]
        return cost + p["x"] ** 2, load + p["x"]

    assert saltus.minimize(f, config=config).best == {"x": pytest.approx(2), "part": "fair"}


def test_restarts_do_not_spend_the_budget_on_a_misspelled_output():
    config = """constraint { name: "load" lower: 3 } stop { evaluations: 9000 }
        variable { name: "n" lower: 0 upper: 9 integer: true }"""
    result = saltus.minimize(lambda p: {"fitness": 1, "lode": 5}, config=config)
    assert result.stop_reason == "failed" and result.evaluations < 200


def test_an_equality_holds_within_its_tolerance():
    config = "constraint { name: 'product' lower: 4 upper: 4 tolerance: 1e-6 }"
    result = saltus.minimize(lambda x: (x.sum(), x.prod()), [5, 0.1], config, lower=0)
    assert abs(result.outputs["product"] - 4) <= 1e-6
    assert result.best == pytest.approx([2, 2], abs=1e-3)


def test_a_constant_objective_or_a_yes_or_no_constraint_is_enough():
    config = "constraint { name: 'g' upper: 0 }"
    assert saltus.minimize(lambda x: (0, np.abs(x - 9).max() - 0.1), [1, 1], config).feasible
    result = saltus.minimize(lambda x: (x @ x, x[0] < 1), [2, 2], config)
    assert result.feasible and result.best_fitness == pytest.approx(1, abs=0.01)


def test_without_a_feasible_point_the_nearest_is_given_and_what_it_breaks_is_named():
    config = """constraint { name: "high" lower: 5 } constraint { name: "easy" upper: 100 }
        stop { evaluations: 600 target: 1000 }"""
    result = saltus.minimize(lambda x: (x[0], x[0], x[0]), [0], config, lower=-1, upper=1)
    assert (result.feasible, result.violated) == (False, ["high"])
    assert result.best == pytest.approx([1], abs=1e-6) and result.stop_reason != "target"
    assert 'at the nearest one "high" is 1 but must be at least 5' in result.explanation
    assert not result.history.feasible.any()


def test_an_engine_takes_named_results_and_goes_on_the_same_from_a_pickle():
    config = """cma_es {} objective { name: "f" } constraint { name: "g" lower: 1 }
        variable { name: "x" lower: -5 upper: 5 } variable { name: "k" choice: ["a", "b"] }"""

    def play(engine, generations):
        for _ in range(generations):
            for ticket in engine.ask():
                p = engine.sample(ticket)
                engine.tell(ticket, {"g": p["x"], "f": p["x"] ** 2 + (p["k"] == "a")})
            engine.update()
        return engine

    engine = play(saltus.Engine(config), 10)
    twin = play(pickle.loads(pickle.dumps(engine)), 70)
    assert play(engine, 70).mean() == twin.mean() == {"x": pytest.approx(1, abs=1e-3), "k": "b"}
    assert engine.feasible() and engine.best_outputs()["g"] == engine.best()["x"]
    engine.tell_point({"k": "a", "x": 4}, [-1, 4])
    assert engine.best() == {"x": 4, "k": "a"}
    with pytest.raises(ValueError, match="must both have 'x'"):
        engine.tell_point({"k": "a"}, [0, 0])
    with pytest.raises(ValueError, match="constraints need more"):
        engine.tell_log([])


@pytest.mark.parametrize("bound", [0.1, 0.7])
def test_an_average_of_values_on_a_bound_meets_the_bound(bound):
    result = saltus.minimize(
        lambda point: {"gap": (point["w"] - 1) ** 2, "width": point["w"]},
        config=f"""variable {{ name: 'w' lower: 0 upper: 1 step: 0.1 }} objective {{ name: 'gap' }}
            constraint {{ name: 'width' upper: {bound} }} stop {{ evaluations: 300 }} repeats: 3""",
    )
    assert (result.best["w"], result.outputs["width"], result.feasible) == (bound, bound, True)
