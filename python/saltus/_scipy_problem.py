"""Reads SciPy's forms of an objective, its bounds and its constraints."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from saltus._arrays import Array, numbers

# What a config takes.
MOST_CONSTRAINTS, LARGEST = 1000, 1e300


def ends_of(lower: Any, upper: Any, size: int, what: str) -> tuple[Array, Array]:
    """A number for each of `size` values on either side. None is no limit."""
    ends = []
    for given, none in ((lower, -np.inf), (upper, np.inf)):
        flat = [none if one is None else one for one in np.array(given, object).ravel()]
        if len(flat) not in (1, size):
            raise ValueError(f"{what}: there are {len(flat)} limits on a side for {size} values")
        ends.append(np.broadcast_to(numbers(flat, what).astype(float).ravel(), size))
    low, high = ends
    for i in np.flatnonzero(~(low <= high) | (low == np.inf) | (high == -np.inf)):
        raise ValueError(f"{what}: value {i} cannot lie from {low[i]} to {high[i]}")
    return low, high


def bounds_of(bounds: Any, size: int) -> tuple[Array, Array]:
    if bounds is None:
        return ends_of(None, None, size, "bounds")
    if hasattr(bounds, "lb"):
        return ends_of(bounds.lb, bounds.ub, size, "bounds")
    try:
        lower, upper = zip(*bounds, strict=True)
    except (TypeError, ValueError):
        raise ValueError(
            f"bounds must be a Bounds or a (min, max) for each variable, not {repr(bounds)[:80]}"
        ) from None
    return ends_of(lower, upper, size, "bounds")


def values_of(result: Any, what: str) -> Array:
    dense = result.toarray() if hasattr(result, "toarray") else result
    return numbers(dense, f"the result of {what}").astype(float).ravel()


@dataclass(frozen=True)
class Constraint:
    what: str
    function: Callable[[Array], Any]
    lower: Array
    upper: Array
    kept: Array
    """SciPy's `keep_feasible`, which has no effect on an equality."""

    def __call__(self, x: Array) -> Array:
        values = values_of(self.function(x.copy()), self.what)
        if len(values) != len(self.lower):
            raise ValueError(f"{self.what} gave {len(self.lower)} values, and then {len(values)}")
        return values


def parts_of(given: Any, size: int, what: str) -> tuple[Callable[[Array], Any], Any, Any]:
    """The function, and its lower and upper limits."""
    if isinstance(given, Mapping):
        kind, function, args = given.get("type"), given.get("fun"), given.get("args", ())
        if not isinstance(kind, str) or kind.lower() not in ("eq", "ineq"):
            raise ValueError(f"{what} has the type {kind!r}: it must be 'eq' or 'ineq'")
        if not callable(function):
            raise ValueError(f"{what} needs a function under 'fun'")
        # SciPy unpacks any sequence here, unlike the objective's.
        more = tuple(args) if isinstance(args, Iterable) else (args,)
        return lambda x: function(x, *more), 0, 0 if kind.lower() == "eq" else None
    if hasattr(given, "A"):
        if given.A.shape[1] != size:
            raise ValueError(f"{what} has {given.A.shape[1]} columns for {size} variables")
        return lambda x: given.A @ x, given.lb, given.ub
    if hasattr(given, "fun"):
        return given.fun, given.lb, given.ub
    if hasattr(given, "lb"):
        return lambda x: x, given.lb, given.ub
    raise ValueError(
        f"{what} must be a dict, a LinearConstraint or a NonlinearConstraint, "
        f"not {repr(given)[:80]}"
    )


def constraint_of(given: Any, start: Array, what: str) -> Constraint:
    function, lower, upper = parts_of(given, len(start), what)
    values = values_of(function(start.copy()), what)
    lower, upper = ends_of(lower, upper, len(values), what)
    kept = np.asarray(getattr(given, "keep_feasible", False), bool) & (lower < upper)
    if (kept & ~((lower <= values) & (values <= upper))).any():
        raise ValueError(f"{what} has keep_feasible, so x0 must meet it")
    return Constraint(what, function, lower, upper, kept)


class Problem:
    """All constraints' values are one vector, from `lowest` to `highest`."""

    def __init__(
        self, fun: Callable[..., Any], x0: Any, args: Any, bounds: Any, constraints: Any
    ) -> None:
        self._fun, self._args = fun, args if isinstance(args, tuple) else (args,)
        start = np.atleast_1d(numbers(x0, "x0")).astype(float)
        if start.ndim != 1 or start.size == 0 or not np.isfinite(start).all():
            raise ValueError(f"x0 must be a vector of finite numbers, not {repr(x0)[:80]}")
        self.lower, self.upper = bounds_of(bounds, len(start))
        self.start: Array = start.clip(self.lower, self.upper)
        if isinstance(constraints, Mapping) or not isinstance(constraints, Iterable):
            constraints = [] if constraints is None else [constraints]
        self._constraints = [
            constraint_of(one, self.start, f"constraint {i}") for i, one in enumerate(constraints)
        ]
        lowest = np.concatenate([[], *(one.lower for one in self._constraints)])
        highest = np.concatenate([[], *(one.upper for one in self._constraints)])
        kept = np.concatenate([[], *(one.kept for one in self._constraints)])
        lowest[lowest < -LARGEST], highest[highest > LARGEST] = -np.inf, np.inf
        self._limited = np.isfinite(lowest) | np.isfinite(highest)
        self.lowest, self.highest = lowest[self._limited], highest[self._limited]
        self.kept = kept[self._limited].astype(bool)
        if len(self.lowest) > MOST_CONSTRAINTS:
            raise ValueError(
                f"the constraints have {len(self.lowest):,} values, and Saltus takes "
                f"{MOST_CONSTRAINTS:,}; replace groups of inequalities by the worst of each"
            )

    def objective(self, x: Array) -> float:
        result = self._fun(x.copy(), *self._args)
        if isinstance(result, float):
            return float(result)
        if len(values := values_of(result, "the objective")) != 1:
            raise ValueError(f"the objective must return one number, not {repr(result)[:80]}")
        return float(values[0])

    def constraints(self, x: Array) -> Array:
        values: Array = np.concatenate([[], *(one(x) for one in self._constraints)])[self._limited]
        # An infinity on the allowed side is no failure.
        return values.clip(-LARGEST, LARGEST)

    def excesses(self, values: Array) -> Array:
        """How far each of the constraints' values is outside its limits."""
        excesses: Array = np.maximum(self.lowest - values, values - self.highest).clip(0)
        return excesses
