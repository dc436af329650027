"""Any Gymnasium space of a fixed size, as flat values. Every array here has a row for each item."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from saltus._arrays import Array, numbers

# It can be stored as JSON. A dict or a tuple has `parts`, and a dict `keys`. An array has a `shape`
# and a `dtype`, and if its values are indices, their `choices` and their `starts`. A stack of
# frames whose channels come last has `to_planes`.
Tree: TypeAlias = dict[str, Any]


def tree_of(space: Any, where: str) -> Tree:
    from gymnasium import spaces

    if isinstance(space, spaces.Dict):
        parts = [tree_of(part, f"{where}[{key!r}]") for key, part in space.items()]
        if not all(isinstance(key, str | int) for key in space):
            raise ValueError(f"the keys of the {where} must be strings or integers")
        return {"keys": list(space), "parts": parts}
    if isinstance(space, spaces.Tuple):
        return {"parts": [tree_of(part, f"{where}[{i}]") for i, part in enumerate(space)]}
    if not isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        raise ValueError(
            f"the {where} is a {type(space).__name__}, which has no fixed size; use a Box, "
            "Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of those"
        )
    tree = {"shape": [int(extent) for extent in space.shape], "dtype": space.dtype.name}
    if isinstance(space, spaces.MultiBinary):
        return tree | {"binary": True}
    if isinstance(space, spaces.Box):
        return tree
    choices = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return tree | {"choices": np.ravel(choices).tolist(), "starts": np.ravel(space.start).tolist()}


def leaves(tree: Tree, value: Any) -> Iterator[tuple[Tree, Any]]:
    """Each array of the tree, with its part of a value or of a space."""
    if "parts" not in tree:
        yield tree, value
        return
    for key, part in zip(tree.get("keys", range(len(tree["parts"]))), tree["parts"], strict=True):
        try:
            own = value[key]
        except (LookupError, TypeError):
            raise ValueError(
                f"an observation must have the part {key!r}, as its space has"
            ) from None
        yield from leaves(part, own)


def width_of(leaf: Tree) -> int:
    """The inputs that an array of an observation takes. An index is one-hot."""
    return sum(leaf["choices"]) if "choices" in leaf else math.prod(leaf["shape"])


def write_inputs(tree: Tree, observations: Any, inputs: Array) -> None:
    at, rows = 0, len(inputs)
    for leaf, given in leaves(tree, observations):
        values, width = numbers(given, "an observation"), width_of(leaf)
        shape, tail = tuple(leaf["shape"]), values.shape[values.ndim - len(leaf["shape"]) :]
        # An image with its channels at the other end has the right size.
        if values.size != rows * math.prod(shape) or (
            1 < len(shape) <= values.ndim and tail != shape
        ):
            raise ValueError(f"an observation has shape {values.shape} where its space has {shape}")
        if "to_planes" in leaf:
            values = np.moveaxis(values, -1, -3)
        values, own = values.reshape(rows, -1), inputs[:, at : at + width]
        at += width
        if "choices" not in leaf:
            own[:] = values
            continue
        indices = values - leaf["starts"]
        if ((indices < 0) | (indices >= leaf["choices"]) | (indices % 1 != 0)).any():
            raise ValueError(f"the observation {given!r} is outside its space")
        own[:] = 0
        firsts = np.cumsum(leaf["choices"]) - leaf["choices"]
        np.put_along_axis(own, indices.astype(np.intp) + firsts, 1, axis=1)


def actions_of(tree: Tree, values: Array, single: bool) -> Any:
    """With `single` there is one row, and the action has no dimension for it."""
    at = 0

    def build(node: Tree) -> Any:
        nonlocal at
        if "parts" in node:
            parts = map(build, node["parts"])
            return dict(zip(node["keys"], parts, strict=True)) if "keys" in node else tuple(parts)
        own = values[:, at : at + math.prod(node["shape"])]
        at += own.shape[1]
        if "choices" in node:
            own = own.astype(np.int64) + node["starts"]
        elif not node["dtype"].startswith("float"):
            own = np.rint(own)
        action = own.astype(node["dtype"], order="C").reshape(-1, *node["shape"])
        if not single:
            return action
        return action[0] if "choices" in node else action[0, ...]

    return build(tree)
