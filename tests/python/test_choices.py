"""Unordered choices, their Python types, steps and conditions."""

import json
import statistics
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, STRATEGY_NAMES

import saltus

sys.path.append(str(ROOT / "benchmark"))
from tuning import Mixed, with_saltus


@pytest.mark.parametrize("kind", ["flat", "coupled"])
def test_five_choices_of_ten_shuffled_labels_are_found_beside_five_reals(kind):
    problems = [Mixed(kind, 5, 10, seed) for seed in range(15)]
    for seed, f in enumerate(problems):
        with_saltus(f, 5000, seed)
    assert sum(min(f.values) <= 1e-6 for f in problems) >= 14
    assert statistics.median(len(f.values) for f in problems) <= 1500


def test_three_hundred_evaluations_mostly_get_three_choices_right():
    problems = [Mixed("graded", 3, 8, seed) for seed in range(50)]
    for seed, f in enumerate(problems):
        with_saltus(f, 300, seed)
    assert sum(f.right[np.argmin(f.values)] for f in problems) >= 40


@pytest.mark.parametrize("more", [[], [{"name": "n", "lower": 0, "upper": 50, "integer": True}]])
def test_choices_alone_or_beside_integers_are_searched(more):
    variables = [{"name": name, "choice": list("qwertyuiop")} for name in "abcd"]
    wanted = dict(zip("abcd", "trip", strict=True)) | ({"n": 37} if more else {})
    result = saltus.minimize(
        lambda p: sum(p[k] != wanted[k] for k in "abcd") + abs(p.get("n", 37) - 37),
        config={"variable": variables + more},
    )
    assert result.best == result.mean == wanted


def test_a_choice_keeps_its_python_type_also_in_a_stored_run():
    choices = [1, 2.5, True, None, "text", -3]
    config = {"variable": [{"name": "c", "choice": choices, "start": None}, {"name": "x"}]}
    seen = []

    def f(p):
        seen.append(p["c"])
        return (p["c"] is not True) + p["x"] ** 2

    saltus.minimize(f, config=config | {"stop": {"evaluations": 40}}, out="run")
    assert seen[0] is None
    result = saltus.minimize(f, config="stop { evaluations: 200 }", out="run", resume=True)
    assert (
        result.best["c"]
        is json.loads(Path("run/saltus-result.json").read_text())["best"]["c"]
        is True
    )
    assert {repr(one) for one in seen} == {repr(one) for one in choices}
    assert list(map(repr, saltus.load_history("run").points["c"])) == list(map(repr, seen))
    for start in choices:
        assert repr(saltus.Engine(config, {"c": start, "x": 0}).mean()["c"]) == repr(start)


@pytest.mark.parametrize("strategy", STRATEGY_NAMES)
def test_steps_give_clean_decimals(strategy):
    config = f"""{strategy} {{}} stop {{ evaluations: 3000 }}
        variable {{ name: "a" lower: 0.1 upper: 0.75 step: 0.1 }}
        variable {{ name: "n" lower: 8 upper: 64 step: 8 integer: true }}
        variable {{ name: "free" step: 0.25 start: 1 }}"""
    result = saltus.minimize(
        lambda p: abs(p["a"] - 0.31) + abs(p["n"] - 25) / 80 + abs(p["free"] - 0.7), config=config
    )
    assert result.best == {"a": 0.3, "n": 24, "free": 0.75} and type(result.best["n"]) is int
    assert set(result.history.points["a"]) <= {0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7}
    assert set(result.history.points["n"]) <= set(range(8, 65, 8))


NESTED = """stop { evaluations: 1500 }
    variable { name: "width" lower: 1 upper: 9 when { variable: "shape" choice: "wide" } }
    variable { name: "kernel" choice: ["linear", "rbf", "poly"] }
    variable { name: "shape" choice: ["thin", "wide"] start: "wide"
               when { variable: "kernel" choice: ["rbf", "poly"] } }"""


def test_a_variable_is_left_out_unless_its_conditions_hold():
    seen = []

    def f(p):
        seen.append(p)
        return (p["kernel"] != "rbf") + abs(p.get("width", 2.5) - 3) / 4

    result = saltus.minimize(f, {"kernel": "linear"}, NESTED, out="run")
    assert result.best == {"kernel": "rbf", "shape": "wide", "width": pytest.approx(3, abs=1e-3)}
    for p in seen:
        assert ("shape" in p, "width" in p) == (p["kernel"] != "linear", p.get("shape") == "wide")
    points = saltus.load_history("run").points
    assert points["shape"].tolist() == [p.get("shape") for p in seen]
    assert np.isnan(points["width"]).tolist() == ["width" not in p for p in seen]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "name: 'v' when { variable: 'nope' choice: 'a' }",
            "must name a variable that has choices",
        ),
        ("name: 'v' when { variable: 'k' choice: 'z' }", 'not among the choices of "k"'),
        ("name: 'v' when { variable: 'k' }", "is needed"),
        ("name: 'v' choice: ['a', 'b'] when { variable: 'v' choice: 'a' }", "circle"),
        ("name: 'v' lower: 1 log: true step: 1", "cannot be combined with log"),
        ("name: 'v' integer: true step: 0.5", "whole number"),
        ("name: 'v' lower: 0 upper: 1 step: 2", "larger than the range"),
        ("name: 'v' lower: 0 upper: 1 step: 0.25 start: 0.3", "steps of 0.25 from 0"),
        ("name: 'v' ordered: true", "only on choices"),
        ("name: 'v' choice: ['a', 'b'] ordered: false } snes {", "needs a new run of cma_es"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        saltus.minimize(len, config=f"variable {{ name: 'k' choice: 'a' }} variable {{ {text} }}")
