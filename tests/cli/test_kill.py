"""The moments of the kills vary with the machine, and no outcome may depend on them."""

import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import COLLECTORS, CONFIGS, PROGRAM, ROOT, outputs, run, sets

ROBOT = f"""population: 12 task {{ mujoco {{ model: '{CONFIGS}/models/swimmer.xml' max_steps: 5
    final_test_episodes: 1 network {{ normalize: true }} }} }}"""
OWN_STRATEGY = f"""
import json, runpy, sys
import saltus

runpy.run_path("{ROOT}/demo/python/differential_evolution.py")
config = '''custom_strategy {{ name: "differential_evolution" }}
    checkpoint {{ every_generations: 3 }}
    stop {{ flat_generations: 0 generations: ''' + sys.argv[2] + "}}"
callback = lambda report: print(file=sys.stderr, flush=True)
options = dict(out=sys.argv[1], resume=True, callback=callback, seeded=True)
result = saltus.minimize(lambda x, seed: x @ x + seed % 7, [1.0] * 5, config, **options)
print(json.dumps({{"generations": result.generations}}))
"""


def survives(command, kills):
    moments = random.Random(1)
    for kill in range(kills):
        with subprocess.Popen(command("killed", 10**9), stderr=subprocess.PIPE) as process:
            # Most kills wait until the run is under way; the others hit its start-up.
            if kill % 4:
                process.stderr.readline()
            time.sleep(moments.uniform(0, 0.03))
            process.kill()
        assert process.returncode == -signal.SIGKILL

    reached = json.loads(run(*command("killed", 0)).stdout)["generations"]
    for out in ("killed", "alone"):
        run(*command(out, reached + 5))
    return outputs("killed") == outputs("alone")


def training(config, *changes):
    def command(out, generations):
        options = sets(
            *changes, "checkpoint.every_generations=3", f"stop.generations={generations}"
        )
        return [PROGRAM, "train", config, "--out", out, "--resume", "--json", *options]

    return command


def test_100_kills_change_nothing():
    changes = ["population=32", "task.control.test_every=4"]
    assert survives(training(CONFIGS / "pendulum.txtpb", *changes), 100)


@pytest.mark.parametrize("collector", COLLECTORS)
def test_kills_change_no_front_and_no_archive(collector):
    Path("c.txtpb").write_text(collector + ROBOT)
    assert survives(training("c.txtpb"), 30)


def test_kills_change_nothing_in_a_strategy_of_ones_own():
    assert survives(lambda out, last: [sys.executable, "-c", OWN_STRATEGY, out, str(last)], 12)
