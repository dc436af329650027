"""What a generation and a run give back."""

import math
import operator
from dataclasses import dataclass, field, fields
from typing import Any

from saltus import _core
from saltus._history import TABLES, Evaluations
from saltus._notebook import result_html
from saltus._policy import Policy


@dataclass(frozen=True, kw_only=True)
class Report:
    """The state after a generation. A figure that does not exist is NaN."""

    generation: int
    evaluations: int
    steps: int
    failures: int
    too_late: int
    restarts: int
    seconds: float
    best_ever: float
    fitness_mean: float
    """Of this generation's candidates, as is `fitness_best`."""
    fitness_best: float
    sigma: float
    test_mean: float
    test_std: float
    progress: float
    """From 0 to 1, toward the nearest limit."""
    stop_reason: str | None
    """None while the run goes on."""
    stop_detail: str
    """If `cma_es` gave that reason, its criterion, such as `"tol_fun"`."""
    violation: float = 0.0
    """How far the point of `best_ever` is from meeting the constraints. 0 means that it does."""
    test_violation: float = 0.0
    standard_error: float = math.nan
    """With `noisy`, that of `best_ever`, if this generation evaluated only the mean."""
    member_count: int = 0
    """Of the front or the archive."""
    hypervolume: float = math.nan
    """Of a front. One that is large and has many objectives is measured only now and then."""
    coverage: float = math.nan
    """The share of an archive's cells that are filled."""
    score: float = math.nan
    """The sum of its members' leads over the worst fitness."""
    out_of_range: int = 0
    """The evaluations so far that had a descriptor outside its range."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    stop_reason: str
    """Such as `"generations"`, `"target"` or `"diverged"`."""
    generations: int
    evaluations: int
    failures: int
    steps: int
    seconds: float
    best_fitness: float
    restarts: int
    stop_detail: str
    strategy: str = ""
    """As a config names it."""
    explanation: str = ""
    """Why the run ended, with the setting that would change that."""
    outputs: dict[str, float] = field(default_factory=dict)
    """At the best point, or of a policy in its final test."""
    feasible: bool = True
    """Whether those outputs meet every constraint."""
    violated: list[str] = field(default_factory=list)
    """The names of the constraints that they break."""
    history: Evaluations | None = field(default=None, compare=False)
    """Every evaluation, if there is a journal, a small `stop.evaluations` or `history: true`."""
    standard_error: float = math.nan
    """With `noisy`, that of `best_fitness`."""
    front: Evaluations | None = field(default=None, compare=False)
    """With several objectives, the feasible points that no other dominates."""
    archive: Evaluations | None = field(default=None, compare=False)
    """With descriptors, the best point of each filled cell."""
    hypervolume: float = math.nan
    """As in a `Report`, and so are the next three."""
    coverage: float = math.nan
    score: float = math.nan
    out_of_range: int = 0
    reference: list[float] = field(default_factory=list)
    """The point from which the hypervolume is measured."""
    worst_fitness: float = math.nan
    """The fitness from which the score is measured."""
    busy: float = field(default=math.nan, compare=False)
    """The share of the workers' time that went into evaluations. NaN if those are very quick."""
    _maximizes: bool = field(default=False, repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An older pickle lacks these.
        vars(self).update({"outputs": {}, "violated": [], "reference": [], **state})

    def _headline(self) -> str:
        if self.front is not None:
            return f"A front of {len(self.front):,}, with the hypervolume {self.hypervolume:.6g},"
        if self.archive is not None:
            return f"An archive with {self.coverage:.1%} coverage and the score {self.score:.6g}"
        error = "" if math.isnan(self.standard_error) else f" ± {self.standard_error:.2g}"
        return f"Best {self.best_fitness:.6g}{error}"


@dataclass(frozen=True, kw_only=True)
class Result(Summary):
    """How `minimize` or `maximize` ended. Its points have the form of the start."""

    best: Any
    """The point that gave `best_fitness`. It is infeasible only if every point was."""
    mean: Any
    """Where the search ended. It is a front's most balanced member, and an archive's best."""

    def _repr_html_(self) -> str:
        return result_html(self, self.best, self._headline(), self._maximizes)


@dataclass(frozen=True, kw_only=True)
class TrainResult(Summary):
    """How `train` ended."""

    test_fitness: float
    """The final weights on `final_test_episodes` fresh episodes, or on held-out rows."""
    test_std: float
    best: dict[str, Any] | None
    """The best point of a function or a command that has variables, by name."""
    _policies: tuple[Policy, Policy] | None

    def _repr_html_(self) -> str:
        tested = self._policies is not None and self.front is None and self.archive is None
        score = f"Final test {self.test_fitness:.6g}" if tested else self._headline()
        return result_html(self, self.best, score, self._maximizes)

    @property
    def policy(self) -> Policy:
        """The final weights."""
        return self._policy(0)

    @property
    def best_policy(self) -> Policy:
        """The weights that tested best during training."""
        return self._policy(1)

    def member_policy(self, member: int) -> Policy:
        """The policy in a row of `front` or `archive`."""
        members = self.archive if self.front is None else self.front
        if members is None or members._contexts is None:
            raise ValueError("this run has no front or archive")
        if not 0 <= operator.index(member) < len(members):
            raise ValueError(f"there is no member {member}; the {len(members)} are numbered from 0")
        context = members._contexts.reshape(len(members), -1)[member]
        return Policy(self.policy._core.with_weights(members._values[member].astype("f"), context))

    def _policy(self, index: int) -> Policy:
        if self._policies is None:
            raise AttributeError(
                "this task trains no policy; with `out`, its weights are in that folder"
            )
        return self._policies[index]


REPORT_FIELDS = [one.name for one in fields(Report)]
read_report = operator.attrgetter(*REPORT_FIELDS)
SUMMARY_FIELDS = {one.name for one in fields(Summary)} - set(TABLES)


def report_of(report: _core.Report) -> Report:
    # A frozen class's own __init__ would take longer than a small generation does.
    made = object.__new__(Report)
    figures = vars(made)
    figures.update(zip(REPORT_FIELDS, read_report(report), strict=True))
    if figures["stop_reason"] == "none":
        figures["stop_reason"] = None
    return made


def figures_of(summary: _core.Summary) -> dict[str, Any]:
    # The run has saved. This is for an objective that swallowed Python's own exception.
    if summary.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return {name: getattr(summary, name.lstrip("_")) for name in SUMMARY_FIELDS}
