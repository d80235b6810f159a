"""Which columns only name a row: ids, counters, running labels and time stamps."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.io.chunk import is_made_up
from typica.io.dates import AmbiguousDatesError
from typica.io.table import Table

_ID_WORDS = {
    *("id", "uuid", "guid", "key", "serial"),
    *("index", "idx", "no", "nr", "sn", "#", "unnamed"),
}
_ROW_WORDS = {"row", "record", "sample", "seq", "sequence", "number", "ticket", "order", "item"}
_RUN_WORDS = {"batch", "lot", "run", "job", "session", "cycle", "order"}
_CODE_WORDS = {"code", "zip", "zipcode", "postcode", "sku"}
TIME_WORDS = {
    *("time", "timestamp", "datetime", "date"),
    *("ts", "epoch", "t", "elapsed", "day", "zeit"),
}


def role_of(table: Table, name: str, stored_type: str, first: bool) -> str:
    """Return "id", "time", or the type as which the column should be judged."""
    if is_made_up(name) and table.parts[0].file is None:
        return stored_type  # An array holds features only.
    if stored_type == "date":
        return "time" if _dates_run(table, name) else "date"
    words = name_words(name)
    if stored_type == "number":
        return _role_of_numbers(table.numbers(name).values, words, first, is_made_up(name))
    if stored_type == "category":
        return _role_of_labels(table.text(name).drop_nulls(), words)
    return stored_type


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()) or [""]


def _names_an_id(words: list[str]) -> bool:
    return words[-1] in _ID_WORDS - {"index", "no"} or words[0] == "id" or words == ["index"]


def _role_of_numbers(
    values: NDArray[np.float64], words: list[str], first: bool, nameless: bool
) -> str:
    timely = not TIME_WORDS.isdisjoint(words)
    if not timely and (np.floor(values[:20]) < values[:20]).any():
        return "number"
    values = values[np.isfinite(values)]
    if len(values) < 3:
        return "number"
    # A duration is a measurement even where the file happens to be sorted by it.
    stamp = words[0] in TIME_WORDS or words[-1] in TIME_WORDS - {"time", "t"} or values[0] > 1e8
    if timely and stamp and len(values) >= 10 and _runs(values):
        return "time"
    if (values % 1).any():
        return "number"
    compact, serial = (values > 19000100) & (values < 21001232), (values > 2e4) & (values < 8e4)
    if "date" in words and (compact.all() or serial.all()):
        return "date"
    distinct = len(np.unique(values))
    if _names_an_id(words) or words[-1] in _CODE_WORDS:
        return _role_of_labels(pl.Series(values), words)
    if words[-1] in _ID_WORDS | _RUN_WORDS | {"number"} and _runs(values) and distinct >= 5:
        return "id"
    if distinct == len(values):
        counter = (
            len(values) >= (5 if first else 20) and np.median(np.abs(np.diff(values / 2))) == 0.5
        )
        # Measurements this crowded would repeat, as birthdays do.
        crowded = len(values) ** 2 > 24 * (float(values.max()) - float(values.min())) > 0
        hinted = words[-1] in _ID_WORDS | _ROW_WORDS or (first and nameless and crowded)
        if hinted or counter or crowded or (first and len(values) >= 20 and _runs(values)):
            return "id"
    return "number"


def _role_of_labels(labels: pl.Series, words: list[str]) -> str:
    distinct = labels.n_unique()
    hinted = _names_an_id(words) or words[-1] in _ID_WORDS | _ROW_WORDS | {"name"}
    if distinct >= (0.6 if hinted else 0.95) * len(labels) and len(labels) >= (3 if hinted else 5):
        return "id"
    # Each batch comes once and is over, so every later one will be new.
    if not _RUN_WORDS.isdisjoint(words) and (hinted or words[-1] in _RUN_WORDS) and distinct >= 3:
        return "id" if labels.rle().len() == distinct else "category"
    return "category"


def _dates_run(table: Table, name: str) -> bool:
    try:
        readings = [table.dates(name)]
    except AmbiguousDatesError:  # A stamp only names its row, so either reading will do.
        readings = [
            Table(
                [replace(p, options=replace(p.options, day_first=first)) for p in table.parts]
            ).dates(name)
            for first in (True, False)
        ]
    return any(_runs(r.drop_nulls().dt.epoch("us").to_numpy().astype(float)) for r in readings)


def _runs(values: NDArray[np.float64]) -> bool:
    """Say whether values keep rising or keep falling, but for a few restarts."""
    rises, falls = int((values[1:] > values[:-1]).sum()), int((values[1:] < values[:-1]).sum())
    return max(rises, falls) >= 3 and min(rises, falls) <= 0.1 * (rises + falls)
