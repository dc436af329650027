"""A config's variables as Python sees them: their types, choices and conditions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array, is_real, numbers

READERS: dict[str, Callable[[str], Any]] = {
    "TEXT": str,
    "INTEGER": int,
    "REAL": float,
    "BOOLEAN": lambda text: text == "True",
    "NONE": lambda text: None,
}


def spelled(choice: Any) -> tuple[str, str]:
    """A choice's text and type, as a config holds them."""
    if isinstance(choice, str):
        return choice, "TEXT"
    if isinstance(choice, bool | np.bool_):
        return str(bool(choice)), "BOOLEAN"
    if isinstance(choice, Integral):
        return str(int(choice)), "INTEGER"
    if is_real(choice):
        return repr(float(choice)), "REAL"
    if choice is None:
        return "None", "NONE"
    raise ValueError(
        f"a choice is text, a number, a boolean or None, not {repr(choice)[:80]}; "
        "give it a name, and look it up in the function"
    )


def listed(choices: Any) -> list[Any]:
    several = isinstance(choices, list | tuple | range | np.ndarray)
    return list(choices) if several else [choices]


def with_spelled_choices(variable: Mapping[str, Any]) -> dict[str, Any]:
    """A variable of a dict config, with every choice as text."""
    fields = dict(variable)
    if isinstance(when := fields.get("when"), Mapping) and "choice" in when:
        fields["when"] = {**when, "choice": [spelled(one)[0] for one in listed(when["choice"])]}
    choices = [] if fields.get("choice") is None else listed(fields["choice"])
    if all(isinstance(choice, str) for choice in choices):
        return fields
    texts, types = zip(*map(spelled, choices), strict=True)
    fields.update(choice=texts, choice_type=types)
    for name in ("start", "start_choice"):
        if name in fields and (fields[name] is not None or None in choices):
            start = fields.pop(name)
            equal = [text for text, one in zip(texts, choices, strict=True) if one == start]
            exact = spelled(start)[0]
            fields["start_choice"] = exact if exact in texts or not equal else equal[0]
    return fields


def read_as(text: str, dtype: np.dtype[Any]) -> float | None:
    """The number that a choice spells, if any, to the precision of `dtype`."""
    if dtype.kind == "b" and text.lower() in ("false", "true"):
        return text.lower() == "true"
    try:
        with np.errstate(over="ignore"):
            return float(dtype.type(float(text)) if dtype.kind == "f" else text)
    except ValueError:
        return None


@dataclass(frozen=True)
class Variable:
    name: str
    integer: bool
    texts: Sequence[str]
    types: Sequence[str]
    start: float
    tests: Sequence[tuple[str, Sequence[float]]]
    """It is active if each of these variables has one of these choices."""

    @cached_property
    def choices(self) -> list[Any]:
        types = self.types or ["TEXT"] * len(self.texts)
        return [READERS[kind](text) for kind, text in zip(types, self.texts, strict=True)]

    def typed(self, values: Array) -> Any:
        """A value as a float, an int or a choice, or an array of such. NaN stands for none."""
        if values.ndim == 0:
            if self.texts:
                return self.choices[int(values)]
            return int(values) if self.integer else float(values)
        absent = np.isnan(values)
        if not self.texts:
            return values.astype(np.int64) if self.integer and not absent.any() else values
        natural = set(self.types) in ({"INTEGER"}, {"REAL"}, {"BOOLEAN"}) and not absent.any()
        table = np.array(self.choices) if natural else np.array([*self.choices, None], object)
        return table[np.where(absent, -1, values).astype(np.int64)]

    def is_active(self, indices: Mapping[str, Any]) -> bool:
        return all(float(indices[name]) in choices for name, choices in self.tests)

    def coded(self, value: Any, what: str) -> Array:
        """A number is an index only where no choice could be taken for a number."""
        what = f"{what} of {self.name!r}"
        if not self.texts:
            return numbers(value, what)
        if isinstance(value, str) or value is None:
            found = [index for index, text in enumerate(self.texts) if text == str(value)]
        else:
            given = numbers(value, what)
            read = [read_as(text, given.dtype) for text in self.texts]
            # The points of an array hold indices, so its start does too.
            if given.ndim > 0 or (not self.types and all(number is None for number in read)):
                return given
            found = [index for index, number in enumerate(read) if number == given.item()]
            if len(found) > 1 and self.types:
                found = [index for index in found if self.texts[index] == spelled(value)[0]]
        if len(found) != 1:
            raise ValueError(f"{what} is {value!r}: it must be one of {self.choices}")
        return np.array(found[0])


def variables_of(config: _core.Config) -> dict[str, Variable]:
    return {fields[0]: Variable(*fields) for fields in config.variables()}
