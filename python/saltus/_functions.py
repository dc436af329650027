"""Searching for the best point of a Python function."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap
from typing import Any, TypeAlias, TypedDict

import numpy as np
from typing_extensions import Unpack

from saltus import _core
from saltus._arrays import Array
from saltus._config import ConfigLike
from saltus._forms import Bound, Form, Start
from saltus._history import Prior, tables_of, take_prior
from saltus._outputs import Outputs, Returned, cause_of
from saltus._results import Result, figures_of
from saltus._runs import Callback, Folder, config_of_run, hooks
from saltus._variables import variables_of
from saltus._workers import Workers

Catch: TypeAlias = type[Exception] | tuple[type[Exception], ...]
WHAT = "the objective's result"


class Options(TypedDict, total=False):
    lower: Bound
    upper: Bound
    batch: bool | int
    seeded: bool
    workers: int
    out: Folder | None
    resume: bool
    callback: Callback | None
    progress: bool | None
    prior: Prior
    catch: Catch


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

    def __call__(self, chunk: tuple[Array, int, Array | None]) -> list[Any]:
        rows, repeats, seeds = chunk
        self.scored = []
        score = self.together if self.batch else self.each
        for repeat in range(repeats - 1):
            # The function may change its argument.
            score(rows.copy(), None if seeds is None else seeds[:, repeat])
        score(rows, None if seeds is None else seeds[:, -1])
        return self.scored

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


@dataclass(frozen=True)
class Scorer:
    """Spreads the evaluations of a generation over the pool."""

    pool: Workers
    objective: Objective
    form: Form
    batch: bool | int
    seeded: bool
    first_revision: bool

    def given_seeds(self, seeds: list[list[int]]) -> Array:
        """Their low halves, which `numpy.random.seed` takes. The journal keeps all 64 bits."""
        whole = np.array(seeds, np.uint64)
        return whole if self.first_revision else whole.astype(np.uint32).astype(np.int64)

    def sample(
        self, generation: _core.Generation, first: int, count: int
    ) -> tuple[Array, int, Array | None]:
        rows, repeats = self.form.empty(count), generation.repeats
        generation.sample(first, rows)
        if not self.seeded:
            return rows, repeats, None
        members = range(first, first + count)
        seeds = [[generation.seed(member, r) for r in range(repeats)] for member in members]
        return rows, repeats, self.given_seeds(seeds)

    def whole(self, generation: _core.Generation) -> None:
        """Gives the generation its values. After an exception it has those that were finished."""
        members, objective = generation.population, self.objective
        size = members if self.batch is True else self.batch
        size = size or self.pool.chunk_size(members, self.form.nbytes)
        if self.pool.count == 1:
            for first in range(0, members, size):
                count, objective.scored = min(size, members - first), []
                # Holding the last chunk until now makes two buffers take turns, which is quicker.
                chunk = self.sample(generation, first, count)
                try:
                    objective(chunk)
                finally:
                    keep(generation, first, count, objective.scored, objective.batch)
            return
        finished: dict[int, list[Any]] = {}
        try:
            self.pool.map(members, size, partial(self.sample, generation), results=finished)
        finally:
            for index, values in finished.items():
                first = index * size
                keep(generation, first, min(size, members - first), values, objective.batch)

    def each(
        self,
        generation: _core.Generation,
        unknown: list[tuple[int, int]],
        done: Callable[[int, Returned, float], None],
    ) -> None:
        """For a journal or retries: gives `done` each evaluation's index, value and seconds."""
        size = max(len(unknown) if self.batch is True else self.batch, 1)

        def sample(first: int, count: int) -> tuple[Array, int, Array | None]:
            rows, places = self.form.empty(count), unknown[first : first + count]
            for row, (member, _) in zip(rows, places, strict=True):
                generation.sample(member, row)
            seeds = self.given_seeds([[generation.seed(*place)] for place in places])
            return rows, 1, seeds if self.seeded else None

        unwritten: dict[int, Iterator[tuple[int, Returned, float]]] = {}

        def record(index: int, scored: list[Any], seconds: float) -> None:
            column = listed(scored)
            values = enumerate(column, index * size)
            entries = [(row, value, seconds / len(column)) for row, value in values]
            # This loop runs in C, where Ctrl-C cannot split it. A second call finds nothing left.
            deque(starmap(done, unwritten.setdefault(index, iter(entries))), maxlen=0)

        self.pool.map(len(unknown), size, sample, record)


