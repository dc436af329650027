"""EnvPool and MinAtar, which are too large to install for the quick tests."""

import runpy
from pathlib import Path

import envpool
import gymnasium
import pytest

import saltus


def test_a_policy_from_envpool_repeats_and_plays_in_gymnasium(caplog):
    def make(**options):
        return envpool.make_gymnasium("CartPole-v1", num_envs=64, seed=1, **options)

    config = """open_es { sigma: 0.3 } optimizer { learning_rate: 0.1 } stop { generations: 20 }
        task { control { network { normalize: true zero_output: true } } }"""
    first, second = saltus.train(config, make), saltus.train(config, make)
    assert first.steps == second.steps and first.test_fitness == 500
    assert "EnvPool takes no seed" in caplog.text
    env = gymnasium.make("CartPole-v1")
    observation, _ = env.reset(seed=0)
    for _ in range(500):
        observation, _, fallen, *_ = env.step(first.policy(observation))
        assert not fallen
    with pytest.raises(ValueError, match="batch_size"):
        saltus.train(config, lambda: make(batch_size=8))


def test_the_breakout_demo_scores_five_times_what_chance_does():
    demo = runpy.run_path(str(Path(__file__).parents[2] / "demo/python/breakout.py"))
    result = saltus.train(demo["CONFIG"].replace("1.5e6", "4e5") + "seed: 1", demo["Breakout"])
    env = demo["Breakout"]()
    env.action_space.seed(1)
    assert demo["score"](result.policy, 50) > 5 * demo["score"](lambda _: env.action_space.sample())
