"""The run folder: its log, resuming from it, snapshots, tests and the report."""

import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import assert_same, perceptron, regression, weights

import saltus
import saltus.torch

ADAM = "optimizer { adam {} weight_decay: 0.5 decay_toward: START }"
SNAPSHOTS = "task { module { snapshot_every: 4 } }"


def trained(generations, extra="", dtype=torch.float32, **options):
    model = perceptron(dtype)
    config = f"seed: 3 population: 16 stop {{ generations: {generations} }} {extra}"
    saltus.torch.maximize(model, regression(model), config, **options)
    return model


def metrics(folder):
    with Path(folder, "metrics.csv").open() as file:
        return [{**row, "seconds": None} for row in csv.DictReader(file)]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("extra", ["", ADAM, ADAM + SNAPSHOTS])
def test_a_resumed_or_loaded_run_has_the_same_bits(extra, dtype):
    whole = trained(12, extra, dtype, out="whole")
    part = trained(7, extra, dtype, out="run")
    assert_same(trained(12, extra, dtype, out="run", resume=True), whole)
    assert metrics("run") == metrics("whole")
    assert_same(saltus.torch.load("run", perceptron(dtype)), whole)
    assert_same(saltus.torch.load("run", perceptron(dtype), generations=7), part)


def test_a_run_is_eight_bytes_for_each_member():
    trained(10, out="run")
    assert Path("run/fitness.bin").stat().st_size == 10 * 16 * 8
    assert not list(Path("run").glob("*.safetensors"))


def test_a_resume_starts_at_the_snapshot_and_does_without_a_damaged_one(monkeypatch, caplog):
    from saltus.torch._steps import Step

    whole = trained(10, SNAPSHOTS, out="run")
    (snapshot,) = Path("run").glob("snapshot-*")
    assert snapshot.name == "snapshot-000000008.safetensors"
    replayed, take = [], Step.take
    monkeypatch.setattr(Step, "take", lambda step: (replayed.append(step.generation), take(step)))
    assert_same(trained(10, SNAPSHOTS, out="run", resume=True), whole)
    assert replayed == [8, 9]
    snapshot.write_bytes(snapshot.read_bytes()[:-1] + b"?")
    assert_same(trained(10, SNAPSHOTS, out="run", resume=True), whole)
    assert replayed[2:] == list(range(10))
    assert "snapshot is missing or damaged" in caplog.text


def test_a_learning_rate_that_changed_on_a_resume_is_replayed_as_it_was():
    trained(4, "optimizer { learning_rate: 0.02 }", out="run")
    model = trained(8, "optimizer { learning_rate: 0.001 }", out="run", resume=True)
    assert_same(saltus.torch.load("run", perceptron()), model)


@pytest.mark.parametrize("changed", ["0.weight", "2.bias"], ids=["trained", "not trained"])
def test_other_start_weights_are_refused_and_left_alone(changed):
    trained(3, out="run", parameters="0.*")
    files = {path: path.read_bytes() for path in Path("run").iterdir()}
    model = perceptron()
    model.state_dict()[changed][1] += 1e-6
    before = weights(model)
    with pytest.raises(ValueError, match="began from other weights"):
        saltus.torch.maximize(model, regression(model), parameters="0.*", out="run", resume=True)
    with pytest.raises(ValueError, match="began from other weights"):
        saltus.torch.load("run", model)
    assert_same(model, before)
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == files


def test_load_names_what_does_not_fit():
    trained(2, out="run")
    with pytest.raises(ValueError, match=r"trained 0\.weight, which this model does not have"):
        saltus.torch.load("run", torch.nn.Linear(5, 12))
    with pytest.raises(ValueError, match=r"\[12, 5\], but this model's has \[12, 4\]"):
        saltus.torch.load("run", torch.nn.Sequential(torch.nn.Linear(4, 12)))
    with pytest.raises(ValueError, match="generations 0 to 2, and not 3"):
        saltus.torch.load("run", perceptron(), generations=3)
    with pytest.raises(ValueError, match="nowhere holds no checkpoint"):
        saltus.torch.load("nowhere", perceptron())
    saltus.minimize(lambda x: float(x[0]), [1.0, 2.0], "stop { generations: 1 }", out="function")
    with pytest.raises(ValueError, match="function"):
        saltus.torch.load("function", perceptron())


