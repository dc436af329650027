"""Turns several objectives into one, anew for each trial."""

from dataclasses import replace

import numpy as np

from saltus._arrays import Array
from saltus._optuna_table import Table

SHARE_AT_ENDS = 0.2
TARGETS = 30


def front_of(table: Table) -> Array:
    """The costs of the feasible trials that no other dominates. All count if none is feasible."""
    feasible = (table.excesses <= 0).all(axis=1)
    left, front = np.unique(table.costs[feasible | ~feasible.any()], axis=0), []
    while len(left):
        front.append(left[0])
        left = left[(left < left[0]).any(axis=1)]
    return np.array(front)


def aimed(table: Table, chance: np.random.Generator) -> Table:
    """One objective stays. The others become constraints that lead into a gap of the front.

    A little of every objective stays in the cost, so that no trial is poor in one for no gain.
    """
    front = front_of(table)
    sizes = np.where(np.ptp(front, axis=0) > 0, np.ptp(front, axis=0), np.ptp(table.costs, axis=0))
    sizes[sizes == 0] = 1
    costs, front = ((one - front.min(axis=0)) / sizes for one in (table.costs, front))
    kept, total = chance.integers(len(sizes)), costs.sum(axis=1, keepdims=True)
    if len(front) == 1 or chance.random() < SHARE_AT_ENDS:
        return replace(table, costs=costs[:, [kept]] + 0.01 * total)
    first, second = front[chance.integers(len(front), size=(2, TARGETS))]
    targets = first + chance.uniform(0.2, 0.8, (TARGETS, 1)) * (second - first)
    # How far each target is from being dominated.
    leads = (front - targets[:, None]).max(axis=2).min(axis=1)
    target = targets[np.argmax(leads * chance.random(TARGETS))]
    excesses = np.c_[table.excesses, np.delete(costs - target, kept, axis=1)]
    return replace(table, costs=costs[:, [kept]] + 0.05 * total, excesses=excesses)
