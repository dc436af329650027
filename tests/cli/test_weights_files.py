"""Weights as other tools save them: cast to a smaller type, or split into shards."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from conftest import saltus, sets
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

INDEX = "model/model.safetensors.index.json"
# Every type holds these exactly.
POLICY = {
    "layers.0.weight": [[0.5, -1, 2, 0.25], [-0.5, 1, 3, 0.125]],
    "layers.0.bias": [0.75, -0.75],
    "normalizer.mean": [0.5, -2, 0.125, 96],
    "normalizer.std": [2, 0.25, 1.5, 48],
}
METADATA = {
    "saltus_policy": "1",
    "activation": "TANH",
    "actions": "discrete",
    "normalizer_count": "100",
}


def save(path, tensors=POLICY, dtype="F64", metadata=METADATA):
    """By hand, since NumPy has no BF16. That is the upper half of an F32."""
    header, data = {"__metadata__": metadata}, b""
    for name, values in tensors.items():
        array = np.array(values, {"F64": "<f8", "F16": "<f2", "I32": "<i4"}.get(dtype, "<f4"))
        stored = (array.view("<u2")[..., 1::2] if dtype == "BF16" else array).tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += stored
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def shard(second=METADATA):
    """Returns the index's weight_map."""
    Path("model").mkdir()
    names = list(POLICY)
    save("model/a.safetensors", {name: POLICY[name] for name in names[::2]}, "BF16")
    save("model/b.safetensors", {name: POLICY[name] for name in names[1::2]}, "F64", second)
    return {name: f"{'ab'[i % 2]}.safetensors" for i, name in enumerate(names)}


def write_index(weight_map):
    Path(INDEX).write_text(json.dumps({"metadata": {"total_size": 72}, "weight_map": weight_map}))


def start(path, task="control { environment: 'cartpole' network { normalize: true } }", status=0):
    Path("c.txtpb").write_text(f"stop {{ generations: 0 }} task {{ {task} }}")
    return saltus("train", "c.txtpb", "--out", "run", *sets(f"start_weights={path}"), status=status)


def stored():
    return {name: values.tolist() for name, values in load_file("run/weights.safetensors").items()}


@pytest.mark.parametrize("dtype", ["F64", "F32", "F16", "BF16"])
def test_a_normalised_policy_loads_in_every_type(dtype):
    save("cast.safetensors", dtype=dtype)
    start("cast.safetensors")
    assert stored() == POLICY


def test_a_normaliser_that_overflowed_or_is_of_integers_is_refused():
    save("cast.safetensors", POLICY | {"normalizer.std": [1, 1, 1, np.inf]}, "F16")
    assert '"normalizer.std" is not finite' in start("cast.safetensors", status=2).stderr
    save("cast.safetensors", dtype="I32")
    assert "not F32, F64, F16 or BF16" in start("cast.safetensors", status=2).stderr


@pytest.mark.parametrize("omitted", ["", "normalizer.mean"])
def test_shards_are_read_as_one_file(omitted):
    write_index({name: file for name, file in shard().items() if name != omitted})
    start(INDEX)
    assert stored() == POLICY


def test_the_index_chooses_between_two_copies_of_a_tensor():
    weight_map = shard()
    for name in ("0", "z"):
        save(f"model/{name}.safetensors", {"layers.0.bias": [9, 9], name: [1]})
        weight_map[name] = f"{name}.safetensors"
    write_index(weight_map)
    start(INDEX)
    assert stored() == POLICY


def test_a_sharded_model_of_a_table_starts_a_run():
    Path("t.csv").write_text("x,y\n1,a\n2,b\n4,a\n8,b\n")
    task = "dataset { path: 't.csv' }"
    Path("c.txtpb").write_text(f"stop {{ generations: 2 }} task {{ {task} }}")
    saltus("train", "c.txtpb", "--out", "model")
    tensors = load_file("model/weights.safetensors")
    with safe_open("model/weights.safetensors", "numpy") as file:
        for name, values in tensors.items():
            save_file({name: values}, f"model/{name}.safetensors", file.metadata())
    write_index({name: f"{name}.safetensors" for name in tensors})
    start(INDEX, task)
    assert stored() == {name: values.tolist() for name, values in tensors.items()}


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("../model/b.safetensors", "in the index's own folder"),
        ("{here}/model/b.safetensors", "in the index's own folder"),
        ("..", "in the index's own folder"),
        ("b.safetensors\0", "in the index's own folder"),
        ("model.safetensors.index.json", "is an index too"),
        ("absent.safetensors", "absent.safetensors"),
        ("a.safetensors", 'the shard "a.safetensors" has no tensor named "layers.0.bias"'),
    ],
)
def test_a_wrong_shard_is_refused(file, message):
    write_index(shard() | {"layers.0.bias": file.format(here=Path.cwd())})
    assert message in start(INDEX, status=2).stderr


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"weight_map": []}', '{"weight_map": {"a": 1}}'])
def test_a_damaged_index_is_refused(text):
    shard()
    Path(INDEX).write_text(text)
    assert "it is not an index of shards" in start(INDEX, status=2).stderr


def test_shards_of_two_saves_are_refused():
    write_index(shard(METADATA | {"normalizer_count": "200"}))
    assert 'differ in their "normalizer_count"' in start(INDEX, status=2).stderr