def optimize(
    maximize: bool,
    function: Callable[..., Any],
    x0: Start,
    config: ConfigLike,
    lower: Bound = None,
    upper: Bound = None,
    batch: bool | int = False,
    seeded: bool = False,
    workers: int = 1,
    out: Folder | None = None,
    resume: bool = False,
    callback: Callback | None = None,
    progress: bool | None = None,
    prior: Prior = None,
    catch: Catch = (),
) -> Result:
    kinds = tuple(catch) if isinstance(catch, tuple | list) else (catch,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
        raise ValueError(f"catch = {catch!r}: must be a kind of Exception, or a tuple of such")
    if not callable(function):
        raise ValueError(f"the objective must be callable, not {repr(function)[:80]}")
    if not isinstance(batch, int) or batch < 0:
        raise ValueError(f"batch = {batch!r}: must be True, False or a number of points")
    if batch is True and workers != 1:
        raise ValueError("with workers, set batch to a number, so that they change no result")
    settings = config_of_run(config, out, resume)._core
    histories = take_prior(prior, settings)
    first_revision = settings.is_first_revision()
    form, start = Form.of(x0, variables_of(settings), first_revision)
    bounds = form.bounds(lower, upper)
    best, mean = form.empty(), form.empty()
    objective = Objective(function, form, bool(batch), Outputs(*settings.outputs()), kinds)
    with (
        hooks(out, resume, callback, progress, histories) as run,
        Workers(workers, objective) as pool,
    ):
        advice = "draw only from the seed that seeded=True passes to the objective"
        pool.check_randomness(function, "the objective", advice)
        score = Scorer(pool, objective, form, batch, seeded, first_revision)
        summary = _core.optimize(
            settings, run, maximize, form.shapes, start, bounds, score.whole, score.each, best, mean
        )
    tables = tables_of(summary, lambda _: form)
    return Result(**figures_of(summary), **tables, best=form.view(best), mean=form.view(mean))


def minimize(
    f: Callable[..., Any], x0: Start = None, config: ConfigLike = None, **options: Unpack[Options]
) -> Result:
    """Searches from `x0` for the point at which `f` is lowest.

    `x0` is an array or a dict of named arrays. `f` gets each point in that form, and may keep it.
    In a `state_dict` each tensor keeps its type, and integer and boolean buffers are not searched.
    Without `x0`, a point is a dict of the config's variables: floats, ints and choices.
    `f` returns a number. If the config declares outputs, it returns a dict of them by name, or a
    sequence of the objectives, the constraints and the descriptors in that order.
    NaN or an infinity counts as a failed evaluation. An exception, or Ctrl-C, saves the run and is
    raised here.

    Args:
        lower, upper: Bounds, each a number or in the form of `x0`. None or infinity is no bound.
        batch: True if `f` takes all of a generation's points along a first dimension, and gives a
            value for each. A number limits the points in one call.
        seeded: `f` takes a second argument, a seed for each evaluation of a noisy objective. It is
            below 2**32. A batch gets an array of them.
        workers: The processes that call `f`. With 1, it runs on this thread. Their number
            changes no result if `f` depends only on its arguments.
        out: A folder for the config, metrics, checkpoints and weights.
        resume: Goes on with the run in `out`, or starts it. What `config` leaves out is then as
            that run stored it.
        callback: Gets each generation's `Report`, and stops the run by returning True.
        progress: Shows a bar. By default it does on a terminal and in a notebook.
        prior: Earlier evaluations to start from: a result's `history`, `front` or `archive`, the
            path of a run folder or of a CSV file, or a list of such.
        catch: The exceptions that count as a failed evaluation, and do not end the run.
    """
    return optimize(False, f, x0, config, **known(options))


def maximize(
    f: Callable[..., Any], x0: Start = None, config: ConfigLike = None, **options: Unpack[Options]
) -> Result:
    """Searches for the point at which `f` is highest. It is otherwise the same as `minimize`."""
    return optimize(True, f, x0, config, **known(options))


def known(options: Options) -> Options:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(
            f"unknown argument {unknown[0]!r}; there are {', '.join(Options.__annotations__)}"
        )
    return options
