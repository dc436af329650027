"""Maps the points that users see onto one flat buffer."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from saltus import _core
from saltus._arrays import Array, is_tensor, numbers, rounded_inward
from saltus._notices import notice
from saltus._variables import Variable

Start: TypeAlias = ArrayLike | Mapping[str, ArrayLike] | None
Side: TypeAlias = ArrayLike | Sequence[Any] | None  # None is no bound, also in a list.
Bound: TypeAlias = Side | Mapping[str, Side]
Variables: TypeAlias = Mapping[str, Variable]


def coded(point: Mapping[str, Any], variables: Variables, what: str) -> dict[str, Array]:
    """With each choice as its index. A variable with a condition may be left out."""
    arrays = {
        name: variables[name].coded(value, what)
        if name in variables
        else numbers(value, f"{what} of {name!r}")
        for name, value in point.items()
    }
    for name, variable in variables.items():
        if variable.tests:
            arrays.setdefault(name, np.array(variable.start))
    return arrays


def buffers_of(start: Mapping[str, Any], arrays: Mapping[str, Array]) -> list[str]:
    """The integer and boolean arrays among floating-point ones. Python's ints have no dtype."""
    kinds = {name: arrays[name].dtype.kind for name in start if has_dtype(start[name])}
    if any(kind == "f" and not np.isscalar(start[name]) for name, kind in kinds.items()):
        return [name for name, kind in kinds.items() if kind != "f"]
    return []


def labels_of(values: Any) -> list[Any]:
    """Those of a pandas Series. Anything else has none."""
    return list(values.index) if hasattr(values, "iloc") and values.ndim == 1 else []


def is_shuffled(labels: Sequence[Any], others: Sequence[Any]) -> bool:
    return list(labels) != list(others) and Counter(labels) == Counter(others)


def has_dtype(value: Any) -> bool:
    return hasattr(value, "dtype") or is_tensor(value)


@dataclass(frozen=True)
class Form:
    """How the user sees a point: one array, or a dict of named ones and of variables."""

    shapes: Sequence[tuple[str, Sequence[int]]]
    named: bool
    dtype: type[np.floating[Any]]
    variables: Variables = field(default_factory=dict)
    # For a state_dict: every name in order, the buffers that are not searched, and the tensors
    # whose type is narrower than `dtype`.
    order: Sequence[str] = ()
    buffers: Mapping[str, Array] = field(default_factory=dict)
    narrow: Mapping[str, np.dtype[Any]] = field(default_factory=dict)
    labels: Sequence[Any] = ()  # Of one array's values, from a Series or from the variables.

    @staticmethod
    def of(start: Start, variables: Variables, first_revision: bool) -> tuple["Form", Array]:
        """The start's form, and the values to search from, if there is a start."""
        if start is None:
            if not variables:
                raise ValueError("a start is needed, unless the config has variables")
            shapes = [(name, ()) for name in variables]
            return Form(shapes, True, np.float64, variables), np.empty(0)
        if isinstance(start, Mapping):
            if not start or not all(isinstance(name, str) for name in start):
                raise ValueError(
                    "a start that is a dict needs at least one array, each under a str"
                )
            arrays = coded(start, variables, "the start")
            if any(map(is_tensor, start.values())) and not first_revision:
                form = Form.of_state_dict(start, arrays, variables.keys())
            else:
                form = Form.of_arrays(arrays, named=True)
        else:
            arrays = {"x": np.atleast_1d(numbers(start, "the start"))}
            form = replace(Form.of_arrays(arrays, named=False), labels=list(variables))
            form.require_order(start, "the start")
            form = replace(form, labels=labels_of(start) or form.labels)
        return replace(form, variables=variables), form.joined(arrays)

    @staticmethod
    def of_shapes(
        shapes: Sequence[tuple[str, Sequence[int]]], in_double: bool, variables: Variables
    ) -> "Form":
        """For what was stored. One tensor named "x" is an array."""
        named = list(shapes) != [("x", shapes[0][1])] or not shapes[0][1]
        return Form(shapes, named, np.float64 if in_double else np.float32, variables)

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
        return replace(form, order=list(arrays), buffers=buffers, narrow=narrow)

    def require_order(self, values: Any, what: str) -> None:
        """A Series is read by position, so its labels must not say otherwise."""
        if is_shuffled(labels_of(values), self.labels):
            raise ValueError(
                f"{what} is a Series, which is read by position, so its labels must be in the "
                f"order {repr(list(self.labels))[:200]}"
            )

    def joined(self, arrays: Mapping[str, Array]) -> Array:
        flat = [np.ascontiguousarray(arrays[name], self.dtype).ravel() for name, _ in self.shapes]
        return flat[0] if len(flat) == 1 else np.concatenate(flat)

    def flat(self, point: Any) -> Array:
        """A user's own point, which must have this form."""
        what = "the told value"
        if self.named != isinstance(point, Mapping):
            raise ValueError(f"the point must be {'a dict' if self.named else 'an array'}")
        if self.named:
            arrays = coded(point, self.variables, what)
        else:
            self.require_order(point, what)
            arrays = {"x": np.atleast_1d(numbers(point, what))}
        if odd := (arrays.keys() - self.buffers.keys()) ^ dict(self.shapes).keys():
            raise ValueError(f"the point and the start must both have {min(map(repr, odd))}")
        for name, shape in self.shapes:
            if arrays[name].shape != tuple(shape):
                raise ValueError(f"{name!r} has shape {arrays[name].shape}, not {tuple(shape)}")
        for variable in self.conditional:
            if variable.name not in point and variable.is_active(arrays):
                raise ValueError(f"the point needs a value of {variable.name!r}")
        return self.joined(arrays)

    @cached_property
    def scalars(self) -> Variables:
        """The variables that are one named value each, and so get their own types."""
        names = (name for name, shape in self.shapes if not shape)
        return {name: self.variables[name] for name in names if name in self.variables}

    @cached_property
    def conditional(self) -> list[Variable]:
        return [variable for variable in self.scalars.values() if variable.tests]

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
            tensors[name], offset = flat[..., offset:end].reshape((*rows, *shape)), end
        inactive = [] if rows else [one for one in self.conditional if not one.is_active(tensors)]
        for name, variable in self.scalars.items():
            tensors[name] = variable.typed(tensors[name])
        for variable in inactive:
            del tensors[variable.name]
        return self.completed(tensors, rows) if self.order else tensors

    def completed(self, tensors: dict[str, Any], rows: tuple[int, ...]) -> dict[str, Any]:
        """With each tensor in its own type, and with copies of the buffers."""
        for name, dtype in self.narrow.items():
            tensors[name] = tensors[name].astype(dtype)
        for name, buffer in self.buffers.items():
            tensors[name] = np.broadcast_to(buffer, (*rows, *buffer.shape)).copy()
        return {name: tensors[name] for name in self.order if name in tensors}

    def bounds(self, lower: Bound, upper: Bound) -> _core.Bounds:
        return _core.Bounds(self.side(lower, "lower", -np.inf), self.side(upper, "upper", np.inf))

    def side(self, bound: Bound, what: str, absent: float) -> Array:
        """No values, one for all, or one for each."""
        if bound is None:
            return np.empty(0)
        if not isinstance(bound, Mapping):
            self.require_order(bound, what)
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