def test_a_folder_that_holds_a_run_is_not_overwritten():
    trained(2, out="run")
    with pytest.raises(ValueError, match="resume"):
        trained(2, out="run")


KILLED = """
import os, signal, sys, torch, support, saltus.torch
from saltus.torch._steps import Step
torch.set_default_device(os.environ.get("SALTUS_TORCH_DEVICE"))
model, publish = support.perceptron(), Step.decay
def die_halfway(step, weight, rate):
    if (step.generation, weight.name) == (int(sys.argv[2]), "2.weight"):
        os.kill(os.getpid(), signal.SIGKILL)
    publish(step, weight, rate)
Step.decay = die_halfway
saltus.torch.maximize(model, support.regression(model), sys.argv[1], out="run", resume=True)
"""


def test_a_run_that_is_killed_in_the_middle_of_steps_resumes_to_the_same_bits():
    extra = f"checkpoint {{ every_seconds: 0 }} {SNAPSHOTS}"
    config = f"seed: 3 population: 16 stop {{ generations: 12 }} {extra}"
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    for generation in ("2", "9"):
        command = [sys.executable, "-B", "-c", KILLED, config, generation]
        done = subprocess.run(command, env={**os.environ, "PYTHONPATH": paths}, check=False)
        assert done.returncode == -signal.SIGKILL
    assert_same(trained(12, extra, out="run", resume=True), trained(12, extra, out="whole"))
    assert metrics("run") == metrics("whole")


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
def test_after_an_exception_the_module_holds_the_mean_and_the_run_is_saved(error):
    model = perceptron()

    def fail_inside(module, inputs, output):
        if len(reports) == 3:
            raise error

    reports = []
    hook = model[0].register_forward_hook(fail_inside)
    with pytest.raises(error):
        saltus.torch.maximize(
            model, regression(model), "seed: 3 population: 16", out="run", callback=reports.append
        )
    hook.remove()
    assert all(type(one) is torch.nn.Parameter and not vars(one) for one in model.parameters())
    assert not any("forward" in vars(one) for one in model.modules())
    assert torch.is_grad_enabled() and torch.backends.mha.get_fastpath_enabled()
    assert_same(model, trained(3))
    assert_same(trained(6, out="run", resume=True), trained(6))


def test_ctrl_c_in_the_middle_of_a_step_waits_for_its_end(monkeypatch):
    from saltus.torch._steps import Step

    expected, decay = trained(3), Step.decay

    def interrupted(step, weight, rate):
        if (step.generation, weight.name) == (2, "2.weight"):
            signal.raise_signal(signal.SIGINT)
        decay(step, weight, rate)

    model = perceptron()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Step, "decay", interrupted)
        saltus.torch.maximize(model, regression(model), "seed: 3 population: 16", out="run")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert_same(model, expected)
    assert_same(saltus.torch.load("run", perceptron()), expected)


def test_the_held_out_test_sees_the_mean_and_reaches_the_report():
    model = perceptron()
    seen = []

    def test(module):
        seen.append(weights(module))
        return torch.tensor([len(seen) - 1.0, len(seen) + 1.0])

    config = "seed: 3 population: 16 stop { generations: 7 } task { module { test_every: 3 } }"
    result = saltus.torch.maximize(model, regression(model), config, test=test, out="run")
    assert (result.test_fitness, result.test_std) == (3, 1)
    for state, generations in zip(seen, (3, 6, 7), strict=True):
        assert_same(state, trained(generations))
    tests = {row["generation"]: row["test_mean"] for row in metrics("run") if row["test_mean"]}
    assert tests == {"3": "1", "6": "2", "7": "3"}
    saltus.report("run", "report.html")
    assert "Test" in Path("report.html").read_text()
    assert "Last test 3" in result._repr_html_()


def test_a_target_and_a_callback_end_the_run():
    model = perceptron()
    result = saltus.torch.maximize(model, regression(model), "stop { target: -0.5 }")
    assert result.stop_reason == "target" and result.best_fitness >= -0.5
    result = saltus.torch.maximize(model, regression(model), callback=lambda r: r.generation == 2)
    assert (result.stop_reason, result.generations) == ("observer", 2)
