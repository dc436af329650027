"""Spreads a generation's work over processes, through loky."""

import atexit
import copyreg
import math
import os
import signal
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from types import FunctionType
from typing import Any

import numpy as np

from saltus import _core
from saltus._generators import generator_in
from saltus._notices import notice

Work = Callable[[Any], Any]
# Hears a chunk's index, result and seconds as soon as it is done. After Ctrl-C, maybe twice.
Listener = Callable[[int, Any, float], None]

CHUNK_BYTES = 8 << 20
CHUNK_SECONDS = 0.01  # Sending a chunk costs a few percent of this.
GRACE_SECONDS = 1.0  # For results that are on their way when a run ends early.

# In a worker: what it does, first as a pickle.
own_work: bytes | Work = b""


def start_worker(work: bytes, parent: int) -> None:
    global own_work
    own_work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    _core.die_with_parent()
    if os.getppid() != parent:
        os._exit(1)


def do_chunk(chunk: Any) -> tuple[Any, float]:
    global own_work
    if isinstance(own_work, bytes):
        import cloudpickle

        own_work = cloudpickle.loads(own_work)
        atexit.register(getattr(own_work, "close", lambda: None))
    assert callable(own_work)
    start = time.perf_counter()
    try:
        return own_work(chunk), time.perf_counter() - start
    except Exception as error:
        # Pickle would call the class with `args`, which a constructor of the user's may not take.
        kind = type(error)
        if isinstance(kind.__init__, FunctionType) and kind.__reduce__ is Exception.__reduce__:
            copyreg.pickle(kind, lambda same: (rebuilt, (kind, same.args, vars(same))))
        raise


def rebuilt(kind: type[Exception], args: tuple[Any, ...], fields: dict[str, Any]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(fields)
    return error


class Workers:
    """Calls `work` on chunks of items: in this process if `count` is 1, and otherwise in others."""

    def __init__(self, count: int, work: Work) -> None:
        if not isinstance(count, int | np.integer) or not 1 <= count <= 1024:
            raise ValueError(f"workers = {count!r}: must be a whole number from 1 to 1024")
        self.count, self.work = int(count), work
        self.item_seconds = math.inf
        self.pool: Any = None
        if count == 1:
            return
        import cloudpickle
        import loky

        try:
            pickled = cloudpickle.dumps(work)
        except Exception as error:
            raise ValueError(
                f"with workers, the function and all it refers to must be picklable: {error}"
            ) from error
        self.pool = loky.ProcessPoolExecutor(
            self.count, initializer=start_worker, initargs=(pickled, os.getpid())
        )

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self.pool is not None:
            self.pool.shutdown(kill_workers=error is not None)

    def check_randomness(self, function: object, what: str, advice: str) -> None:
        """Gives a notice if the workers would each get a copy of a random generator."""
        if self.pool is not None and (kind := generator_in(function)) is not None:
            notice(
                f"{what} holds a random generator ({kind.__name__}), and each worker gets a copy: "
                f"they may all draw the same numbers, and the run may not repeat; {advice}"
            )

    def chunk_size(self, items: int, item_bytes: int) -> int:
        """Small enough for memory and for an even load, and large enough to be worth sending."""
        size = max(CHUNK_BYTES // item_bytes, 4)
        if self.pool is None:
            return size
        worthwhile = CHUNK_SECONDS / max(self.item_seconds, 1e-9)
        return max(1, math.ceil(min(size, items / self.count, worthwhile)))

    def map(
        self,
        items: int,
        size: int,
        make: Callable[[int, int], Any],
        done: Listener | None = None,
        results: dict[int, Any] | None = None,
    ) -> list[Any]:
        """work(make(first, count)) for each chunk, in order. The earliest exception is raised.

        `results` gets each chunk's result by its index, so it has the finished ones after that too.
        """
        results = {} if results is None else results
        chunks = (make(first, min(size, items - first)) for first in range(0, items, size))
        try:
            seconds = (self.here if self.pool is None else self.spread)(chunks, done, results)
        except BrokenExecutor as error:
            if self.pool is None:
                raise
            raise RuntimeError(f"a worker process died: {error}") from error
        self.item_seconds = seconds / max(items, 1)
        return [results[index] for index in range(len(results))]

    def here(self, chunks: Iterable[Any], done: Listener | None, results: dict[int, Any]) -> float:
        """Returns 0 for the seconds, on which no chunk's size depends here."""
        for index, chunk in enumerate(chunks):
            start = time.perf_counter()
            results[index] = self.work(chunk)
            if done is not None:
                done(index, results[index], time.perf_counter() - start)
        return 0

    def spread(
        self, chunks: Iterable[Any], done: Listener | None, results: dict[int, Any]
    ) -> float:
        """Returns the seconds that the chunks took together."""
        futures: list[Future[tuple[Any, float]]] = []
        running: dict[Future[tuple[Any, float]], int] = {}
        first_failed = math.inf
        # Only a few chunks exist at a time. With a listener each is expensive, so none is queued
        # that a worker would start after a failure.
        most = 2 * self.count if done is None else self.count - 1

        def collect(timeout: float | None = None) -> bool:
            """Waits for at least one chunk. False if none ended in time."""
            nonlocal first_failed
            ended = wait(running, timeout, FIRST_COMPLETED).done
            for future in ended:
                if future.exception() is not None:
                    first_failed = min(first_failed, running[future])
                else:
                    results[running[future]], seconds = future.result()
                    if done is not None:
                        done(running[future], results[running[future]], seconds)
                del running[future]
            return bool(ended)

        try:
            for chunk in chunks:
                futures.append(self.pool.submit(do_chunk, chunk))
                running[futures[-1]] = len(futures) - 1
                while len(running) > most:
                    collect()
                if first_failed < math.inf:
                    break
            while any(index < first_failed for index in running.values()):
                collect()
        finally:
            deadline = time.monotonic() + GRACE_SECONDS
            while done is not None and running and collect(max(deadline - time.monotonic(), 0)):
                pass
        return sum(future.result()[1] for future in futures)
