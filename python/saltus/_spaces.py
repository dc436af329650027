"""Between Gymnasium's spaces and a network's flat inputs and outputs."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array, numbers, rounded_inward


@dataclass(frozen=True)
class Spaces:
    """What the network alone does not tell. A policy's file holds those that are not defaults."""

    one_hot_start: int | None = None  # The first value of a discrete observation.
    action_start: int = 0
    action_shape: list[int] | None = None
    action_dtype: str = "float32"

    def text(self) -> str:
        changed = {k: v for k, v in asdict(self).items() if v != getattr(Spaces, k)}
        return json.dumps(changed) if changed else ""

    @staticmethod
    def parse(text: str) -> "Spaces":
        try:
            return Spaces(**json.loads(text or "{}"))
        except (TypeError, ValueError) as error:
            raise ValueError(f"the policy's spaces are damaged: {error}") from None

    def inputs(self, observation: Any, size: int) -> Array:
        values = numbers(observation, "an observation")
        if self.one_hot_start is None:
            return np.ascontiguousarray(values, np.float32)
        index = values.item() - self.one_hot_start if values.size == 1 else -1
        if index not in range(size):
            raise ValueError(f"the observation {observation!r} is not one of the space's {size}")
        hot = np.zeros(size, np.float32)
        hot[int(index)] = 1
        return hot

    def action(self, outputs: list[float] | Array, discrete: bool) -> Any:
        if discrete:
            return int(outputs[0]) + self.action_start
        whole = not self.action_dtype.startswith("float")
        action = np.array(np.rint(outputs) if whole else outputs, self.action_dtype)
        return action if self.action_shape is None else action.reshape(self.action_shape)


def bound(values: Array, inward: float) -> list[float]:
    """As float32, and never beyond the space's own."""
    return [float(x) for x in rounded_inward(values.reshape(-1), np.float32, inward)]


def describe(env: Any) -> tuple[_core.Spec, int, Spaces]:
    """An environment's spec, the size of its flat observation, and its spaces."""
    from gymnasium.spaces import Box, Discrete

    for role in ("observation_space", "action_space"):
        space = getattr(env, role, None)
        if space is None:
            raise ValueError(f"the factory must return a Gymnasium environment, not {env!r}")
        if not isinstance(space, Box | Discrete):
            advice = "; gymnasium.wrappers.FlattenObservation may help" if role[0] == "o" else ""
            raise ValueError(
                f"the {role} is a {type(space).__name__}, and must be a Box or a Discrete{advice}"
            )
    if hasattr(env, "num_envs"):
        raise ValueError("the factory must return one environment, not a vector of them")
    seen, acted = env.observation_space, env.action_space
    start = int(seen.start) if isinstance(seen, Discrete) else None
    size = int(seen.n if isinstance(seen, Discrete) else np.prod(seen.shape))
    if isinstance(acted, Discrete):
        return _core.Spec(size, int(acted.n), [], []), size, Spaces(start, int(acted.start))
    shape = None if len(acted.shape) == 1 else list(acted.shape)
    low = bound(acted.low, np.inf)
    # Equal bounds may have no float32 between them.
    high = [max(pair) for pair in zip(low, bound(acted.high, -np.inf), strict=True)]
    spec = _core.Spec(size, 0, low, high)
    return spec, size, Spaces(start, 0, shape, acted.dtype.name)
