"""Searches a SciPy problem in attempts, until an answer passes its checks."""

from typing import NoReturn

import numpy as np

from saltus._arrays import Array
from saltus._engine import Engine
from saltus._results import Report
from saltus._scipy_config import Settings
from saltus._scipy_probes import finds_better, measure
from saltus._scipy_record import Ended, Record, Status

FTOL = 1e-11  # That of `cma_es`.
CATOL = 1e-9
ROUNDING = 1e-13
# In units. A search of a wider range would step far beyond what the start suggests.
WIDEST_RANGE = 1e4


def slack_of(record: Record, sizes: Array, catol: float | None) -> Array:
    """It is less for a constraint in tiny units, and more where rounding needs it."""
    if catol is not None:
        return np.full(len(sizes), catol)
    limits = np.nan_to_num([record.problem.lowest, record.problem.highest], posinf=0, neginf=0)
    rounding = ROUNDING * np.maximum(sizes, np.abs(limits).max(axis=0))
    slack: Array = np.maximum(CATOL * np.where(sizes > 0, sizes.clip(max=1), 1), rounding)
    return slack


def attempt(record: Record, settings: Settings, units: Array, number: int) -> Report:
    """Runs an engine from the best point, until the engine stops."""
    problem, start = record.problem, record.best.x
    free = problem.lower < problem.upper
    # Scaling by powers of two is exact, so that a bound can be reached.
    scale = np.exp2(np.round(np.log2(units[free])))
    with np.errstate(over="ignore"):
        lower, middle, upper = (one[free] / scale for one in (problem.lower, start, problem.upper))
        # Of a wide range the engine gets only a near bound. The record keeps to the others.
        wide, below, above = upper - lower > WIDEST_RANGE, middle - lower, upper - middle
    lower[wide & ((below > above) | (below > WIDEST_RANGE))] = -np.inf
    upper[wide & ((below <= above) | (above > WIDEST_RANGE))] = np.inf
    config = settings.of_attempt(problem, record.slack, number, record.maxfev)
    engine, x = Engine(config, middle, lower=lower, upper=upper), start.copy()
    while not engine.stopped():
        tickets = engine.ask()
        for ticket, candidate in zip(tickets, engine.sample_batch(tickets), strict=True):
            x[free] = scale * candidate
            point = record.evaluate(x)
            engine.tell(ticket, point.outputs.tolist() if len(record.slack) else point.fun)
        engine.update()
    return engine.report()


def obey(report: Report, divergences: int) -> None:
    """Raises `Ended` if no further attempt should follow."""
    if report.stop_reason == "target":
        raise Ended(Status.SUCCESS, "The config's `stop.target` was reached.")
    if report.stop_reason in ("generations", "evaluations", "seconds"):
        raise Ended(Status.CONFIG, f"The config's `stop.{report.stop_reason}` was reached.")
    # One divergence may only show that the start was far too small.
    if divergences > 1:
        raise Ended(Status.DIVERGED, "The objective seems to fall without limit.")


def search(record: Record, settings: Settings) -> NoReturn:
    """Raises `Ended`. Its status does not yet say whether the best point is feasible."""
    problem = record.problem
    units, sizes = measure(record, np.zeros(len(problem.start)))
    slack, record.sizes = slack_of(record, sizes[1:], settings.catol), sizes[1:] + (sizes[1:] == 0)
    if (problem.lower == problem.upper).all():
        record.slack = slack
        raise Ended(Status.SUCCESS, "The bounds fix every variable.")
    # Inequalities get slack only if needed, as when two of them leave no room between them.
    record.slack = np.where(problem.lowest == problem.highest, slack, 0)
    tolerance = 10 * (settings.ftol or FTOL) * min(sizes[0], 1)
    number, divergences = -1, 0
    while True:
        number += 1
        before = record.best
        report = attempt(record, settings, units, number)
        divergences += report.stop_reason == "diverged"
        obey(report, divergences)
        best, negligible = record.best, tolerance + 1e-10 * abs(record.best.fun)
        violation = record.violation(best)
        gained = violation < 0.99 * record.violation(before) or (
            violation == 0 and best.fun < before.fun - negligible
        )
        # Any two of these three signs make an answer. An engine may converge far from its best.
        converged = report.stop_reason in ("converged", "flat")
        ended_at_best = abs(report.fitness_best - best.fun) <= 10 * negligible
        unbeaten = number > 0 and not gained
        answered = violation == 0 and converged + ended_at_best + unbeaten >= 2
        if unbeaten and not answered:
            raise Ended(Status.STALLED, "The search made no more progress, but did not converge.")
        if not answered or (slack > CATOL).any():
            # The start may have been much larger than the answer, and needed more slack.
            units, sizes = measure(record, 1e-3 * units)
            slack = np.minimum(slack, slack_of(record, sizes[1:], settings.catol).clip(CATOL))
            record.slack = np.minimum(record.slack, slack) if answered else slack
        if not answered or record.violation(record.best) > 0:
            continue
        if not record.varied and not len(slack):
            raise Ended(Status.STALLED, "The objective had the same value at every point.")
        if record.best.fun >= best.fun - negligible and not finds_better(record, units, negligible):
            raise Ended(Status.SUCCESS, "The search converged.")
