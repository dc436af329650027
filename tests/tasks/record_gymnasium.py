"""Prints gymnasium_steps.json: single steps of Gymnasium's environments from seeded states."""

import json

import gymnasium
import numpy as np

SLOTS = 48


def record(name, limits, draw_action, centre=0):
    random = np.random.default_rng(1)
    environment = gymnasium.make(name)
    steps = []
    for _ in range(SLOTS):
        state = random.uniform(np.negative(limits), limits) + centre
        state = state.astype(np.float32).astype(np.float64)
        action = draw_action(random)
        environment.reset(seed=0)
        environment.unwrapped.state = state.copy()
        observation, reward, terminated, _, _ = environment.step(action)
        steps.append(
            {
                "state": [float(f"{value:.9g}") for value in state],
                "action": float(f"{np.ravel(action)[0]:.9g}"),
                "observation": [round(float(value), 7) for value in observation],
                "reward": round(float(reward), 7),
                "terminated": bool(terminated),
            }
        )
    return {"max_steps": environment.spec.max_episode_steps, "steps": steps}


def recording():
    return {
        "cartpole": record("CartPole-v1", [2.55, 4, 0.23, 3], lambda r: int(r.integers(2))),
        "pendulum": record(
            "Pendulum-v1", [12, 8], lambda r: r.uniform(-3, 3, 1).astype(np.float32)
        ),
        "acrobot": record("Acrobot-v1", [3.14, 3.14, 7, 12], lambda r: int(r.integers(3))),
        "mountain_car": record(
            "MountainCarContinuous-v0",
            [1, 0.07],
            lambda r: r.uniform(-1.5, 1.5, 1).astype(np.float32),
            [-0.3, 0],
        ),
    }


if __name__ == "__main__":
    print(json.dumps(recording()).replace('{"state"', '\n{"state"'))
