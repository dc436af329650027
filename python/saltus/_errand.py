"""Gets a list of items done by workers, of whom any may be lost."""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from queue import Empty, SimpleQueue
from typing import Any

from saltus._executors import Borrowed, succeeded, tries_behind
from saltus._lanes import CannotStart, WorkerDied
from saltus._notices import notice
from saltus._remote import Done, Missing, Parcel, Raised, Reply
from saltus._workers import Workers

TRIES = 5
LOOK_SECONDS = 0.1
GRACE_SECONDS = 1.0  # For results that are on their way when a run ends early.
SILENCE_SECONDS = 2.0  # Beyond the timeout, before a worker that says nothing is suspected.
MOST_PROBES = 20


class Halted(Exception):
    """The run has ended on another thread."""


@dataclass
class Errand:
    items: int
    make: Callable[[int, int], Any]
    """The chunk of `count` items from `first`."""
    done: Callable[[int, int, Any, float], None]
    """Hears `first`, `count`, the result and its seconds. After Ctrl-C it may hear them twice."""
    fail: Callable[[int, str], Any]
    """The result of so many items that cannot be done, for this cause."""
    size: int
    """The most items in a chunk."""
    rigid: bool = False
    """Chunks have exactly that size, and are never split."""
    precious: bool = False
    """Each result is worth waiting a moment for when the run ends early."""
    calls: int = 1
    """Of the user's function for one item, each of which has the whole timeout."""
    in_turn: bool = False
    """It has only one worker, because other errands are under way beside it."""
    parcels: Sequence[Parcel] = ()
    halted: Callable[[], bool] = lambda: False

    def run(self, workers: Workers) -> None:
        """If several chunks raise, the first one's exception comes out."""
        if not workers.here:
            return Spread(self, workers).run()
        shared = [parcel.opened for parcel in self.parcels]
        for first in range(0, self.items, self.size):
            count, start = min(self.size, self.items - first), time.perf_counter()
            result = workers.work(self.make(first, count), *shared)
            self.done(first, count, result, time.perf_counter() - start)


@dataclass(eq=False)
class Share:
    first: int
    count: int
    losses: int = 0
    missing: frozenset[str] = frozenset()  # The parcels that its next task is to carry.
    bounced: bool = False  # It came back for those, and goes out again first.
    sent: float = 0
    limit: float | None = None
    due: float = math.inf
    probes: list[Future[None]] = field(default_factory=list)
    overtaken: bool = False
    via: Borrowed | None = None

    @property
    def on_trial(self) -> bool:
        """Its last try is made alone, so that it is not blamed for another's crash."""
        return self.losses == TRIES - 1


