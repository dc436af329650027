import json
import random
import signal
import subprocess
import time

from conftest import CONFIGS, PROGRAM, outputs, saltus, sets


def test_100_kills_change_nothing():
    """The moments of the kills vary with the machine, and no outcome may depend on them."""
    changes = ["population=32", "checkpoint.every_generations=3", "task.control.test_every=4"]

    def command(out, generations):
        options = sets(*changes, f"stop.generations={generations}")
        return ["train", CONFIGS / "pendulum.txtpb", "--out", out, "--resume", "--json", *options]

    moments = random.Random(1)
    for kill in range(100):
        with subprocess.Popen([PROGRAM, *command("killed", 10**9)], stderr=subprocess.PIPE) as run:
            # Most kills wait until the run is under way; the others hit its start-up.
            if kill % 4:
                run.stderr.readline()
            time.sleep(moments.uniform(0, 0.03))
            run.kill()
        assert run.returncode == -signal.SIGKILL

    reached = json.loads(saltus(*command("killed", 0)).stdout)["generations"]
    for out in ("killed", "alone"):
        saltus(*command(out, reached + 5))
    assert outputs("killed") == outputs("alone")
