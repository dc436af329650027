"""The predictions of a model that was trained on a table."""

import csv
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from saltus import _core
from saltus._arrays import Array
from saltus._runs import Folder, notify

ROW_COLUMN = "saltus row"


def cells_of(column: Any) -> list[Any]:
    if isinstance(column, Mapping):  # By the rows' labels, as pandas' `to_dict` gives it.
        return list(column.values())
    if hasattr(column, "to_pylist"):  # Arrow's cells are not plain values.
        return list(column.to_pylist())
    return [column] if np.ndim(column) == 0 else list(column)


def columns_of(table: Any, features: list[str]) -> dict[str, Any]:
    if hasattr(table, "items"):
        return {str(name): cells_of(column) for name, column in table.items()}
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    if names := names or getattr(getattr(table, "dtype", None), "names", None):
        return {str(name): cells_of(table[name]) for name in names}
    if isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
        names = dict.fromkeys(name for row in table for name in row)
        return {str(name): [row.get(name) for row in table] for name in names}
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
        writer.writerow([*columns, ROW_COLUMN])
        for index, row in enumerate(zip(*columns.values(), strict=True)):
            writer.writerow([*map(cell_of, row), index])


def rows_of_columns(
    model: _core.TablePredictor, columns: dict[str, Any]
) -> tuple[bytes, list[bytes]]:
    """They go through a file, so that every rule for a table holds. Messages do not show that."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")

        def plain(message: str) -> str:
            message = re.sub(re.escape(str(path)) + r"(:1\b)?", "the table", message)
            message = re.sub(r"\bline (\d+)", lambda line: f"row {int(line[1]) - 2}", message)
            return message.replace(f', "{ROW_COLUMN}"', "")

        write_table(columns, path)
        try:
            rows, notices = model.rows(path, True)
        except ValueError as error:
            raise ValueError(plain(str(error))) from None
    return rows, [plain(one.decode(errors="replace")).encode() for one in notices]


def predict(
    folder: Folder, table: Any, *, probabilities: bool = False, weights: str = "last"
) -> Any:
    """Applies the model in a run folder to each row of a table, as `saltus predict` does.

    `table` is the path of a CSV file, a DataFrame, a dict of columns, or rows of the features in
    the order of the training table. The result is an array of numbers, or of the classes' names.
    With `probabilities` it is a dict that has an array for each class. `weights` may be "best".
    """
    if weights not in ("last", "best"):
        raise ValueError(f'weights = {weights!r}: must be "last" or "best"')
    model = _core.TablePredictor(Path(folder), weights)
    if probabilities and not model.classes:
        raise ValueError("probabilities: the model predicts a number, not a class")
    if isinstance(table, str | os.PathLike):
        rows, notices = model.rows(Path(table), False)
    else:
        rows, notices = rows_of_columns(model, columns_of(table, model.features))
    for message in notices:
        notify(message)
    first: Array
    first, *chances = np.frombuffer(rows).reshape(-1, 1 + len(model.classes)).T.copy()
    if probabilities:
        return dict(zip(model.classes, chances, strict=True))
    return np.array(model.classes)[first.astype(int)] if model.classes else first
