from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import run, train
from conftest import saltus as program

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
