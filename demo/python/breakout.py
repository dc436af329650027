"""A convolutional policy learns MinAtar's Breakout from its pixels. It needs `pip install minatar`.

Usage: breakout.py [SEED]
"""

import sys
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from minatar.gym import BaseEnv

import saltus

CONFIG = """
population: 128
open_es { sigma: 0.1 }
optimizer { learning_rate: 0.03 adam {} }
stop { steps: 1.5e6 }
task {
  control {
    episodes: 4
    max_steps: 2500
    network {
      convolution { channels: 4 kernel: 3 stride: 1 }
      activation: RELU
      normalize: true  # The ball is one pixel, which the bricks would otherwise drown.
      zero_output: true
    }
  }
}
"""


class Breakout(gymnasium.Wrapper):  # type: ignore[misc]
    """MinAtar carries its last action into the next episode, which must depend only on its seed."""

    def __init__(self) -> None:
        super().__init__(BaseEnv("breakout", use_minimal_action_set=True))

    def reset(self, **options: Any) -> Any:
        self.env.game.last_action = 0
        return self.env.reset(**options)


def score(act: Callable[[Any], Any], episodes: int = 200) -> float:
    env, total = gymnasium.wrappers.TimeLimit(Breakout(), 2500), 0.0
    for seed in range(episodes):
        observation, ended = env.reset(seed=seed)[0], False
        while not ended:
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total, ended = total + reward, terminated or truncated
    return total / episodes


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    result = saltus.train(CONFIG + f"seed: {seed}", Breakout, workers=2)
    dice = np.random.default_rng(seed)
    trained, random = score(result.best_policy), score(lambda _: dice.integers(3))
    print(f"trained {trained:.2f}, random {random:.2f}, after {result.seconds:.0f} s")
