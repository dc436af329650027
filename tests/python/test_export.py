import io
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas
import pytest
from conftest import run, train
from conftest import saltus as program
from gymnasium import spaces
from test_spaces import BOX, SHORT, Toy

import saltus

DRIVER = """#include "policy.h"
#include "other.h"
#include <stdio.h>
int main(void) {
  float observation[SALTUS_POLICY_OBSERVATIONS], action[SALTUS_POLICY_ACTIONS];
  while (fread(observation, sizeof observation, 1, stdin) == 1) {
    int i;
    saltus_policy_act(observation, action);
    for (i = 0; i < SALTUS_POLICY_ACTIONS; ++i) printf("%.9g ", action[i]);
  }
  return 0;
}
"""
NETWORK = "task.control.network"


@pytest.mark.parametrize(
    ("name", "changes", "size"),
    [
        ("pendulum", [f"{NETWORK}.normalize=true"], 3),
        ("acrobot", [f"{NETWORK}.activation=RELU"], 6),
        ("cartpole", [f"{NETWORK}.hidden=[]"], 4),
        ("hopper", ["optimizer.learning_rate=0.1"], 11),
    ],
)
def test_both_formats_give_the_policys_own_actions(name, changes, size):
    train(name, "run", "stop={generations: 8}", *changes)
    policy = saltus.load_policy("run")
    observations = np.random.default_rng(1).normal(0, 2, (1000, size)).astype(np.float32)
    observations[:500] /= 10
    expected = np.array([policy(observation) for observation in observations])
    assert len(np.unique(expected)) > 1

    program("export", "run", "--format", "onnx", "--out", "policy.onnx")
    onnx.checker.check_model("policy.onnx", full_check=True)
    session = onnxruntime.InferenceSession("policy.onnx")
    (given,) = session.get_inputs()
    assert (given.shape, given.type) == (["batch", size], "tensor(float)")
    np.testing.assert_allclose(
        session.run(None, {given.name: observations})[0], expected, atol=1e-5, rtol=0
    )

    program("export", "run", "--format", "c", "--out", "policy.h")
    program(
        "export", "run/best.safetensors", "--format", "C", "--out", "other.h", "--name", "second"
    )
    assert "#include" not in Path("policy.h").read_text()
    Path("driver.c").write_text(DRIVER)
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "driver.c", "-o", "driver")
    observations.tofile("observations")
    with open("observations") as file:
        actions = np.array(run("./driver", stdin=file).stdout.split(), float)
    np.testing.assert_allclose(actions, expected.ravel(), atol=1e-5, rtol=0)


def test_what_cannot_be_exported_is_refused():
    def refusal(*arguments):
        return program("export", *arguments, "--format", "c", status=2).stderr

    train("sphere", "function", "stop.generations=1")
    train("cartpole", "run", "stop.generations=1")
    assert "holds no Saltus policy" in refusal("function", "--out", "p.h")
    assert "is not replaced" in refusal("run", "--out", "run/weights.safetensors")
    assert "--name" in refusal("run", "--out", "p.h", "--name", "a; b")
    assert not Path("p.h").exists()


def compiled(body):
    Path("main.c").write_text(f'#include "m.h"\n#include <stdio.h>\nint main(void) {{{body}}}\n')
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main")
    with open("inputs") as file:
        return np.array(run("./main", stdin=file).stdout.split(), float)


def exported(folder):
    program("export", folder, "--format", "c", "--out", "m.h", "--name", "m")
    said = program("export", folder, "--format", "onnx", "--out", "m.onnx").stderr
    onnx.checker.check_model("m.onnx", full_check=True)
    return onnxruntime.InferenceSession("m.onnx"), said


