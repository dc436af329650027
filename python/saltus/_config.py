"""Configs from text, dicts and files. The schema is the compiled library's alone."""

import os
import re
from collections.abc import Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from saltus import _core
from saltus._arrays import is_real
from saltus._variables import with_spelled_choices

WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def value_text(value: Any, path: list[str]) -> str:
    """The value of the field at `path`, in Protobuf's text format and on one line."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        fields = with_spelled_choices(value) if path == ["variable"] else value
        return f"{{ {fields_text(fields, path)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(value_text(item, path) for item in value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    if is_real(value):
        return str(int(value)) if isinstance(value, Integral) else repr(float(value))
    if isinstance(value, str) and WORD.fullmatch(value) and _core.is_enum(path):
        return value
    if isinstance(value, str | os.PathLike):
        plain = os.fsencode(value)
        return (
            '"'
            + "".join(f"\\{b:03o}" if b < 32 or b > 126 or b in b'"\\' else chr(b) for b in plain)
            + '"'
        )
    raise ValueError(f"{'.'.join(path)} = {value!r}: a config cannot hold a {type(value).__name__}")


def fields_text(fields: Mapping[str, Any], parent: list[str]) -> str:
    for name in fields:
        if not isinstance(name, str) or not WORD.fullmatch(name):
            raise ValueError(
                f"{name!r} is no field's name; nest dicts, as in {{'stop': {{'generations': 5}}}}"
            )
    given = {name: value for name, value in fields.items() if value is not None}
    return " ".join(
        f"{name}: {value_text(value, [*parent, name])}" for name, value in given.items()
    )


class Config:
    """The settings of a run, from text, a nested dict, or the `Path` of a file.

    A `Path` that is only a name, such as "cartpole", may stand for a shipped config.

    Wherever a config is wanted, any of those will do. `str` gives the text back.
    """

    def __init__(self, source: "ConfigLike" = None) -> None:
        self._core: _core.Config
        if isinstance(source, Config):
            self._core = source._core.copy()
        elif isinstance(source, os.PathLike):
            self._core = _core.Config.load(source)
        elif isinstance(source, Mapping):
            try:
                self._core = _core.Config.parse(fields_text(source, []))
            except ValueError as error:
                raise ValueError(str(error).removeprefix("line 1: ")) from None
        elif isinstance(source, str) and re.fullmatch(r"[^:{}#\n]+\.\w+", source):
            raise ValueError(f"a str is a config's text; for a file, pass pathlib.Path({source!r})")
        elif isinstance(source, str | None):
            self._core = _core.Config.parse(source or "")
        else:
            raise ValueError(f"a config is text, a dict or a Path, not a {type(source).__name__}")

    def set(self, path: str, value: Any) -> None:
        """Replaces one field, as in `set("stop.generations", 50)`."""
        self._core.set(path, setting_text(path, value))

    def __str__(self) -> str:
        return self._core.text()

    def __repr__(self) -> str:
        return f"Config({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Config, (str(self),)


def setting_text(path: str, value: Any) -> str:
    """A str is taken as `--set` takes it."""
    return (
        value
        if isinstance(value, str)
        else value_text(value, re.sub(r"\[\d+]", "", path).split("."))
    )


ConfigLike: TypeAlias = Config | str | Mapping[str, Any] | os.PathLike[str] | None
