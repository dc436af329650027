"""Every kind of space, in plain and in vector environments."""

import json
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import BUILD, outputs, run
from conftest import saltus as program
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from PIL import Image
from safetensors.numpy import load_file

import saltus

BOX = spaces.Box(-1, 3, (2,))
MANY = spaces.MultiDiscrete([[2, 3], [4, 1]], start=[[0, -1], [5, 7]], dtype=np.int32)
SPACES = {
    "multi_discrete": MANY,
    "multi_binary": spaces.MultiBinary([2, 3]),
    "scalar": spaces.Box(0, 5, (), np.float64),
    "tuple": spaces.Tuple([spaces.Discrete(3, start=-1), BOX]),
    "dict": spaces.Dict(
        z=spaces.MultiBinary(2),
        a=spaces.Tuple([MANY, spaces.Box(0, 9, (1, 2), np.int16)]),
        m=spaces.Dict({3: spaces.Discrete(2), 1: spaces.Box(0, 1, ())}),
    ),
}
SHORT = """population: 6 stop { generations: 3 }
    task { control { episodes: 2 test_episodes: 3 final_test_episodes: 7 %s } }"""


class Toy(gymnasium.Env):
    """Episodes of random lengths. The reward is the first flat value of the action, or the last."""

    def __init__(self, seen, acted, reward=None):
        self.observation_space, self.action_space = pickle.loads(pickle.dumps((seen, acted)))
        self.reward = reward or (lambda _, action: spaces.flatten(acted, action)[[0, -1]].sum())

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        self.left, self.steps = self.np_random.integers(1, 6), 0
        self.seen = self.observation_space.sample()
        return self.seen, {"length": -1}

    def step(self, action):
        assert self.action_space.contains(action), action
        reward, self.seen = float(self.reward(self.seen, action)), self.observation_space.sample()
        self.steps += 1
        return self.seen, reward, bool(self.steps == self.left), False, {"length": self.steps}


@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_a_space_is_observed_as_gymnasium_flattens_it_and_acted_in(space):
    free = spaces.Box(-np.inf, np.inf, (3,))
    policy = saltus.train(SHORT % "", lambda: Toy(space, free)).policy
    weights = policy.weights()
    space.seed(1)
    for seen in (space.sample() for _ in range(20)):
        expected = (
            weights["layers.0.weight"] @ spaces.flatten(space, seen) + weights["layers.0.bias"]
        )
        np.testing.assert_allclose(policy(seen), expected, atol=1e-5)

    config = "open_es { sigma: 0.2 } optimizer { learning_rate: 0.05 } stop { generations: 50 }"
    config += "task { control { network { zero_output: true } } }"
    goal = spaces.flatten(space, space.sample())

    def nearness(_, action):
        return -np.abs(spaces.flatten(space, action) - goal).sum()

    saltus.train(config, lambda: Toy(spaces.Discrete(1), space, nearness), out="run")
    action = pickle.loads(pickle.dumps(saltus.load_policy("run/best.safetensors")))(0)
    assert space.contains(action) and nearness(0, action) > -1


def test_an_image_is_the_same_in_either_channel_order_and_bytes_are_divided():
    def trained(shape, axes, dtype=np.uint8, high=255):
        picture = np.random.default_rng(0).integers(0, 256, (2, 5, 6)).transpose(axes) * high / 255
        space = spaces.Box(0, high, shape, dtype)
        config = (
            SHORT.replace("3 }", "0 }", 1) % "network { convolution { channels: 3 kernel: 2 } }"
        )
        policy = saltus.train(config, lambda: Toy(space, BOX)).policy
        with pytest.raises(ValueError, match="where its space has"):
            policy(picture.T)
        return policy(picture.astype(dtype))

    planes = trained((2, 5, 6), (0, 1, 2))
    assert trained((5, 6, 2), (1, 2, 0)).tolist() == planes.tolist()
    np.testing.assert_allclose(trained((2, 5, 6), (0, 1, 2), np.float32, 1), planes, atol=1e-5)


def test_start_weights_that_saw_raw_bytes_keep_their_actions():
    def make():
        return Toy(spaces.Box(0, 255, (2, 2), np.uint8), spaces.Box(-np.inf, np.inf, (2,)))

    old = saltus.train("revision: 1 stop { generations: 1 }", make, out="old").policy
    new = saltus.train("start_weights: 'old' stop { generations: 0 }", make).policy
    np.testing.assert_allclose(new([[200, 3], [70, 9]]), old([[200, 3], [70, 9]]), rtol=1e-5)


