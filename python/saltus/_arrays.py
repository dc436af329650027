"""Checks users' arrays and numbers."""

import math
from contextlib import suppress
from numbers import Complex, Number, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
SCALARS = (float, int, np.floating)


def is_real(value: Any) -> bool:
    """A Decimal is too, though Python counts it only as a Number."""
    return isinstance(value, Real) or (isinstance(value, Number) and not isinstance(value, Complex))


def is_tensor(value: Any) -> bool:
    """As PyTorch's, which is never imported."""
    return hasattr(value, "detach") and hasattr(value, "cpu")


def nearest_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except ValueError:  # A Decimal's signalling NaN.
        return math.nan


def plain(values: Any, none: float | None) -> Any:
    """The same values in types that NumPy has. What is no number stays as it is."""
    if is_tensor(values):
        tensor = values.detach().cpu()
        try:
            return np.asarray(tensor)
        except TypeError:  # Such as bfloat16, which float32 holds exactly.
            return np.asarray(tensor.float())
    if hasattr(values, "filled"):
        return values.astype(float).filled(np.nan)
    if values is None:
        return none
    if is_real(values):
        return values if isinstance(values, np.generic) else nearest_float(values)
    if isinstance(values, list | tuple):
        return [plain(value, none) for value in values]
    array = np.asarray(values)
    if array.dtype.kind == "O" and (array.ndim > 0 or array is values):
        return plain(array.tolist(), none)
    return widened(array)


def widened(array: Array) -> Array:
    """The types of ml_dtypes, such as the bfloat16 of JAX, become float32."""
    foreign = array.dtype.isbuiltin == 2 and np.can_cast(array.dtype, np.float32)
    return array.astype(np.float32) if foreign else array


def as_array(values: Any, what: str, none: float | None = None) -> Array:
    """A masked value is NaN, and None is `none`."""
    if type(values) is np.ndarray and values.dtype.kind in "fiub":
        return values
    try:
        if not (is_tensor(values) or hasattr(values, "filled")):
            # A list of plain numbers needs no loop in Python. One of tensors may raise.
            with suppress(TypeError, RuntimeError):
                if (array := np.asarray(values)).dtype.kind in "fiub":
                    return array
        return np.asarray(plain(values, none))
    except ValueError:
        raise ValueError(f"{what} must be one array of numbers, not {repr(values)[:80]}") from None


def numbers(values: Any, what: str, none: float | None = None) -> Array:
    """`values` as an array of real numbers, without a copy if it is one."""
    array = as_array(values, what, none)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{what} must be real numbers, not {repr(values)[:80]}")
    return array


def number(value: Any, what: str) -> float:
    """Also from an array or a tensor that holds just one."""
    if isinstance(value, SCALARS):
        try:
            return float(value)
        except OverflowError:
            return nearest_float(value)
    array = as_array(value, what)
    if array.dtype.kind not in "fiub" or array.size != 1:
        given = f"an array of shape {array.shape}" if array.size != 1 else repr(value)[:80]
        raise ValueError(f"{what} must be one number, not {given}")
    return float(array.item())


def rounded_inward(bounds: Array, dtype: DTypeLike, inward: float) -> Array:
    """The nearest values of `dtype` that are not outside the bounds. `inward` is an infinity."""
    with np.errstate(over="ignore"):
        rounded = bounds.astype(dtype)
        exact, near = bounds.astype(np.float64), rounded.astype(np.float64)
        outside = near < exact if inward > 0 else near > exact
        return np.where(outside, np.nextafter(rounded, np.array(inward, dtype)), rounded)


def writable(array: Any, what: str) -> Array:
    """Refuses what cannot be written in place."""
    if not isinstance(array, np.ndarray):
        advice = "; `tensor.detach().numpy()` shares its memory" if is_tensor(array) else ""
        raise ValueError(
            f"{what} must be a NumPy array, to be written in place, "
            f"not a {type(array).__name__}{advice}"
        )
    if array.dtype not in (np.float32, np.float64):
        raise ValueError(f"{what} must be float32 or float64, not {array.dtype}")
    if not array.flags.writeable:
        raise ValueError(f"{what} is read-only, so it cannot be written in place")
    if not (array.flags.c_contiguous and array.flags.aligned):
        raise ValueError(f"{what} is not contiguous in C order, so it cannot be written in place")
    return array
