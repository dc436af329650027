"""The shipped control and robot configs over several seeds, and training against bare physics."""

import os
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure
from measure import Measurement
from turns import header, row

CONFIGS = measure.ROOT / "demo" / "configs"


def cheetah(folder: str) -> Path:
    """A config for three generations of whole episodes, from a policy that already runs."""
    program, shipped = measure.built("bin/saltus"), CONFIGS / "half_cheetah.txtpb"
    config, start = Path(folder, "cheetah.txtpb"), Path(folder, "start")
    if not config.exists():
        measure.run(program, "train", shipped, "--set", "stop={generations: 10}", "--out", start)
        changes = [f"start_weights={start}", "optimizer.learning_rate=0", "threads=2"]
        changes += ["task.mujoco.max_steps_in_training=1000", "task.mujoco.test_episodes=1"]
        options = measure.set_options(*changes, "stop={generations: 3}")
        lines = measure.run(program, "check", shipped, *options)[0].splitlines(keepends=True)
        # An older build that is timed beside this one would refuse the newer fields.
        newer = ("revision:", "final_test_episodes:")
        config.write_text("".join(line for line in lines if not line.strip().startswith(newer)))
    return config


def training(folder: str) -> Measurement:
    result, memory = measure.train(cheetah(folder))
    return Measurement(result["steps"] / result["seconds"], memory)


def bare(folder: str) -> Measurement:
    """Replays the same episodes."""
    os.environ["SALTUS_ROBOT"] = str(cheetah(folder))
    return measure.kernel("BareRobot")


def learn(name: str, _rounds: int) -> None:
    header(f"`{name}`, seed", "Test return", "Training steps", "Seconds")
    scores = []
    for seed in range(1, 6):
        result = measure.train(CONFIGS / f"{name}.txtpb", f"seed={seed}")[0]
        scores.append(result["test_fitness"])
        row(seed, f"{scores[-1]:,.1f}", f"{result['steps']:,}", f"{result['seconds']:.1f}")
    row("Median", f"{statistics.median(scores):,.1f}", "", "")


LEARNERS: dict[str, Callable[[int], None]] = {
    name: partial(learn, name)
    for name in ("acrobot", "mountain_car", "pendulum_large", "swimmer", "hopper", "half_cheetah")
}
