import csv
import hashlib
import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import CONFIGS, PROGRAM, saltus, sets, train
from safetensors.numpy import load_file

SHORT = "stop.generations=12"


def test_a_run_folder_and_its_json_agree():
    result = train("pendulum", "run", SHORT, "population=16", "task.control.episodes=2")
    assert result["stop_reason"] == "generations"
    assert (result["generations"], result["evaluations"], result["failures"]) == (12, 192, 0)
    assert result["steps"] == 192 * 2 * 200

    with open("run/metrics.csv") as file:
        rows = list(csv.DictReader(file))
    columns = "generation evaluations steps seconds fitness_mean fitness_best test_mean test_std"
    assert list(rows[0]) == [*columns.split(), "sigma", "failures"]
    assert [int(row["generation"]) for row in rows] == list(range(1, 13))
    assert [row["generation"] for row in rows if row["test_mean"]] == ["10", "12"]
    assert max(float(row["fitness_best"]) for row in rows) == result["best_fitness"]

    for name in ("weights", "best"):
        shapes = {key: value.shape for key, value in load_file(f"run/{name}.safetensors").items()}
        assert shapes == {
            "layers.0.weight": (16, 3),
            "layers.0.bias": (16,),
            "layers.1.weight": (16, 16),
            "layers.1.bias": (16,),
            "layers.2.weight": (1, 16),
            "layers.2.bias": (1,),
        }


def test_eval_repeats_the_test_score_and_takes_other_episodes():
    result = train("pendulum", "run", SHORT, "population=16")

    def evaluate(*options):
        return json.loads(saltus("eval", "run", "--json", *options).stdout)

    assert evaluate()["mean"] == result["test_fitness"]
    assert evaluate()["episodes"] == 100
    assert evaluate("--seed", "2")["mean"] != result["test_fitness"]
    assert evaluate("--episodes", "1", "--weights", "best")["std"] == 0
    assert evaluate("--episodes", "1e1")["episodes"] == 10


def test_a_function_is_tested_at_its_saved_weights():
    result = train("sphere", "run", SHORT)
    x = load_file("run/weights.safetensors")["x"].astype(np.float64)
    assert result["test_fitness"] == pytest.approx(x @ x, rel=1e-12)
    assert json.loads(saltus("eval", "run", "--json").stdout)["mean"] == result["test_fitness"]


# Any processor with FMA must give these bytes. They change only with the arithmetic.
@pytest.mark.parametrize(
    ("name", "assignments", "checksum"),
    [
        (
            "pendulum",
            ["population=42", "task.control.episodes=3", "revision=1"],
            "811bb0a893f3c758",
        ),
        ("cartpole", [], "d9a2c6024e18db26"),
        ("sphere", ["task.function.name=ellipsoid"], "3abd32d335211b5c"),
    ],
)
def test_weights_have_the_pinned_checksum(name, assignments, checksum):
    for threads in (1, 2, 3):
        train(name, threads, SHORT, f"threads={threads}", *assignments)
        weights = Path(f"{threads}/weights.safetensors").read_bytes()
        assert hashlib.sha256(weights).hexdigest()[:16] == checksum


def test_check_prints_a_config_that_checks_to_itself():
    once = saltus("check", CONFIGS / "cartpole.txtpb", *sets("seed=7")).stdout
    assert once.startswith("# Needs about")
    assert "seed: 7\n" in once
    assert "beta2: 0.999\n" in once
    Path("complete.txtpb").write_text(once)
    assert saltus("check", "complete.txtpb").stdout == once
    assert os.listdir() == ["complete.txtpb"]


def test_each_run_without_out_gets_a_new_folder():
    for number in (1, 2):
        output = saltus("train", *sets(SHORT), CONFIGS / "sphere.txtpb").stdout
        assert f"runs/sphere-{number}" in output
        assert "test fitness" in output


def test_version_names_the_simd_target_in_use():
    assert "SIMD target: EMU128" in saltus("--version", env={"SALTUS_SIMD": "scalar"}).stdout
    assert "SALTUS_SIMD" in saltus("--version", env={"SALTUS_SIMD": "avx9"}, status=2).stderr


def test_the_log_appears_only_with_glog_v():
    arguments = ["train", CONFIGS / "sphere.txtpb", *sets(SHORT)]
    assert "generation 12 done" not in saltus(*arguments).stderr
    assert "generation 12 done" in saltus(*arguments, env={"GLOG_v": "1"}).stderr


def test_a_diverged_run_keeps_its_weights_and_exits_with_1():
    changes = ["optimizer.sgd={}", "optimizer.learning_rate=1e30", "optimizer.weight_decay=1"]
    assert train("sphere", "run", *changes, status=1)["stop_reason"] == "diverged"
    assert np.isfinite(load_file("run/weights.safetensors")["x"]).all()


def test_progress_is_a_bar_only_on_a_terminal():
    arguments = ["train", CONFIGS / "cartpole.txtpb", *sets(SHORT)]
    plain = saltus(*arguments).stderr
    assert "gen 12" in plain
    assert "\x1b" not in plain

    reader, writer = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    subprocess.run([PROGRAM, *arguments], stderr=writer, env=environment, check=True)
    os.close(writer)
    drawn = ""
    while not drawn.endswith("\n"):
        drawn += os.read(reader, 1 << 16).decode(errors="replace")
    os.close(reader)
    assert all(part in drawn for part in ("█" * 12, "▁", "steps/s", "left"))
