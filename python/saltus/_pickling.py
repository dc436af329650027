"""An object is pickled as the file that it saves, so a pickle lasts as long as that format."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def saved_bytes(save: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, "state"))
        return Path(folder, "state").read_bytes()


def from_bytes(load: Callable[[Path], T], data: bytes) -> T:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "state").write_bytes(data)
        return load(Path(folder, "state"))
