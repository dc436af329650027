"""What a reward receives, and what it gives back."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from types import TracebackType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from saltus.torch._axes import Unchecked
from saltus.torch._noise import Noise
from saltus.torch._stand_in import StandIn
from saltus.torch._values import Unbatchable, Varied


class Members:
    """Some members of a generation. Inside a reward, or inside `with members:`, the module stands
    for all of them: an input's first dimension holds member 0's rows, then member 1's, and so on.
    """

    def __init__(self, stand_in: StandIn, noise: Noise) -> None:
        self._stand_in = stand_in
        self._noise = noise
        self._scope: AbstractContextManager[None] | None = None
        self._outdated = False

    def __len__(self) -> int:
        return self._noise.count

    def __repr__(self) -> str:
        first, last = self.indices[0], self.indices[-1]
        return f"<members {first} to {last} of generation {self.generation}>"

    @property
    def generation(self) -> int:
        """It counts from 0."""
        return self._noise.generation

    @property
    def seed(self) -> int:
        """A 32-bit seed for choosing data. All members of a generation have the same."""
        return self._noise.plan.seed(self.generation) & 0xFFFFFFFF

    @property
    def indices(self) -> range:
        """The members' places in the population."""
        return self._noise.members

    def repeat(self, data: Any) -> Any:
        """The rows of a tensor, an array or a list, once for each member.

        A mapping, such as a tokenizer's output, gives a dict with each value repeated, and a
        tuple of tensors gives a tuple of repeated tensors.
        """
        count = len(self)
        if isinstance(data, Mapping):
            return {name: self.repeat(value) for name, value in data.items()}
        if isinstance(data, tuple) and all(getattr(one, "ndim", 0) for one in data):
            return tuple(map(self.repeat, data))
        if isinstance(data, list | tuple):
            return data * count
        if not isinstance(data, Tensor | np.ndarray) or data.ndim == 0:
            raise ValueError(
                "members.repeat takes a tensor, an array or a list of rows, or a mapping of those, "
                f"and not {'a scalar' if hasattr(data, 'ndim') else 'a ' + type(data).__name__}"
            )
        self._stand_in.repeated_rows.add(len(data) * count)
        tile = np.tile if isinstance(data, np.ndarray) else torch.tile
        return tile(data, (count,) + (1,) * (data.ndim - 1))

    def weights(self, member: int) -> dict[str, Tensor]:
        """A member's real parameters by name, which take the memory of a second model.

        Those that are not trained are the module's own, and not copies.
        """
        self._require_current()
        if not -len(self) <= member < len(self):
            raise IndexError(f"there are {len(self)} members here, so there is no member {member}")
        noise = self._noise.of_member(member % len(self))
        self._stand_in.used.update(self._stand_in.weights)
        real = {id(weight.parameter): noise.real(weight) for weight in self._stand_in.weights}
        return {
            name: real[id(parameter)] if id(parameter) in real else parameter.detach()
            for name, parameter in self._stand_in.model.named_parameters()
        }

    def __enter__(self) -> "Members":
        scope = self._as_module()
        scope.__enter__()
        self._scope = scope
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        scope, self._scope = self._scope, None
        assert scope is not None
        try:
            scope.__exit__(kind, error, trace)
            if isinstance(error, Unbatchable):
                raise error
        except Unchecked as cause:
            self._stand_in.checks_every_call = True
            raise ValueError(
                f"{cause}; score these members again, or let Trainer.step do so"
            ) from None
        except Unbatchable as cause:
            raise ValueError(
                f"the members cannot share a call, because {cause}; "
                "pass batch=1, or let Trainer.step choose"
            ) from None
        finally:
            self._noise.forget()

    def _as_module(self) -> AbstractContextManager[None]:
        self._require_current()
        return self._stand_in.for_members(self._noise, self.seed)

    def _require_current(self) -> None:
        if self._outdated:
            raise ValueError(f"generation {self.generation} has ended, so its members are gone")


def table_of(rewards: Any, count: int) -> NDArray[np.float64]:
    """As [members, rows]."""
    if isinstance(rewards, Varied):
        rewards = rewards.varied.stacked()
    try:
        table = np.array(on_host(rewards), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the reward must return numbers for the members: {error}") from None
    if table.ndim == 0 and count == 1:
        return table.reshape(1, 1)
    if table.ndim not in (1, 2) or len(table) != count or table.size == 0:
        advice = "; did you mean .view(len(members), -1)?" if table.size % count == 0 else ""
        if table.ndim == 2 and table.shape[1] == count:
            advice = "; if each column is a member, transpose it with .T"
        raise ValueError(
            f"the reward must have the shape [{count}] or [{count}, rows] for {count} members, "
            f"but has {list(table.shape)}{advice if table.size else ''}"
        )
    return table.reshape(count, -1)


def on_host(rewards: Any) -> Any:
    if isinstance(rewards, list | tuple):
        return [on_host(one) for one in rewards]
    if rewards is None or isinstance(rewards, str | bytes):
        raise TypeError(f"it gave {rewards!r}")
    return rewards.detach().cpu().double().numpy() if isinstance(rewards, Tensor) else rewards
