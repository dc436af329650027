"""What a worker does with a task, and what it keeps between tasks."""

import copyreg
import ctypes
import os
import pickle
import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple, Protocol

from saltus import _core

# A run takes up to three, so a worker can serve several runs at once.
MOST_SLOTS = 12


class Work(Protocol):
    """Does a chunk of items. It also gets the values of the task's other parcels."""

    def __call__(self, chunk: Any, /, *shared: Any) -> Any: ...
    def twin(self) -> "Work":
        """The same work, for another thread."""

    def close(self) -> None: ...


class Copies:
    """Lends each thread a copy of the work."""

    def __init__(self, work: Work) -> None:
        self.work, self.idle, self.closed = work, [work], False

    def __call__(self, chunk: Any, *shared: Any) -> Any:
        try:
            work = self.idle.pop()
        except IndexError:
            work = self.work.twin()
        try:
            return work(chunk, *shared)
        finally:
            self.idle.append(work)
            if self.closed:
                self.close()

    def close(self) -> None:
        self.closed = True
        with suppress(IndexError):
            while True:
                self.idle.pop().close()


def copies_from(pickled: bytes) -> Copies:
    from multiprocessing.util import Finalize

    copies = Copies(pickle.loads(pickled))
    Finalize(None, shelf.keep_only, (0,), exitpriority=0)  # Unlike atexit, also after a fork.
    return copies


class Label(NamedTuple):
    slot: str
    version: int
    open: Callable[[bytes], Any]


class Parcel:
    """What many tasks need. A worker keeps it until it gets another version in the same slot."""

    def __init__(self, label: Label, pack: Callable[[], bytes]) -> None:
        self.label, self.pack = label, pack
        self.offers = 0  # The tasks that carried it without being asked to.

    @cached_property
    def content(self) -> bytes:
        return self.pack()

    @cached_property
    def opened(self) -> Any:
        return self.label.open(self.content)


class Process(NamedTuple):
    host: str
    group: int
    pid: int

    @staticmethod
    def this() -> "Process":
        return Process(os.uname().nodename, os.getpgrp(), os.getpid())


class Task:
    """It is no tuple or dataclass, because Dask would search those for tasks of its own."""

    def __init__(
        self, chunk: Any, parcels: Sequence[Parcel], carried: Sequence[Parcel], limit: float | None
    ) -> None:
        self.chunk, self.limit, self.sender = chunk, limit, Process.this()
        self.labels = [parcel.label for parcel in parcels]  # The first is of the work.
        self.contents = {parcel.label.slot: parcel.content for parcel in carried}


class Done(NamedTuple):
    result: Any
    seconds: float


class Missing(NamedTuple):
    slots: list[str]


class TimedOut(NamedTuple):
    pass


class Raised(NamedTuple):
    error: BaseException | bytes
    trace: str

    def exception(self) -> BaseException:
        if isinstance(self.error, BaseException):
            return self.error
        try:
            error: BaseException = pickle.loads(self.error)
        except Exception:
            error = RuntimeError(self.trace.strip().splitlines()[-1])
        error.__cause__ = RuntimeError(f"in a worker:\n{self.trace}")
        return error


Reply = Done | Missing | TimedOut | Raised


class Shelf:
    """The opened parcels of this process, by slot. The one that was used last is at the end."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.lock = threading.Lock()
        self.kept: OrderedDict[str, tuple[int, Any]] = OrderedDict()
        self.own: dict[str, Copies] = {}  # Of this process's runs, whose threads need no pickle.

    def fetch(self, task: Task) -> list[Any] | Missing:
        values, missing = [], []
        with self.lock:
            for slot, version, unpack in task.labels:
                if slot in self.own:
                    values.append(self.own[slot])
                    continue
                if slot not in self.kept or self.kept[slot][0] != version:
                    if slot not in task.contents:
                        missing.append(slot)
                        continue
                    self.kept[slot] = version, unpack(task.contents[slot])
                self.kept.move_to_end(slot)
                values.append(self.kept[slot][1])
            self.keep_only(MOST_SLOTS)
        return Missing(missing) if missing else values

    def keep_only(self, count: int) -> None:
        while len(self.kept) > count:
            if isinstance(value := self.kept.popitem(last=False)[1][1], Copies):
                value.close()

    def drop(self, prefix: str) -> None:
        with self.lock:
            for slot in [slot for slot in self.kept if slot.startswith(prefix)]:
                del self.kept[slot]


shelf = Shelf()
os.register_at_fork(after_in_child=shelf.forget)


def rebuilt(kind: type[Exception], args: tuple[Any, ...], fields: dict[str, Any]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(fields)
    return error


def pickled_error(error: BaseException) -> bytes:
    import cloudpickle

    # Pickle would call the class with `args`, which a constructor of the user's may not take.
    kind = type(error)
    if isinstance(kind.__init__, FunctionType) and kind.__reduce__ is Exception.__reduce__:
        copyreg.pickle(kind, lambda same: (rebuilt, (kind, same.args, vars(same))))
    try:
        return bytes(cloudpickle.dumps(error))
    except Exception:
        return b""


def within(limit: float, call: Callable[[], Done]) -> Done | TimedOut:
    """The process is not ours to kill, so a call that takes too long is left to its own thread."""
    future: Future[Done] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    if wait([future], limit).done:
        return future.result()
    # This ends the thread as soon as it runs Python code again.
    stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
    stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
    return TimedOut()


def shield(sender: Process) -> None:
    """Ctrl-C reaches a terminal's whole process group, and would end the workers in it."""
    this = Process.this()
    if this != sender and (this.host, this.group) == (sender.host, sender.group):
        _core.ignore_ctrl_c()


def perform(task: Task) -> Reply:
    """It raises nothing, so an exception from an executor always means that the task was lost."""
    shield(task.sender)
    try:
        if isinstance(values := shelf.fetch(task), Missing):
            return values
        work, *shared = values

        def call() -> Done:
            start = time.perf_counter()
            return Done(work(task.chunk, *shared), time.perf_counter() - start)

        return call() if task.limit is None else within(task.limit, call)
    except BaseException as error:
        here = task.sender == Process.this()
        return Raised(error if here else pickled_error(error), traceback.format_exc())
