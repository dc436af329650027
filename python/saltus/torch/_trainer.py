"""A run whose loop you turn yourself."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from types import TracebackType
from typing import Any, TypeAlias
from weakref import WeakMethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from saltus import _core
from saltus._config import Config, ConfigLike
from saltus._notebook import result_html
from saltus._notices import notice
from saltus._results import Report, Summary, figures_of, report_of
from saltus._runs import Callback, Folder, hooks
from saltus.torch import _module
from saltus.torch._axes import Unchecked
from saltus.torch._interrupts import Delay
from saltus.torch._keeper import Keeper
from saltus.torch._members import Members, on_host, table_of
from saltus.torch._noise import Noise, Prefetcher
from saltus.torch._omens import Omens
from saltus.torch._ranks import ranks_of
from saltus.torch._stand_in import StandIn
from saltus.torch._values import Unbatchable
from saltus.torch._weights import Weight, shape_of, weights_of

Reward: TypeAlias = Callable[[Members], Any]
Test: TypeAlias = Callable[[nn.Module], Any]
LEAST_NOISE_MEMORY = 8 << 20


@dataclass(frozen=True, kw_only=True)
class Result(Summary):
    """How a module's run ended. The module itself holds the trained weights."""

    test_fitness: float
    """The mean of what `test` last returned, or NaN. `test_std` is its standard deviation."""
    test_std: float

    def _repr_html_(self) -> str:
        tested = not np.isnan(self.test_fitness)
        score = f"Last test {self.test_fitness:.6g}" if tested else self._headline()
        return result_html(self, None, score, self._maximizes)


