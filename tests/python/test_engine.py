import ast
import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, train

import saltus


def advance(engine, generations):
    for _ in range(generations):
        for ticket in engine.ask():
            engine.tell(ticket, -np.sum(engine.sample(ticket)["w"] ** 2))
        engine.update()
    return engine.mean()["w"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pickle_and_a_checkpoint_go_on_exactly(dtype):
    engine = saltus.Engine("population: 8", {"w": np.ones((2, 3), dtype), "b": np.ones((), dtype)})
    advance(engine, 2)
    engine.tell((2, 5), 1.5)
    engine.save("e.ckpt")
    copies = [
        pickle.loads(pickle.dumps(engine)),
        copy.deepcopy(engine),
        saltus.Engine.load("e.ckpt"),
    ]
    expected = advance(engine, 3)
    assert (expected.dtype, expected.shape) == (dtype, (2, 3))
    for other in copies:
        assert len(other.ask()) == 7
        assert advance(other, 3).tobytes() == expected.tobytes()


def test_a_checkpoint_of_the_program_opens():
    result = train("sphere", "run", "stop.generations=3")
    engine = saltus.Engine.load("run/generation-000000003.ckpt")
    assert engine.report().best_ever == result["best_fitness"]
    assert np.sum(engine.mean().astype(float) ** 2) == pytest.approx(result["test_fitness"])


def test_sampling_writes_in_place_and_batches_agree():
    engine = saltus.Engine({"population": 6}, np.zeros((3, 5), np.float32))
    tickets = engine.ask()
    assert tickets[4] == saltus.Ticket(generation=0, member=4)
    out = np.empty((3, 5))
    assert np.shares_memory(engine.sample(tickets[4], out=out), out)
    assert (engine.sample_batch(tickets[::-1])[1] == out).all()
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(lambda ticket: engine.tell(ticket, ticket.member), tickets))
    assert engine.ready()
    assert engine.update().best_ever == 5
    assert engine.best().shape == (3, 5)


def test_the_optimizer_steps_in_place():
    optimizer = saltus.Optimizer("optimizer { learning_rate: 0.5 sgd { momentum: 0.5 } }")
    single, double = np.array([[1, 2]], np.float32), np.array([1.0, 2.0])
    optimizer.step({"a": single, "b": double}, {"a": [[2, 4]], "b": np.array([2, 0, 4])[::2]})
    assert single.tolist() == [[0, 0]]
    assert double.tolist() == [0, 0]
    optimizer = pickle.loads(pickle.dumps(optimizer))
    optimizer.set("optimizer.learning_rate", 1)
    optimizer.update("b", double, [0, 0])
    assert double.tolist() == [-1, -2]


def frozen(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (frozen(np.zeros((2, 3), np.float32)), "read-only"),
        (np.zeros((3, 2), np.float32).T, "not contiguous"),
        (np.zeros((2, 6))[:, ::2], "not contiguous"),
        (np.zeros((2, 3), int), "float32 or float64, not int64"),
        (np.zeros((2, 3), ">f4"), "float32 or float64"),
        ([[0.0] * 3] * 2, "NumPy array"),
        (np.zeros((3, 2)), r"shape \(3, 2\)"),
    ],
    ids=range(7),
)
def test_what_cannot_be_written_in_place_is_refused(array, message):
    with pytest.raises(ValueError, match=message):
        saltus.Engine("", np.ones((2, 3))).sample((0, 0), out=array)
    with pytest.raises(ValueError, match=message):
        saltus.Optimizer().update("w", array, np.ones((2, 3)))
    assert not np.any(array)


def test_bad_calls_change_nothing():
    engine = saltus.Engine("population: 4", [1.0])
    for call, message in [
        (lambda: engine.tell((0, 0), None), "one number"),
        (lambda: engine.tell((0, 9), 1), "unknown ticket"),
        (lambda: engine.tell((0, 2**70), 1), "unknown ticket"),
        (lambda: engine.sample(3), "a ticket is"),
        (lambda: engine.sample_batch([(0, 0), (1, 0)]), "unknown ticket"),
        (engine.update, "needs 4 results"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert len(engine.ask()) == 4
    weights = np.ones(2)
    with pytest.raises(ValueError, match="nan"):
        saltus.Optimizer().update("w", weights, [1, np.nan])
    assert weights.tolist() == [1, 1]
    with pytest.raises(ValueError, match="as a float32"):
        saltus.Optimizer().update("w", np.array([1e39]), [1])
    Path("e.ckpt.partial").symlink_to("e.ckpt.partial")
    with pytest.raises(OSError, match="symbolic links"):
        engine.save("e.ckpt")


def test_the_stub_names_what_the_module_has():
    def names(body):
        return {
            getattr(node, "name", None) or node.target.id: node
            for node in body
            if hasattr(node, "name") or isinstance(node, ast.AnnAssign)
        }

    def public(thing):
        return {name for name in thing if not name.startswith("_")}

    stub = names(ast.parse((ROOT / "python/saltus/_core.pyi").read_text()).body)
    assert public(stub) == public(vars(saltus._core))
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            assert public(names(node.body)) == public(vars(getattr(saltus._core, name))), name


def test_what_a_config_for_load_leaves_out_stays_as_it_was_saved():
    config = """seed: 5 population: 2 stop { generations: 1 } open_es { sigma: 0.5 shaping: NONE }
        optimizer { learning_rate: 0.25 sgd {} }"""
    saltus.Engine(config, np.zeros(1)).save("e.ckpt")
    for changes, rate in [("", 0.25), ("optimizer { learning_rate: 2 }", 2)]:
        engine = saltus.Engine.load("e.ckpt", "stop { evaluations: 4 } " + changes)
        noise = engine.sample((0, 0))[0] / 0.5
        for ticket in engine.ask():
            engine.tell(ticket, engine.sample(ticket)[0])
        assert engine.update().stop_reason is None
        assert engine.mean()[0] == pytest.approx(rate * noise**2)
    with pytest.raises(ValueError, match="seed: is 6 now, but 5"):
        saltus.Engine.load("e.ckpt", "seed: 6")


def test_a_pickle_names_no_private_module_and_an_optimizers_has_its_defaults():
    engine, optimizer = saltus.Engine("", np.zeros(1)), saltus.Optimizer("optimizer { clip_up {} }")
    for thing in (engine, optimizer, engine.ask()[0], engine.report(), saltus.Config("seed: 1")):
        assert b"saltus._" not in pickle.dumps(thing)
    assert b"momentum: 0.9" in pickle.dumps(optimizer)
    assert b"max_speed" not in pickle.dumps(optimizer)
