"""Between Gymnasium's spaces and a network's flat inputs and outputs."""

import json
import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array, numbers, rounded_inward
from saltus._composite import Tree, actions_of, leaves, tree_of, width_of, write_inputs


@dataclass(frozen=True)
class Spaces:
    """What the network alone does not tell. A policy's file holds those that are not defaults."""

    one_hot_start: int | None = None  # The first value of a discrete observation.
    action_start: int = 0
    action_shape: list[int] | None = None
    action_dtype: str = "float32"
    # In place of those, for an image or for any space but a Box or a Discrete.
    observation_tree: Tree | None = None
    action_tree: Tree | None = None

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
        if self.observation_tree is not None:
            inputs = np.empty((1, size), np.float32)
            write_inputs(self.observation_tree, observation, inputs)
            return inputs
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
        if self.action_tree is not None:
            return actions_of(self.action_tree, np.array([outputs]), single=True)
        if discrete:
            return int(outputs[0]) + self.action_start
        whole = not self.action_dtype.startswith("float")
        action = np.array(np.rint(outputs) if whole else outputs, self.action_dtype)
        return action if self.action_shape is None else action.reshape(self.action_shape)


def bound(values: Array, inward: float) -> list[float]:
    """As float32, and never beyond the space's own."""
    return [float(x) for x in rounded_inward(values.reshape(-1), np.float32, inward)]


def channels_are_last(shape: list[int]) -> bool:
    """Of three dimensions. An image is more often square than not, and its channels are few."""
    first, middle, last = shape
    return last <= first if (first == middle) == (middle == last) else first == middle


def image_in(leaf: Tree, space: Any, first: int, config: _core.Config) -> "_core.Image | None":
    """A stack of frames has the channels of them all. The leaf notes if they must be moved."""
    shape = leaf["shape"]
    if "choices" in leaf or len(shape) not in (2, 3, 4):
        return None
    frames, *frame = [1, 1, *shape][-4:]
    last = len(shape) > 2 and channels_are_last(frame)
    channels, height, width = (frame[2], *frame[:2]) if last else frame
    if last and frames > 1:
        last = False
        if channels > 1 and config.convolves():
            leaf["to_planes"] = True
    as_bytes = leaf["dtype"] == "uint8" and (space.low == 0).all() and (space.high == 255).all()
    scaled = bool(as_bytes) and not config.is_first_revision()
    return frames * channels, height, width, last, scaled, first


def images_in(tree: Tree, space: Any, config: _core.Config) -> "list[_core.Image]":
    """Those that make a difference to the network."""
    images, first = [], 0
    for leaf, own in leaves(tree, space):
        if (image := image_in(leaf, own, first, config)) is not None:
            images.append((image, len(leaf["shape"])))
        first += width_of(leaf)
    # Beside a picture, a matrix of other numbers is no image.
    likely = [image for image, rank in images if image[4] or (config.convolves() and rank > 2)]
    return likely or [image for image, _ in images if config.convolves()]


def action_ranges(tree: Tree, space: Any) -> tuple[list[float], list[float], list[int]]:
    lows, highs, choices = [], [], []
    for leaf, own in leaves(tree, space):
        count = math.prod(leaf["shape"])
        if "choices" in leaf or "binary" in leaf:
            counts = leaf.get("choices", [2] * count)
            low, high = [0.0] * count, [float(one - 1) for one in counts]
        else:
            counts, low = [0] * count, bound(own.low, np.inf)
            # Equal bounds may have no float32 between them.
            high = [max(pair) for pair in zip(low, bound(own.high, -np.inf), strict=True)]
        lows += low
        highs += high
        choices += counts
    return lows, highs, choices if any(choices) else []


@dataclass(frozen=True)
class Description:
    spec: _core.Spec
    size: int
    """Of the flat observation."""
    spaces: Spaces
    observations: Tree
    actions: Tree
    images: "list[_core.Image]"


def describe(seen: Any, acted: Any, config: _core.Config) -> Description:
    """For the observation space and the action space of a single environment."""
    from gymnasium.spaces import Box, Discrete

    observations, actions = tree_of(seen, "observation_space"), tree_of(acted, "action_space")
    size = sum(width_of(leaf) for leaf, _ in leaves(observations, seen))
    images = images_in(observations, seen, config)
    notes: dict[str, Any] = {}
    if isinstance(seen, Discrete):
        notes["one_hot_start"] = int(seen.start)
    elif images or not isinstance(seen, Box):
        notes["observation_tree"] = observations
    if isinstance(acted, Discrete):
        spec = _core.Spec(size, images, int(acted.n), [], [], [])
        notes["action_start"] = int(acted.start)
    else:
        spec = _core.Spec(size, images, 0, *action_ranges(actions, acted))
        if isinstance(acted, Box):
            notes["action_shape"] = None if len(acted.shape) == 1 else list(acted.shape)
            notes["action_dtype"] = acted.dtype.name
        else:
            notes["action_tree"] = actions
    return Description(spec, size, Spaces(**notes), observations, actions, images)
