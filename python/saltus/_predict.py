"""The predictions of a model that was trained on a table."""

import csv
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array
from saltus._runs import Folder, notify


def columns_of(table: Any, features: list[str]) -> dict[str, Any]:
    if hasattr(table, "items"):
        return {str(name): list(column) for name, column in table.items()}
    rows = np.asarray(table, object)
    if rows.ndim != 2 or rows.shape[1] != len(features):
        raise ValueError(
            f"the table has shape {rows.shape}, but needs rows of {', '.join(features)}; "
            "or pass a dict of columns, a DataFrame or the path of a CSV file"
        )
    return dict(zip(features, rows.T, strict=True))


def cell_of(value: Any) -> str:
    """None, NaN and pandas' NA are missing."""
    text = str(value)
    return text if isinstance(value, str) or text not in ("None", "nan", "<NA>", "NaT") else ""


def write_table(columns: dict[str, Any], path: Path) -> None:
    if len({len(column) for column in columns.values()}) != 1:
        raise ValueError("the table needs columns, all of one length")
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        # The numbers keep a row from being blank, which the reader would pass over.
        writer.writerow([*columns, "saltus row"])
        for index, row in enumerate(zip(*columns.values(), strict=True)):
            writer.writerow([*map(cell_of, row), index])


def predict(run: Folder, table: Any, *, probabilities: bool = False, weights: str = "last") -> Any:
    """Applies the model in a run folder to each row of a table, as `saltus predict` does.

    `table` is the path of a CSV file, a DataFrame, a dict of columns, or rows of the features in
    the order of the training table. The result is an array of numbers, or of the classes' names.
    With `probabilities` it is a dict that has an array for each class. `weights` may be "best".
    """
    if weights not in ("last", "best"):
        raise ValueError(f'weights = {weights!r}: must be "last" or "best"')
    model = _core.TablePredictor(Path(run), weights)
    if probabilities and not model.classes:
        raise ValueError("probabilities: the model predicts a number, not a class")
    if isinstance(table, str | os.PathLike):
        rows, notices = model.rows(Path(table), False)
    else:
        with TemporaryDirectory() as folder:
            write_table(columns_of(table, model.features), Path(folder, "table.csv"))
            rows, notices = model.rows(Path(folder, "table.csv"), True)
    for message in notices:
        notify(message)
    first: Array
    first, *chances = np.frombuffer(rows).reshape(-1, 1 + len(model.classes)).T.copy()
    if probabilities:
        return dict(zip(model.classes, chances, strict=True))
    return np.array(model.classes)[first.astype(int)] if model.classes else first
