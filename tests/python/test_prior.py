"""Earlier evaluations: from a history, a run folder or a spreadsheet."""

import statistics
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, STRATEGY_NAMES

import saltus

sys.path.append(str(ROOT / "benchmark"))
from tuning import ellipsoid, needed_after_widening, rosenbrock

VARIABLES = """variable { name: "x" lower: -5 upper: 5 } variable { name: "k" choice: ["a", "b"] }
    objective { name: "error" } stop { evaluations: 40 } """


def error(p):
    return {"error": (p["x"] - 1.5) ** 2 + (p["k"] != "b"), "size": p["x"]}


def searched(config=VARIABLES, f=error, **options):
    calls = []
    result = saltus.minimize(lambda p: calls.append(p) or f(p), config=config, **options)
    assert result.evaluations == len(calls)
    return result, calls


@pytest.mark.parametrize("widened", [0, 1])
@pytest.mark.parametrize("f", [ellipsoid, rosenbrock])
def test_after_a_widened_bound_it_takes_under_half_the_evaluations_to_do_better(f, widened):
    fresh, warm = np.transpose([needed_after_widening(f, widened, seed) for seed in range(7)])
    assert statistics.median(warm) <= statistics.median(fresh) / 2


@pytest.mark.parametrize("stop", ["", "target: 1e-6"])
@pytest.mark.parametrize("evaluations", [40, 300, 3000])
def test_a_prior_of_another_objective_does_not_prevent_convergence(evaluations, stop):
    def search(centre, least, stop, **options):
        def f(x):
            return np.square(x - centre).sum() + least

        return saltus.minimize(f, np.zeros(5), f"stop {{ {stop} }}", lower=-5, upper=5, **options)

    old = search(3, -100, f"evaluations: {evaluations}")
    new = search(-2, 0, f"evaluations: 2000 {stop}", prior=old.history)
    assert 0 <= new.best_fitness <= 1e-6 and new.best == pytest.approx([-2] * 5, abs=1e-3)


@pytest.mark.parametrize("strategy", STRATEGY_NAMES)
def test_a_prior_point_is_free_can_be_the_best_and_is_where_the_search_begins(strategy):
    Path("old.csv").write_text("x,k,error\n1.5,b,0\n0,a,3.25\n")
    config = VARIABLES + f"{strategy} {{ sigma: 0.01 }} population: 10"
    result, calls = searched(config, prior="old.csv")
    assert (result.best, result.evaluations) == ({"x": 1.5, "k": "b"}, 40)
    assert "from the prior" in result.explanation
    assert all(0 < abs(p["x"] - 1.5) < 0.5 for p in calls[:10])


def test_a_history_a_folder_and_its_saved_data_frame_give_the_same_run():
    old, _ = searched(out="old")
    old.history.to_pandas().to_csv("frame.csv")
    runs = [
        searched(VARIABLES + "seed: 1", prior=prior)[1]
        for prior in (old.history, "old", Path("old/evaluations.csv"), ["frame.csv"])
    ]
    assert runs == [searched(VARIABLES + "seed: 1 prior { path: 'old' }")[1]] * 4


CLEAN = "x,k,error\n1.25,b,0.0625\n-2.5,a,17\n4.5,b,\n"


