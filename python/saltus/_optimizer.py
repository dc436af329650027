"""Gradient descent on NumPy arrays."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from saltus import _core
from saltus._arrays import Array, numbers, writable
from saltus._config import Config, ConfigLike, setting_text
from saltus._pickling import from_bytes, saved_bytes


class Optimizer:
    """Descends by the rule in a config's `optimizer` block, on named tensors and in place.

    The first call with a name fixes its size. It computes in float32: float64 weights are copied
    there and back. A refused call changes nothing.
    """

    def __init__(self, config: ConfigLike = None) -> None:
        self._core = _core.Optimizer(Config(config)._core)

    def update(self, name: str, weights: Array, gradient: ArrayLike) -> None:
        """One step on one tensor."""
        self.step({name: weights}, {name: gradient})

    def step(self, weights: Mapping[str, Array], gradients: Mapping[str, ArrayLike]) -> None:
        """One step on several tensors, which joint clipping and norms need."""
        if not isinstance(weights, Mapping) or not isinstance(gradients, Mapping):
            raise ValueError("step takes two dicts of arrays; for one array, call update")
        if weights.keys() != gradients.keys():
            odd = sorted(weights.keys() ^ gradients.keys())
            raise ValueError(f"the weights and the gradients differ in their names: {odd}")
        tensors = []
        for name, given in weights.items():
            if not isinstance(name, str):
                raise ValueError(f"a parameter's name must be a str, not {name!r}")
            writable(given, f"parameter {name!r}")
            gradient = numbers(gradients[name], f"the gradient of {name!r}")
            if gradient.shape != given.shape:
                raise ValueError(
                    f"parameter {name!r} has shape {given.shape}, "
                    f"but its gradient has shape {gradient.shape}"
                )
            with np.errstate(over="ignore"):
                tensors.append(
                    (
                        name,
                        given.astype(np.float32, copy=False),
                        np.require(gradient, np.float32, ["C", "A"]),
                    )
                )
            if given.dtype != np.float32 and not np.isfinite(tensors[-1][1]).all():
                raise ValueError(f"parameter {name!r} has a value that is not finite as a float32")
        self._core.step(tensors)
        for name, stepped, _ in tensors:
            if stepped is not weights[name]:
                weights[name][...] = stepped

    def set(self, path: str, value: Any) -> None:
        """Changes a value and keeps the state, as in `set("optimizer.learning_rate", 0.001)`."""
        self._core.set(path, setting_text(path, value))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the config and all state atomically."""
        self._core.save(path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Optimizer":
        """Goes on exactly from what `save` wrote, in either language."""
        optimizer = Optimizer.__new__(Optimizer)
        optimizer._core = _core.Optimizer.load(path)
        return optimizer

    def __getstate__(self) -> bytes:
        return saved_bytes(self.save)

    def __setstate__(self, state: bytes) -> None:
        self._core = from_bytes(_core.Optimizer.load, state)
