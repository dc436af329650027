"""Candidates from an engine that is made for one trial, and is told the earlier trials."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from saltus._arrays import Array
from saltus._engine import Engine
from saltus._optuna_table import Table

POPULATION = 24
ROUNDS = 4
MOST_TOLD = 400  # The surrogate fits hardly more.


@dataclass(frozen=True)
class Region:
    """Where one trial searches. A spread is in places, and a category's has no effect."""

    centre: Array
    spread: Array
    turned: Array
    """The axes that are searched along correlated directions."""
    root: Array
    """The square root of their correlations."""

    def origin(self, table: Table) -> tuple[Array, Array]:
        return np.where(table.numeric, self.centre, 0), np.where(table.numeric, self.spread, 1)

    def points(self, table: Table, places: Array) -> Array:
        """In the engine's coordinates, where the region is round and has the radius 1."""
        origin, unit = self.origin(table)
        points: Array = (np.where(np.isnan(places), self.centre, places) - origin) / unit
        points[:, self.turned] = np.linalg.solve(self.root, points[:, self.turned].T).T
        return points

    def places(self, table: Table, points: Array) -> Array:
        origin, unit = self.origin(table)
        offsets = points[:, : len(origin)].copy()
        offsets[:, self.turned] = offsets[:, self.turned] @ self.root.T
        places: Array = origin + unit * offsets
        return places


def variables_of(table: Table, region: Region) -> list[dict[str, Any]]:
    variables: list[dict[str, Any]] = [{"name": f"x{j}"} for j in range(len(table.axes))]
    for j, (variable, axis) in enumerate(zip(variables, table.axes, strict=True)):
        if axis.choices:
            variable["choice"] = [str(index) for index in range(axis.choices)]
        elif j not in region.turned:
            # Two bounds would fix the variable's scale, so the engine gets only the nearer one.
            side, end = ("lower", 0) if region.centre[j] < 0.5 else ("upper", 1)
            variable[side] = (end - region.centre[j]) / region.spread[j]
    return variables


def modelled(table: Table, region: Region, seed: int, screens: bool) -> Iterator[Array]:
    """The places that the surrogate of `cma_es` expects most of, the best first.

    With `screens` it ranks a random population. Otherwise it takes a step in a trust region, if
    there are no categories. The places may lie beyond the far end of an axis.
    """
    away = table.distances(table.places, region.centre, region.spread)
    near = table.rows(np.argsort(away, kind="stable")[:MOST_TOLD])
    variables, points = variables_of(table, region), region.points(table, near.places)
    if screens and table.numeric.all():
        # The surrogate screens from the start only if some variable is discrete.
        variables.append({"name": "unused", "choice": ["0", "1"]})
        points = np.c_[points, np.zeros(len(points))]
    config = {
        "seed": seed,
        "threads": 1,
        "population": POPULATION,
        "cma_es": {"sigma": 1, "surrogate": {}},
        "variable": variables,
        "objective": {"name": "cost"},
        "constraint": [{"name": f"c{k}", "upper": 0} for k in range(table.excesses.shape[1])],
    }
    engine = Engine(config, points[0])
    # The engine forgets its oldest points, so the nearest come last.
    for point, outputs in zip(points[::-1], np.c_[near.costs, near.excesses][::-1], strict=True):
        engine.tell_point(point, outputs.tolist())
    for _ in range(ROUNDS):
        # Only an update makes the engine use what it was told, so the open tickets are given up.
        for ticket in engine.ask():
            engine.tell(ticket, math.nan)
        engine.update()
        yield from region.places(table, engine.sample_batch(engine.ask()))
