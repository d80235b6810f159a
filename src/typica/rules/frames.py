"""Data frames and arrays as typed Polars columns, with names and values exactly as given."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from typica.base.errors import InputError, did_you_mean
from typica.base.wording import counted, listed, quoted
from typica.io.cells import as_text
from typica.io.memory import from_memory

Kind = Literal["number", "date", "text", "boolean", "code"]
"""The last three are categories; a code is a number that only names something."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "date")


@dataclass(frozen=True)
class Given:
    """A table as the user passed it."""

    cells: list[pl.Series]
    named: bool
    categorical: Collection[str] = ()
    """The columns whose own type says that they are categories."""

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0


def is_frame(table: Any) -> bool:
    return hasattr(table, "columns") or type(table) is dict or _is_records(table)


def as_given(table: Any) -> Given:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        return Given(table.get_columns(), named=True)
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        named = not isinstance(table.columns, pandas.RangeIndex)
        names = [str(name) if named else f"x{name}" for name in table.columns]
        if len(set(names)) < len(names):
            twice = next(name for name in names if names.count(name) > 1)
            raise InputError(f"Two columns are called {quoted(twice)}. Rename one of them.")
        columns = dict(zip(names, (cells for _, cells in table.items()), strict=True))
        declared = [name for name, cells in columns.items() if cells.dtype.name == "category"]
        return Given([_from_pandas(*pair) for pair in columns.items()], named, declared)
    if _is_records(table):
        keys = dict.fromkeys(key for row in table for key in row)
        table = {key: [row.get(key) for row in table] for key in keys}
    if isinstance(table, dict):
        one_row = all(np.ndim(cells) == 0 for cells in table.values())
        cells = [_series(str(key), [v] if one_row else v) for key, v in table.items()]
        if len(set(map(len, cells))) > 1:
            raise InputError("The columns differ in length. Pad the short ones with None.")
        return Given(cells, named=True)
    if hasattr(table, "__arrow_c_stream__"):
        return as_given(pl.DataFrame(table))
    array = np.asarray(table, object if isinstance(table, list | tuple) else None)
    if array.ndim != 2:
        raise InputError(f"Expected a table of rows and columns, and got the shape {array.shape}.")
    return Given([_series(f"x{i}", cells) for i, cells in enumerate(array.T)], named=False)


def columns_of(given: Given, categorical: Sequence[str | int] = ()) -> list[Column]:
    names = [cells.name for cells in given.cells]
    codes = set(given.categorical)
    for wish in [categorical] if isinstance(categorical, str) else categorical:
        if wish not in (names if isinstance(wish, str) else range(len(names))):
            hint = did_you_mean(str(wish), names)
            raise InputError(f"There is no column {quoted(wish)} for `categorical`.{hint}")
        codes.add(wish if isinstance(wish, str) else names[wish])
    return [Column(cells.name, _kind(cells, cells.name in codes)) for cells in given.cells]


def typed(given: Given, columns: Sequence[Column], wanted: Collection[str]) -> list[pl.Series]:
    """Return the `wanted` ones of `columns`, found by name or, without names, by position."""
    found = {cells.name: cells for cells in given.cells}
    missing = [
        column.name for column in columns if column.name in wanted and column.name not in found
    ]
    nameless = all(column.name == f"x{i}" for i, column in enumerate(columns))
    if not given.named or (missing and nameless):
        if len(given.cells) != len(columns):
            raise InputError(
                f"The table has {counted(len(given.cells), 'column')}, and the rules were learned "
                f"from {len(columns):,}. Give the same columns in the same order."
            )
        found = {column.name: cells for column, cells in zip(columns, given.cells, strict=True)}
    elif missing:
        raise InputError(
            f"The rules need {listed([quoted(name) for name in missing])}, which the table "
            f"lacks.{did_you_mean(missing[0], found)}"
        )
    return [_cast(found[column.name], column) for column in columns if column.name in wanted]


def _is_records(table: Any) -> bool:
    return isinstance(table, list | tuple) and bool(table) and isinstance(table[0], dict)


def _from_pandas(name: str, cells: Any) -> pl.Series:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "fiub":
        return _series(name, cells.to_numpy())
    if cells.dtype.kind in "mM":
        return from_memory({"cells": cells}).frame.to_series().rename(name)
    codes, distinct = cells.array.factorize()  # Only distinct values need converting one by one.
    return _series(name, [*distinct.tolist(), None]).gather(codes)


def _series(name: str, cells: Any) -> pl.Series:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub" and cells.dtype != np.float16:
        return pl.Series(name, cells)
    if isinstance(cells, list | tuple) or getattr(cells, "dtype", None) == np.dtype(object):
        cells = [None if _is_gap(cell) else cell for cell in cells]
        if all(cell is None or hasattr(cell, "toordinal") for cell in cells):
            return pl.Series(name, cells, strict=False)
        if all(cell is None or type(cell) is str for cell in cells):
            return pl.Series(name, cells, pl.String)
        cells = [float(cell) if hasattr(cell, "quantize") else cell for cell in cells]  # Decimals.
    return from_memory({"cells": cells}).frame.to_series().rename(name)


def _is_gap(cell: Any) -> bool:
    if isinstance(cell, float | np.floating):
        return bool(cell != cell)
    return type(cell).__name__ in ("NAType", "NaTType")


def _kind(cells: pl.Series, categorical: bool) -> Kind:
    if cells.dtype == pl.Duration:
        raise InputError(
            f"Column {quoted(cells.name)} holds durations. Give them as numbers, such as seconds."
        )
    if cells.dtype.is_numeric():
        return "code" if categorical else "number"
    if cells.dtype in (pl.Date, pl.Datetime):
        return "date"
    return "boolean" if cells.dtype == pl.Boolean else "text"


def _cast(cells: pl.Series, column: Column) -> pl.Series:
    if cells.name != column.name:
        cells = cells.rename(column.name)
    if column.kind == "text":
        plain = cells.dtype in (pl.String, pl.Categorical, pl.Enum)
        return cells.cast(pl.String) if plain else as_text(cells)
    if cells.dtype.is_float() and column.kind != "number":
        cells = cells.fill_nan(None)
    if column.kind != "date":
        done = cells.cast(pl.Float64, strict=False)
    elif cells.dtype in (pl.Date, pl.Datetime):
        return cells
    else:
        done = cells.cast(pl.String).str.to_datetime("%Y-%m-%d", strict=False)
    if done.null_count() > cells.null_count():
        row = (done.is_null() & cells.is_not_null()).arg_true()[0]
        kind = "number" if column.kind == "code" else column.kind
        raise InputError(
            f"Column {quoted(column.name)} holds {quoted(cells[row])} in row {row}, where the rules "
            f"need a {kind}. Convert the column first."
        )
    return done
