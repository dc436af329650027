"""What each release stored opens whole, and its runs go on as if they had been made today."""

import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, outputs, saltus, sets
from fixtures import python_runs
from safetensors.numpy import load_file

import saltus as package

CONFIGS = sorted(ROOT.glob("tests/fixtures/release-*/*.txtpb"))


def stored_runs(kind):
    """With what each must hold."""
    return [
        pytest.param(path.parent / name, expected, id=f"{path.parts[-3]}-{name}")
        for path in sorted(ROOT.glob(f"tests/fixtures/release-*/{kind}/expected.json"))
        for name, expected in json.loads(path.read_text()).items()
    ]


def train(name, out, generations, *changes):
    longer = sets(f"stop.generations={generations}", *changes)
    return json.loads(
        saltus("train", f"{name}.txtpb", "--out", out, "--resume", "--json", *longer).stdout
    )


def figures(path):
    """Without the seconds."""
    return np.delete(np.genfromtxt(path, delimiter=",", skip_header=1), 3, axis=1)


def test_there_is_a_release():
    assert len(CONFIGS) >= 12 + 15
    assert len(stored_runs("functions")) >= 10 and len(stored_runs("policies")) >= 2


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_run_opens_and_goes_on(config):
    shutil.copytree(config.parent, ".", dirs_exist_ok=True)
    name = config.stem
    saltus("report", name, "--out", "report.html")
    if name != "federation":
        engine = package.Engine.load(next(Path(name).glob("*.ckpt")))
        point = engine.sample((4, 1))
        parts = point.values() if isinstance(point, dict) else [point]
        stored = json.loads(Path("candidates.json").read_text())[name]
        assert [float(v) for part in parts for v in np.ravel(part)] == pytest.approx(stored, 1e-6)
    if name == "policy":
        assert abs(package.load_policy(name)([1, 0, 0])[0]) <= 2
    if name in ("table", "federation"):
        assert len(saltus("predict", name, "table.csv").stdout.splitlines()) == 41

    old = train(name, name, 8)
    if name == "command":
        assert len(Path("calls").read_text()) == 2 * 4  # The journal had the other two generations.
    revision = re.search(r"revision: (\d+)", Path(name, "config.txtpb").read_text())[1]
    new = train(name, "new", 8, f"revision={revision}")
    assert [old[key] for key in ("evaluations", "steps")] == [new["evaluations"], new["steps"]]
    np.testing.assert_allclose(figures(f"{name}/metrics.csv"), figures("new/metrics.csv"), 1e-3)
    for file in Path("new").glob("*.safetensors"):
        stored = load_file(Path(name, file.name))
        for key, tensor in load_file(file).items():
            np.testing.assert_allclose(stored[key], tensor, rtol=1e-4, atol=1e-6)
    saltus("eval", name, "--weights", "best")


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_run_needs_only_its_files_named_and_keeps_every_stored_value(config):
    shutil.copytree(config.parent, ".", dirs_exist_ok=True)
    name = config.stem
    shutil.copytree(name, "with_config")
    train(name, "with_config", 8)
    stored = Path(name, "config.txtpb").read_text()
    moved = {
        "dataset": "task { dataset { path: 'table.csv' } }",
        "mujoco": "task { mujoco { model: 'slider.xml' } }",
        "command": "task { command {} }",
    }
    Path("bare.txtpb").write_text("".join(moved[key] for key in moved if key + " {" in stored))
    train("bare", name, 8)
    assert outputs(name) == outputs("with_config")
    now = Path(name, "config.txtpb").read_text().splitlines()
    kept = [line for line in stored.splitlines() if '"/' not in line and line != "  generations: 4"]
    assert [line for line in kept if line not in now] == []


def test_an_engine_carries_a_policys_normaliser_from_version_1_to_the_current_one():
    shutil.copytree(ROOT / "tests/fixtures/release-1", ".", dirs_exist_ok=True)
    shutil.copytree("policy", "resaved")
    (checkpoint,) = Path("resaved").glob("*.ckpt")
    package.Engine.load(checkpoint).save(checkpoint)
    assert b"normalizer" in checkpoint.read_bytes()
    for folder in ("policy", "resaved"):
        train("policy", folder, 8)
    assert outputs("resaved") == outputs("policy")


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/fixtures/release-*/objects.pickle")))
def test_pickled_objects_open_and_go_on(path):
    config, engine, report, tickets, optimizer, trained, result = pickle.loads(path.read_bytes())
    assert str(config) == "seed: 7\n"
    assert (report.generation, report.stop_reason) == (0, None)
    assert engine.ask() == tickets == [(0, 0), (0, 2), (0, 3)]
    for ticket in tickets:
        engine.tell(ticket, 1)
    assert engine.update().fitness_mean == 1.5 and list(engine.mean()) == ["w"]
    weights = np.zeros(1, np.float32)
    optimizer.update("w", weights, np.ones(1, np.float32))
    assert weights[0] == -(0.5 * 4 + 1)
    assert trained.policy([1, 0, 0]) == package.load_policy(path.parent / "policy")([1, 0, 0])
    assert result.best_fitness == result.best[0] ** 2


@pytest.mark.parametrize(("stored", "expected"), stored_runs("functions"))
def test_a_stored_search_keeps_its_tables_and_goes_on(stored, expected):
    shutil.copytree(stored, "run")
    assert python_runs.contents("run") == expected
    pickled = stored.with_suffix(".pickle").read_bytes()
    assert b"saltus._" not in pickled
    before = pickle.loads(pickled)
    assert python_runs.columns(before.history) == expected["history"]
    saltus("report", "run", "--out", "report.html")

    after = python_runs.search(stored.name, "run", 12)
    assert after.generations == 12 and after.evaluations > before.evaluations
    assert after.best_fitness == python_runs.measure(after.best)["cost"]
    for name, column in python_runs.columns(after.history).items():
        assert column[: len(before.history)] == expected["history"][name]
    if stored.name not in (
        "noisy",
        "surrogate",
    ):  # One ends in an estimate; one amplifies rounding.
        whole = python_runs.search(stored.name, "whole", 12)
        assert after.best == pytest.approx(whole.best, abs=1e-6)


@pytest.mark.parametrize(("stored", "expected"), stored_runs("policies"))
def test_a_stored_policy_acts_as_it_did_and_goes_on(stored, expected):
    shutil.copytree(stored, "run")
    assert python_runs.actions("run") == expected
    after, whole = (python_runs.train_policy(stored.name, out, 6) for out in ("run", "whole"))
    assert (after.steps, after.best_fitness) == (whole.steps, whole.best_fitness)
    assert python_runs.actions("run") == python_runs.actions("whole")