@pytest.mark.parametrize(
    "text",
    [
        "x;k;error\r\n1,25;b;0,0625\r\n-2,5;a;17\r\n4,5;b;\r\n",
        "\ufeffTuesday's runs,,\n,,\nX , K ,Error\n1.25,B,6.25E-02\n\n-2.5,a,17\n4.5,b\n,,\n",
        'note\terror\tk\tx\nfine\t0.0625\t"b"\t1.25\n\t17\ta\t-2.5\ntry it\t#N/A\tb\t4.5',
        '"","x","k","error"\n"1",1.25,"b",0.0625\n"2",-2.5,"a",17\n"3",4.5,"b",NA\n',
        CLEAN + "9,a,-1\n1,c,-1\n2,a,inf\n",
    ],
)
def test_a_table_works_however_it_was_saved_and_a_row_without_a_result_comes_first(text):
    Path("clean.csv").write_text(CLEAN)
    Path("saved.csv").write_text(text, newline="")
    result, calls = searched(prior="saved.csv")
    assert calls == searched(prior="clean.csv")[1]
    assert calls[0] == {"x": 4.5, "k": "b"} and result.history.points["x"][0] == 4.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,error\n1,2\n", 'no column named "k"'),
        ("x,k,error\n1,a,crashed\n", 'line 2: "error" is "crashed", not a number'),
        ("x,k,error\n,a,1\n", 'line 2: "x" has no value'),
        ("x,k,error\n1,5,a,2\n", "4 cells, but the header has 3"),
        ("x,x,k,error\n1,2,a,1\n", 'two columns are named "x"'),
        ("x,k\n" + "1,a\n" * 40, "after the 40 points of the prior that have no result"),
    ],
)
def test_a_bad_table_is_refused_before_anything_is_written(text, message):
    Path("bad.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        searched(prior="bad.csv", out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize("source", ["history", "folder"])
def test_it_survives_new_bounds_choices_conditions_and_constraints(source):
    old, _ = searched(VARIABLES.replace("40", "200"), out="old")
    config = """variable { name: "k" choice: ["c", "b", "a"] }
        variable { name: "x" lower: 0 upper: 9 }
        variable { name: "bonus" lower: 0 upper: 1 when { variable: "k" choice: "c" } }
        objective { name: "error" } constraint { name: "size" upper: 1 }
        stop { evaluations: 900 }"""

    def f(p):
        return error(p) | ({"error": (p["x"] - 1.5) ** 2 - p["bonus"]} if "bonus" in p else {})

    result, _ = searched(config, f, prior=old.history if source == "history" else "old")
    assert result.feasible
    assert result.best == pytest.approx({"k": "c", "x": 1, "bonus": 1}, abs=0.01)


def test_an_added_choice_gets_a_fair_trial():
    def f(p):
        cost, centre = {"a": (1, 0.2), "b": (2, 0.5), "new": (0, 0.7)}[p["k"]]
        return cost + 8 * (p["x"] - centre) ** 2

    def search(seed, choices, **options):
        variables = [{"name": "x", "lower": 0, "upper": 1}, {"name": "k", "choice": choices}]
        config = {"seed": seed, "variable": variables, "stop": {"evaluations": 400}}
        return saltus.minimize(f, config=config, **options)

    priors = [search(seed, ["a", "b"]).history for seed in range(10)]
    found = [search(0, ["a", "b", "new"], prior=prior).best["k"] for prior in priors]
    assert found.count("new") >= 8


@pytest.mark.parametrize("seed", range(5))
def test_a_sparse_prior_of_a_rescaled_objective_does_not_give_the_result(seed):
    def f(p, factor=1):
        return {"error": factor * (error(p)["error"] + 1)}

    old, _ = searched(VARIABLES + f"seed: {seed}", f)
    result, _ = searched(f=lambda p: f(p, 2), prior=old.history)
    assert result.outputs == f(result.best, 2)


def test_the_repeats_of_a_point_are_averaged():
    Path("old.csv").write_text("x,k,error,size\n1.5,b,-9,0\n1.5,b,1,4\n1,b,-1,1\n1,b,-3,1\n")
    result, _ = searched(VARIABLES + "constraint { name: 'size' upper: 1 }", prior="old.csv")
    assert result.outputs == {"error": -2, "size": 1}


def test_a_point_whose_constraint_is_unknown_cannot_be_the_best():
    Path("old.csv").write_text("x,k,error\n1.5,b,0\n")
    result, _ = searched(VARIABLES + "constraint { name: 'size' upper: 1 }", prior="old.csv")
    assert result.feasible and result.best["x"] <= 1


def test_a_loop_of_ones_own_and_a_network_refuse_it():
    with pytest.raises(ValueError, match="TellPoint"):
        saltus.Engine("prior { path: 'old' }", [0])
    with pytest.raises(ValueError, match="start_weights"):
        saltus.train(Path("cartpole"), prior="old")


def test_a_small_prior_of_another_problem_cannot_give_the_result(caplog):
    x, y = (f"variable {{ name: '{name}' lower: -3 upper: 3 }} " for name in "xy")

    def distance(point):
        return (point.get("x", -3) - 1) ** 2 + (point["y"] - 2) ** 2

    earlier = saltus.minimize(distance, config=x + y + "stop { evaluations: 8 }").history
    result = saltus.minimize(distance, config=y + "stop { evaluations: 100 }", prior=earlier)
    assert len(earlier) == 7 and result.best_fitness == distance(result.best)
    assert "the prior's results are not used" in caplog.text
