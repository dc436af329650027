"""What the report makes of a run's history."""

import json
import random
from pathlib import Path

import pytest
from conftest import saltus, train
from test_report import report

CONFIG = """revision: 2 goal: MINIMIZE objective { name: "y" } constraint { name: "g" upper: 0.5 }
    variable { name: "big" lower: 0 upper: 1 } variable { name: "idle" lower: 0 upper: 1 }
    variable { name: "small" lower: 0 upper: 1 }
    variable { name: "kind" choice: ["a", "b", "c"] }"""


@pytest.fixture
def table():
    """The variances that the variables cause in y are as 9 : 0 : 1 : 2."""
    chance, rows = random.Random(1), []
    for _ in range(1200):
        big, idle, small, kind = *(chance.random() for _ in range(3)), chance.choice("abc")
        rows.append([1, 0, big, idle, small, kind, 3 * big + small + 0.866 * (kind == "b"), idle])
    lines = [",".join(map(str, row)) + ",," for row in rows]
    lines += [f"2,0,0,0,0,a,,,,timed out after {seconds} s" for seconds in (1.25, 2.5)]
    lines += ["2,0,0,0,0,a,,,,exit status 3"]
    Path("run").mkdir()
    Path("run/config.txtpb").write_text(CONFIG)
    header = "generation,member,big,idle,small,kind,y,g,seconds,cause"
    Path("run/evaluations.csv").write_text("\n".join([header, *lines, ""]))
    return rows


def test_importance_follows_the_variance_that_each_variable_causes(table):
    y, g = report("run")[0]["evaluations"]["outputs"]
    assert y["shares"] == pytest.approx([9 / 12, 0, 1 / 12, 2 / 12], abs=0.04)
    assert g["shares"] == pytest.approx([0, 1, 0, 0], abs=0.01)
    assert min(y["explained"], g["explained"]) > 0.95


def test_the_best_are_feasible_and_the_causes_are_counted(table):
    (run,) = report("run")
    evaluations, feasible = run["evaluations"], sorted(row[6] for row in table if row[7] <= 0.5)
    assert [row["outputs"][0] for row in evaluations["best"]] == feasible[:10]
    assert run["result"]["best_fitness"] == evaluations["progress"][-1][1] == feasible[0]
    assert (evaluations["feasible"], evaluations["failed"]) == (len(feasible), 3)
    assert evaluations["causes"] == [[2, "timed out after 1.25 s"], [1, "exit status 3"]]


def test_a_history_that_cannot_be_read_is_named_and_the_rest_is_shown(table):
    Path("run/evaluations.csv").write_text("something,else\n1,2\n")
    assert "evaluations.csv" in report("run")[0]["unread"]


def test_a_policy_shows_its_final_test():
    result = train("cartpole", "run", "stop.generations=3")
    test = report("run")[0]["result"]["test"]
    assert (test["episodes"], test["mean"]) == (100, result["test_fitness"])
    assert json.loads(saltus("eval", "run", "--json").stdout)["mean"] == test["mean"]
