"""What all runs share: the folder, the progress bar, the callback and Ctrl-C."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from saltus import _core
from saltus._config import Config, ConfigLike
from saltus._notices import notice
from saltus._results import Report, report_of

Folder: TypeAlias = str | os.PathLike[str]
Callback: TypeAlias = Callable[[Report], object]
Options = TypeVar("Options", bound=Mapping[str, object])


class Bar:
    def __init__(self, stack: ExitStack) -> None:
        from tqdm import tqdm

        self.stack = stack
        self.test_bar: Any = None
        layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self.bar = stack.enter_context(tqdm(total=1.0, bar_format=layout, dynamic_ncols=True))
        self.test = math.nan
        self.due = 0.0

    def show(self, report: _core.Report) -> None:
        if not math.isnan(report.test_mean):
            self.test = report.test_mean
        if time.monotonic() < self.due and report.stop_reason == "none":
            return
        done = 0 if math.isnan(report.progress) else report.progress
        if self.due == 0:
            self.bar.initial = done  # A resumed run did not get here in no time.
        self.due = time.monotonic() + 0.1
        self.bar.n = done if report.stop_reason == "none" else 1
        score = f"best {report.best_ever:.4g}" if math.isnan(self.test) else f"test {self.test:.4g}"
        score += " (infeasible)" if math.isnan(self.test) and report.violation > 0 else ""
        score += f", mean {report.fitness_mean:.4g}"
        if not math.isnan(report.coverage):
            score = f"coverage {report.coverage:.1%}, score {report.score:.6g}"
        elif not math.isnan(report.hypervolume):
            score = f"front {report.member_count}, hypervolume {report.hypervolume:.6g}"
        self.bar.set_postfix_str(f"generation {report.generation}, {score}")

    def show_test(self, played: int, episodes: int) -> None:
        """For the final test. One that is over at once shows nothing."""
        from tqdm import tqdm

        if self.test_bar is None:
            self.bar.close()
            bar = tqdm(desc="final test", total=episodes, unit="episode", delay=0.3)
            self.test_bar = self.stack.enter_context(bar)
        self.test_bar.update(played - self.test_bar.n)


def config_of_run(config: ConfigLike, out: Folder | None, resume: bool) -> Config:
    """With what a resume inherits, which shapes the points and reaches the workers."""
    settings = Config(config)
    if resume and out:
        settings._core = settings._core.resuming(Path(out).absolute())
    return settings


def notify(message: bytes) -> None:
    notice(message.decode(errors="replace"))


@contextmanager
def hooks(
    out: Folder | None,
    resume: bool,
    callback: Callback | None,
    progress: bool | None,
    prior: Sequence[_core.Evaluations] = (),
) -> Iterator[_core.Hooks]:
    if resume and out is None:
        raise ValueError("resume=True needs the run folder, `out`")
    if callback is not None and not callable(callback):
        raise ValueError(f"the callback must be callable, not {callback!r}")
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # A program with a handler of its own has its own idea of Ctrl-C.
    interruptible = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    with ExitStack() as stack:
        bar = Bar(stack) if progress else None

        def observe(report: _core.Report) -> bool:
            if bar is not None:
                bar.show(report)
            return callback is not None and is_true(callback(report_of(report)))

        # An environment may change the current folder as it is made.
        folder = out and Path(out).absolute()
        yield _core.Hooks(
            folder,
            bool(resume),
            interruptible,
            observe if bar or callback else None,
            notify,
            bar.show_test if bar else None,
            prior,
        )


def is_true(verdict: object) -> bool:
    """Only a boolean, so that a lambda which returns what it logged does not stop the run."""
    return isinstance(verdict, bool | np.bool_) and bool(verdict)


def report(runs: Folder | Iterable[Folder], out: Folder) -> None:
    """Writes one self-contained HTML page about a run folder, or about several together."""
    folders = [runs] if isinstance(runs, str | os.PathLike) else runs
    _core.write_report([Path(folder) for folder in folders], out)


def known(options: Options, kind: type[Options]) -> Options:
    """Refuses a keyword argument that the TypedDict `kind` lacks."""
    if unknown := sorted(options.keys() - kind.__annotations__.keys()):
        raise TypeError(
            f"unknown argument {unknown[0]!r}; there are {', '.join(kind.__annotations__)}"
        )
    return options
