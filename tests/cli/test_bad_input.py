import os
from pathlib import Path

import pytest
from conftest import CONFIGS, saltus, sets, train

TASK = "task { function {} }"


@pytest.mark.parametrize("command", [["train", "--out", "run"], ["train"], ["check"]])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{TASK}\noptimizer {{ adam {{ beta1: 1 }} }}", "c.txtpb:2: optimizer.adam.beta1 = 1"),
        (f"{TASK}\nopen_es {{ sigma: 0,25 }}", "c.txtpb:2: a comma"),
        (f"{TASK} open_es {{}} population: 7", "population = 7: must be even"),
        (f"{TASK} optimizer {{ parameter {{ name: 'y*' }} }}", "matches no tensor"),
        ("open_es {} task { function { start: 1e9 } }", "too small to change"),
        ("task { function { name: 'cube' } }", '"cube": must be one of ellipsoid, rastrigin'),
        ("task { control { environment: 'pong' } }", '"pong": must be one of acrobot'),
        ("task { control {} }", "names no environment"),
        ("", "task: is needed"),
    ],
)
def test_a_bad_config_exits_with_2_and_leaves_nothing(command, text, cause):
    Path("c.txtpb").write_text(text)
    done = saltus(*command, "c.txtpb", status=2)
    assert cause in done.stderr
    assert done.stdout == ""
    assert os.listdir() == ["c.txtpb"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "saltus [OPTIONS]"),
        (["fly"], "fly"),
        (["train"], "CONFIG"),
        (["train", "absent.txtpb"], "absent.txtpb: No such file"),
        (["train", CONFIGS / "sphere.txtpb", "--set", "seed"], "PATH=VALUE"),
        (["train", CONFIGS / "sphere.txtpb", *sets("stop.generation=1")], "unknown field"),
        (["train", CONFIGS / "sphere.txtpb", "--out", CONFIGS / "sphere.txtpb"], "run folder"),
        (["eval", "."], "not a run folder"),
    ],
)
def test_a_bad_command_line_exits_with_2(arguments, cause):
    assert cause in saltus(*arguments, status=2).stderr
    assert os.listdir() == []


def test_a_run_is_not_overwritten_and_eval_checks_its_input():
    train("cartpole", "run", "stop.generations=1")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    again = saltus("train", CONFIGS / "sphere.txtpb", "--out", "run", status=2)
    assert "already holds a run" in again.stderr
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before

    for option, value in [("--episodes", "0"), ("--seed", "-1"), ("--weights", "worst")]:
        assert option in saltus("eval", "run", option, value, status=2).stderr
    os.truncate("run/weights.safetensors", 600)
    assert "cut short" in saltus("eval", "run", status=2).stderr
