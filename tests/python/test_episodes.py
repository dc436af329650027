"""Episodes that never end, and the final test, for an environment in Python."""

import json
import math

import gymnasium
import numpy as np
import pytest
from conftest import saltus as program
from conftest import train

import saltus


class Endless(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1, 1, (1,))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        return np.zeros(1, np.float32), 1, False, False, {}


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("rule", "limit"), [("seconds", 1), ("steps", 300)])
def test_an_endless_episode_stops_the_run_and_names_max_steps(rule, limit, workers, caplog):
    result = saltus.train({"stop": {rule: limit}}, Endless, workers=workers, out="run")
    assert (result.stop_reason, result.generations) == (rule, 0)
    assert "task.control.max_steps" in result.explanation
    assert result.explanation in caplog.text

    mended = "stop { generations: 1 } task { control { max_steps: 4 } }"
    result = saltus.train(mended, Endless, out="run", resume=True)
    assert (result.steps, result.test_fitness) == (64 * 4, 4)


def test_gymnasiums_time_limit_lets_a_short_trial_finish_its_generation():
    result = saltus.train("population: 2 stop { steps: 1 }", "Pendulum-v1")
    assert (result.stop_reason, result.steps) == ("steps", 400)


def test_eval_caps_episodes_as_the_run_did():
    result = train("cartpole", "run", "task.control.max_steps=6", "stop={generations: 1}")
    assert result["test_fitness"] == 6
    assert json.loads(program("eval", "run", "--json").stdout)["mean"] == 6


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("episodes", [0, 7])
def test_the_final_test_plays_the_episodes_that_it_is_given(episodes, workers):
    class Counted(Endless):
        def reset(self, seed=None, options=None):
            with open("resets", "a") as file:
                file.write("x")
            return super().reset()

    control = {"max_steps": 2, "test_episodes": 1, "final_test_episodes": episodes}
    config = {"population": 2, "stop": {"generations": 1}, "task": {"control": control}}
    result = saltus.train(config, Counted, workers=workers, progress=True)
    with open("resets") as file:
        assert len(file.read()) == 2 + 1 + episodes
    assert result.test_fitness == 2 if episodes else math.isnan(result.test_fitness)


def test_a_robots_final_test_can_be_left_out():
    changes = ["stop={generations: 1}", "task.mujoco.final_test_episodes=0"]
    assert train("hopper", "run", *changes)["test_fitness"] is None


def test_eval_tells_how_to_score_a_run_from_python():
    config = "stop { generations: 1 } task { control { max_steps: 1 } }"
    saltus.train(config, Endless, out="policy")
    assert 'saltus.load_policy("policy")' in program("eval", "policy", status=2).stderr
    saltus.minimize(sum, [1.0], "stop { generations: 1 }", out="function")
    assert "safetensors.numpy.load_file" in program("eval", "function", status=2).stderr


def test_a_setting_that_a_resume_changes_is_kept_even_without_a_new_generation():
    saltus.train("stop { generations: 1 } task { control { max_steps: 3 } }", Endless, out="run")
    for config in ("task { control { max_steps: 5 } }", None):
        assert saltus.train(config, Endless, out="run", resume=True).test_fitness == 5


def test_the_time_of_a_dropped_generation_is_not_spent():
    saltus.train("stop { seconds: 1 }", Endless, out="run")
    mended = "task { control { max_steps: 2 } }"
    result = saltus.train(mended, Endless, out="run", resume=True, callback=lambda _: True)
    assert result.generations == 1


@pytest.mark.parametrize("normalize", [False, True])
def test_large_observations_without_a_normaliser_get_a_notice(normalize, caplog):
    class Kelvin(Endless):
        def reset(self, seed=None, options=None):
            return np.float32([294]), {}

    control = {"max_steps": 1, "network": {"normalize": normalize}}
    saltus.train({"stop": {"generations": 2}, "task": {"control": control}}, Kelvin)
    assert caplog.text.count("as large as 294") == (0 if normalize else 1)
