"""Checks users' arrays and numbers, and maps their tensors onto one flat buffer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Start: TypeAlias = ArrayLike | Mapping[str, ArrayLike]


def unmasked(values: Any, what: str) -> Array:
    """A masked value is NaN."""
    if type(values) is np.ndarray:
        return values
    try:
        return np.asarray(
            values.astype(float).filled(np.nan) if hasattr(values, "filled") else values
        )
    except ValueError:
        raise ValueError(f"{what} must be one array of numbers, not {repr(values)[:80]}") from None


def numbers(values: Any, what: str) -> Array:
    """`values` as an array of real numbers, without a copy if it is one."""
    array = unmasked(values, what)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{what} must be real numbers, not {repr(values)[:80]}")
    return array


def number(value: Any, what: str) -> float:
    """Also from an array or a tensor that holds just one."""
    if isinstance(value, float | int | np.floating):
        return float(value)
    array = unmasked(value.detach().cpu() if hasattr(value, "detach") else value, what)
    if array.dtype.kind not in "fiub" or array.size != 1:
        given = f"an array of shape {array.shape}" if array.size != 1 else repr(value)[:80]
        raise ValueError(f"{what} must be one number, not {given}")
    return float(array.item())


def writable(array: Any, what: str) -> Array:
    """Refuses what cannot be written in place."""
    if not isinstance(array, np.ndarray):
        raise ValueError(
            f"{what} must be a NumPy array, to be written in place, not a {type(array).__name__}"
        )
    if array.dtype not in (np.float32, np.float64):
        raise ValueError(f"{what} must be float32 or float64, not {array.dtype}")
    if not array.flags.writeable:
        raise ValueError(f"{what} is read-only, so it cannot be written in place")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError(f"{what} is not contiguous in C order, so it cannot be written in place")
    return array


@dataclass(frozen=True)
class Form:
    """How the user sees a point: one array, or a dict of named ones."""

    shapes: Sequence[tuple[str, Sequence[int]]]
    named: bool
    dtype: type[np.floating[Any]]

    @staticmethod
    def of(start: Start) -> tuple["Form", Array]:
        """The start's form, and its values. Only float32 stays float32."""
        if isinstance(start, Mapping):
            if not start or not all(isinstance(name, str) for name in start):
                raise ValueError(
                    "a start that is a dict needs at least one array, each under a str"
                )
            arrays = {
                name: numbers(value, f"the start of {name!r}") for name, value in start.items()
            }
        else:
            arrays = {"x": np.atleast_1d(numbers(start, "the start"))}
        single = all(array.dtype == np.float32 for array in arrays.values())
        shapes = [(name, array.shape) for name, array in arrays.items()]
        form = Form(shapes, isinstance(start, Mapping), np.float32 if single else np.float64)
        flat = [np.ascontiguousarray(array, form.dtype).reshape(-1) for array in arrays.values()]
        return form, flat[0] if len(flat) == 1 else np.concatenate(flat)

    @property
    def size(self) -> int:
        return sum(math.prod(shape) for _, shape in self.shapes)

    def empty(self, *rows: int) -> Array:
        return np.empty((*rows, self.size), self.dtype)

    def view(self, flat: Array) -> Any:
        """A point, or with a first dimension a batch of them, without a copy."""
        rows = flat.shape[:-1]
        if not self.named:
            return flat.reshape(*rows, *self.shapes[0][1])
        tensors, offset = {}, 0
        for name, shape in self.shapes:
            end = offset + math.prod(shape)
            tensors[name], offset = flat[..., offset:end].reshape((*rows, *shape)), end
        return tensors
