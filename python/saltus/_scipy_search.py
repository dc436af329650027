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
ROUNDING = 1e-12
# In units. A search of a wider range would step far beyond what the start suggests.
WIDEST_RANGE = 1e4


class Precision:
    """What counts as a gain, and as meeting a constraint. Both follow the problem's own sizes.

    `sizes` are how much each output changes near the best point.
    """

    def __init__(self, record: Record, settings: Settings, sizes: Array) -> None:
        self._problem, self._settings = record.problem, settings
        self._worth = min(sizes[0], 1)
        self.slack = self._slack_for(sizes[1:])

    def _slack_for(self, sizes: Array) -> Array:
        """It is less for a constraint in tiny units, and more where rounding needs it."""
        if self._settings.catol is not None:
            return np.full(len(sizes), self._settings.catol)
        limits = np.nan_to_num([self._problem.lowest, self._problem.highest], posinf=0, neginf=0)
        rounding = ROUNDING * np.maximum(sizes, np.abs(limits).max(axis=0))
        slack: Array = np.maximum(CATOL * np.where(sizes > 0, sizes.clip(max=1), 1), rounding)
        return slack

    def negligible(self, fun: float) -> float:
        return float(10 * (self._settings.ftol or FTOL) * self._worth + 1e-10 * abs(fun))

    def follow(self, sizes: Array, feasible: bool) -> None:
        """The start's sizes may have been far from those near the answer."""
        self._worth = min(self._worth or 1, sizes[0]) or self._worth
        if self._settings.catol is None:
            most = np.maximum(self._slack_for(sizes[1:]), CATOL * sizes[1:])
            self.slack = self.slack.clip(0, most.clip(CATOL)) if feasible else self.slack.clip(most)


def attempt(record: Record, settings: Settings, units: Array, number: int, near: bool) -> Report:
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
    config = settings.of_attempt(problem, record.slack, number, near, record.maxfev)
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
    precision, record.sizes = Precision(record, settings, sizes), sizes[1:] + (sizes[1:] == 0)
    if (problem.lower == problem.upper).all():
        record.slack = precision.slack
        raise Ended(Status.SUCCESS, "The bounds fix every variable.")
    # Inequalities get slack only if needed, as when two of them leave no room between them.
    record.slack = np.where(problem.lowest == problem.highest, precision.slack, 0)
    number, divergences, stalls, near = 0, 0, 0, False
    while True:
        before = record.best
        report = attempt(record, settings, units, number, near)
        number, divergences = number + 1, divergences + (report.stop_reason == "diverged")
        obey(report, divergences)
        best = record.best
        violation, negligible = record.violation(best), precision.negligible(best.fun)
        gained = violation < 0.99 * record.violation(before) or (
            violation == 0 and best.fun < before.fun - negligible
        )
        # Any two of these three signs make an answer. An engine may converge far from its best.
        converged = report.stop_reason in ("converged", "flat")
        ended_at_best = abs(report.fitness_best - best.fun) <= 100 * negligible
        unbeaten = number > 1 and not gained
        answered = violation == 0 and sum([converged, ended_at_best, unbeaten]) >= 2
        stalls += unbeaten and not answered
        if stalls >= (1 if violation > 0 else 2):
            raise Ended(Status.STALLED, "The search made no more progress, but did not converge.")
        # A narrower search would not leave a plateau.
        near = report.stop_reason != "flat"
        units, sizes = measure(record, 1e-3 * units if near else units)
        precision.follow(sizes, violation == 0)
        record.slack = np.minimum(record.slack, precision.slack) if answered else precision.slack
        too_coarse = min(negligible, abs(best.fun)) > 1e4 * precision.negligible(best.fun)
        if not answered or too_coarse or record.violation(record.best) > 0:
            continue
        if not record.varied and not len(record.slack):
            raise Ended(Status.STALLED, "The objective had the same value at every point.")
        if record.best.fun >= best.fun - negligible and not finds_better(record, units, negligible):
            raise Ended(Status.SUCCESS, "The search converged.")
