"""`frozen: true` takes a tensor out of the search."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import CONFIGS, STRATEGIES, STRATEGY_NAMES, outputs, train
from conftest import saltus as program
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import saltus

GENERATOR = np.random.default_rng(1)
START = {
    name: GENERATOR.normal(size=shape)
    for name, shape in [("encoder.w", (3, 40)), ("head.w", (2, 3)), ("encoder.b", 3), ("head.b", 2)]
}
FREEZE = "optimizer { parameter { name: 'encoder.*' frozen: true } }"
FIRST_LAYER = "optimizer { parameter { name: 'layers.0.*' frozen: true } }"


def head_cost(point):
    for name in ("encoder.w", "encoder.b"):
        assert np.array_equal(point[name], START[name])
    return float(np.square(point["head.w"]).sum() + np.square(point["head.b"]).sum())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_no_candidate_varies_a_frozen_tensor_and_a_resume_is_exact(strategy):
    def search(generations, out):
        config = f"{strategy} {FREEZE} stop {{ generations: 60 }}"
        options = {"callback": lambda report: report.generation == generations, "resume": True}
        return saltus.minimize(head_cost, START, config, out=out, **options)

    whole = search(60, "whole")
    assert head_cost(whole.mean) < 0.7 * head_cost(START)
    assert head_cost(whole.best) == whole.best_fitness
    search(20, "parts")
    search(60, "parts")
    assert outputs("parts") == outputs("whole")


@pytest.mark.parametrize("name", STRATEGY_NAMES)
def test_the_rest_is_searched_as_if_it_were_alone(name):
    head = {key: value for key, value in START.items() if key.startswith("head")}
    config = f"{name} {{}} population: 8 "
    alone = saltus.Engine(config, head, lower=-9)
    beside = pickle.loads(pickle.dumps(saltus.Engine(config + FREEZE, START, lower=-9)))
    for ticket in alone.ask():
        candidate = beside.sample(ticket)
        head_cost(candidate)
        assert all(np.array_equal(candidate[key], alone.sample(ticket)[key]) for key in head)


def test_an_entry_can_thaw_what_the_block_freezes_and_decay_moves_nothing_frozen():
    config = """stop { generations: 5 } optimizer {
        frozen: true weight_decay: 0.5 parameter { name: 'head.*' frozen: false } }"""
    assert head_cost(saltus.minimize(head_cost, START, config).mean) < head_cost(START)


def test_freezing_alone_does_not_choose_a_gradient_strategy():
    config = """variable { name: 'a' start: 4 integer: true } variable { name: 'b' start: 1 }
        optimizer { parameter { name: 'a' frozen: true } }"""
    result = saltus.minimize(lambda p: (p["a"] - p["b"]) ** 2 + p["a"], config=config)
    assert result.strategy == "cma_es"
    assert result.best == pytest.approx({"a": 4, "b": 4})


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("optimizer { frozen: true }", "nothing to search"),
        (
            "cma_es {} optimizer { parameter { name: 'decoder.*' frozen: true } }",
            "matches no tensor",
        ),
        ("cma_es {} optimizer { frozen: false learning_rate: 1 }", "keep only `frozen`"),
    ],
)
def test_a_mistake_is_refused(config, message):
    with pytest.raises(ValueError, match=message):
        saltus.minimize(head_cost, START, config)


def test_an_optimizer_leaves_a_frozen_tensor_alone():
    optimizer = saltus.Optimizer(
        FREEZE.replace("{ parameter", "{ sgd {} learning_rate: 1 parameter")
    )
    for name, expected in [("encoder.w", 1), ("head.w", 0)]:
        weights = np.ones(3, np.float32)
        optimizer.update(name, weights, np.ones(3, np.float32))
        assert weights.tolist() == [expected] * 3


NETWORK = "network { hidden: [40, 5] }"
TABLE = f"task {{ dataset {{ path: '{CONFIGS}/clinics.csv' ignore: 'clinic' {NETWORK} }} }}"
PENDULUM = f"task {{ control {{ environment: 'pendulum' {NETWORK} }} }}"


@pytest.mark.parametrize("noise", ["open_es {}", "open_es { low_rank: 2 }"])
@pytest.mark.parametrize(
    "task", [PENDULUM, TABLE, TABLE + "federation { clients: 2 }"], ids=range(3)
)
def test_a_networks_frozen_layer_stays(task, noise):
    Path("c.txtpb").write_text(f"{task} {noise} {FIRST_LAYER}")
    for out, generations in [("start", 0), ("end", 3)]:
        program("train", "c.txtpb", "--out", out, "--set", f"stop.generations={generations}")
    start, end = (load_file(f"{out}/weights.safetensors") for out in ("start", "end"))
    for name in (name for name in start if name.startswith("layers")):
        assert np.array_equal(start[name], end[name]) == name.startswith("layers.0"), name


def test_the_shared_product_of_low_rank_noise_leaves_a_frozen_layer_unperturbed():
    """An engine's whole candidates, tested one by one, must score as the run's members did."""
    changes = ["population=2", "open_es={low_rank: 1 sigma: 0.5}", "stop={generations: 0}"]
    changes += ["optimizer={parameter { name: 'layers.0.*' frozen: true }}"]
    train("sine", "start", *changes, "task.dataset.test_fraction=0")
    engine = saltus.Engine.load("start/generation-000000000.ckpt")
    result = train("sine", "run", *changes, "task.dataset.test_fraction=0", "stop.generations=1")
    stored = load_file("start/weights.safetensors")
    with safe_open("start/weights.safetensors", "numpy") as file:
        metadata = file.metadata()
    scores = []
    for ticket in engine.ask():
        candidate = {name: np.float32(values) for name, values in engine.sample(ticket).items()}
        assert np.array_equal(candidate["layers.0.weight"], stored["layers.0.weight"])
        save_file(stored | candidate, "start/weights.safetensors", metadata)
        scores.append(json.loads(program("eval", "start", "--json").stdout)["mean"])
    assert result["best_fitness"] == pytest.approx(min(scores), rel=1e-4)
