"""Every strategy on every task, with and without bounds: it works, or is refused with a reason."""

from pathlib import Path

import pytest
from conftest import (
    COLLECTORS,
    CONFIGS,
    MODES,
    MPIRUN,
    PROGRAM,
    STRATEGIES,
    outputs,
    run,
    saltus,
    sets,
)

import saltus as package

TABLE = f"task {{ dataset {{ path: '{CONFIGS}/sine.csv' metric: MSE }} }}"
TASKS = {
    "function": "task { function { dimension: 1 } }",
    "command": "task { command { argv: ['echo', '{x}'] } }",
    "control": "task { control { environment: 'pendulum' test_episodes: 1 } }",
    "mujoco": f"task {{ mujoco {{ model: '{CONFIGS}/models/swimmer.xml' max_steps: 3 }} }}",
    "dataset": TABLE,
    "federation": "federation { clients: 2 } " + TABLE,
}
VARIANTS = (
    "mirrored",
    "shaping",
    "DIAGONAL",
    "LIMITED",
    "round",
)  # They pair as their strategies do.
CHOSEN = [text for text in STRATEGIES if not any(word in text for word in VARIANTS)]


def takes_optimizer(strategy):
    return "optimizer {" in str(package.Engine(strategy, [0.0]).config())


def reason(strategy, task, bounded):
    if task == "federation" and not takes_optimizer(strategy):
        return "cannot train a federation's clients"
    if task == "federation" and bounded:
        return "no effect in a federation"
    if strategy in COLLECTORS and task not in ("command", "mujoco"):
        return "needs named outputs"
    if "low_rank" in strategy and bounded:
        return "cannot be combined with bounds"
    if strategy in MODES and task not in ("function", "command"):
        return "is for a function or a command"
    if "IPOP" in strategy and task not in ("function", "command"):
        return "are for a function or a command"
    return None


@pytest.mark.parametrize("bounded", [False, True])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("strategy", [*CHOSEN, *COLLECTORS, "cma_es { restarts: IPOP }"])
def test_a_run_from_python_goes_on_under_mpi_or_both_refuse_it(strategy, task, bounded):
    name = "x" if task in ("function", "command") else "layers.0.weight"
    bounds = "lower: -1 upper: 2" if bounded else ""
    variable = f"variable {{ name: '{name}' {bounds} }}" if bounded or task == "command" else ""
    text = f"{strategy} {variable} {TASKS[task]} population: 4 threads: 1 stop {{ generations: 2 }}"
    if strategy in COLLECTORS:
        text = text.replace("'{x}'", "'return={x} speed={x}'")
    Path("c.txtpb").write_text(text)
    longer = ["train", "c.txtpb", *sets("stop.generations=4"), "--resume", "--out"]
    if why := reason(strategy, task, bounded):
        assert why in saltus(*longer, "plain", status=2).stderr
        with pytest.raises(ValueError, match=why):
            package.train(Path("c.txtpb"))
        return
    if "noisy" in strategy:  # Its first part ends in an estimate.
        saltus("train", "c.txtpb", "--out", "plain")
    saltus(*longer, "plain")
    package.train(Path("c.txtpb"), out="parted")
    run(*MPIRUN, "-n", 2, PROGRAM, *longer, "parted", "--mpi")
    assert outputs("parted") == outputs("plain")
