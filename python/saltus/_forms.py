"""Maps the points that users see onto one flat buffer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from saltus import _core
from saltus._arrays import Array, numbers

Start: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | None
Bound: TypeAlias = Start
# Of each of a config's variables: its name, whether it is an integer, and its choices.
Variables: TypeAlias = Sequence[tuple[str, bool, Sequence[str]]]


def typed(values: Array, integer: bool, choices: Sequence[str]) -> Any:
    """A variable's value as a float, an int or a choice's text, or an array of such."""
    if values.ndim == 0:
        return choices[int(values)] if choices else int(values) if integer else float(values)
    if choices:
        return np.array(choices, object)[values.astype(np.int64)]
    return values.astype(np.int64) if integer else values


def named_values(variables: Variables, point: Sequence[float]) -> dict[str, Any]:
    pairs = zip(variables, point, strict=True)
    return {name: typed(np.array(value), whole, choices) for (name, whole, choices), value in pairs}


def start_of(name: str, value: Any, variables: Variables) -> Array:
    choices = next((choices for known, _, choices in variables if known == name), None)
    if choices and isinstance(value, str):
        if value not in choices:
            raise ValueError(f"the start of {name!r} is {value!r}: it must be one of {choices}")
        value = choices.index(value)
    return numbers(value, f"the start of {name!r}")


@dataclass(frozen=True)
class Form:
    """How the user sees a point: one array, or a dict of named ones and of variables."""

    shapes: Sequence[tuple[str, Sequence[int]]]
    named: bool
    dtype: type[np.floating[Any]]
    kinds: Mapping[str, tuple[bool, Sequence[str]]] = field(default_factory=dict)

    @staticmethod
    def of(start: Start, variables: Variables) -> tuple["Form", Array]:
        """The start's form, and its values if there is one. Only float32 stays float32."""
        if start is None:
            if not variables:
                raise ValueError("a start is needed, unless the config has variables")
            form = Form([(name, ()) for name, _, _ in variables], True, np.float64)
            return form.typed_by(variables), np.empty(0)
        if isinstance(start, Mapping):
            if not start or not all(isinstance(name, str) for name in start):
                raise ValueError(
                    "a start that is a dict needs at least one array, each under a str"
                )
            arrays = {name: start_of(name, value, variables) for name, value in start.items()}
        else:
            arrays = {"x": np.atleast_1d(numbers(start, "the start"))}
        single = all(array.dtype == np.float32 for array in arrays.values())
        shapes = [(name, array.shape) for name, array in arrays.items()]
        form = Form(shapes, isinstance(start, Mapping), np.float32 if single else np.float64)
        flat = [np.ascontiguousarray(array, form.dtype).reshape(-1) for array in arrays.values()]
        return form.typed_by(variables), flat[0] if len(flat) == 1 else np.concatenate(flat)

    def typed_by(self, variables: Variables) -> "Form":
        """A variable that is one named value gets its own type."""
        scalars = {name for name, shape in self.shapes if not shape}
        kinds = {name: (whole, choices) for name, whole, choices in variables if name in scalars}
        return replace(self, kinds=kinds)

    @cached_property
    def size(self) -> int:
        return sum(math.prod(shape) for _, shape in self.shapes)

    @cached_property
    def nbytes(self) -> int:
        return self.size * np.dtype(self.dtype).itemsize

    def empty(self, *rows: int) -> Array:
        return np.empty((*rows, self.size), self.dtype)

    def view(self, flat: Array) -> Any:
        """A point, or with a first dimension a batch of them. No array is copied."""
        if not self.named:
            shape = self.shapes[0][1]
            return flat if len(shape) == 1 else flat.reshape(*flat.shape[:-1], *shape)
        rows, tensors, offset = flat.shape[:-1], {}, 0
        for name, shape in self.shapes:
            end = offset + math.prod(shape)
            values, offset = flat[..., offset:end].reshape((*rows, *shape)), end
            tensors[name] = typed(values, *self.kinds[name]) if name in self.kinds else values
        return tensors

    def bounds(self, lower: Bound, upper: Bound) -> _core.Bounds:
        return _core.Bounds(self.side(lower, "lower", -np.inf), self.side(upper, "upper", np.inf))

    def side(self, bound: Bound, what: str, absent: float) -> Array:
        """No values, one for all, or one for each."""
        if bound is None:
            return np.empty(0)
        if not isinstance(bound, Mapping):
            values = numbers(bound, what).astype(float)
            if values.ndim == 0:
                return values.reshape(1)
            if self.named:
                raise ValueError(f"the start is a dict, so {what} must be one too, or one number")
            bound = {"x": values}
        if unknown := bound.keys() - dict(self.shapes).keys():
            raise ValueError(f"{what} names {min(map(repr, unknown))}, which is not in the start")
        parts = []
        for name, shape in self.shapes:
            values = numbers(bound.get(name, absent), what)
            try:
                parts.append(np.broadcast_to(values, shape).reshape(-1))
            except ValueError:
                raise ValueError(
                    f"{what} has shape {values.shape} where the start has shape {tuple(shape)}"
                ) from None
        return np.concatenate(parts, dtype=float)
