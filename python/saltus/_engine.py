"""Ask and tell."""

import math
import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, SupportsFloat

from saltus import _core
from saltus._arrays import Array, number, writable
from saltus._config import Config, ConfigLike
from saltus._forms import Bound, Form, Start
from saltus._history import Evaluations, evaluations_of
from saltus._notices import notice
from saltus._outputs import Outputs
from saltus._pickling import from_bytes, saved_bytes
from saltus._results import Report, report_of
from saltus._variables import variables_of

# What a checkpoint does not tell. An older pickle has only the first.
PICKLED_FORM = ("named", "order", "buffers", "narrow")


class Ticket(NamedTuple):
    """The address of a candidate. Both numbers count from 0."""

    generation: int
    member: int


class LogEntry(NamedTuple):
    """One line of a serving process's log."""

    fingerprint: int
    """Of the engine that sampled the ticket."""
    ticket: tuple[int, int]
    fitness: float


def address(ticket: Any) -> tuple[int, int]:
    try:
        generation, member = map(operator.index, ticket)
    except (TypeError, ValueError):
        raise ValueError(f"a ticket is (generation, member), not {repr(ticket)[:80]}") from None
    if max(abs(generation), abs(member)) >= 2**63:
        raise ValueError(f"unknown ticket {ticket}")
    return generation, member


def log_line(entry: Any) -> tuple[int, tuple[int, int], float]:
    try:
        fingerprint, ticket, fitness = entry
        mark = operator.index(fingerprint)
    except (TypeError, ValueError):
        raise ValueError(
            f"a log entry is (fingerprint, ticket, fitness), not {repr(entry)[:80]}"
        ) from None
    if not 0 <= mark < 2**64:
        raise ValueError(f"unknown fingerprint {mark}")
    return mark, address(ticket), number(fitness, "the fitness")


