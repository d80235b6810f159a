"""Columns of numbers, ordered levels and names, as numbers with NaN for gaps."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from typica.calibration.tail import Floats

_UNSEEN = -1.0  # At least 1 from every level's code.


@dataclass
class MixedColumn:
    """Nominal levels become 0, 1, 2 and so on; ordinal ones are spread from 0 to 1."""

    kind: str
    levels: list[float | str]

    def encode(self, cells: NDArray[Any], name: object) -> Floats:
        if self.kind == "continuous" and cells.dtype.kind in "biuf":
            return np.clip(cells.astype(np.float64), -1e150, 1e150)
        keys = [_key(cell) for cell in cells]
        if self.kind == "continuous":
            if text := next((key for key in keys if isinstance(key, str)), None):
                raise ValueError(f"Column {name!r} held numbers, but now holds {text!r}.")
            return np.clip(np.array(keys, np.float64), -1e150, 1e150)
        step = 1 if self.kind == "nominal" else 1 / max(len(self.levels) - 1, 1)
        codes: dict[Any, float] = {level: i * step for i, level in enumerate(self.levels)}
        codes[None] = np.nan
        return np.array([codes.get(key, _UNSEEN) for key in keys])


def encode_mixed(estimator: Any, X: Any, *, reset: bool) -> Floats:
    """Validate `X` for an estimator with `nominal` and `ordinal`; `reset` learns its `columns_`."""
    frame = X if hasattr(X, "columns") and hasattr(X, "dtypes") else None
    if frame is None:
        X = np.array(X, object) if isinstance(X, list | tuple) else X
        table = validate_data(estimator, X, reset=reset, dtype=None, ensure_all_finite=False)
        columns = list(table.T)
    else:  # Column by column, so that text does not turn numbers into text.
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        by_place = frame.iloc if hasattr(frame, "iloc") else frame
        columns = [np.asarray(by_place[:, i].to_numpy()) for i in range(frame.shape[1])]
    count = len(columns[0]) if columns else 0
    if count < (3 if reset else 1):
        raise ValueError(f"Found {count} sample(s), which is too few. Give more rows.")
    columns = [
        (cells - cells.dtype.type(0, "s")) / np.timedelta64(1, "s")
        if cells.dtype.kind in "mM"
        else cells
        for cells in columns
    ]
    names = list(range(len(columns)) if frame is None else frame.columns)
    if reset:
        orders = [None] * len(names) if frame is None else list(map(_order_of, frame.dtypes))
        estimator.columns_ = _learn_columns(columns, names, orders, estimator)
    parts = zip(estimator.columns_, columns, names, strict=True)
    return np.column_stack([column.encode(cells, name) for column, cells, name in parts])


def _learn_columns(
    columns: list[NDArray[Any]], names: list[Any], orders: list[Any], estimator: Any
) -> list[MixedColumn]:
    def place(column: Any) -> int:
        if column in names:
            return names.index(column)
        if isinstance(column, int | np.integer) and 0 <= column < len(names):
            return int(column)
        raise ValueError(f"There is no column {column!r}. The columns are {names[:20]}.")

    ordinal, nominal = (
        () if given is None else given for given in (estimator.ordinal, estimator.nominal)
    )
    ordinal = ordinal if isinstance(ordinal, Mapping) else dict.fromkeys(ordinal)
    ordered = {i: order for i, order in enumerate(orders) if order is not None}
    ordered |= {place(column): order for column, order in ordinal.items()}
    named, learned = set(map(place, nominal)), []
    for i, cells in enumerate(columns):
        plain = cells.dtype.kind in "iuf" and i not in named and i not in ordered
        seen: Any = {} if plain else {_key(cell): 0 for cell in cells}.keys() - {None}
        text = any(isinstance(level, str) for level in seen)
        if i in ordered and i not in named:
            if ordered[i] is None and text:
                raise ValueError(f"Column {names[i]!r} holds text, so list its levels in order.")
            levels: Any = sorted(seen) if ordered[i] is None else list(map(_key, ordered[i]))
            if missing := seen - set(levels):
                raise ValueError(
                    f"The levels of column {names[i]!r} lack {min(missing, key=str)!r}."
                )
            learned.append(MixedColumn("ordinal", levels))
        elif text or i in named:
            learned.append(MixedColumn("nominal", sorted(seen, key=str)))
        else:
            learned.append(MixedColumn("continuous", []))
    return learned


def _order_of(dtype: Any) -> list[Any] | None:
    ordered = getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"
    return list(dtype.categories) if ordered else None


def _key(cell: Any) -> float | str | None:
    if isinstance(cell, str):
        return str(cell) or None
    if isinstance(cell, Real | np.bool_):
        return None if cell != cell else float(cell)
    return None if cell is None or str(cell) in ("<NA>", "NaT") else str(cell)
