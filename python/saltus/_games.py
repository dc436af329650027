"""Gymnasium's environments, single or in a vector, in the form that the library plays."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array, number
from saltus._composite import actions_of, write_inputs
from saltus._notices import notice
from saltus._outputs import Outputs
from saltus._spaces import describe


def versioned(env: str) -> str:
    """An id without a version means the latest, as in `gymnasium.make`."""
    from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id
    from gymnasium.error import Error

    if ":" in env:
        return env
    try:
        namespace, name, version = parse_env_id(env)
    except Error as error:
        raise ValueError(str(error)) from error
    if version is not None or (latest := find_highest_version(namespace, name)) is None:
        return env
    whole: str = get_env_id(namespace, name, latest)
    notice(f"{env} has no version, so this run uses the latest, {whole}")
    return whole


def factory_of(env: Any) -> Callable[[], Any]:
    if isinstance(env, str):
        import gymnasium

        try:
            # A worker does not know what this process has registered.
            return partial(gymnasium.make, env if ":" in env else gymnasium.spec(versioned(env)))
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from error
    if not callable(env):
        raise ValueError(
            "pass an id or a function that makes the environment, "
            f"as in `lambda: gymnasium.make(...)`, not {env!r}"
        )
    return env  # type: ignore[no-any-return]


def checked(result: Any, call: str, size: int) -> tuple[Any, ...]:
    if not isinstance(result, tuple) or len(result) != size:
        raise ValueError(f"`{call}` must give a tuple of {size}, as in Gymnasium, not the old Gym")
    return result


def short_seed(seed: int) -> int:
    return seed >> 33  # Some environments take only 31 bits.


class Game:
    """One instance of a plain environment."""

    slots = None

    def __init__(self, config: _core.Config, env: Any) -> None:
        described = describe(env.observation_space, env.action_space, config)
        self.spec, self.size, self.spaces = described.spec, described.size, described.spaces
        self.env, self.images = env, described.images
        self.discrete = described.actions.get("shape") == [] and "choices" in described.actions
        self.declared = Outputs(*config.outputs())
        self.info: Any = {}  # Of the last step.

    def reset(self, seed: int) -> Array:
        observation, _ = checked(self.env.reset(seed=short_seed(seed)), "reset", 2)
        return self.spaces.inputs(observation, self.size)

    def step(self, outputs: list[float]) -> tuple[Array, float, bool]:
        result = self.env.step(self.spaces.action(outputs, self.discrete))
        observation, reward, terminated, truncated, self.info = checked(result, "step", 5)
        return (
            self.spaces.inputs(observation, self.size),
            number(reward, "a reward"),
            bool(terminated or truncated),
        )

    def outputs(self) -> dict[str, float]:
        return self.declared.named(self.info) if isinstance(self.info, Mapping) else {}


def info_of(infos: Mapping[str, Any], index: int) -> dict[str, Any]:
    """One environment's part. A mask with a leading underscore says which of them have a key."""
    return {
        key: info_of(values, index) if isinstance(values, Mapping) else values[index]
        for key, values in infos.items()
        if not key.startswith("_") and (f"_{key}" not in infos or infos[f"_{key}"][index])
    }


