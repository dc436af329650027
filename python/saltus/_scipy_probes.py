"""Steps along single axes, which find a problem's units and check an answer."""

import math

import numpy as np

from saltus._arrays import Array
from saltus._scipy_record import Point, Record

STEP = 0.3


def moved(record: Record, origin: Point, axis: int, step: float) -> Point | None:
    """None if a bound leaves no room."""
    x = origin.x.copy()
    x[axis] = min(max(x[axis] + step, record.problem.lower[axis]), record.problem.upper[axis])
    return None if x[axis] == origin.x[axis] else record.evaluate(x)


def change(record: Record, origin: Point, axis: int, unit: float) -> Array:
    """Of each output, after a step to the side with more room. A failure gives NaN."""
    x, problem = origin.x[axis], record.problem
    side = 1 if problem.upper[axis] - x >= x - problem.lower[axis] else -1
    point = moved(record, origin, axis, side * STEP * unit) or origin
    if point.failed or origin.failed:
        return np.full(len(origin.outputs), math.nan)
    changes: Array = np.abs(point.outputs - origin.outputs)
    return changes


def measure(record: Record, least: Array) -> tuple[Array, Array]:
    """Each variable's unit at the best point, and how much a step of those units moves each output.

    A unit is the variable's magnitude, or `least`, or 1 in place of 0. A value below 1 may only
    stand for 0, so its unit grows until a step has an effect beside the steps of the others.
    """
    origin, widths = record.best, record.problem.upper - record.problem.lower
    units, largest = np.maximum(np.abs(origin.x), least), np.minimum(widths, 1)
    units = np.minimum(np.where(units > 1e-100, units, 1), widths)
    changes = np.array([change(record, origin, i, unit) for i, unit in enumerate(units)])
    while True:
        sizes = np.nan_to_num(changes).max(axis=0)
        felt = ~(changes <= np.maximum(1e-4 * sizes, 1e-7 * np.abs(origin.outputs)))
        if not len(numb := np.flatnonzero(~felt.any(axis=1) & (units < largest))):
            return units, sizes
        for i in numb:
            units[i] = min(100 * units[i], largest[i])
            changes[i] = change(record, origin, i, units[i])


def finds_better(record: Record, units: Array, negligible: float) -> bool:
    """Whether one variable alone can improve the best point. A step grows until it has an effect."""
    origin = record.best
    for axis, unit in enumerate(units):
        for step in (1e-6 * unit, -1e-6 * unit):
            while abs(step) <= max(unit, 1):
                point = moved(record, origin, axis, step) or origin
                if record.violation(point) > 0 or point.fun > origin.fun + negligible:
                    break
                if point.fun < origin.fun - negligible:
                    return True
                step *= 30
    return False
