"""Scores the candidates of a generation with a Python function."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from saltus import _core
from saltus._arrays import Array
from saltus._errand import Errand
from saltus._forms import Form
from saltus._outputs import Outputs, Returned, cause_of
from saltus._remote import Parcel
from saltus._workers import Workers, chunk_limit

Catch: TypeAlias = type[Exception] | tuple[type[Exception], ...]
WHAT = "the objective's result"
# Shorter points cost less to send than to draw from a copy of the distribution.
LONG_POINT = 4096
SMALL_GENERATION = 32768  # Values.


class Tickets(NamedTuple):
    generation: int
    members: Sequence[int]


# The points or their tickets, the repeats of each, and a row of seeds for each.
Chunk: TypeAlias = tuple[Array | Tickets, int, Array | None]


@dataclass
class Objective:
    """Scores rows, with a list of seeds for each. Workers get a copy."""

    function: Callable[..., Any]
    form: Form
    batch: bool
    outputs: Outputs
    catch: Catch
    # What the last call has scored so far, one repeat after another. A batch's matrix stays whole.
    scored: list[Any] = field(default_factory=list)

    def __call__(self, chunk: Chunk, *shared: Any) -> list[Any]:
        """Tickets come with the packed distribution and its sampler."""
        points, repeats, seeds = chunk
        self.scored = []
        if not isinstance(points, Tickets):
            self.repeat(points if points.flags.writeable else points.copy(), repeats, seeds)
            return self.scored
        packed, sampler = shared
        rows = self.form.empty(len(points.members))
        sampler.sample(packed, *points, rows)
        self.repeat(rows, repeats, seeds)
        return self.scored

    def twin(self) -> "Objective":
        return replace(self, scored=[])

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def repeat(self, rows: Array, repeats: int, seeds: Array | None) -> None:
        score = self.together if self.batch else self.each
        for repeat in range(repeats - 1):
            # The function may change its argument.
            score(rows.copy(), None if seeds is None else seeds[:, repeat])
        score(rows, None if seeds is None else seeds[:, -1])

    def each(self, rows: Array, seeds: Array | None) -> None:
        points = map(self.form.view, rows) if self.form.named else self.form.view(rows)
        function, keep, read = self.function, self.scored.append, self.outputs.read
        given = None if seeds is None else iter(seeds.tolist())
        for point in points:
            try:
                result = function(point) if given is None else function(point, next(given))
            except self.catch as error:
                keep(cause_of(error))
            else:
                keep(float(result) if isinstance(result, float) else read(result, WHAT))

    def together(self, rows: Array, seeds: Array | None) -> None:
        try:
            result = self.function(self.form.view(rows), *([] if seeds is None else [seeds]))
        except self.catch as error:
            self.scored.extend([cause_of(error)] * len(rows))
        else:
            values = self.outputs.read_batch(result, len(rows), WHAT)
            self.scored.extend([values] if isinstance(values, np.ndarray) else values)


def listed(scored: list[Any]) -> list[Returned]:
    return [row for one in scored for row in (one.tolist() if type(one) is np.ndarray else [one])]


def keep(
    generation: _core.Generation, first: int, count: int, scored: list[Any], batch: bool
) -> None:
    if batch and generation.repeats == 1 and scored and type(scored[0]) is np.ndarray:
        generation.keep_rows(first, scored[0])
    else:
        generation.keep(first, count, listed(scored) if batch else scored)


@dataclass
class Scorer:
    """Spreads the evaluations of a generation over the pool."""

    pool: Workers
    objective: Objective
    form: Form
    batch: bool | int
    seeded: bool
    first_revision: bool
    packed: tuple[int, Parcel] | None = None  # The distribution that was sent last, by generation.

    def direct(self) -> _core.DirectCalls | None:
        """A shorter way for small generations, which hold the GIL while they are sampled."""
        form, objective = self.form, self.objective
        plain = not (self.batch or self.seeded or form.named) and len(form.shapes[0][1]) == 1
        if not (plain and self.pool.here):
            return None
        size, dtype = form.size, form.dtype
        return _core.DirectCalls(
            objective.function,
            SMALL_GENERATION // max(size, 1),
            lambda members: np.empty((members, size), dtype),
            lambda result: objective.outputs.read(result, WHAT),
            objective.catch,
            cause_of,
        )

    def given_seeds(self, seeds: list[list[int]]) -> Array:
        """Their low halves, which `numpy.random.seed` takes. The journal keeps all 64 bits."""
        whole = np.array(seeds, np.uint64)
        return whole if self.first_revision else whole.astype(np.uint32).astype(np.int64)

    def parcels(self, generation: _core.Generation) -> list[Parcel]:
        """What workers need to draw the points themselves, where that saves sending them."""
        if self.pool.here or self.form.size < LONG_POINT or not generation.packs:
            return []
        if (packed := self.packed) is None or packed[0] != generation.number:
            packed = self.packed = generation.number, self.pool.shared(generation.pack())
        return [packed[1], self.pool.sampler(generation.outline)]

    def sample(
        self, generation: _core.Generation, first: int, count: int, by_ticket: bool = False
    ) -> Chunk:
        points: Array | Tickets
        members, repeats = range(first, first + count), generation.repeats
        if by_ticket:
            points = Tickets(generation.number, [generation.first + one for one in members])
        else:
            points = self.form.empty(count)
            generation.sample(first, points)
        if not self.seeded:
            return points, repeats, None
        seeds = [[generation.seed(member, r) for r in range(repeats)] for member in members]
        return points, repeats, self.given_seeds(seeds)

    def whole(self, generation: _core.Generation) -> None:
        """Gives the generation its values. After an exception it has those that were finished."""
        members, objective = generation.population, self.objective
        size = members if self.batch is True else self.batch or chunk_limit(self.form.nbytes)
        if self.pool.here:
            for first in range(0, members, size):
                count, objective.scored = min(size, members - first), []
                # Holding the last chunk until now makes two buffers take turns, which is quicker.
                chunk = self.sample(generation, first, count)
                try:
                    objective(chunk)
                finally:
                    keep(generation, first, count, objective.scored, objective.batch)
            return
        parcels = self.parcels(generation)
        Errand(
            members,
            lambda first, count: self.sample(generation, first, count, bool(parcels)),
            lambda first, count, scored, _: keep(generation, first, count, scored, objective.batch),
            lambda count, cause: [cause] * count * generation.repeats,
            size,
            rigid=objective.batch,
            calls=generation.repeats,
            parcels=parcels,
            halted=generation.halted,
        ).run(self.pool)

    def each(
        self,
        generation: _core.Generation,
        unknown: list[tuple[int, int]],
        done: Callable[[int, Returned, float], None],
    ) -> None:
        """For a journal or retries: gives `done` each evaluation's index, value and seconds."""
        parcels = self.parcels(generation)

        def sample(first: int, count: int) -> Chunk:
            places = unknown[first : first + count]
            seeds = self.given_seeds([[generation.seed(*place)] for place in places])
            points: Array | Tickets
            if parcels:
                points = Tickets(generation.number, [generation.first + one for one, _ in places])
            else:
                points = self.form.empty(count)
                for row, (member, _) in zip(points, places, strict=True):
                    generation.sample(member, row)
            return points, 1, seeds if self.seeded else None

        unwritten: dict[int, Iterator[tuple[int, Returned, float]]] = {}

        def record(first: int, count: int, scored: list[Any], seconds: float) -> None:
            values = enumerate(listed(scored), first)
            entries = [(row, value, seconds / count) for row, value in values]
            # This loop runs in C, where Ctrl-C cannot split it. A second call finds nothing left.
            deque(starmap(done, unwritten.setdefault(first, iter(entries))), maxlen=0)

        size = len(unknown) if self.batch is True else self.batch
        Errand(
            len(unknown),
            sample,
            record,
            lambda count, cause: [cause] * count,
            size
            or (1 if generation.journaled or self.pool.here else chunk_limit(self.form.nbytes)),
            rigid=self.objective.batch,
            precious=generation.journaled,
            in_turn=generation.asynchronous and generation.number >= 0,
            parcels=parcels,
            halted=generation.halted,
        ).run(self.pool)
