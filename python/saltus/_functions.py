"""Searching for the best point of a Python function."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypedDict

from typing_extensions import Unpack

from saltus import _core
from saltus._config import ConfigLike
from saltus._forms import Bound, Form, Start
from saltus._history import Prior, tables_of, take_prior
from saltus._outputs import Outputs
from saltus._results import Result, figures_of
from saltus._runs import Callback, Folder, config_of_run, hooks, known
from saltus._scoring import Catch, Objective, Scorer
from saltus._variables import variables_of
from saltus._workers import Workers


class Options(TypedDict, total=False):
    lower: Bound
    upper: Bound
    batch: bool | int
    seeded: bool
    workers: int | None
    executor: Executor | None
    timeout: float | None
    out: Folder | None
    resume: bool
    callback: Callback | None
    progress: bool | None
    prior: Prior
    catch: Catch


def optimize(
    maximize: bool,
    function: Callable[..., Any],
    x0: Start,
    config: ConfigLike,
    lower: Bound = None,
    upper: Bound = None,
    batch: bool | int = False,
    seeded: bool = False,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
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
    if batch is True and (workers not in (None, 1) or executor is not None):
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
        Workers(objective, workers, executor, timeout) as pool,
    ):
        advice = "draw only from the seed that seeded=True passes to the objective"
        pool.check_randomness(function, "the objective", advice)
        score = Scorer(pool, objective, form, batch, seeded, first_revision)
        summary = _core.optimize(
            settings,
            run,
            maximize,
            form.shapes,
            start,
            bounds,
            score.whole,
            score.each,
            pool.with_spares,
            score.direct(),
            best,
            mean,
        )
    tables = tables_of(summary, lambda _: form)
    figures = figures_of(summary) | pool.figures()
    return Result(**figures, **tables, best=form.view(best), mean=form.view(mean))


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
        workers: How many evaluations are in flight. Without an executor, so many processes call
            `f`, and by default it runs on this thread. Their number changes no result if `f`
            depends only on its arguments, unless the config is `asynchronous`.
        executor: Any `concurrent.futures.Executor`, or a Dask client, in which `f` is to run.
            `workers` is then by default as many as the executor has.
        timeout: The seconds that a worker may take over one call of `f`.
            After a timeout or the loss of a worker the point runs again, and fails at the fifth.
        out: A folder for the config, metrics, checkpoints and weights.
        resume: Goes on with the run in `out`, or starts it. What `config` leaves out is then as
            that run stored it.
        callback: Gets each generation's `Report`, and stops the run by returning True.
        progress: Shows a bar. By default it does on a terminal and in a notebook.
        prior: Earlier evaluations to start from: a result's `history`, `front` or `archive`, the
            path of a run folder or of a CSV file, or a list of such.
        catch: The exceptions that count as a failed evaluation, and do not end the run.
    """
    return optimize(False, f, x0, config, **known(options, Options))


def maximize(
    f: Callable[..., Any], x0: Start = None, config: ConfigLike = None, **options: Unpack[Options]
) -> Result:
    """Searches for the point at which `f` is highest. It is otherwise the same as `minimize`."""
    return optimize(True, f, x0, config, **known(options, Options))
