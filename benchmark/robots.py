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


def training(folder: str) -> Measurement:
    """With a policy that stays as it is, since a step's cost follows the robot's contacts."""
    config, whole = CONFIGS / "half_cheetah.txtpb", "task.mujoco.max_steps_in_training=1000"
    if not Path(folder, "weights.safetensors").exists():
        warm_up = ["--set", "stop={generations: 10}", "--out", folder]
        measure.run(measure.PROGRAMS / "saltus", "train", config, *warm_up)
    changes = [f"start_weights={folder}", "optimizer.learning_rate=0", "threads=2", whole]
    result, memory = measure.train(
        config, *changes, "stop={generations: 3}", "task.mujoco.test_episodes=1"
    )
    return Measurement(result["steps"] / result["seconds"], memory)


def bare(folder: str) -> Measurement:
    """Replays that policy."""
    os.environ["SALTUS_CHEETAH"] = str(Path(folder, "weights.safetensors"))
    return measure.kernel("BareCheetah")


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
