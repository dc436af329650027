"""Steps along single axes, which find a problem's units and check an answer."""

import math

import numpy as np

from saltus._arrays import Array
from saltus._scipy_record import Point, Record

STEP = 0.3
FAINT = 1e-3  # As a share of another step's effect.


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

    A unit is the variable's magnitude, or `least`. A small value may only stand for 0, so its unit
    grows until a step has an effect beside the steps of the others.
    """
    with np.errstate(over="ignore"):
        origin, widths = record.best, record.problem.upper - record.problem.lower
    units = np.maximum(np.abs(origin.x), least)
    unknown = units < 1e-100
    units = np.minimum(np.where(unknown, 1, units), widths)
    changes = np.array([change(record, origin, i, unit) for i, unit in enumerate(units)])
    usual = np.nan_to_num(changes[~unknown, 0]).max(initial=abs(origin.fun))
    # A value of 0 says nothing of its unit, which may also be far below 1.
    for i in np.flatnonzero(unknown & (usual > 0)).tolist():
        while not changes[i, 0] <= usual / FAINT and units[i] > 1e-12:
            units[i] /= 10
            changes[i] = change(record, origin, i, units[i])
    rising: Array = np.any(changes, axis=1)
    while True:
        sizes = np.nan_to_num(changes).max(axis=0)
        felt = ~(changes <= np.maximum(FAINT * sizes, 1e-7 * np.abs(origin.outputs)))
        # Steps above 1 are only taken while their effect grows with them.
        largest = np.minimum(widths, np.where(unknown & rising, 1e12, 1))
        if not len(numb := np.flatnonzero(~felt.any(axis=1) & (units < largest))):
            return units, sizes
        for i in numb.tolist():
            units[i], before = min(30 * units[i], largest[i]), changes[i].copy()
            changes[i] = change(record, origin, i, units[i])
            rising[i] = (changes[i] > 10 * before).any()


def finds_better(record: Record, units: Array, negligible: float) -> bool:
    """Whether one variable alone can improve the best point. Steps grow until they tell."""
    origin = record.best
    for axis in np.flatnonzero(units).tolist():
        for side in (1, -1):
            for step in np.geomspace(1e-6 * units[axis], max(units[axis], 1), 6):
                point = moved(record, origin, axis, side * step)
                if not point or record.violation(point) > 0 or point.fun > origin.fun + negligible:
                    break
                if point.fun < origin.fun - negligible:
                    return True
    return False