class Engine:
    """An evolution strategy for a loop of your own. It maximises unless the config has a
    `goal` that says otherwise, or has an `objective`.

    `start` is an array or a dict of named arrays, and every point comes back in that form. It,
    `lower` and `upper` are as in `minimize`. Threads may share an engine, and it can be pickled.
    """

    def __init__(
        self, config: ConfigLike, start: Start = None, *, lower: Bound = None, upper: Bound = None
    ) -> None:
        settings = Config(config)._core
        self._form, flat = Form.of(start, variables_of(settings), settings.is_first_revision())
        bounds = self._form.bounds(lower, upper)
        self._core = _core.Engine(settings, self._form.shapes, flat, bounds)
        self._outputs = Outputs(*settings.outputs())
        for message in self.notices():
            notice(message)

    def notices(self) -> list[str]:
        """What a new engine has logged, such as that another strategy would suit it better."""
        return self._core.notices()

    def ask(self) -> list[Ticket]:
        """This generation's tickets that have not been told yet."""
        return [Ticket(*ticket) for ticket in self._core.ask()]

    def sample(self, ticket: tuple[int, int], out: Array | None = None) -> Any:
        """The ticket's candidate: new, or a view of `out`, which is written in place."""
        if out is None:
            flat = self._form.empty()
        else:
            flat = writable(out, "`out`").reshape(-1)
            expected = (self._form.size,) if self._form.named else tuple(self._form.shapes[0][1])
            if out.shape not in (expected, (self._form.size,)):
                raise ValueError(f"`out` has shape {out.shape}, not {expected}")
        self._core.sample(address(ticket), flat)
        return self._form.view(flat)

    def sample_batch(self, tickets: Iterable[tuple[int, int]]) -> Any:
        """The candidates of several tickets along a first dimension, drawn on all threads."""
        addresses = [address(ticket) for ticket in tickets]
        rows = self._form.empty(len(addresses))
        self._core.sample_batch(addresses, rows)
        return self._form.view(rows)

    def tell(self, ticket: tuple[int, int], fitness: Any) -> bool:
        """Records a result, in any order. NaN means that it failed. False if it is too late.

        With several outputs, the result is a dict or a sequence of them, as in `minimize`.
        """
        plain = isinstance(fitness, float)
        return self._core.tell(address(ticket), fitness if plain else self._declared(fitness))

    def tell_point(self, point: Any, fitness: Any) -> None:
        """Tells the result of a point that you chose yourself. It is not counted as an evaluation.

        If it is the best so far, it becomes `best` at once, and the next `update` moves the mean
        there unless a candidate has beaten it.
        """
        if isinstance(fitness, Mapping) and (absent := set(self._outputs.names) - fitness.keys()):
            raise ValueError(f"the output {min(absent)!r} is missing")
        outputs = self._declared(fitness)
        self._core.tell_point(
            self._form.flat(point), outputs if isinstance(outputs, list) else [outputs]
        )

    def _declared(self, result: Any) -> float | list[float]:
        read = self._outputs.read(result, "the fitness")
        assert not isinstance(read, str)
        if isinstance(read, dict):
            return [read.get(name, math.nan) for name in self._outputs.names]
        return read

    def tell_log(self, log: Iterable[tuple[int, tuple[int, int], SupportsFloat]]) -> int:
        """Tells what serving processes logged, and returns how many entries were not too late.

        The results of one ticket are averaged. A log with an entry of another search is refused.
        """
        return self._core.tell_log([log_line(entry) for entry in log])

    def fingerprint(self) -> int:
        """Marks this search and generation, for a log. It takes all 64 bits."""
        return self._core.fingerprint()

    def update(self) -> Report:
        """Moves the search, once it is `ready`, and starts the next generation."""
        return report_of(self._core.update())

    def ready(self) -> bool:
        """Whether the config's quorum of results has been told; by default, all."""
        return self._core.ready()

    def report(self) -> Report:
        """What the last `update` returned."""
        return report_of(self._core.report())

    def stopped(self) -> bool:
        """Whether a stop rule holds. Nothing prevents going on."""
        return self._core.report().stop_reason != "none"

    def stop_reason(self) -> str | None:
        """The stop rule that holds, or None."""
        return self.report().stop_reason

    def best_fitness(self) -> float:
        """The fitness of `best`, or NaN while there is none."""
        return self._core.report().best_ever

    def best_outputs(self) -> dict[str, float]:
        """The outputs of `best` that the config declares."""
        return self._core.best_outputs()

    def front(self) -> Evaluations:
        """With several objectives, a copy of the feasible points that no other dominates."""
        return evaluations_of(self._core.front(), self._form)

    def archive(self) -> Evaluations:
        """With descriptors, a copy of the best point of each filled cell."""
        return evaluations_of(self._core.archive(), self._form)

    def feasible(self) -> bool:
        """Whether `best` meets every constraint."""
        return self._core.report().violation == 0

    def layout(self) -> dict[str, tuple[int, ...]]:
        """The shape of each tensor that is searched, by name. A plain array is named "x"."""
        return {name: tuple(shape) for name, shape in self._form.shapes}

    def config(self) -> Config:
        """The engine's config, with every default filled in."""
        return Config(self._core.config().text())

    def started_in_double(self) -> bool:
        """Whether the search gives points in float64. Otherwise it does in float32."""
        return self._core.started_in_double()

    def mean(self) -> Any:
        """A copy of the centre of the search."""
        flat = self._form.empty()
        self._core.mean(flat)
        return self._form.view(flat)

    def best(self) -> Any:
        """A copy of the best candidate as of the last `update`, or the start."""
        flat = self._form.empty()
        self._core.best(flat)
        return self._form.view(flat)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes all state atomically, also in the middle of a generation."""
        self._core.save(path)

    @staticmethod
    def load(path: str | os.PathLike[str], config: ConfigLike = None) -> "Engine":
        """Goes on exactly from a checkpoint of either language. One tensor named "x" is an array.

        A `config` changes the saved one, as far as a resume allows: what it leaves out stays.
        The buffers and the narrower types of a state_dict are only in a pickle.
        """
        engine = Engine.__new__(Engine)
        core = engine._core = _core.Engine.load(
            path, None if config is None else Config(config)._core
        )
        variables = variables_of(core.config())
        engine._form = Form.of_shapes(core.shapes(), core.started_in_double(), variables)
        engine._outputs = Outputs(*core.config().outputs())
        return engine

    def __getstate__(self) -> dict[str, Any]:
        form = {name: getattr(self._form, name) for name in PICKLED_FORM}
        return {"checkpoint": saved_bytes(self.save), **form}

    def __setstate__(self, state: dict[str, Any]) -> None:
        loaded = from_bytes(Engine.load, state["checkpoint"])
        self._core, self._outputs = loaded._core, loaded._outputs
        form = {name: state[name] for name in PICKLED_FORM if name in state}
        self._form = replace(loaded._form, **form)