class Trainer:
    """Trains a module in place. It takes the options of `maximize`, and maximises by default.

    Call `step` for each generation, or `ask`, `tell` and `update`. Use it in a `with` block or
    call `finish`, so that the run is saved and its folder is released.
    """

    def __init__(
        self,
        model: nn.Module,
        config: ConfigLike = None,
        *,
        parameters: str | Iterable[str] | None = None,
        batch: int = 64,
        test: Test | None = None,
        out: Folder | None = None,
        resume: bool = False,
        callback: Callback | None = None,
        progress: bool | None = False,
        group: Any = None,
        noise_memory: int | None = None,
        _maximize: bool | None = None,
    ) -> None:
        _module.require_module(model)
        require_count("batch", batch)
        require_count("noise_memory", 1 if noise_memory is None else noise_memory)
        for name, hook in (("test", test), ("callback", callback)):
            if hook is not None and not callable(hook):
                raise ValueError(f"the {name} must be callable, not {hook!r}")
        chosen = _module.choose_parameters(model, parameters)
        self._modes = {
            name: one for name, one in model.named_modules() if _module.differs_in_training(one)
        }
        _module.require_evaluation_mode(self._modes)
        ranks = ranks_of(group, next(iter(chosen.values())).device)
        self._callback: Any = callback
        self._test: Any = test
        self._delay = Delay()
        self._result: Result | None = None
        self._asked: list[Members] = []
        self._told: dict[int, NDArray[np.float64]] = {}
        with ExitStack() as stack:
            shown = progress if ranks is None or ranks[0] == 0 else False
            observer = None if callback is None else weakly(self._observe)
            self._search = _core.WeightlessSearch(
                Config(config)._core,
                [(name, shape_of(one)) for name, one in chosen.items()],
                stack.enter_context(hooks(out, resume, observer, shown)),
                _maximize,
                None if test is None else weakly(self._run_test),
                _module.typical_size(chosen.values()),
                ranks,
            )
            stack.push(partial(abandon_on_error, self._search))
            self._plan = self._search.plan()
            weights = weights_of(self._plan, chosen)
            self._keeper = Keeper(self._plan.rule, weights, logged=bool(out or ranks))
            self._buffers = _module.buffer_stamps(model) if out else {}
            self._stand_in = StandIn(model, weights)
            self._batch = max(1, batch - batch % 2) if self._plan.mirrored else batch
            size = sum(one.nbytes for one in model.parameters())
            self._noise_memory = noise_memory or max(LEAST_NOISE_MEMORY, size // 8)
            self._prefetcher = prefetcher_for(weights)
            if self._prefetcher is not None:
                stack.callback(self._prefetcher.close)
                self._noise_memory //= 2
            checksum = _module.checksum(model) if out or ranks else 0
            self._search.start(self._keeper.for_search(checksum))
            # One process's share of the members may tie by chance.
            self._omens = Omens() if ranks is None else None
            self._first_generation = self._search.report().generation
            self._stack: ExitStack | None = stack.pop_all()

    def config(self) -> Config:
        """With every default filled in."""
        config = Config()
        config._core = self._plan.config()
        return config

    def report(self) -> Report:
        return report_of(self._search.report())

    def stopped(self) -> bool:
        """Whether a stop rule or the callback has ended the run."""
        return self._search.stopped

    def step(self, reward: Reward) -> Report:
        """Scores one generation with `reward`, and takes the step."""
        if not callable(reward):
            raise ValueError(f"the reward must be callable, not {reward!r}")
        self._told.clear()
        try:
            self._score(reward)
        except Unbatchable as cause:
            self._batch = 1
            self._told.clear()
            reason = str(cause)
        else:
            return self.update()
        self._score(reward)
        notice(f"the members are scored one at a time, which is slow, because {reason}")
        return self.update()

    def ask(self) -> Iterator[Members]:
        """This process's members of the generation, in groups of at most `batch`."""
        self._require_running()
        _module.require_evaluation_mode(self._modes)
        self._keeper.require_untouched()
        generation = self._search.report().generation
        first, count = self._search.share()
        share = range(first, first + count)
        groups = [share[start : start + self._batch] for start in range(0, count, self._batch)]
        turns = [(generation, group) for group in groups] + [(generation + 1, groups[0])]
        return map(self._members, turns, turns[1:])

    def tell(self, members: Members, rewards: Any) -> None:
        """`rewards` has the shape [members] or [members, rows]. NaN marks a failed member."""
        self._require_running()
        members._require_current()
        if members._stand_in is not self._stand_in:
            raise ValueError("these members belong to another Trainer")
        table = table_of(rewards, len(members))
        other = next(iter(self._told.values()), table[0])
        if len(other) != table.shape[1]:
            raise ValueError(
                f"these members have {table.shape[1]} rewards each, but others have {len(other)}; "
                "all members of a generation must be scored on the same rows"
            )
        self._told.update(zip(members.indices, table, strict=True))

    def update(self) -> Report:
        """Takes the step, once every member has its reward."""
        self._require_running()
        if self._stand_in.batch is not None:
            raise ValueError("leave the `with members:` block before you call update")
        first, count = self._search.share()
        if len(self._told) < count:
            raise ValueError(f"only {len(self._told)} of the {count} members have a reward")
        self._keeper.require_untouched()
        self._keeper.require_same_samples()
        table = np.array([self._told[member] for member in range(first, first + count)])
        for members in self._asked:
            members._outdated = True
        self._asked, self._told = [], {}
        self._stand_in.checks_every_call = False
        if self._search.report().generation == self._first_generation:
            self._mention_unused()
            self._mention_buffers()
        if self._omens is not None:
            self._omens.observe(table)
        try:
            with self._delay:
                self._search.update(table, table.shape[1])
        except BaseException as error:
            self._close(error)
            raise
        return self.report()

    def finish(self) -> Result:
        """Saves the run, and releases its folder."""
        if self._result is None:
            self._require_running()
            self._mention_buffers()
            summary = self._search.finish()
            self._close(None)
            self._result = Result(
                **figures_of(summary), test_fitness=summary.test_fitness, test_std=summary.test_std
            )
        return self._result

    def __enter__(self) -> "Trainer":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is None and self._stack is not None:
            self.finish()
        self._close(error)

    def _members(self, turn: tuple[int, range], following: tuple[int, range]) -> Members:
        noise = Noise(self._plan, *turn, self._noise_memory)
        if self._prefetcher is not None and noise.count > 1:
            noise = self._prefetcher.exchange(noise, Noise(self._plan, *following, noise.limit))
        self._asked.append(Members(self._stand_in, noise))
        return self._asked[-1]

    def _score(self, reward: Reward) -> None:
        def rewards_of(members: Members) -> NDArray[np.float64]:
            with members._as_module():
                return table_of(reward(members), len(members))

        for members in self.ask():
            try:
                try:
                    self.tell(members, rewards_of(members))
                except Unchecked:
                    self._stand_in.checks_every_call = True
                    self.tell(members, rewards_of(members))
            finally:
                self._stand_in.checks_every_call = False
                members._noise.forget()

    def _mention_unused(self) -> None:
        weights = self._keeper.weights
        unused = [one.name for one in weights if one not in self._stand_in.used]
        if len(unused) == len(weights):
            notice("the reward did not use any trained parameter, so the run cannot learn")
        elif unused:
            others = f" and {len(unused) - 1} more" if len(unused) > 1 else ""
            notice(
                f"the first generation did not use {unused[0]}{others}; a parameter that is never "
                "used only drifts, and is better left out of `parameters`"
            )

    def _mention_buffers(self) -> None:
        now = _module.buffer_stamps(self._stand_in.model) if self._buffers else {}
        if changed := [name for name, stamp in self._buffers.items() if now.get(name) != stamp]:
            self._buffers = {}
            notice(
                f"the buffer {changed[0]} changed during the run, but a resume or a load restores "
                "only parameters; save the model itself to keep its buffers"
            )

    def _observe(self, report: Report) -> object:
        self._delay.release()
        return self._callback(report)

    def _run_test(self) -> tuple[float, float]:
        self._delay.release()
        return tested(self._test, self._stand_in.model)

    def _close(self, error: BaseException | None) -> None:
        stack, self._stack = self._stack, None
        if stack is not None:
            self._stand_in.restore()
            stack.__exit__(None if error is None else type(error), error, None)

    def _require_running(self) -> None:
        if self._stack is None:
            raise ValueError("the run has ended; start a new Trainer, or resume it from its folder")


def weakly(method: Callable[..., Any]) -> Callable[..., Any]:
    """Python's collector cannot see a cycle that leads through the compiled search."""
    reference: Callable[[], Any] = WeakMethod(method)
    return lambda *args: reference()(*args)


def abandon_on_error(
    search: _core.WeightlessSearch, kind: object, error: BaseException | None, trace: object
) -> None:
    if error is not None:
        search.abandon(f"{type(error).__name__}: {error}")


def require_count(name: str, value: object) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(f"`{name}` must be a whole number from 1, not {value!r}")


def prefetcher_for(weights: list[Weight]) -> Prefetcher | None:
    """On the CPU a thread would only take a core from the module."""
    return Prefetcher(weights) if any(not one.mean.is_cpu for one in weights) else None


def tested(test: Test, model: nn.Module) -> tuple[float, float]:
    with torch.no_grad():
        scores = test(model)
    try:
        values = np.array(on_host(scores), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the test must return a number, or one for each row: {error}") from None
    if values.size == 0:
        raise ValueError("the test returned no score")
    return float(values.mean()), float(values.std())
