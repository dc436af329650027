"""Models of tables, against NumPy and scikit-learn."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import CONFIGS, ROOT, outputs, run, saltus, sets, train
from safetensors.numpy import load_file
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from saltus import Engine


def save(features, **columns):
    names = [f"x{i}" for i in range(features.shape[1])] + list(columns)
    table = np.column_stack([features, *columns.values()])
    np.savetxt("t.csv", table, delimiter=",", header=",".join(names), comments="", fmt="%.9g")


def fit(config, dataset, *changes, out="run"):
    Path("c.txtpb").write_text(
        f"{config} task {{ dataset {{ path: 't.csv' target: 'y' {dataset} }} }}"
    )
    done = saltus("train", "c.txtpb", "--out", out, "--resume", "--json", *sets(*changes))
    return json.loads(done.stdout)


def tensors(out="run"):
    return load_file(f"{out}/weights.safetensors")


@pytest.fixture
def overlapping():
    """Three classes that overlap, at sites of very different sizes."""
    generator = np.random.default_rng(1)
    y = generator.integers(3, size=500)
    x = (generator.normal(size=(500, 4)) + generator.normal(size=(3, 4))[y]) * [1, 10, 0.1, 3] + 50
    save(x, site=np.searchsorted([3, 20, 150], np.arange(500)), y=y)
    return x, y


GRADIENT = "federation { aggregation: GRADIENT client_column: 'site' }"


def test_gradient_over_unequal_shards_is_full_batch_descent(overlapping):
    x, y = overlapping
    arguments = GRADIENT + "optimizer { learning_rate: 0.5 }", "metric: LOG_LOSS test_fraction: 0"
    fit(*arguments, "stop.generations=0")
    w, b = (tensors()[f"layers.0.{name}"].astype(float) for name in ("weight", "bias"))
    z = (x - x.mean(0)) / x.std(0)
    for _ in range(25):
        chances = np.exp(z @ w.T + b)
        errors = chances / chances.sum(1, keepdims=True) - np.eye(3)[y]
        w, b = w - 0.5 * errors.T @ z / len(z), b - 0.5 * errors.mean(0)
    fit(*arguments, "stop.generations=25")
    np.testing.assert_allclose(tensors()["layers.0.weight"], w, atol=1e-5)
    np.testing.assert_allclose(tensors()["layers.0.bias"], b, atol=1e-5)
    np.testing.assert_allclose(tensors()["normalizer.std"], x.std(0), rtol=1e-6)


def test_logistic_regression_reaches_the_training_loss_of_scikit_learn(overlapping):
    x, y = overlapping
    z = (x - x.mean(0)) / x.std(0)
    chances = LogisticRegression(C=1e12, tol=1e-10, max_iter=10000).fit(z, y).predict_proba(z)
    assert log_loss(y, chances) > 0.2
    result = fit(GRADIENT, "metric: LOG_LOSS test_fraction: 0")
    assert result["test_fitness"] == pytest.approx(log_loss(y, chances), abs=0.001)
    lines = saltus("predict", "run", "t.csv", "--probabilities").stdout.splitlines()
    np.testing.assert_allclose(np.loadtxt(lines[1:], delimiter=",")[:, 1:], chances, atol=0.005)


@pytest.mark.parametrize(
    ("config", "least"),
    [
        ("population: 128 optimizer { learning_rate: 0.03 } stop { generations: 300 }", 0.90),
        ("federation { clients: 10 per_round: 5 local_steps: 5 } stop { generations: 100 }", 0.93),
        ("federation { local_steps: 5 } open_es {} population: 32 stop { generations: 120 }", 0.85),
    ],
    ids=["es", "fed_avg", "fed_avg_by_es"],
)
def test_digits_are_learned(config, least):
    x, y = load_digits(return_X_y=True)
    save(x, y=y)
    score = fit(config, "metric: ACCURACY")["test_fitness"]
    assert score >= least
    tested = json.loads(saltus("eval", "run", "--json").stdout)
    assert (tested["episodes"], tested["mean"]) == (359, pytest.approx(score))
    predicted = np.loadtxt(saltus("predict", "run", "t.csv").stdout.splitlines()[1:])
    assert np.mean(predicted == y) >= least


def test_sine_is_fitted_on_at_least_9_of_10_seeds():
    errors = [train("sine", seed, f"seed={seed}")["test_fitness"] for seed in range(1, 11)]
    assert sum(error < 0.05 for error in errors) >= 9, errors


def test_the_shipped_tables_are_those_that_the_script_makes():
    run(sys.executable, ROOT / "demo" / "make_tables.py", ".")
    for name in ("sine.csv", "clinics.csv"):
        assert Path(name).read_text() == (CONFIGS / name).read_text()


def test_private_tensors_fit_each_client_and_reach_eval_and_predict():
    personal = train("clinics", "run")["test_fitness"]
    assert personal > train("clinics", "shared", "federation.private_tensors=[]")["test_fitness"]
    assert json.loads(saltus("eval", "run", "--json").stdout)["mean"] == pytest.approx(personal)
    assert load_file("run/clients.safetensors")["layers.1.bias"].shape == (6, 2)
    Path("new.csv").write_text("clinic,age,dose,marker\nA,55,20,3\nF,55,20,3\n")
    assert saltus("predict", "run", "new.csv").stdout.split() == ["outcome", "recovery", "relapse"]


def test_held_out_rows_reach_neither_the_training_nor_the_normaliser():
    # The targets are noise, which the network can only learn by heart.
    generator = np.random.default_rng(2)
    x = generator.normal(size=(100, 60))
    save(x, y=generator.integers(2, size=100))
    result = fit(
        "federation { clients: 1 local_steps: 20 } stop { generations: 20 }", "test_fraction: 0.5"
    )
    assert result["best_fitness"] == 1
    assert result["test_fitness"] < 0.75
    assert np.abs(tensors()["normalizer.mean"] - x.mean(0)).max() > 0.05


@pytest.mark.parametrize(
    "config",
    [
        "",
        "federation { per_round: 3 local_steps: 2 client_optimizer { adam {} } }",
        "federation { aggregation: SUM private_tensors: '*.1.*' } open_es {} population: 6",
        "federation { aggregation: GRADIENT } open_es {} population: 6 optimizer { adam {} }",
    ],
)
def test_threads_and_a_resume_change_nothing(overlapping, config):
    dataset = "metric: LOG_LOSS batch_size: 17 ignore: 'site' network { hidden: 5 }"
    first = fit(config, dataset, "stop.generations=7", "threads=3", out="parts")
    fit(config, dataset, "stop.generations=40", "threads=2", out="parts")
    whole = fit(config, dataset, "stop.generations=40", "threads=1", out="whole")
    assert outputs("parts") == outputs("whole")
    assert whole["test_fitness"] < first["test_fitness"]


def test_low_rank_noise_scores_the_candidates_that_sample_gives(overlapping):
    x, y = overlapping
    config = "open_es { low_rank: 2 } population: 16"
    dataset = "metric: LOG_LOSS test_fraction: 0 ignore: 'site' network { hidden: [9, 5] }"
    fit(config, dataset, "stop.generations=0")
    engine = Engine.load("run/generation-000000000.ckpt")
    losses = []
    for ticket in engine.ask():
        w, values = engine.sample(ticket), (x - x.mean(0)) / x.std(0)
        for i in range(3):
            values = (np.tanh(values) if i else values) @ w[f"layers.{i}.weight"].T + w[
                f"layers.{i}.bias"
            ]
        losses.append(log_loss(y, np.exp(values) / np.exp(values).sum(1, keepdims=True)))
    fit(config, dataset, "stop.generations=1")
    row = Path("run/metrics.csv").read_text().split()[1].split(",")
    assert [float(row[4]), float(row[5])] == pytest.approx([np.mean(losses), min(losses)], abs=1e-5)
