"""Tables of evaluations: a run's history, front or archive, also as the prior of another."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from saltus import _core
from saltus._arrays import Array
from saltus._forms import Form
from saltus._variables import Variable, variables_of

TABLES = ("history", "front", "archive")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluations:
    """A row for each evaluation, or each member of a front or an archive.

    A number that does not exist is NaN.
    """

    outputs: dict[str, Array]
    """An array for each output, the objectives first. A lone unnamed result is `"fitness"`."""
    feasible: Array
    """Whether each evaluation succeeded and met every constraint."""
    generations: Array
    """0 is what comes before the first generation, such as the start."""
    members: Array
    """In a front or an archive, the row's own number."""
    seconds: Array
    """Only a journal measures these."""
    cells: Array | None = None
    """Only in an archive."""
    _contexts: Array | None = None
    _values: Array
    _form: Form
    _names: Sequence[str]
    _choices: Mapping[str, Sequence[str]]
    _failures: Mapping[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<{len(self)} evaluations of {', '.join(self.outputs)}>"

    def __getstate__(self) -> dict[str, Any]:
        """It names no private class, so that later releases can load it."""
        state = {one.name: getattr(self, one.name) for one in fields(self)}
        form = {one.name: getattr(self._form, one.name) for one in fields(self._form)}
        variables = [astuple(variable) for variable in form.pop("variables").values()]
        return {**state, "_form": form, "variables": variables}

    def __setstate__(self, state: dict[str, Any]) -> None:
        variables = {values[0]: Variable(*values) for values in state.pop("variables")}
        vars(self).update(state, _form=Form(**state["_form"], variables=variables))

    @cached_property
    def points(self) -> Any:
        """The start's form with a first dimension added, or a dict of columns for variables.

        Where a variable's condition did not hold, a number is NaN and a choice is None.
        """
        return self._form.view(self._values.astype(self._form.dtype))

    @cached_property
    def causes(self) -> list[str]:
        """Why each evaluation failed. It is empty for one that did not."""
        return [self._failures.get(row, "") for row in range(len(self))]

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame` with the columns of `evaluations.csv`, and `feasible`."""
        import pandas

        last = {"feasible": self.feasible, "seconds": self.seconds, "cause": self.causes}
        columns: dict[str, Any] = {"generation": self.generations, "member": self.members}
        if self.cells is not None:
            columns["cell"] = self.cells
        taken = {*columns, *last}
        for name, values in zip(self._names, self._values.T, strict=True):
            variable = self._form.variables.get(name)
            column = f"variable {name}" if name in taken or name == "fitness" else name
            columns[column] = values if variable is None else variable.typed(values)
        for name, values in self.outputs.items():
            columns[f"output {name}" if name in taken or name in columns else name] = values
        return pandas.DataFrame({**columns, **last})


def evaluations_of(rows: _core.Evaluations, form: Form) -> Evaluations:
    names, cells = rows.names, rows.cells()
    return Evaluations(
        outputs={name: rows.output(i).copy() for i, name in enumerate(rows.output_names())},
        feasible=np.frombuffer(rows.feasible(), bool).copy(),
        generations=rows.generations().copy(),
        members=rows.members().copy(),
        seconds=rows.seconds().copy(),
        cells=cells.copy() if len(cells) else None,
        _contexts=rows.contexts().copy(),
        _values=rows.points().reshape(-1, len(names)),
        _form=form,
        _names=names,
        _choices=rows.choices,
        _failures=rows.causes(),
    )


def stored_form(rows: _core.Evaluations, config: _core.Config, in_double: bool) -> Form:
    return Form.of_shapes(rows.shapes(), in_double, variables_of(config))


def tables_of(
    summary: _core.Summary, form_of: Callable[[_core.Evaluations], Form]
) -> dict[str, Any]:
    """The fields of a result that are tables."""
    tables = {name: getattr(summary, name) for name in TABLES}
    return {
        n: evaluations_of(rows, form_of(rows)) for n, rows in tables.items() if rows is not None
    }


def load(folder: str | os.PathLike[str], members: bool) -> Evaluations:
    rows, config, in_double = _core.load_evaluations(folder, members)
    return evaluations_of(rows, stored_form(rows, config, in_double))


def load_history(folder: str | os.PathLike[str]) -> Evaluations:
    """The evaluations in a run folder, also while its run is under way."""
    return load(folder, members=False)


def load_members(folder: str | os.PathLike[str]) -> Evaluations:
    """The front or the archive in a run folder, as of its newest checkpoint."""
    return load(folder, members=True)


Source: TypeAlias = Evaluations | str | os.PathLike[str]
Prior: TypeAlias = Source | Iterable[Source] | None


def take_prior(prior: Prior, config: _core.Config) -> list[_core.Evaluations]:
    """Adds the paths to the config, and returns the histories."""
    if prior is None:
        return []
    histories = []
    for source in prior if isinstance(prior, list | tuple) else [prior]:
        if isinstance(source, Evaluations):
            outputs = [(name, np.asarray(one, float)) for name, one in source.outputs.items()]
            histories.append(
                _core.Evaluations(
                    source._names, source._choices, source._values, outputs, source.causes
                )
            )
        elif isinstance(source, str | os.PathLike):
            config.add_prior(Path(source).absolute())
        else:
            raise ValueError(
                "a prior is a result's history, front or archive, or the path of a run folder or a "
                f"CSV file, not a {type(source).__name__}"
            )
    return histories
