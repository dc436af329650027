"""Checks users' arrays and numbers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
SCALARS = (float, int, np.floating)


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
    if isinstance(value, SCALARS):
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
