"""An executor of the user's, and what can be learned about the usual kinds."""

import math
import os
import sys
import time
from collections.abc import Collection, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from saltus._lanes import Recipe
from saltus._notices import notice
from saltus._remote import Parcel, Process, Reply, Task, perform, shield

RECOUNT_SECONDS = 1.0
DESERTED_SECONDS = 10.0


def is_dask(thing: object, module: str, name: str) -> bool:
    return isinstance(thing, getattr(sys.modules.get(f"distributed.{module}"), name, ()))


def tries_behind(error: BaseException) -> int:
    """Dask gives a task up only after several of its workers have died."""
    return getattr(error, "allowed_failures", 0) + 1


def succeeded(future: "Future[Any]") -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


class Borrowed:
    """Sends tasks to the executor, and leaves it running."""

    def __init__(self, executor: Any) -> None:
        self.client = executor if is_dask(executor, "client", "Client") else None
        if is_dask(executor, "cfexecutor", "ClientExecutor"):
            self.client = executor._client
        elif self.client is not None:
            executor = executor.get_executor()
        if isinstance(executor, type) or not callable(getattr(executor, "submit", None)):
            raise ValueError(
                f"executor = {repr(executor)[:80]}: must be a concurrent.futures.Executor, "
                "such as ProcessPoolExecutor(), or a Dask client"
            )
        self.executor: Executor = executor
        # Or Dask would hash each task, to share the result among equal ones.
        self.options = {} if self.client is None else {"pure": False}
        self.in_this_process = isinstance(executor, ThreadPoolExecutor)
        self.counted, self.count = -RECOUNT_SECONDS, self.count_workers()
        self.staffed = time.monotonic()  # When it last had a worker.
        self.probes: list[Future[None]] = []
        self.abandoned: list[Future[Any]] = []

    def greet(self) -> None:
        """A pool that forks must do so before the run's folder is locked, or it keeps the lock."""
        for _ in range(0 if self.in_this_process else self.count or 1):
            self.probe()

    def probe(self) -> "list[Future[None]]":
        """A task that takes no time, unless the executor is broken."""
        with suppress(BrokenExecutor):
            self.probes.append(self.executor.submit(shield, Process.this(), **self.options))
            return self.probes[-1:]
        return []

    def has_answered(self) -> bool:
        return any(map(succeeded, self.probes))

    def count_workers(self) -> int | None:
        if self.client is not None:
            return int(sum(self.client.nthreads().values()))
        count = getattr(self.executor, "_max_workers", None)
        return count if isinstance(count, int) else None

    def capacity(self) -> int | None:
        """The tasks that it can run at once just now, if that is known."""
        if time.monotonic() > self.counted + RECOUNT_SECONDS:
            self.counted, self.count = time.monotonic(), self.count_workers()
            if self.count != 0:
                self.staffed = self.counted
            elif self.counted > self.staffed + DESERTED_SECONDS:
                self.staffed = math.inf
                notice("the executor has no worker, so the run waits until one joins")
        return self.count

    def broken(self) -> bool:
        """A standard pool that breaks may never answer a task that it was just given."""
        return getattr(self.executor, "_broken", False) not in (False, None)

    def recipe(self) -> Recipe | None:
        """Of a standard process pool, or of loky's."""
        fields = vars(self.executor)
        context = fields.get("_mp_context", fields.get("_context"))
        if context is None or "_initargs" not in fields:
            return None
        return Recipe(context, fields["_initializer"], fields["_initargs"])

    def submit(
        self, chunk: Any, parcels: Sequence[Parcel], limit: float | None, missing: Collection[str]
    ) -> "Future[Reply]":
        """No task can be addressed to a worker, so a worker asks for the parcels that it lacks."""
        carried = [one for one in parcels if one.label.slot in missing]
        # When a new version begins, all workers are idle, and so each gets one of its first tasks.
        for parcel in parcels:
            fresh = parcel.label.version > 0 and parcel.offers < (self.count or os.cpu_count() or 1)
            if fresh and not missing:
                parcel.offers += 1
                carried.append(parcel)
        return self.executor.submit(perform, Task(chunk, parcels, carried, limit), **self.options)

    def close(self) -> None:
        for future in (*self.probes, *self.abandoned):
            future.cancel()