@pytest.mark.parametrize(
    ("seen", "network", "message"),
    [
        (spaces.Dict(a=spaces.Text(4)), "", r"observation_space\['a'\] is a Text"),
        (BOX, "convolution {}", "exactly one image"),
        (spaces.Tuple([spaces.Box(0, 1, (1, 4, 4))] * 2), "convolution {}", "stack them"),
        (spaces.Box(0, 1, (4, 4)), "convolution {} convolution {}", r"\[1\].kernel = 3.*2 by 2"),
    ],
    ids=range(4),
)
def test_what_does_not_fit_is_refused(seen, network, message):
    with pytest.raises(ValueError, match=message):
        saltus.train(SHORT % f"network {{ {network} }}", lambda: Toy(seen, BOX))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("copies", "kind"), [(1, "tuple"), (5, "dict"), (20, "multi_discrete")])
def test_a_vector_gives_the_bytes_of_the_plain_environment(mode, copies, kind):
    def make():
        return Toy(SPACES[kind], SPACES[kind])

    config = "constraint { name: 'length' upper: 9 }" + SHORT % (
        "max_steps: 4 shared_seeds: false network { recurrent { size: 3 } normalize: true }"
    )
    plain = saltus.train(config, make, out="plain")
    vector = saltus.train(
        config, lambda: SyncVectorEnv([make] * copies, autoreset_mode=mode), out="vector"
    )
    assert outputs("vector") == outputs("plain")
    assert (vector.test_fitness, vector.outputs) == (plain.test_fitness, plain.outputs)


def test_vectors_in_processes_and_in_workers_change_nothing():
    config = SHORT % "max_steps: 60"
    saltus.train(config, "CartPole-v1", out="plain")
    saltus.train(
        config, lambda: AsyncVectorEnv([lambda: gymnasium.make("CartPole-v1")] * 2), out="a"
    )
    saltus.train(config, lambda: gymnasium.make_vec("CartPole-v1", 4, "sync"), out="b", workers=2)
    assert outputs("a") == outputs("b") == outputs("plain")


def test_a_numpy_vector_learns_and_repeats_on_any_workers():
    def make():
        return gymnasium.make_vec("CartPole-v1", 32, "vector_entry_point")

    config = """open_es { sigma: 0.3 } optimizer { learning_rate: 0.1 } stop { generations: 25 }
        task { control { network { normalize: true zero_output: true } } }"""
    here, there = (
        saltus.train(config, make, out="here"),
        saltus.train(config, make, out="there", workers=2),
    )
    assert outputs("here") == outputs("there")
    assert 400 < here.test_fitness == there.test_fitness <= 500


def test_eval_plays_a_run_of_a_gymnasium_id():
    result = saltus.train(SHORT % "network { recurrent {} }", "CartPole", out="run")
    assert saltus.train(None, out="run", resume=True).test_fitness == result.test_fitness
    words = ["eval", "run", "--episodes", 7, "--json"]
    done = run(sys.executable, "-m", "saltus", *words)
    assert json.loads(done.stdout)["mean"] == result.test_fitness
    assert (
        program(*words, env={"SALTUS_PYTHON": sys.executable, "PYTHONPATH": ""}).stdout
        == done.stdout
    )
    assert (
        "SALTUS_PYTHON" in program(*words, env={"SALTUS_PYTHON": BUILD / "none"}, status=2).stderr
    )
    assert "saltus.train" in program("train", "run/config.txtpb", status=2).stderr
    assert "recurrent.weight_hh" in load_file("run/weights.safetensors")


def test_a_gif_shows_every_step_of_the_episode():
    policy = saltus.train(SHORT % "", "CartPole-v1", out="run").policy
    total = saltus.record("run", "CartPole-v1", "pole.gif", seed=3, max_steps=6)
    with Image.open("pole.gif") as film:
        duration = 0
        for frame in range(film.n_frames):
            film.seek(frame)
            duration += film.info["duration"]
        assert (film.size, total, duration) == ((600, 400), 6, 7 * 20)
    before = Path("pole.gif").read_bytes()
    with pytest.raises(ValueError, match="render_mode"), pytest.warns(UserWarning):
        saltus.record(policy, gymnasium.make("CartPole-v1"), "pole.gif")
    with pytest.raises(ValueError, match=r"\.mp4"):
        saltus.record(policy, "CartPole-v1", "pole.avi")
    assert Path("pole.gif").read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["pole.gif", "run"]