class Spread:
    """One errand under way."""

    def __init__(self, errand: Errand, workers: Workers) -> None:
        self.errand, self.workers = errand, workers
        self.planned = 0  # Items.
        self.fresh: deque[Share] = deque()
        self.again: deque[Share] = deque()
        self.running: dict[Future[Reply], Share] = {}
        self.ended: SimpleQueue[tuple[Future[Reply], float]] = SimpleQueue()
        self.error: tuple[float, BaseException | None] = math.inf, None

    def run(self) -> None:
        try:
            looked = time.perf_counter()
            while self.fill():
                with suppress(Empty):
                    self.take(*self.ended.get(timeout=LOOK_SECONDS))
                if self.errand.halted():
                    raise Halted
                if (now := time.perf_counter()) > looked + LOOK_SECONDS:
                    looked = now
                    self.give_up_on_silent(now)
        finally:
            self.wind_up()
        if self.error[1] is not None:
            raise self.error[1]

    def wind_up(self) -> None:
        for share in (*self.running.values(), *self.again, *self.fresh):
            self.workers.gate.leave(share)
        for future in [future for future in self.running if future.cancel()]:
            del self.running[future]
        deadline = time.monotonic() + GRACE_SECONDS * self.errand.precious
        while self.running and (
            ended := wait(self.running, max(deadline - time.monotonic(), 0), FIRST_COMPLETED).done
        ):
            for future in ended:
                share = self.running.pop(future)
                with suppress(CancelledError):
                    if future.exception() is None and isinstance(reply := future.result(), Done):
                        self.errand.done(share.first, share.count, *reply)

    def fill(self) -> bool:
        """Gives every free worker a share. Returns whether there is any to wait for."""
        room = self.workers.with_spares() if self.errand.precious else self.workers.in_flight()
        if self.errand.in_turn:
            room = 1
        elif self.workers.borrowed is None and not self.errand.precious:
            room *= 2  # Its own processes can start on the next chunk while this one is taken.
        while len(self.running) < room and (share := self.next_share()) is not None:
            self.send(share)
        if self.error[1] is None:
            return bool(self.running or self.again or self.fresh)
        return any(one.first < self.error[0] for one in (*self.running.values(), *self.again))

    def next_share(self) -> Share | None:
        if self.error[1] is not None:
            self.again = deque(share for share in self.again if share.first < self.error[0])
        elif not self.fresh and self.planned < self.errand.items:
            self.plan_round()
        urgent = self.error[1] is not None or (self.again and self.again[0].bounced)
        queue = self.again if urgent or not self.fresh else self.fresh
        if not queue:
            return None
        # One of its own processes never takes another's evaluation down with it.
        if self.workers.lanes is None and not self.workers.gate.enter(queue[0], queue[0].on_trial):
            return None
        return queue.popleft()

    def plan_round(self) -> None:
        """A share for each worker, large enough to be worth sending. Later rounds are no larger."""
        first, left = self.planned, self.errand.items - self.planned
        shares, size = 1, self.errand.size
        if not self.errand.rigid:
            shares = min(self.workers.at_work(), left)
            rounds = max(left / shares // self.workers.pace.worthwhile_items(), 1)
            size = min(math.ceil(left / shares / rounds), size)
        total = min(shares * size, left)
        cuts = [first + total * index // shares for index in range(shares + 1)]
        self.fresh.extend(Share(begin, end - begin) for begin, end in pairwise(cuts))
        self.planned += total

    def send(self, share: Share) -> None:
        limit = self.workers.timeout and self.workers.timeout * self.errand.calls
        if limit is not None and share.count > 1 and not self.errand.rigid:
            limit += 2 * share.count * min(self.workers.pace.item_seconds, limit)
        try:
            chunk = self.errand.make(share.first, share.count)
            future, share.via = self.workers.submit(
                chunk, self.errand.parcels, limit, share.missing
            )
        except BaseException:
            self.workers.gate.leave(share)
            raise
        self.running[future] = share
        share.sent, share.bounced, share.limit = time.perf_counter(), False, limit
        share.probes, share.overtaken = [], False
        watched = share.via is not None and not share.via.in_this_process
        share.due = share.sent + limit + SILENCE_SECONDS if limit and watched else math.inf
        future.add_done_callback(lambda same: self.ended.put((same, time.perf_counter())))

    def take(self, future: "Future[Reply]", when: float) -> None:
        if (share := self.running.get(future)) is None:
            return
        error = CancelledError() if future.cancelled() else future.exception()
        if isinstance(error, CannotStart):
            raise error
        if error is not None:
            what = str(error) if isinstance(error, WorkerDied) else repr(error)[:200]
            self.lose(share, f"its worker was lost: {what}", tries_behind(error), error)
        else:
            self.workers.answered = True
            self.hear(share, future.result(), when)
        self.workers.gate.leave(self.running.pop(future))

    def hear(self, share: Share, reply: Reply, when: float) -> None:
        if isinstance(reply, Done):
            self.errand.done(share.first, share.count, *reply)
            workers = self.workers.at_work()
            self.workers.pace.add(share.count, reply.seconds, when - share.sent, workers)
        elif isinstance(reply, Missing):
            share.missing, share.bounced = share.missing.union(reply.slots), True
            self.again.appendleft(share)
        elif not isinstance(reply, Raised):
            self.lose(share, self.overdue())
        elif share.first < self.error[0]:
            self.error = share.first, reply.exception()

    def overdue(self) -> str:
        return f"it passed the timeout of {self.workers.timeout:g} s"

    def give_up_on_silent(self, now: float) -> None:
        """An executor's worker that is frozen or cut off cannot report its own timeout."""
        for future, share in list(self.running.items()):
            if share.via is None or future.done():
                continue
            if share.via.broken():
                self.lose(share, "its worker was lost")
            elif self.is_silent(share, share.via, now):
                self.workers.abandon(share.via, future)
                self.lose(share, self.overdue())
            else:
                continue
            self.workers.gate.leave(self.running.pop(future))

    @staticmethod
    def is_silent(share: Share, via: Borrowed, now: float) -> bool:
        """A task may only be waiting its turn. Once a later one has ended, it must have begun."""
        if share.overtaken:
            return now > share.due
        if any(map(succeeded, share.probes)):
            share.overtaken, share.due = True, now + (share.limit or 0) + LOOK_SECONDS
        elif now > share.due and len(share.probes) < MOST_PROBES:
            share.probes += via.probe()
            share.due = now + SILENCE_SECONDS * 1.5 ** len(share.probes)
        return False

    def lose(
        self, share: Share, cause: str, tries: int = 1, error: BaseException | None = None
    ) -> None:
        self.workers.mention_loss(cause)
        if share.count > 1 and not self.errand.rigid:
            self.again.extend(Share(share.first + i, 1) for i in range(share.count))
            return
        if not share.on_trial:
            share.losses = min(share.losses + tries, TRIES - 1)
            self.again.append(share)
            return
        if share.via is not None and not (self.workers.answered or share.via.has_answered()):
            raise RuntimeError(
                f"the executor has run no task ({cause}); each worker needs the same Python and "
                "the same Saltus as this process"
            ) from error
        cause = f"{cause}, in the last of {TRIES} tries"
        notice(f"an evaluation counts as a failure, because {cause}")
        self.errand.done(share.first, share.count, self.errand.fail(share.count, cause), 0)
