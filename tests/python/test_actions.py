"""The units of actions and observations, in new runs and in runs from earlier weights."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import saltus

CONFIG = "population: 16 task { control { final_test_episodes: 4 test_episodes: 1 } }"
POINTS = np.float32([[-1, 5], [0.25, 5], [3, 7]])


def dial(low, high, best, dtype=np.float32):
    """One step, whose cost is the distance from `best` as a share of the range."""

    class Dial(gymnasium.Env):
        observation_space = Box(-9, 9, (2,))
        action_space = Box(low, high, (1,), dtype)
        width = high - low if high < 1e30 else 5

        def reset(self, seed=None, options=None):
            self.time = 0
            return np.float32([1, 5]), {}

        def step(self, action):
            assert self.action_space.contains(action)
            self.time += 1
            cost = abs(float(action[0]) - best) / self.width
            return np.float32([-1, 5]), -cost, self.time == 2, False, {}

    return Dial


def learn(env, generations, more="", **options):
    return saltus.train(f"{CONFIG} stop {{ generations: {generations} }} {more}", env, **options)


@pytest.mark.parametrize(
    ("low", "high", "best", "dtype"),
    [
        (40, 90, 55, np.float32),
        (0, 1000, 730, np.float64),
        (-0.001, 0.001, 0.0004, np.float32),
        (3, 10, 8, np.int64),
        (40, np.inf, 43, np.float32),
        (0.5, np.finfo(np.float32).max, 3, np.float32),
    ],
)
def test_it_learns_an_action_in_any_range(low, high, best, dtype):
    env = dial(low, high, best, dtype)
    action = learn(env, 150).policy(np.float32([1, 5]))[0]
    assert action == pytest.approx(best, abs=0.02 * env.width)


@pytest.mark.parametrize("strategy", ["", "open_es { low_rank: 1 }"])
@pytest.mark.parametrize("power", range(-12, 13, 3))
def test_shifting_and_scaling_the_range_changes_no_return(power, strategy):
    def returns(low, width):
        means = []
        env = dial(low, low + width, low + 0.8 * width, np.float64)
        result = learn(env, 5, strategy, callback=lambda report: means.append(report.fitness_mean))
        return [*means, result.test_fitness]

    width = 10.0**power
    shift = np.random.default_rng(power + 12).uniform(-3, 3) * width
    assert returns(shift, width) == pytest.approx(returns(-1, 2), abs=1e-4)


def test_an_output_spans_the_range_from_minus_one_to_one():
    policy = learn(dial(40, 90, 55), 0, out="run").policy
    weights = policy.weights()
    outputs = POINTS / 20 @ weights["layers.0.weight"].T + weights["layers.0.bias"]
    actions = [saltus.load_policy("run")(point / 20) for point in POINTS]
    assert np.array(actions) == pytest.approx(np.clip(65 + 25 * outputs, 40, 90))


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 2), (2, 1)])
def test_a_run_starts_with_the_actions_of_its_start_weights(first, second):
    env = dial(-7, 30, 2)
    before = learn(env, 3, f"revision: {first}", out="before").policy
    after = learn(env, 0, f"revision: {second} start_weights: 'before'").policy
    assert len({float(before(point)[0]) for point in POINTS}) > 1
    for point in POINTS:
        assert after(point) == pytest.approx(before(point), abs=1e-5)


def test_a_run_of_the_first_revision_goes_on_without_scaling():
    env = dial(40, 90, 55)
    learn(env, 1, "revision: 1", out="run")
    assert learn(env, 3, out="run", resume=True, workers=2).best_fitness == -2 * 15 / 50


def normalised(generations, more="", out=None):
    config = saltus.Config(f"{CONFIG} stop {{ generations: {generations} }} {more}")
    config.set("task.control.network.normalize", True)
    return saltus.train(config, dial(-1, 1, 0.5), out=out).policy


def test_a_deviation_of_exactly_one_is_not_taken_for_a_constant():
    before = normalised(2, out="before")
    after = normalised(0, "start_weights: 'before'")
    assert [after(point) for point in POINTS] == [before(point) for point in POINTS]
    # The first input is 1 and -1 in turn, and the second is always 5.
    normalised(2, "start_weights: 'before'", out="after")
    for folder in ("before", "after"):
        stored = load_file(f"{folder}/weights.safetensors")
        assert stored["normalizer.mean"] == pytest.approx([0, 5])
        assert stored["normalizer.std"] == pytest.approx([1, 1])


def test_a_deviation_of_one_from_another_tool_is_a_real_one():
    normalised(2, out="before")
    with safe_open("before/weights.safetensors", "numpy") as file:
        count = {"normalizer_count": file.metadata()["normalizer_count"]}
    save_file(load_file("before/weights.safetensors"), "theirs.safetensors", count)
    normalised(2, "start_weights: 'theirs.safetensors'", out="after")
    # As many samples with a variance of 1 as with none.
    assert load_file("after/weights.safetensors")["normalizer.std"] == pytest.approx([1, 0.5**0.5])
