"""Maps the points that users see onto one flat buffer."""

import math
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from saltus import _core
from saltus._arrays import Array, is_tensor, numbers, rounded_inward
from saltus._notices import notice

Start: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | None
Side: TypeAlias = ArrayLike | Sequence[Any] | None  # None is no bound, also in a list.
Bound: TypeAlias = Side | Mapping[str, Side]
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


def read_as(text: str, dtype: np.dtype[Any]) -> float | None:
    """The number that a choice spells, if any, to the precision of `dtype`."""
    if dtype.kind == "b" and text.lower() in ("false", "true"):
        return text.lower() == "true"
    try:
        with np.errstate(over="ignore"):
            return float(dtype.type(float(text)) if dtype.kind == "f" else text)
    except ValueError:
        return None


def choice_index(name: str, value: Any, choices: Sequence[str]) -> Any:
    """A number is an index only where no choice could be taken for a number."""
    if isinstance(value, str):
        found = [index for index, text in enumerate(choices) if text == value]
    else:
        given = numbers(value, f"the start of {name!r}")
        spelled = [read_as(text, given.dtype) for text in choices]
        # The points of an array hold indices, so its start does too.
        if given.ndim > 0 or all(number is None for number in spelled):
            return given
        found = [index for index, number in enumerate(spelled) if number == given.item()]
    if len(found) != 1:
        raise ValueError(f"the start of {name!r} is {value!r}: it must be one of {choices}")
    return found[0]


def start_of(name: str, value: Any, choices: Sequence[str] | None) -> Array:
    given = choice_index(name, value, choices) if choices else value
    return numbers(given, f"the start of {name!r}")


def buffers_of(start: Mapping[str, Any], arrays: Mapping[str, Array]) -> list[str]:
    """The integer and boolean arrays among floating-point ones. Python's ints have no dtype."""
    kinds = {name: arrays[name].dtype.kind for name in arrays if has_dtype(start[name])}
    if any(kind == "f" and not np.isscalar(start[name]) for name, kind in kinds.items()):
        return [name for name, kind in kinds.items() if kind != "f"]
    return []


def has_dtype(value: Any) -> bool:
    return hasattr(value, "dtype") or is_tensor(value)