@pytest.mark.parametrize(
    ("cell", "shape", "acted"),
    [
        (
            "GRU",
            (7, 6, 2),
            spaces.Tuple([spaces.Box(0, 4, (2,)), spaces.Discrete(3), spaces.Box(-9, 9, (1,))]),
        ),
        ("LSTM", (2, 7, 6), spaces.Box(-9, 9, (2,))),
        ("LSTM", (7, 6), spaces.MultiDiscrete([3, 4])),
    ],
    ids=range(3),
)
def test_images_memory_and_mixed_actions_export(cell, shape, acted):
    seen = spaces.Tuple([BOX, spaces.Box(0, 255, shape, np.uint8), BOX], seed=1)
    network = f"""convolution {{ channels: 9 stride: 2 }} convolution {{ channels: 2 kernel: 2 }}
        hidden: 5 recurrent {{ cell: {cell} size: 6 }}"""
    config = f"optimizer {{ learning_rate: 0.3 }} {SHORT % f'network {{ {network} }}'}"
    policy = saltus.train(config, lambda: Toy(seen, acted), out="run").policy
    observations = [seen.sample() for _ in range(100)]
    actions = map(policy, observations)
    expected = np.array([np.hstack(one) if isinstance(one, tuple) else one for one in actions])
    inputs = np.array([spaces.flatten(seen, one) for one in observations], np.float32)

    session, _ = exported("run")
    state, found = np.zeros((1, session.get_inputs()[1].shape[1]), np.float32), []
    for row in inputs:
        action, state = session.run(None, {"observation": row[None], "state": state})
        found.append(action[0])
    np.testing.assert_allclose(found, expected, atol=2e-5, rtol=0)
    assert (action.dtype == np.int64) == isinstance(acted, spaces.MultiDiscrete)
    inputs.tofile("inputs")
    found = compiled("""float seen[M_OBSERVATIONS], action[M_ACTIONS], state[M_STATE] = {0}; int i;
        while (fread(seen, sizeof seen, 1, stdin) == 1) {
          m_act(seen, action, state);
          for (i = 0; i < M_ACTIONS; ++i) printf("%.9g ", action[i]);
        }""")
    np.testing.assert_allclose(found, expected.ravel(), atol=2e-5, rtol=0)


@pytest.mark.parametrize("metric", ["MSE", "LOG_LOSS"])
def test_a_tables_model_predicts_alike_in_python_the_program_and_its_exports(metric):
    generator = np.random.default_rng(1)
    size, kind = generator.normal(500, 40, 60), generator.choice(["oak", "ash"], 60)
    price = 1000 + 3 * size + 50 * (kind == "oak")
    target = price if metric == "MSE" else np.where(price > 2520, "high", "low")
    size[3] = np.nan
    table = pandas.DataFrame({"Size": size, "kind": kind, "y": target})
    table.to_csv("t.csv", index=False)
    task = f"task {{ dataset {{ path: 't.csv' metric: {metric} network {{ hidden: 4 }} }} }}"
    saltus.train("stop { generations: 60 }" + task, out="run")

    printed = pandas.read_csv(io.StringIO(program("predict", "run", "t.csv").stdout))["y"]
    forms = [Path("t.csv"), table, {"kind": kind, "size": size}, table.to_numpy()[:, :2]]
    forms += [table.to_dict(), table.to_dict("records"), table.iloc[:, ::-1].to_records()]
    for predicted in (saltus.predict("run", form) for form in forms):
        assert predicted.tolist() == pytest.approx(printed.tolist(), rel=1e-7)
    assert len(saltus.predict("run", {"size": [None, 1], "kind": [None, "oak"]})) == 2
    assert saltus.predict("run", table.iloc[5]).tolist() == pytest.approx([printed[5]], rel=1e-7)
    with pytest.raises(ValueError, match=r'^the table: row 1, column 1 \("size"\)'):
        saltus.predict("run", {"size": [1, "big"], "kind": ["oak", "oak"]})
    with pytest.raises(ValueError, match="needs rows of size, kind"):
        saltus.predict("run", [1, 2])
    if metric == "LOG_LOSS":
        chances = saltus.predict("run", table, probabilities=True)
        np.testing.assert_allclose(chances["high"] + chances["low"], 1)
        assert ((chances["high"] > 0.5) == (printed == "high")).all()
        printed = (printed == "low") * 1

    session, said = exported("run")
    assert '["size","kind=ash","kind=oak"]' in said
    inputs = np.column_stack([size, kind == "ash", kind == "oak"]).astype(np.float32)
    np.testing.assert_allclose(session.run(None, {"features": inputs})[0].ravel(), printed, 1e-5)
    inputs.tofile("inputs")
    found = compiled("""float row[M_FEATURES], y;
        while (fread(row, sizeof row, 1, stdin) == 1) {
          m_predict(row, &y); printf("%.9g ", y); }""")
    np.testing.assert_allclose(found, printed, 1e-5)
