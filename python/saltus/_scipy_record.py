"""Evaluates points for SciPy's `minimize`: counts them, and keeps the best."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from saltus._arrays import Array
from saltus._scipy_problem import Problem


class Status(IntEnum):
    SUCCESS = 0
    MAXFEV = 1
    MAXITER = 2
    NO_VALUE = 3
    INFEASIBLE = 4
    DIVERGED = 5
    STALLED = 6
    CONFIG = 7
    CALLBACK = 99  # As in SciPy.


class Ended(Exception):
    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Point:
    x: Array
    fun: float
    constraints: Array
    excesses: Array

    @property
    def outputs(self) -> Array:
        return np.concatenate([[self.fun], self.constraints])

    @property
    def failed(self) -> bool:
        return not math.isfinite(self.fun) or bool(np.isnan(self.excesses).any())


class Record:
    """`evaluate` raises `Ended` once a limit is reached. `observe` is called for each iteration."""

    def __init__(
        self, problem: Problem, maxfev: float, maxiter: float, observe: Callable[["Record"], None]
    ) -> None:
        self.problem, self.maxfev, self.maxiter, self._observe = problem, maxfev, maxiter, observe
        self.nfev = self.nit = self._tried = self._observed = 0
        self._iteration = 4 * (len(problem.start) + 1)
        self.slack: Array = np.zeros(len(problem.lowest))
        """The excess that each constraint is allowed."""
        self.sizes: Array = np.ones(len(problem.lowest))
        """Make the constraints' excesses comparable."""
        self.best = self._point(problem.start)
        self.varied = False
        """Whether the objective has had two values."""

    def violation(self, point: Point) -> float:
        if point.failed:
            return math.inf
        if not len(self.slack):
            return 0.0
        with np.errstate(over="ignore"):
            return min(float(((point.excesses - self.slack).clip(0) / self.sizes).sum()), 1e308)

    def evaluate(self, x: Array) -> Point:
        if self._tried - self._observed >= self._iteration:
            self.end_iteration()
        if self._tried + 1 > self.maxfev:
            raise Ended(Status.MAXFEV, f"The limit of {self.maxfev:.0f} evaluations was reached.")
        if self.nit >= self.maxiter:
            raise Ended(Status.MAXITER, f"The limit of {self.maxiter:.0f} iterations was reached.")
        point = self._point(x.clip(self.problem.lower, self.problem.upper))
        if not point.failed:
            self.varied |= point.fun != self.best.fun and not self.best.failed
            if (self.violation(point), point.fun) < (self.violation(self.best), self.best.fun):
                self.best = point
        return point

    def end_iteration(self) -> None:
        if self._tried > self._observed and self.nit < self.maxiter:
            self.nit, self._observed = self.nit + 1, self._tried
            self._observe(self)

    def _point(self, x: Array) -> Point:
        self._tried += 1
        values = self.problem.constraints(x)
        excesses = self.problem.excesses(values)
        if excesses[self.problem.kept].any():
            return Point(x, math.nan, values, excesses)
        self.nfev += 1
        return Point(x, self.problem.objective(x), values, excesses)
