"""A trained network."""

import operator
import os
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array
from saltus._forms import Form
from saltus._pickling import from_bytes, saved_bytes
from saltus._spaces import Spaces


class Policy:
    """Call it with an observation, and it gives the action that it gave in training.

    The action is ready for `env.step`. A policy comes from `train` or `load_policy`, and can be
    pickled.
    """

    def __init__(self, core: _core.Policy) -> None:
        self._core = core
        self._spaces = Spaces.parse(core.spaces)

    def __call__(self, observation: Any) -> Any:
        outputs = np.empty(self._core.action_size, np.float32)
        self._core.act(self._spaces.inputs(observation, self._core.observations), outputs)
        return self._spaces.action(outputs, self._core.discrete)

    def reset(self) -> None:
        """Call it at the start of each episode. A recurrent network then forgets the last one."""
        self._core.reset()

    def weights(self) -> dict[str, Array]:
        """A copy of the network's tensors, by name."""
        form = Form(self._core.shapes, True, np.float32)
        flat = form.empty()
        self._core.copy_weights(flat)
        return dict(form.view(flat))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a safetensors file, atomically."""
        self._core.save(path)

    def __getstate__(self) -> bytes:
        return saved_bytes(self.save)

    def __setstate__(self, state: bytes) -> None:
        Policy.__init__(self, from_bytes(_core.Policy.load, state))


def load_policy(path: str | os.PathLike[str], member: int | None = None) -> Policy:
    """From a run folder of either language, or from one of its weights files.

    `member` chooses a row of the folder's front or archive, from 0.
    """
    if member is None:
        return Policy(_core.Policy.load(path))
    if not 0 <= operator.index(member) < 2**63:
        raise ValueError(f"there is no member {member}; they are numbered from 0")
    return Policy(_core.Policy.load_member(path, operator.index(member)))