class VectorGame:
    """A vector environment, whose copies all begin an episode together.

    A copy whose episode has ended is stepped on with the others, and the library ignores it.
    """

    def __init__(self, config: _core.Config, env: Any) -> None:
        self.pooled = is_envpool(env)
        if self.pooled and env.is_async:
            raise ValueError("an EnvPool must step all its environments; leave out batch_size")
        self.env, self.slots = env, len(env) if self.pooled else int(env.num_envs)
        seen, acted = (
            getattr(env, f"single_{role}" if hasattr(env, f"single_{role}") else role)
            for role in ("observation_space", "action_space")
        )
        described = describe(seen, acted, config)
        self.spec, self.spaces, self.images = described.spec, described.spaces, described.images
        self.seen, self.acted = described.observations, described.actions
        # These cases are quick enough for the conversion to matter.
        self.flat = len(self.seen.get("shape", ())) == 1 and "choices" not in self.seen
        self.plain_index = self.acted.get("shape") == [] and self.acted.get("starts") == [0]
        # Gymnasium shares the metadata among all vectors of one class of environment.
        mode = getattr(getattr(env, "unwrapped", env), "autoreset_mode", None)
        mode = mode or getattr(env, "metadata", {}).get("autoreset_mode")
        self.resets_by_hand = getattr(mode, "value", mode) == "Disabled"
        self.takes_each_seed = not self.pooled
        self.declared = Outputs(*config.outputs())
        self.keeps_infos = self.declared.has_objective or len(self.declared.names) > 1
        self.last_infos: list[Any] = []

    def reset(self, seeds: list[int], views: tuple[Array, ...]) -> None:
        """The views hold until the episodes end."""
        self.inputs, self.actions, *columns = views
        self.rewards, self.done, self.running = (column[:, 0] for column in columns)
        self.last_infos = [{}] * self.slots
        self.observe(checked(self.seeded([short_seed(seed) for seed in seeds]), "reset", 2)[0])

    def seeded(self, seeds: list[int]) -> Any:
        if self.pooled:
            return self.env.reset()
        if self.takes_each_seed:
            from gymnasium.error import Error

            with suppress(Error, TypeError):
                return self.env.reset(seed=seeds)
            self.takes_each_seed = False  # As with those that NumPy steps all at once.
        return self.env.reset(seed=seeds[0])

    def observe(self, observations: Any) -> None:
        if self.flat and getattr(observations, "shape", None) == self.inputs.shape:
            self.inputs[:] = observations
        else:
            write_inputs(self.seen, observations, self.inputs)

    def step(self) -> None:
        if self.plain_index:
            actions = self.actions[:, 0].astype(self.acted["dtype"])
        else:
            actions = actions_of(self.acted, self.actions, single=False)
        observations, rewards, terminated, truncated, infos = checked(
            self.env.step(actions), "step", 5
        )
        self.observe(observations)
        self.rewards[:] = rewards
        self.done[:] = done = np.logical_or(terminated, truncated)
        if self.keeps_infos:
            for slot in np.flatnonzero(self.running):
                self.last_infos[slot] = infos
        if self.resets_by_hand and done.any():
            self.env.reset(options={"reset_mask": done})

    def outputs(self, slot: int) -> dict[str, float]:
        infos = self.last_infos[slot]
        info = infos[slot] if isinstance(infos, list) else info_of(infos, slot)
        return self.declared.named(info.get("final_info") or info)


def is_envpool(env: Any) -> bool:
    return hasattr(env, "all_env_ids") and hasattr(env, "is_async")


def game_of(config: _core.Config, env: Any) -> Game | VectorGame:
    if any(getattr(env, role, None) is None for role in ("observation_space", "action_space")):
        raise ValueError(f"the factory must return a Gymnasium environment, not {env!r}")
    if hasattr(env, "env_method"):
        raise ValueError(
            "this is a VecEnv of Stable-Baselines3; pass a plain environment, or gymnasium.make_vec"
        )
    return (VectorGame if is_envpool(env) or hasattr(env, "num_envs") else Game)(config, env)


def remarks_on(config: _core.Config, game: Game | VectorGame) -> Iterator[str]:
    """What its user may not expect."""
    if isinstance(game, VectorGame) and game.pooled:
        yield (
            "EnvPool takes no seed for an episode, so every test plays other episodes, and a "
            "resume or another number of workers changes the result"
        )
    for channels, height, width, *_ in game.images:
        if config.convolves() and channels > 4 and height != width:
            yield f"the image is read as {channels} channels of {height} by {width} pixels"
    env = game.env
    while env is not None:
        if (name := type(env).__name__) in ("NormalizeObservation", "NormalizeReward"):
            yield (
                f"{name} keeps statistics that neither a checkpoint nor the policy holds; leave it "
                "out, and set normalize: true in the network"
            )
        env = getattr(env, "__dict__", {}).get("env")


def player_of(config: _core.Config, game: Game | VectorGame) -> _core.Player:
    limit = getattr(getattr(game.env, "spec", None), "max_episode_steps", None) or sys.maxsize
    return _core.Player(config, game, game.slots, int(limit), notice)
