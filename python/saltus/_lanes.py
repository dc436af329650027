"""Worker processes of Saltus's own. Each can die, or be killed, without harm to the others."""

import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NamedTuple

from saltus import _core
from saltus._remote import Label, Parcel, Raised, Reply, Task, TimedOut, perform, shelf

FAILED_STARTS = 10  # In a row, after which a lane gives up.
LOOK_SECONDS = 0.1  # A dead process may have left its end of the pipe to a child.
CLOSE_SECONDS = 10


class Recipe(NamedTuple):
    """How to make the processes of a pool."""

    context: Any
    initializer: Callable[..., object] | None = None
    arguments: tuple[Any, ...] = ()


class Order(NamedTuple):
    future: "Future[Reply]"
    chunk: Any
    parcels: Sequence[Parcel]
    limit: float | None


class WorkerDied(Exception):
    pass


class CannotStart(RuntimeError):
    pass


def serve(
    pipe: Connection, initializer: Callable[..., object] | None, arguments: tuple[Any, ...]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    _core.die_with_parent()
    if initializer is not None:
        initializer(*arguments)
    with suppress(EOFError, ConnectionError):
        # Loading the work may take long, so it comes first and does not count against a timeout.
        first = pipe.recv()
        try:
            shelf.fetch(first)
        except Exception:
            pipe.send(False)  # It fails again in the first task, which can report that.
        else:
            pipe.send(True)
        while (task := pipe.recv()) is not None:
            pipe.send(perform(task))
    shelf.keep_only(0)


class Lane:
    """A thread that keeps one process alive, and passes orders to it."""

    def __init__(self, lanes: "Lanes") -> None:
        self.lanes = lanes
        self.process: Any = None
        self.pipe: Connection | None = None
        self.held: dict[str, Label] = {}
        self.idle = False
        self.settled = threading.Event()  # Its first start is over, for better or worse.
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()

    def run(self) -> None:
        order = None
        try:
            self.revive()
            while (order := self.lanes.orders.get()) is not None:
                self.revive()
                if order.future.set_running_or_notify_cancel():
                    self.carry_out(order)
                order = None
                self.revive()
        except Exception as error:
            self.settled.set()
            while (order := order or self.lanes.orders.get()) is not None:
                if order.future.running() or order.future.set_running_or_notify_cancel():
                    order.future.set_exception(CannotStart(f"no worker can be started: {error}"))
                order = None
        finally:
            self.retire()

    def revive(self) -> None:
        failures = 0
        while not self.lanes.closed and not (self.process is not None and self.process.is_alive()):
            try:
                self.start()
            except WorkerDied:
                if (failures := failures + 1) == FAILED_STARTS:
                    raise
        self.idle = True
        self.settled.set()

    def start(self) -> None:
        self.idle = False
        context, initializer, arguments = self.lanes.recipe
        if self.pipe is not None:
            self.pipe.close()
        with self.lanes.starting:  # Or another lane's fork could inherit the far end.
            if self.lanes.closed:
                return
            self.pipe, far = context.Pipe()
            with far:
                process = context.Process(target=serve, args=(far, initializer, arguments))
                process.start()
            self.process, self.held = process, {}
        if not self.exchange(self.task(None, [self.lanes.work])):
            self.held = {}

    def task(self, chunk: Any, parcels: Sequence[Parcel]) -> Task:
        carried = [one for one in parcels if self.held.get(one.label.slot) != one.label]
        self.held.update((one.label.slot, one.label) for one in parcels)
        return Task(chunk, parcels, carried, None)

    def exchange(self, task: Task) -> Any:
        assert self.pipe is not None
        with suppress(EOFError, OSError):
            self.pipe.send(task)
            while not self.pipe.poll(LOOK_SECONDS):
                if not self.process.is_alive():
                    break
            else:
                return self.pipe.recv()
        self.process.join(LOOK_SECONDS)
        self.kill()
        raise WorkerDied(ending_of(self.process.exitcode))

    def carry_out(self, order: Order) -> None:
        self.idle = False
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self.kill()

        timer = None if order.limit is None else threading.Timer(order.limit, expire)
        if timer is not None:
            timer.start()
        reply: Reply | WorkerDied
        try:
            reply = self.exchange(self.task(order.chunk, order.parcels))
        except WorkerDied as error:
            reply = TimedOut() if expired.is_set() else error
        finally:
            if timer is not None:
                timer.cancel()
                timer.join()
        self.idle = True
        if isinstance(reply, Raised):  # Perhaps from opening a parcel.
            self.held = {}
        if isinstance(reply, WorkerDied):
            order.future.set_exception(reply)
        else:
            order.future.set_result(reply)

    def kill(self) -> None:
        """With any programs that it has started."""
        from loky.backend.utils import kill_process_tree

        if self.process is not None and self.process.is_alive():
            kill_process_tree(self.process)

    def retire(self) -> None:
        if self.process is None or self.pipe is None:
            return
        with self.pipe, suppress(OSError):
            self.pipe.send(None)
        self.process.join(CLOSE_SECONDS)
        self.kill()


def ending_of(status: int | None) -> str:
    if status is not None and status < 0:
        return f"the process got signal {-status} ({signal.strsignal(-status)})"
    return f"the process exited with status {status}"


class Lanes:
    """They start with the first order, and take orders from one queue."""

    def __init__(self, count: int, work: Parcel, recipe: Recipe | None = None) -> None:
        from loky.backend import get_context

        self.count, self.work, self.recipe = count, work, recipe or Recipe(get_context("loky"))
        self.orders: SimpleQueue[Order | None] = SimpleQueue()
        self.starting, self.opening = threading.Lock(), threading.Lock()
        self.lanes: list[Lane] = []
        self.closed = False

    def capacity(self) -> int:
        return self.count

    def submit(self, chunk: Any, parcels: Sequence[Parcel], limit: float | None) -> "Future[Reply]":
        with self.opening:
            if not self.lanes:
                self.lanes.extend(Lane(self) for _ in range(self.count))
                for lane in self.lanes:
                    lane.settled.wait()
        order = Order(Future(), chunk, parcels, limit)
        self.orders.put(order)
        return order.future

    def close(self) -> None:
        with self.starting:
            self.closed = True
        for lane in self.lanes:
            if not lane.idle:
                lane.kill()
            self.orders.put(None)
        for lane in self.lanes:
            lane.thread.join()
