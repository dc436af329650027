"""Ask and tell."""

import operator
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from saltus import _core
from saltus._arrays import Array, number, writable
from saltus._config import Config, ConfigLike
from saltus._forms import Bound, Form, Start
from saltus._pickling import from_bytes, saved_bytes
from saltus._results import Report, report_of


class Ticket(NamedTuple):
    """The address of a candidate. Both numbers count from 0."""

    generation: int
    member: int


def address(ticket: Any) -> tuple[int, int]:
    try:
        generation, member = map(operator.index, ticket)
    except (TypeError, ValueError):
        raise ValueError(f"a ticket is (generation, member), not {repr(ticket)[:80]}") from None
    if max(abs(generation), abs(member)) >= 2**63:
        raise ValueError(f"unknown ticket {ticket}")
    return generation, member


class Engine:
    """An evolution strategy for a loop of your own. It maximises unless the config says otherwise.

    `start` is an array or a dict of named arrays, and every point comes back in that form: as
    float32 if it was, and otherwise as float64. It, `lower` and `upper` are as in `minimize`.
    Threads may share an engine, and it can be pickled.
    """

    def __init__(
        self, config: ConfigLike, start: Start = None, *, lower: Bound = None, upper: Bound = None
    ) -> None:
        settings = Config(config)._core
        self._form, flat = Form.of(start, settings.variables())
        bounds = self._form.bounds(lower, upper)
        self._search = _core.Search(settings, self._form.shapes, flat, bounds)

    def ask(self) -> list[Ticket]:
        """This generation's tickets that have not been told yet."""
        return [Ticket(*ticket) for ticket in self._search.ask()]

    def sample(self, ticket: tuple[int, int], out: Array | None = None) -> Any:
        """The ticket's candidate: new, or a view of `out`, which is written in place."""
        if out is None:
            flat = self._form.empty()
        else:
            flat = writable(out, "`out`").reshape(-1)
            expected = (self._form.size,) if self._form.named else tuple(self._form.shapes[0][1])
            if out.shape not in (expected, (self._form.size,)):
                raise ValueError(f"`out` has shape {out.shape}, not {expected}")
        self._search.sample(address(ticket), flat)
        return self._form.view(flat)

    def sample_batch(self, tickets: Iterable[tuple[int, int]]) -> Any:
        """The candidates of several tickets along a first dimension, drawn on all threads."""
        addresses = [address(ticket) for ticket in tickets]
        rows = self._form.empty(len(addresses))
        self._search.sample_rows(addresses, rows)
        return self._form.view(rows)

    def tell(self, ticket: tuple[int, int], fitness: SupportsFloat) -> bool:
        """Records a result, in any order. NaN means that it failed. False if it is too late."""
        return self._search.tell(address(ticket), number(fitness, "the fitness"))

    def update(self) -> Report:
        """Moves the search, once it is `ready`, and starts the next generation."""
        return report_of(self._search.update())

    def ready(self) -> bool:
        """Whether the config's quorum of results has been told; by default, all."""
        return self._search.ready()

    def report(self) -> Report:
        """What the last `update` returned."""
        return report_of(self._search.report())

    def stopped(self) -> bool:
        """Whether a stop rule holds. Nothing prevents going on."""
        return self._search.report().stop_reason != "none"

    def mean(self) -> Any:
        """A copy of the centre of the search."""
        flat = self._form.empty()
        self._search.copy_mean(flat)
        return self._form.view(flat)

    def best(self) -> Any:
        """A copy of the best candidate as of the last `update`, or the start."""
        flat = self._form.empty()
        self._search.copy_best(flat)
        return self._form.view(flat)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes all state atomically, also in the middle of a generation."""
        self._search.save(path)

    @staticmethod
    def load(path: str | os.PathLike[str], config: ConfigLike = None) -> "Engine":
        """Goes on exactly from a checkpoint of either language. One tensor named "x" is an array.

        A `config` changes the saved one, as far as a resume allows: what it leaves out stays.
        """
        engine = Engine.__new__(Engine)
        search = engine._search = _core.Search.load(
            path, None if config is None else Config(config)._core
        )
        named = list(search.shapes) != [("x", search.shapes[0][1])] or not search.shapes[0][1]
        dtype = np.float64 if search.in_double else np.float32
        engine._form = Form(search.shapes, named, dtype).typed_by(search.variables)
        return engine

    def __getstate__(self) -> dict[str, Any]:
        return {"checkpoint": saved_bytes(self.save), "named": self._form.named}

    def __setstate__(self, state: dict[str, Any]) -> None:
        loaded = from_bytes(Engine.load, state["checkpoint"])
        self._search = loaded._search
        self._form = replace(loaded._form, named=state["named"])
