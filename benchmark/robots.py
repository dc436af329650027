"""The shipped control and robot configs over several seeds, and training against bare physics."""

import json
import os
import tempfile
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


GYMNASIUM_IDS = {
    "swimmer": "Swimmer-v4",
    "hopper": "Hopper-v4",
    "half_cheetah": "HalfCheetah-v4",
    "walker2d": "Walker2d-v5",
    "ant": "Ant-v5",
    "humanoid": "Humanoid-v5",
}
FIRST_FRESH_SEED = 101  # Lower ones have been used to tune the configs.


def replayed(run: Path, name: str, episodes: int = 20) -> float:
    """The mean return of a run's best tested policy in Gymnasium itself."""
    import gymnasium

    policy = measure.package().load_policy(run / "best.safetensors")
    env, total = gymnasium.make(GYMNASIUM_IDS[name]), 0.0
    for seed in range(episodes):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total, ended = total + reward, terminated or truncated
    return total / episodes


def learn(name: str, rounds: int) -> None:
    """Each round is a seed."""
    header(f"`{name}`, seed", "Test return", "In Gymnasium", "Training steps", "Seconds")
    for seed in range(FIRST_FRESH_SEED, FIRST_FRESH_SEED + rounds):
        with tempfile.TemporaryDirectory() as folder:
            run, options = Path(folder, "run"), measure.set_options(f"seed={seed}")
            command = ["train", f"{CONFIGS / name}.txtpb", "--out", str(run), "--json", *options]
            result = json.loads(measure.run(measure.built("bin/saltus"), *command)[0])
            real = f"{replayed(run, name):,.1f}" if name in GYMNASIUM_IDS else ""
        figures = f"{result['steps']:,}", f"{result['seconds']:.1f}"
        row(seed, f"{result['test_fitness']:,.1f}", real, *figures)


LEARNERS: dict[str, Callable[[int], None]] = {
    name: partial(learn, name)
    for name in ("acrobot", "mountain_car", "pendulum_large", "cartpole_positions", *GYMNASIUM_IDS)
}
