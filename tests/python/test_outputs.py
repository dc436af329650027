"""Named outputs from functions and from Gymnasium environments."""

import math
from collections import namedtuple

import gymnasium
import numpy as np
import pandas
import pytest

import saltus

CONFIG = """objective { name: "error" } constraint { name: "sum" lower: 2 }
    stop { evaluations: 100 }"""
START = [3.0, 2.0]


def named(x):
    return {"sum": x.sum(axis=-1), "error": (x * x).sum(axis=-1)}


@pytest.mark.parametrize(
    ("f", "options"),
    [
        (lambda x: (named(x)["error"], named(x)["sum"]), {}),
        (lambda x: np.array([named(x)["error"], named(x)["sum"]]), {}),
        (lambda x: named(x) | {"note": "text", "curve": x, 7: 1, "none": None}, {}),
        (lambda x: pandas.Series(named(x)), {}),
        (lambda x: namedtuple("Result", "sum error")(**named(x)), {}),
        (lambda x: pandas.DataFrame(named(x)), {"batch": True}),
        (named, {"batch": True}),
        (lambda x: named(x) | {"note": "text", "curves": x}, {"batch": 4}),
        (lambda x: np.column_stack([named(x)["error"], named(x)["sum"]]), {"batch": True}),
        (lambda x: [named(row) for row in x], {"batch": True}),
        (named, {"workers": 2}),
    ],
)
def test_every_form_of_a_result_gives_the_same_run(f, options):
    plain = saltus.minimize(named, START, CONFIG)
    result = saltus.minimize(f, START, CONFIG, **options)
    assert result.best.tolist() == plain.best.tolist()
    assert result.outputs == named(result.best) and list(result.outputs) == ["error", "sum"]


@pytest.mark.parametrize(
    ("f", "config", "options", "message"),
    [
        (lambda x: 1.0, CONFIG, {}, "must give 2 numbers.*error, sum; it gave 1"),
        (lambda x: [1, 2, 3], CONFIG, {}, "it gave 3"),
        (lambda x: {"error": "low", "sum": 1}, CONFIG, {}, "'error' must be one number"),
        (lambda x: x[:, 0], CONFIG, {"batch": True}, "a row of error, sum"),
        (lambda x: {"error": 1, "sum": x[:, 0]}, CONFIG + "snes {}", {"batch": True}, "each point"),
        (named, "", {}, 'objective { name: "sum" }'),
        (named, CONFIG, {"catch": KeyboardInterrupt}, "a kind of Exception"),
        (named, "constraint { name: 'a' }", {}, "needs lower, upper or both"),
        (named, "constraint { upper: 1 }", {}, "needs the name of an output"),
        (named, "constraint { name: 'a' lower: 2 upper: 1 }", {}, "is above upper"),
        (named, "objective { name: 'a' } " * 6, {}, "at most 5"),
        (named, "goal: MINIMIZE objective { name: 'a' goal: MAXIMIZE }", {}, "contradicts"),
    ],
)
def test_a_mistake_is_named(f, config, options, message):
    with pytest.raises(ValueError, match=message):
        saltus.minimize(f, START, config, **options)


def test_the_goal_is_the_objectives_or_the_calls_or_to_minimise():
    def best(call, goal):
        config = f"objective {{ name: 'y' {goal} }}"
        return round(call(lambda x: {"y": x[0]}, [0], config, lower=-1, upper=1).best_fitness, 6)

    assert [best(saltus.minimize, ""), best(saltus.maximize, "")] == [-1, 1]
    assert best(saltus.minimize, "goal: MAXIMIZE") == 1
    assert "goal: MINIMIZE" in str(saltus.Engine("objective { name: 'y' }", [0]).config())


@pytest.mark.parametrize("more", ["", "journal: true"])
def test_a_missing_output_or_a_caught_exception_fails_that_evaluation_with_its_cause(more):
    def f(x):
        if x[0] > 3.3:
            raise ZeroDivisionError("no flow")
        return {"error": 0} if x[1] > 2.3 else named(x) | ({"sum": math.inf} if x[1] < 1 else {})

    result = saltus.minimize(f, START, CONFIG + more, catch=(ArithmeticError,), out="run")
    x, y = result.history.points.T
    expected = np.select(
        [x > 3.3, y > 2.3, y < 1],
        ["ZeroDivisionError: no flow", 'the output "sum" is missing', 'the output "sum" is inf'],
        "",
    )
    assert result.history.causes == expected.tolist() == saltus.load_history("run").causes
    assert len(set(expected)) == 4 and result.failures == np.count_nonzero(expected)
    with pytest.raises(ZeroDivisionError):
        saltus.minimize(f, START, CONFIG, catch=KeyError)


def test_a_misspelled_output_is_named_in_the_explanation():
    result = saltus.minimize(lambda x: {"eror": 1, "sum": 3}, START, CONFIG)
    assert not result.feasible and math.isnan(result.best_fitness)
    assert 'the output "error" is missing' in result.explanation


def test_repeats_average_every_output():
    def f(x, seed):
        return {"fitness": seed % 7, "extra": seed % 5}

    result = saltus.minimize(f, START, "repeats: 3 stop { evaluations: 30 }", seeded=True)
    means = {name: one.reshape(-1, 3).mean(axis=1) for name, one in result.history.outputs.items()}
    row = means["fitness"].argmin()
    assert result.outputs == pytest.approx({name: one[row] for name, one in means.items()})


class Push(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Box(-2, 2, (1,))

    def reset(self, seed=None, options=None):
        return np.float32([1]), {}

    def step(self, action):
        info = {"effort": action[0] ** 2, "stalled": np.False_, "label": "text"}
        return np.float32([1]), action[0], True, False, info


def test_an_environments_last_info_can_be_constrained():
    config = """constraint { name: "effort" upper: 1 } population: 16 open_es { sigma: 0.02 }
        stop { evaluations: 3200 } task { control { final_test_episodes: 3 } }"""
    result = saltus.train(config, Push, out="run")
    assert result.feasible and 0.9 < result.test_fitness <= 1
    expected = {"return": result.test_fitness, "effort": result.test_fitness**2, "stalled": 0}
    assert result.outputs == pytest.approx(expected)
    stored = saltus.load_history("run").outputs
    assert (
        stored["effort"] == pytest.approx(stored["return"] ** 2) and len(stored["return"]) == 3200
    )


def test_a_result_shows_itself_in_a_notebook_with_users_text_escaped():
    variables = [{"name": "<i>", "choice": ["<b>", "=1+1"]}, {"name": "x"}]
    config = {"variable": variables, "objective": {"name": "<u>"}, "stop": {"evaluations": 99}}
    result = saltus.minimize(lambda p: {"<u>": p["x"] ** 2 + len(p["<i>"])}, config=config)
    html = result._repr_html_()
    assert "Best 3" in html and "<svg" in html and "&lt;b&gt;" in html
    assert not any(tag in html for tag in ("<b>", "<i>", "<u>"))
