"""Where a run in Python makes its evaluations: here, in its own processes, or in an executor."""

import math
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from itertools import count
from numbers import Real
from statistics import median
from typing import Any

import numpy as np

from saltus import _core
from saltus._executors import Borrowed
from saltus._generators import generator_in
from saltus._lanes import Lanes, Recipe
from saltus._notices import notice
from saltus._remote import Copies, Label, Parcel, Reply, Work, copies_from, shelf

CHUNK_BYTES = 8 << 20
MOST_PROCESSES = 1024
MOST_IN_FLIGHT = 10_000
SLOW_SECONDS = 1e-3  # As for RunSummary::busy.


def chunk_limit(item_bytes: int) -> int:
    """The most items that a chunk should hold."""
    return max(CHUNK_BYTES // max(item_bytes, 1), 4)


def pickled(work: Work, recipe: Recipe | None = None) -> bytes:
    import cloudpickle

    # A function that goes by value takes its globals along, and misses those of an initializer.
    if recipe is not None and getattr(recipe.initializer, "__module__", None) == "__main__":
        with suppress(Exception):
            if recipe.context.get_start_method() != "loky":
                return pickle.dumps(work)
        notice(
            "the function is copied to the workers with this process's globals, and so does not "
            "see those that the pool's initializer sets; define the function with a plain `def` at "
            "the top level, or move both into a module"
        )
    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise ValueError(
            "with workers, an executor or a timeout, the function runs in another process, so it "
            f"and all it refers to must be picklable: {error}"
        ) from error


class Gate:
    """Lets tasks into an executor side by side, except for those that must run alone."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.inside: set[object] = set()
        self.lone: list[object] = []  # The first is inside, or is the next to be.

    def enter(self, task: object, alone: bool) -> bool:
        with self.lock:
            if alone and task not in self.lone:
                self.lone.append(task)
            if self.lone and (self.inside or self.lone[0] is not task):
                return False
            self.inside.add(task)
            return True

    def leave(self, task: object) -> None:
        with self.lock:
            self.inside.discard(task)
            if task in self.lone:
                self.lone.remove(task)


class Pace:
    """How long items and their journeys take, and how busy the workers have been."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.item_seconds = math.inf
        self.journeys: deque[float] = deque([0.0], maxlen=15)
        self.items, self.worked, self.available = 0, 0.0, 0.0
        self.last: float | None = None
        self.far = False  # Whether the journey of a single item is a notable part of its time.

    def add(self, items: int, seconds: float, round_trip: float, workers: int) -> None:
        with self.lock:
            now, each = time.perf_counter(), seconds / items
            # The first task may have had to compile or to load something.
            fresh = self.items <= 1 or each < self.item_seconds / 30
            self.item_seconds = (
                each if fresh else self.item_seconds + (each - self.item_seconds) / 4
            )
            self.journeys.append(round_trip - seconds)
            if len(self.journeys) == self.journeys.maxlen:
                self.far = self.far or min(self.journeys) > self.item_seconds / 50
            self.available += workers * (seconds if self.last is None else now - self.last)
            self.items, self.worked, self.last = self.items + items, self.worked + seconds, now

    def worthwhile_items(self) -> float:
        """So many make a chunk's journey a twentieth of its work."""
        with self.lock:
            seconds = min(max(20 * median(self.journeys), 0.01), 0.5)
            return max(seconds / max(self.item_seconds, 1e-9), 1)

    def busy(self) -> float:
        slow = self.items > 0 and self.worked >= SLOW_SECONDS * self.items
        return min(self.worked / self.available, 1) if slow else math.nan


class Workers:
    """Has `work` done on chunks of items. Several threads may use it at once."""

    def __init__(
        self, work: Work, workers: int | None, executor: Any, timeout: float | None
    ) -> None:
        most = MOST_PROCESSES if executor is None else MOST_IN_FLIGHT
        if workers is not None and not (
            isinstance(workers, int | np.integer) and 1 <= workers <= most
        ):
            raise ValueError(f"workers = {workers!r}: must be a whole number from 1 to {most}")
        if timeout is not None and not (isinstance(timeout, Real) and 0 < timeout <= 1e9):
            raise ValueError(f"timeout = {timeout!r}: must be a number of seconds above 0, or None")
        self.work, self.timeout = work, None if timeout is None else float(timeout)
        self.workers = None if workers is None else int(workers)
        self.here = executor is None and timeout is None and workers in (None, 1)
        self.pace, self.answered, self.has_lost = Pace(), False, False
        self.borrowed = None if executor is None else Borrowed(executor)
        self.lanes: Lanes | None = None
        self.gate = Gate()
        self.name, self.versions, self.lock = os.urandom(12).hex(), count(1), threading.Lock()
        self.parcel = Parcel(Label(f"{self.name}/work", 0, copies_from), lambda: pickled(work))
        self.outline: Parcel | None = None
        if self.here:
            return
        recipe = None if self.borrowed is None else self.borrowed.recipe()
        if self.borrowed is None or recipe is not None:
            self.parcel.content = pickled(work, recipe)  # Any failure comes before the run begins.
        if self.borrowed is None:
            self.lanes = Lanes(self.workers or 1, self.parcel)

    def __enter__(self) -> "Workers":
        if self.borrowed is not None:
            self.borrowed.greet()
            shelf.own[self.parcel.label.slot] = Copies(self.work.twin())
        return self

    def __exit__(self, *_: object) -> None:
        if self.lanes is not None:
            self.lanes.close()
        if self.borrowed is not None:
            self.borrowed.close()
            shelf.own.pop(self.parcel.label.slot).close()
            shelf.drop(self.name)

    def check_randomness(self, function: object, what: str, advice: str) -> None:
        """Gives a notice if a random generator would be copied to workers, or shared by threads."""
        if self.here or (kind := generator_in(function)) is None:
            return
        fate = (
            "threads draw from it in any order"
            if self.borrowed is not None and self.borrowed.in_this_process
            else "each worker gets a copy: they may all draw the same numbers"
        )
        notice(
            f"{what} holds a random generator ({kind.__name__}), and {fate}, "
            f"and the run may not repeat; {advice}"
        )

    def real_capacity(self) -> int | None:
        if self.lanes is not None:
            return self.lanes.count
        return 1 if self.borrowed is None else self.borrowed.capacity()

    def in_flight(self) -> int:
        """The evaluations to have under way. A cluster with no worker yet gets one to wait for."""
        real = self.real_capacity()
        if self.workers is not None:
            return self.workers
        return min(max(os.cpu_count() or 1 if real is None else real, 1), MOST_IN_FLIGHT)

    def with_spares(self) -> int:
        """Where evaluations travel alone and that takes long, each worker has one more waiting."""
        chosen = self.workers is not None or self.borrowed is None or self.borrowed.in_this_process
        return self.in_flight() * (1 if chosen or not self.pace.far else 2)

    def at_work(self) -> int:
        """Those of them that need not wait for a worker."""
        return min(self.in_flight(), self.real_capacity() or MOST_IN_FLIGHT)

    def sampler(self, outline: Callable[[], bytes]) -> Parcel:
        """For a search whose workers draw the candidates themselves."""
        if self.outline is None:
            content = outline()
            self.outline = Parcel(
                Label(f"{self.name}/outline", 0, _core.RemoteSampler), lambda: content
            )
        return self.outline

    def shared(self, content: bytes) -> Parcel:
        """What the coming chunks have in common, in place of what the earlier ones had."""
        return Parcel(Label(f"{self.name}/shared", next(self.versions), bytes), lambda: content)

    def submit(
        self, chunk: Any, parcels: Sequence[Parcel], limit: float | None, missing: Collection[str]
    ) -> tuple["Future[Reply]", Borrowed | None]:
        """Also returns the executor that got the task, if one did."""
        parcels = [self.parcel, *parcels]
        if self.lanes is None and self.borrowed is not None:
            try:
                return self.borrowed.submit(chunk, parcels, limit, missing), self.borrowed
            except BrokenExecutor as error:
                if not self.replace(self.borrowed, "died, which breaks such a pool for good"):
                    raise RuntimeError(
                        f"the executor is broken ({error}); with `out`, resume the run on another"
                    ) from error
        assert self.lanes is not None
        return self.lanes.submit(chunk, parcels, limit), None

    def abandon(self, via: Borrowed, future: "Future[Reply]") -> None:
        """While the task stays on its worker, a scheduler sends the next one elsewhere."""
        via.abandoned.append(future)
        self.replace(via, "hangs, and only the pool's owner may kill it")

    def replace(self, pool: Borrowed, fate: str) -> bool:
        if (recipe := pool.recipe()) is None:
            return False
        with self.lock:
            if self.lanes is None:
                self.lanes = Lanes(self.at_work(), self.parcel, recipe)
                notice(
                    f"a worker of the process pool {fate}; the run goes on in {self.lanes.count} "
                    "processes of its own, made as the pool's were"
                )
        return True

    def mention_loss(self, cause: str) -> None:
        if not self.has_lost:
            self.has_lost = True
            notice(f"an evaluation runs again, because {cause}; later losses get no such notice")

    def figures(self) -> dict[str, float]:
        """Those of a result that only the workers know."""
        return {} if self.here else {"busy": self.pace.busy()}
