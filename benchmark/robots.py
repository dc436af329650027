"""The shipped control and robot configs over several seeds, and training against bare physics."""

import os
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import measure
from measure import Measurement
from turns import alternate, header, rate, ratio, row

CONFIGS = measure.ROOT / "demo" / "configs"


def robot(rounds: int) -> None:
    """Both sides play the same policy, since a step's cost follows the robot's contacts."""
    config = CONFIGS / "half_cheetah.txtpb"
    with tempfile.TemporaryDirectory() as folder:
        warm_up = ["--set", "stop={generations: 5}", "--out", folder]
        measure.run(measure.PROGRAMS / "saltus", "train", config, *warm_up)
        os.environ["SALTUS_CHEETAH"] = str(Path(folder, "weights.safetensors"))

        def training() -> Measurement:
            changes = [f"start_weights={folder}", "optimizer.learning_rate=0", "threads=2"]
            result, memory = measure.train(
                config, *changes, "stop={generations: 3}", "task.mujoco.test_episodes=1"
            )
            return Measurement(result["steps"] / result["seconds"], memory)

        def bare() -> Measurement:
            cases, memory = measure.kernels("BareCheetah")
            return Measurement(cases[0]["items_per_second"], memory)

        ours, theirs = alternate(rounds, training, bare)
    header("`robot`", "Steps a second", "Saltus's ratio")
    row("Saltus, training", rate(ours), "")
    row("A bare `mj_step` loop", rate(theirs), ratio(ours, theirs))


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
