import json
import os
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import CONFIGS, ROOT, outputs, run, train
from conftest import saltus as program
from gymnasium import spaces
from safetensors.numpy import load_file

import saltus

SHORT = "population: 8 stop { generations: 3 } task { control { episodes: 2 test_episodes: 3 } }"
NORMALIZED = SHORT.replace("episodes: 2", "episodes: 2 network { normalize: true }")


def play(policy, env, episodes):
    total = 0
    for seed in range(episodes):
        observation, done = env.reset(seed=seed)[0], False
        policy.reset()
        while not done:
            action = policy(observation)
            assert env.action_space.contains(action)
            observation, reward, terminated, truncated, _ = env.step(action)
            total, done = total + reward, terminated or truncated
    return total / episodes


def toy(observation_space, action_space, reward=lambda action: 0):
    class Toy(gymnasium.Env):
        def __init__(self):
            self.observation_space, self.action_space = observation_space, action_space

        def reset(self, seed=None, options=None):
            self.observation_space.seed(seed)
            return self.observation_space.sample(), {}

        def step(self, action):
            assert self.action_space.contains(action)
            return self.observation_space.sample(), reward(action), True, False, {}

    return Toy


@pytest.mark.parametrize(
    ("name", "real", "margin"),
    [
        ("cartpole", "CartPole-v1", 5),
        ("pendulum", "Pendulum-v1", 30),
        ("acrobot", "Acrobot-v1", 10),
        ("mountain_car", "MountainCarContinuous-v0", 1),
    ],
)
def test_policies_of_the_built_in_tasks_score_as_well_in_gymnasium(name, real, margin):
    # The margin is about three standard errors: the start states are not the same.
    train(name, "run")
    own = json.loads(program("eval", "run", "--episodes", 5000, "--json").stdout)["mean"]
    assert play(saltus.load_policy("run"), gymnasium.make(real), 100) == pytest.approx(
        own, abs=margin
    )


def test_the_example_solves_cartpole():
    words = run(sys.executable, ROOT / "demo/python/gymnasium_agent.py").stdout.split()
    assert float(words[2].rstrip(";")) >= 475


def test_a_configs_task_runs_as_in_the_program_and_either_resumes_the_other():
    config = saltus.Config(CONFIGS / "pendulum.txtpb")
    config.set("stop.generations", 4)
    saltus.train(config, out="mixed")
    program(
        "train", "mixed/config.txtpb", "--out", "mixed", "--resume", "--set", "stop.generations=8"
    )
    config.set("stop.generations", 12)
    result = saltus.train(config, out="mixed", resume=True)
    assert result.test_fitness == train("pendulum", "plain", "stop.generations=12")["test_fitness"]
    assert outputs("mixed") == outputs("plain")
    assert result.policy.weights()["layers.2.weight"].shape == (1, 16)

    table = saltus.train(CONFIGS / "clinics.txtpb")
    assert table.test_fitness == train("clinics", "clinics")["test_fitness"]
    with pytest.raises(AttributeError, match="trains no policy"):
        table.policy  # noqa: B018


def test_the_number_of_workers_changes_nothing():
    scores = {
        saltus.train(NORMALIZED, "Pendulum-v1", workers=n, out=str(n)).test_fitness for n in (1, 3)
    }
    assert len(scores) == 1
    assert outputs("1") == outputs("3")
    # A cosine and a sine, whose squares add up to 1.
    tensors = load_file("3/weights.safetensors")
    squares = tensors["normalizer.mean"] ** 2 + tensors["normalizer.std"] ** 2
    assert squares[0] + squares[1] == pytest.approx(1)
    assert Path("1/metrics.csv").read_text().splitlines()[-1].startswith("3,24,9600,")


@pytest.mark.parametrize(
    ("observations", "actions", "reward", "best"),
    [
        (spaces.Discrete(3, start=5), spaces.Discrete(4, start=-2), lambda a: -abs(a + 1), 0),
        (spaces.Box(0, 1, (2, 3, 2)), spaces.Box(-0.1, 0.1, (2, 2), np.float64), np.sum, 0.4),
        (spaces.Box(0, 1, (1,), np.uint8), spaces.Box(0, 3, (2,), np.int64), np.sum, 6),
    ],
    ids=["discrete", "matrices", "integers"],
)
def test_a_saved_policy_is_ready_for_its_spaces(observations, actions, reward, best):
    factory = toy(observations, actions, reward)
    config = "open_es { sigma: 0.5 } optimizer { learning_rate: 0.2 } stop { generations: 40 }"
    result = saltus.train(config, factory, out="run")
    assert result.test_fitness == pytest.approx(best)
    for policy in (saltus.load_policy("run"), pickle.loads(pickle.dumps(result)).best_policy):
        assert play(policy, factory(), 10) == pytest.approx(best)
    with pytest.raises(ValueError, match="observation"):
        result.policy(np.zeros(17))


BOX = spaces.Box(0, 1, (1,))


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (toy(spaces.Sequence(BOX), BOX), "observation_space is a Sequence"),
        (toy(BOX, spaces.OneOf([BOX, BOX])), "action_space is a OneOf"),
        (toy(BOX, BOX, lambda action: None), "a reward must be one number"),
        (toy(BOX, BOX)(), "a function that makes the environment"),
        (lambda: None, "must return a Gymnasium environment"),
        (
            lambda: gymnasium.wrappers.TransformObservation(toy(BOX, BOX)(), lambda x: [1, 2], BOX),
            "size 2",
        ),
        ("CartPol-v1", "CartPol"),
    ],
    ids=range(7),
)
def test_what_is_no_usable_environment_is_refused_by_name(env, message):
    with pytest.raises(ValueError, match=message):
        saltus.train(SHORT, env)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_environments_exception_comes_back_and_nan_is_a_failure(workers):
    with pytest.raises(ZeroDivisionError):
        saltus.train(SHORT, toy(BOX, BOX, lambda action: 1 / 0), workers=workers)
    assert saltus.train(SHORT, toy(BOX, BOX, lambda action: np.nan), workers=workers).failures == 24


def test_every_instance_is_closed_and_other_spaces_do_not_resume():
    class Noted(toy(BOX, spaces.Discrete(3))):
        def __init__(self):
            super().__init__()
            Path(f"open{os.getpid()}").touch()

        def close(self):
            Path(f"open{os.getpid()}").unlink()

    saltus.train(SHORT, Noted, workers=2, out="run")
    assert os.listdir() == ["run"]
    with pytest.raises(ValueError, match="space of actions"):
        saltus.train(SHORT, toy(BOX, spaces.Box(-1, 1, (3,))), out="run", resume=True)
    Noted.reset = lambda self, seed: np.zeros(1)
    with pytest.raises(ValueError, match="old Gym"):
        saltus.train(SHORT, Noted)
