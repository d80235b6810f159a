"""Tables that are already in Python: Polars, pandas, NumPy, and plain lists and dicts."""

import sys
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.io.chunk import Chunk, distinct_names, made_up_name


def from_memory(table: Any) -> Chunk:
    pandas = sys.modules.get("pandas")
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.Series) or (pandas and isinstance(table, pandas.Series)):
        table = table.to_frame()
    if isinstance(table, pl.DataFrame):
        frame = table.clone()
        frame.columns = distinct_names(table.columns)
        return Chunk(frame)
    if pandas and isinstance(table, pandas.DataFrame):
        return _from_pandas(table, pandas)
    if isinstance(table, dict):
        rows = all(np.ndim(value) == 0 for value in table.values())
        return _from_columns({k: [v] if rows else v for k, v in table.items()})
    if isinstance(table, list | tuple) and table and all(isinstance(row, dict) for row in table):
        keys = dict.fromkeys(key for row in table for key in row)
        return _from_columns({key: [row.get(key) for row in table] for key in keys})
    if hasattr(table, "__arrow_c_stream__"):
        return from_memory(pl.DataFrame(table))
    return _from_array(table)


def _from_array(table: Any) -> Chunk:
    table = table.toarray() if hasattr(table, "toarray") else table
    array = np.asarray(table, object if isinstance(table, list | tuple) else None)
    if array.dtype.names:
        return _from_columns({name: array[name] for name in array.dtype.names})
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(
            f"Cannot read a {type(table).__name__} of shape {array.shape} as a table. Pass a path, "
            "a pandas or Polars frame, or a real array with one row for each item."
        )
    columns = np.ascontiguousarray(array[None] if array.ndim == 1 else array.T)
    frame = pl.DataFrame([_series(made_up_name(i), cells) for i, cells in enumerate(columns)])
    return Chunk(frame, named=False)


def _from_columns(columns: dict[Any, Any]) -> Chunk:
    series = [
        _series(*pair) for pair in zip(distinct_names(columns), columns.values(), strict=True)
    ]
    if len({len(cells) for cells in series}) > 1:
        raise InputError("The columns of the table differ in length. Pad the short ones with None.")
    return Chunk(pl.DataFrame(series))


def _from_pandas(table: Any, pandas: Any) -> Chunk:
    named = not isinstance(table.columns, pandas.RangeIndex)
    labels = None
    if any(name is not None and name not in table.columns for name in table.index.names):
        labels = table.index.get_level_values(0)
    elif not table.index.equals(pandas.RangeIndex(len(table))):
        labels = table.index.to_flat_index()
    names = distinct_names(table.columns if named else [""] * table.shape[1])
    series = [_from_pandas_column(name, table.iloc[:, i]) for i, name in enumerate(names)]
    if labels is not None:
        labels = _from_pandas_column(str(labels.name or ""), labels.to_series())
    return Chunk(pl.DataFrame(series), named=named, labels=labels)


def _from_pandas_column(name: str, column: Any) -> pl.Series:
    # Not `pl.from_pandas`, which needs pyarrow and refuses columns of mixed types.
    if (zone := getattr(column.dtype, "tz", None)) is not None:
        moments = _series(name, column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
        return moments.dt.convert_time_zone(
            getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"
        )
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return _series(name, column.to_numpy())
    return _series(name, column.astype(object).where(column.notna(), None).to_numpy())


def _series(name: str, cells: Any) -> pl.Series:
    if isinstance(cells, pl.Series):
        return cells.rename(name)
    if hasattr(cells, "iloc"):
        return _from_pandas_column(name, cells)
    if isinstance(cells, np.ndarray) and cells.dtype != object:
        if cells.dtype.kind in "mM":
            cells = cells.astype(f"{cells.dtype.kind}8[us]")
        return pl.Series(name, cells.astype(np.float32) if cells.dtype == np.float16 else cells)
    values = [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {float} or kinds == {int, float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    if kinds == {bool} or (kinds == {int} and all(abs(value or 0) < 2**63 for value in values)):
        return pl.Series(name, values)
    return pl.Series(name, [None if value is None else str(value) for value in values], pl.String)
