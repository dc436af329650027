"""Chooses where a study's next trial searches, and how widely. It keeps no state.

`candidates` sorts a table from its best trial. The functions above it rely on that order.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from saltus._arrays import Array
from saltus._optuna_front import aimed
from saltus._optuna_model import Region, modelled
from saltus._optuna_table import Table

# The shares of the trials that do each of these things.
OTHER_CATEGORY = 0.15
OTHER_VALLEY, OTHER_VALLEY_ONCE_SETTLED = 0.08, 0.7
WIDE = 0.1
ONE_AT_RANDOM = 0.1
CORRELATED = 0.5
SCREENED = 0.6
# Spreads, as shares of a range.
WIDEST, WIDE_SPREAD, SETTLED_SPREAD, NARROWEST = 0.3, 0.2, 1e-3, 1e-12
ATTEMPTS = 8


def ranked(table: Table) -> Table:
    """Feasible trials come first. Of equal trials the newest leads, to cross a plateau."""
    sizes = np.abs(table.excesses).mean(axis=0) + 1e-300
    violations = (np.maximum(table.excesses, 0) / sizes).sum(axis=1)
    return table.rows(np.lexsort((-np.arange(len(violations)), table.costs[:, 0], violations)))


def active(table: Table) -> Array:
    """The numeric axes that the best trial used."""
    return np.flatnonzero(table.numeric & ~np.isnan(table.places[0]))


def centre_of(table: Table) -> Array:
    """The best trial, with each parameter that it lacks from the next trial that has it."""
    firsts = table.places[np.isnan(table.places).argmin(axis=0), np.arange(len(table.axes))]
    return np.where(np.isnan(firsts), 0.5 * table.numeric, firsts)


def spread_of(table: Table) -> Array:
    """How far the next best trials lie from the centre. All that tie with the best count."""
    centre, used = centre_of(table), active(table)
    count = max(int(2 + 0.7 * len(used)), int((table.costs == table.costs[0]).sum()) - 1)
    spread = np.full(len(centre), WIDEST)
    for j in np.flatnonzero(table.numeric):
        column = table.places[:, j]
        if len(elite := column[~np.isnan(column)][1 : count + 1]) >= 2:
            spread[j] = math.sqrt(np.square(elite - centre[j]).mean())
    if len(used):
        # So few trials can agree on one axis by chance.
        spread[used] = 0.6 * spread[used] + 0.4 * math.sqrt(np.square(spread[used]).mean())
    return spread


def is_settled(table: Table) -> bool:
    return bool(spread_of(table)[active(table)].max(initial=0) < SETTLED_SPREAD)


def other_valley(table: Table, chance: Generator) -> Table:
    """The surroundings of a good trial that is far from every better one."""
    places = table.places[:300]
    gaps = [table.distances(places[:i], places[i], 1).min() for i in range(1, len(places))]
    apart = np.array(gaps)
    appeal = apart * chance.uniform(0.3, 1, len(apart)) * np.linspace(1.2, 0.2, len(apart))
    for i in 1 + np.argsort(-appeal)[:3]:
        away = table.distances(table.places[i:], places[i], 1)
        if not is_settled(valley := table.rows(i + np.flatnonzero(away <= apart[i - 1]))):
            return valley
    return table


def region_of(table: Table, spread: Array, correlated: bool) -> Region:
    """The directions in which the next best trials lie give the correlations."""
    centre, used = centre_of(table), active(table)
    # A turned axis has no bound in the engine.
    turned = used[np.abs(centre[used] - 0.5) + spread[used] / 2 < 0.5]
    size = len(turned)
    if not correlated or size < 2 or len(table.places) < 3 * size:
        return Region(centre, spread, turned[:0], np.eye(0))
    steps = np.nan_to_num(table.places[1 : 2 * size + 3, turned] - centre[turned]) / spread[turned]
    steps /= np.linalg.norm(steps, axis=1, keepdims=True) + 1e-100
    root = np.linalg.cholesky(size * steps.T @ steps / len(steps) + 0.02 * np.eye(size))
    return Region(centre, spread, turned, root)


def candidates(table: Table, widening: float, chance: Generator) -> Iterator[tuple[Array, Array]]:
    """Places for the next trial, each with the spread of the search that found it."""
    several = table.costs.shape[1] > 1
    table = ranked(aimed(table, chance) if several else table)
    if not table.numeric.all() and chance.random() < OTHER_CATEGORY:
        centre, j = centre_of(table), int(chance.choice(np.flatnonzero(~table.numeric)))
        centre[j] = (centre[j] + chance.integers(1, table.axes[j].choices)) % table.axes[j].choices
        rows = np.flatnonzero(table.places[:, j] == centre[j])
        # Either the other parameters stay, or the search goes on among that category's trials.
        if len(rows) < 2 or chance.random() < 0.3:
            yield centre, np.full(len(centre), WIDE_SPREAD / 2)
            return
        table = table.rows(rows)
    elif not several:
        if chance.random() < (OTHER_VALLEY_ONCE_SETTLED if is_settled(table) else OTHER_VALLEY):
            table = other_valley(table, chance)
    centre, spread = centre_of(table), spread_of(table) * chance.lognormal(-0.15, 0.8)
    kind = chance.random()
    if wide := kind < WIDE:
        spread[:] = WIDE_SPREAD
    cells = np.array([axis.cell(one) for axis, one in zip(table.axes, centre, strict=True)])
    spread = np.maximum(widening * spread, 0.3 * cells).clip(NARROWEST, WIDEST)
    if kind > 1 - ONE_AT_RANDOM:
        j = int(chance.integers(len(centre)))
        centre[j] = chance.random() * (table.axes[j].choices or 1)
        yield centre, spread
        return
    region = region_of(table, spread, chance.random() < CORRELATED)
    seed, screens = int(chance.integers(2**63)), wide or chance.random() < SCREENED
    for places in modelled(table, region, seed, screens):
        yield places, spread


def is_worth_trying(table: Table, places: Array, spread: Array) -> bool:
    """Not if it was tried, is like a running trial, or is nearest to one that gave no result."""
    scored, lost, running = (
        table.distances(rows[~np.isnan(rows).all(axis=1)], places, spread).min(initial=math.inf)
        for rows in (table.places, table.lost, table.running)
    )
    return bool(scored > 1e-6 and running > 0.1 and lost >= scored)


def all_candidates(table: Table, chance: Generator) -> Iterator[tuple[Array, Array]]:
    for attempt in range(ATTEMPTS):
        yield from candidates(table, 1.5**attempt, chance)
    # A small space may have little left.
    ends = [axis.choices or 1 for axis in table.axes]
    for places in chance.random((100, len(ends))) * ends:
        yield places, np.full(len(ends), WIDEST)


def propose(table: Table, chance: Generator) -> Array | None:
    """The next trial's places. None if the results so far give no lead."""
    outputs = np.c_[table.costs, table.excesses]
    if (outputs == outputs[:1]).all():
        return None
    for found, spread in all_candidates(table, chance):
        pairs = zip(table.axes, found, strict=True)
        places = np.array([axis.place(axis.value(one)) for axis, one in pairs])
        if is_worth_trying(table, places, spread):
            return places
    return None
