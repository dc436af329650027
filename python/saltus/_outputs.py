"""Reads what a user's function returns: one number, several in order, or a dict of them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from saltus._arrays import SCALARS, Array, as_array, is_real, is_tensor, number, numbers

# A str is the cause of a failure.
Returned: TypeAlias = float | list[float] | dict[str, float] | str


def recordable(name: Any, value: Any) -> bool:
    return isinstance(name, str) and (
        is_real(value) or isinstance(value, np.ndarray | np.bool_) or is_tensor(value)
    )


def cause_of(error: BaseException) -> str:
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return text[:300].encode(errors="replace").decode()


@dataclass(frozen=True)
class Outputs:
    """The outputs that a config declares."""

    names: Sequence[str]
    has_objective: bool

    def named(self, given: Mapping[Any, Any]) -> dict[str, float]:
        """An undeclared value that is not one number is left out. None stands for a missing one."""
        values = {}
        for name, value in given.items():
            if name in self.names and value is not None:
                values[name] = number(value, f"the output {name!r}")
            elif recordable(name, value):
                with suppress(ValueError):
                    values[name] = number(value, name)
        return values

    def labelled(self, result: Any) -> Any:
        """A named tuple, or pandas' Series or DataFrame, as a dict if it has a declared name."""
        if hasattr(result, "_asdict"):
            entries = result._asdict()
        elif hasattr(result, "items") and not isinstance(result, Mapping):
            entries = dict(result.items())
        else:
            return result
        return entries if entries.keys() & self.names else result

    def require_objective(self, given: Mapping[Any, Any], what: str) -> None:
        if not self.has_objective and self.names[0] not in given:
            raise ValueError(
                f"{what} must be one number, not a dict, unless the config says which entry to "
                f'optimize, as in objective {{ name: "{next(iter(given), "error")}" }}'
            )

    def read(self, result: Any, what: str) -> Returned:
        if isinstance(result, SCALARS):
            return number(result, what)
        if isinstance(result := self.labelled(result), Mapping):
            self.require_objective(result, what)
            return self.named(result)
        if len(self.names) == 1:
            return number(result, what)
        values: list[float] = numbers(result, what).astype(float).reshape(-1).tolist()
        return values[0] if len(values) == 1 else values

    def read_batch(self, result: Any, count: int, what: str) -> Sequence[Returned] | Array:
        """Several outputs that are just the declared ones come as a new matrix."""
        if isinstance(result := self.labelled(result), Mapping):
            self.require_objective(result, what)
            columns = dict(self.columns(result, count))
            if len(self.names) > 1 and columns.keys() == set(self.names):
                return np.column_stack([columns[name] for name in self.names])
            lists = {name: column.tolist() for name, column in columns.items()}
            return [{name: row[i] for name, row in lists.items()} for i in range(count)]
        if (
            isinstance(result, list)
            and len(result) == count
            and isinstance(self.labelled(result[0]), Mapping)
        ):
            return [self.read(one, what) for one in result]
        values, width = numbers(result, what).astype(float, copy=False), len(self.names)
        if values.shape != (count, width) and (width > 1 or values.shape != (count,)):
            wanted = f"; it needs a row of {', '.join(self.names)} for each" if width > 1 else ""
            raise ValueError(
                f"the objective gave shape {values.shape} for a batch of {count}{wanted}"
            )
        return values.copy(order="C") if width > 1 else values.reshape(-1).tolist()

    def columns(self, given: Mapping[Any, Any], count: int) -> list[tuple[str, Array]]:
        columns = []
        for name, column in given.items():
            try:
                values = as_array(column, f"the output {name!r}")
                if values.dtype.kind not in "fiub" or values.shape not in ((count,), (count, 1)):
                    raise ValueError(
                        f"the output {name!r} must be {count} numbers, one for each point of the "
                        f"batch, not {repr(column)[:80]}"
                    )
            except ValueError:
                if name in self.names and column is not None:
                    raise
            else:
                columns.append((str(name), values.astype(float).reshape(-1)))
        return columns