def test_min_std_is_the_least_that_an_input_is_divided_by():
    def stored(name, floor):
        seen = spaces.Box(np.float32([0, -30]), np.float32([0.01, 30]))
        config = SHORT % f"network {{ normalize: true {floor} }}"
        saltus.train(config, lambda: Toy(seen, BOX), out=name)
        return load_file(f"{name}/weights.safetensors")["normalizer.std"]

    narrow, wide = stored("free", "")
    assert narrow < 0.01 and stored("floored", "min_std: 0.5").tolist() == [0.5, wide]
    with pytest.raises(ValueError, match="needs normalize"):
        saltus.train(SHORT % "network { min_std: 1 }", lambda: Toy(BOX, BOX))


def test_idle_copies_of_a_vector_get_actions_inside_the_space():
    def make():
        return SyncVectorEnv([lambda: Toy(BOX, spaces.Box(2, 3, (1,)))] * 40)

    assert saltus.train(SHORT % "", make).failures == 0  # Toy checks each action.


def test_a_vector_keeps_its_mode_when_another_is_made_and_may_list_its_infos():
    def make():
        one = SyncVectorEnv([lambda: Toy(BOX, BOX)] * 3, autoreset_mode=AutoresetMode.DISABLED)
        SyncVectorEnv([lambda: Toy(BOX, BOX)])
        return gymnasium.wrappers.vector.DictInfoToList(one)

    config = "constraint { name: 'length' upper: 9 }" + SHORT % ""
    assert saltus.train(config, make).outputs == saltus.train(config, lambda: Toy(BOX, BOX)).outputs


class Still(Toy):
    """Always shows the same picture, for one step."""

    def reset(self, seed=None, options=None):
        return super().reset(seed=0)

    def step(self, action):
        return self.seen, float(action[0]), True, False, {"x": action[1]}


def still(*shape):
    return Still(spaces.Box(0, 255, shape, np.uint8), spaces.Box(-np.inf, np.inf, (2,)))


def test_bytes_stay_divided_until_the_normaliser_has_seen_them_vary():
    config = "cma_mae {} descriptor { name: 'x' lower: -1 upper: 1 } stop { generations: 1 }"
    config += "task { control { network { normalize: true } } }"
    result = saltus.train(config, lambda: still(3, 3), out="archive")
    assert result.best_policy(still(3, 3).reset()[0])[0] == result.best_fitness
    saltus.train(SHORT % "network { normalize: true }", lambda: still(3, 3), out="run")
    assert (load_file("run/weights.safetensors")["normalizer.std"] == 255).all()


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((4, 4, 12), (2, 0, 1)),
        ((2, 5, 6, 3), (0, 3, 1, 2)),
        ((2, 3, 5, 6), (0, 1, 2, 3)),
        ((2, 5, 6, 1), (0, 3, 1, 2)),
    ],
    ids=str,
)
def test_boards_and_stacks_of_frames_are_read_as_planes(shape, axes):
    picture = still(*shape).reset()[0]
    planes = picture.transpose(axes)
    planes = planes.reshape(-1, *planes.shape[-2:])
    config = SHORT % "network { convolution { kernel: 4 stride: 3 } }"
    policy = saltus.train(config, lambda: still(*shape)).policy
    weights = policy.weights()
    sums = np.tensordot(weights["convolutions.0.weight"], planes[:, :4, :4] / 255, 3)
    values = np.tanh(sums + weights["convolutions.0.bias"])
    expected = weights["layers.0.weight"] @ values + weights["layers.0.bias"]
    np.testing.assert_allclose(policy(picture), expected, atol=1e-5)


def test_what_changes_a_policy_behind_its_back_gets_a_notice(caplog):
    config = SHORT % "network { convolution { kernel: 2 } }"
    saltus.train(config, lambda: still(4, 4, 3), out="old")
    saltus.train(config + "start_weights: 'old'", lambda: still(4, 4, 3))
    assert "start_weights" not in caplog.text
    saltus.train(config + "start_weights: 'old'", lambda: still(3, 4, 4))
    assert "trained with images" in caplog.text
    saltus.train(SHORT % "", lambda: gymnasium.wrappers.NormalizeObservation(Toy(BOX, BOX)))
    assert "NormalizeObservation keeps" in caplog.text
    saltus.train(SHORT % "", "CartPole-v1", out="run")
    saltus.train(None, lambda: gymnasium.make("CartPole-v1"), out="run", resume=True)
    assert "was CartPole-v1, and is now a function" in caplog.text


def test_eval_names_an_id_that_only_the_training_script_knew():
    gymnasium.register("Private-v0", lambda: Toy(BOX, BOX))
    saltus.train(SHORT % "", "Private-v0", out="run")
    assert "module:Name-v0" in run(sys.executable, "-m", "saltus", "eval", "run", status=2).stderr