@dataclass(frozen=True)
class Form:
    """How the user sees a point: one array, or a dict of named ones and of variables."""

    shapes: Sequence[tuple[str, Sequence[int]]]
    named: bool
    dtype: type[np.floating[Any]]
    kinds: Mapping[str, tuple[bool, Sequence[str]]] = field(default_factory=dict)
    # For a state_dict: every name in order, the buffers that are not searched, and the tensors
    # whose type is narrower than `dtype`.
    order: Sequence[str] = ()
    buffers: Mapping[str, Array] = field(default_factory=dict)
    narrow: Mapping[str, np.dtype[Any]] = field(default_factory=dict)

    @staticmethod
    def of(start: Start, variables: Variables, first_revision: bool) -> tuple["Form", Array]:
        """The start's form, and the values to search from, if there is a start."""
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
            choices = {name: texts for name, _, texts in variables}
            arrays = {name: start_of(name, start[name], choices.get(name)) for name in start}
            if any(map(is_tensor, start.values())) and not first_revision:
                form = Form.of_state_dict(start, arrays, choices.keys())
            else:
                form = Form.of_arrays(arrays, named=True)
        else:
            arrays = {"x": np.atleast_1d(numbers(start, "the start"))}
            form = Form.of_arrays(arrays, named=False)
        flat = [
            np.ascontiguousarray(arrays[name], form.dtype).reshape(-1) for name, _ in form.shapes
        ]
        return form.typed_by(variables), flat[0] if len(flat) == 1 else np.concatenate(flat)

    @staticmethod
    def of_arrays(arrays: Mapping[str, Array], named: bool) -> "Form":
        """Only float32 stays float32."""
        single = all(array.dtype == np.float32 for array in arrays.values())
        shapes = [(name, array.shape) for name, array in arrays.items()]
        return Form(shapes, named, np.float32 if single else np.float64)

    @staticmethod
    def of_state_dict(
        start: Mapping[str, Any], arrays: Mapping[str, Array], variables: Set[str]
    ) -> "Form":
        """Each entry keeps its type, and integer and boolean buffers are not searched."""
        held = [name for name in buffers_of(start, arrays) if name not in variables]
        buffers = {name: arrays[name].copy() for name in held}
        searched = {name: array for name, array in arrays.items() if name not in buffers}
        form = Form.of_arrays(searched, named=True)
        if held:
            more = f" and {len(held) - 3} more" if len(held) > 3 else ""
            notice(
                f"the start's integer and boolean arrays are not searched: "
                f"{', '.join(map(repr, held[:3]))}{more}; to search one, make it floating-point"
            )
        # Rounding could take a value beyond a variable's bounds, which only the engine knows.
        free = searched.keys() - variables if variables <= searched.keys() else set()
        narrow = {
            name: array.dtype
            for name, array in searched.items()
            if name in free and array.dtype.kind == "f" and array.itemsize < form.dtype().itemsize
        }
        return replace(form, order=list(start), buffers=buffers, narrow=narrow)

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
        """A point, or with a first dimension a batch of them. What is searched is a view."""
        if not self.named:
            shape = self.shapes[0][1]
            return flat if len(shape) == 1 else flat.reshape(*flat.shape[:-1], *shape)
        rows, tensors, offset = flat.shape[:-1], {}, 0
        for name, shape in self.shapes:
            end = offset + math.prod(shape)
            values, offset = flat[..., offset:end].reshape((*rows, *shape)), end
            tensors[name] = typed(values, *self.kinds[name]) if name in self.kinds else values
        return self.completed(tensors, rows) if self.order else tensors

    def completed(self, tensors: dict[str, Any], rows: tuple[int, ...]) -> dict[str, Any]:
        """With each tensor in its own type, and with copies of the buffers."""
        for name, dtype in self.narrow.items():
            tensors[name] = tensors[name].astype(dtype)
        for name, buffer in self.buffers.items():
            tensors[name] = np.broadcast_to(buffer, (*rows, *buffer.shape)).copy()
        return {name: tensors[name] for name in self.order}

    def bounds(self, lower: Bound, upper: Bound) -> _core.Bounds:
        return _core.Bounds(self.side(lower, "lower", -np.inf), self.side(upper, "upper", np.inf))

    def side(self, bound: Bound, what: str, absent: float) -> Array:
        """No values, one for all, or one for each."""
        if bound is None:
            return np.empty(0)
        if not isinstance(bound, Mapping):
            values = numbers(bound, what, absent).astype(float)
            if values.ndim == 0 and not self.narrow:
                return values.reshape(1)
            if values.ndim > 0 and self.named:
                raise ValueError(f"the start is a dict, so {what} must be one too, or one number")
            bound = {name: values for name, _ in self.shapes}
        if unknown := bound.keys() - dict(self.shapes).keys() - self.buffers.keys():
            raise ValueError(f"{what} names {min(map(repr, unknown))}, which is not in the start")

        def part(name: str, shape: Sequence[int]) -> Array:
            values = numbers(bound.get(name), what, absent)
            if name in self.narrow:  # So that rounding a point keeps it inside.
                values = rounded_inward(values, self.narrow[name], -absent)
            try:
                return np.broadcast_to(values, shape).reshape(-1)
            except ValueError:
                raise ValueError(
                    f"{what} has shape {values.shape} where the start has shape {tuple(shape)}"
                ) from None

        for name, buffer in self.buffers.items():
            inside = np.greater_equal if absent < 0 else np.less_equal
            if not inside(buffer.reshape(-1), part(name, buffer.shape)).all():
                raise ValueError(f"the start of {name!r} is beyond {what}, and is not searched")
        return np.concatenate([part(name, shape) for name, shape in self.shapes], dtype=float)
