"""Each type of column: what it learns from the good rows, and the features that it yields."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.wording import counted, listed, quoted, shortened
from typica.calibration.tail import Floats
from typica.io.cells import as_text, level_keys
from typica.io.chunk import Chunk
from typica.io.dates import parse_dates
from typica.io.numbers import parse_numbers
from typica.io.table import Table
from typica.monitor.table.features import FAR_DATES, UNSEEN, Feature

_DAY = 86_400e6
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_NO_ROWS = np.empty(0, np.intp)


class Cells(NamedTuple):
    """A column of one chunk, as features."""

    features: list[Floats]
    unreadable: NDArray[np.intp] = _NO_ROWS


class NumberColumn:
    type = "number"

    def __init__(self, table: Table, name: str) -> None:
        self.name, self.features = name, [Feature(name)]
        rows = table.numbers(name).text_rows
        table.note_text_cells(name, self.type, rows)
        self.gap_words = _habits(table, name, rows)

    def read(self, chunk: Chunk, names: Mapping[str, str], own: bool = False) -> Cells:
        values, rows = parse_numbers(chunk, names[self.name])
        return Cells([values], _unusual(chunk, names[self.name], rows, self.gap_words))


class CategoryColumn:
    def __init__(self, table: Table, name: str, boolean: bool = False) -> None:
        self.name, self.type = name, "boolean" if boolean else "category"
        counts = table.text(name).drop_nulls().rename("text").value_counts()
        counts = counts.with_columns(key=level_keys(counts["text"], boolean=boolean))
        counts = counts.sort("key", "count", "text", descending=[False, True, False])
        levels = counts.unique("key", keep="first", maintain_order=True)
        self.keys: list[str] = levels["key"].to_list()
        self.features = [Feature(name, levels=levels["text"].to_list())]

    def read(self, chunk: Chunk, names: Mapping[str, str], own: bool = False) -> Cells:
        text = as_text(chunk.frame.get_column(names[self.name]))
        distinct = text.drop_nulls().unique()
        codes = level_keys(distinct, boolean=self.type == "boolean").replace_strict(
            pl.Series(self.keys, dtype=pl.String),
            pl.Series(np.arange(len(self.keys), dtype=float)),
            default=UNSEEN,
        )
        found = text.replace_strict(distinct, codes, default=None, return_dtype=pl.Float64)
        return Cells([found.cast(pl.Float64).to_numpy()])


class DateColumn:
    """New dates are bound to be later, so only what carries over is measured.

    That is the weekday, the time of day, the wait since an earlier date in the row, and being
    many years away from all good dates.
    """

    type = "date"

    def __init__(self, table: Table, name: str, anchor: str | None) -> None:
        self.name = name
        moments = table.dates(name)
        rows = (moments.is_null() & table.text(name).is_not_null()).arg_true().to_numpy()
        table.note_text_cells(name, self.type, rows)
        self.gap_words = _habits(table, name, rows)
        days = _days(moments)
        known = days[~np.isnan(days)]
        first, last = np.quantile(known, [0.02, 0.98]) if len(known) else (0.0, 0.0)
        slack = max(last - first, 365.25)
        self.window = (float(first - slack), float(last + max(slack, 20 * 365.25)))
        self.features = [Feature(name, FAR_DATES)]
        self.weekly = len(np.unique(np.floor(known))) >= 14
        self.daily = bool((known % 1).any() and (last - first >= 2 or last < 1))
        self.features += [Feature(name, "weekday", _WEEKDAYS)] * self.weekly
        self.features += [Feature(name, "hour of the day")] * self.daily
        self.anchor = None
        if anchor is not None:
            waits = days - _days(table.dates(anchor))
            waits = waits[~np.isnan(waits)]
            if len(waits) and np.ptp(np.quantile(waits, [0.02, 0.98])) < (last - first) / 2:
                self.anchor = anchor
                self.features.append(Feature(name, f"days after {shortened(anchor)}"))

    def read(self, chunk: Chunk, names: Mapping[str, str], own: bool = False) -> Cells:
        column = names[self.name]
        days = _days(parse_dates(chunk, column))
        features = [(days - np.clip(days, *self.window)) / 365.25]
        if self.weekly:
            features.append((np.floor(days) + 3) % 7)  # 1970 began on a Thursday.
        if self.daily:
            features.append(np.round(days % 1 * 24, 6))
        if self.anchor is not None:
            features.append(np.round(days - _days(parse_dates(chunk, names[self.anchor])), 8))
        filled = as_text(chunk.frame.get_column(column)).is_not_null().to_numpy()
        rows = np.flatnonzero(np.isnan(days) & filled)
        return Cells(features, _unusual(chunk, column, rows, self.gap_words))


class TextColumn:
    """Free text, measured by its length and by how many of its words no good row has."""

    type = "text"

    def __init__(self, table: Table, name: str) -> None:
        self.name = name
        self.features = [Feature(name, "length"), Feature(name, "% new words")]
        rows = _words(table.text(name)).list.unique().explode().drop_nulls().rename("word")
        counts = rows.value_counts().sort("word")
        self.common: list[str] = counts.filter(pl.col("count") > 1)["word"].to_list()
        self.single: list[str] = counts.filter(pl.col("count") == 1)["word"].to_list()

    def read(self, chunk: Chunk, names: Mapping[str, str], own: bool = False) -> Cells:
        text = as_text(chunk.frame.get_column(names[self.name]))
        # A good row must not vouch for its own words.
        known = pl.Series(self.common if own else self.common + self.single, dtype=pl.String)
        new = _words(text).list.eval(~pl.element().is_in(known.implode())).list.mean()
        length = text.str.replace_all(r"\s+", " ").str.len_chars().cast(pl.Float64).to_numpy()
        share = np.where(np.isnan(length), np.nan, 100 * new.fill_null(1).to_numpy())
        return Cells([length, share])


Column = NumberColumn | CategoryColumn | DateColumn | TextColumn


def summary(column: Column, values: Floats) -> str:
    """Describe a column by `values`, its first feature over the good rows."""
    known = values[~np.isnan(values)]
    feature = column.features[0]
    if not len(known):
        return "no values"
    if isinstance(column, CategoryColumn):
        codes, counts = np.unique(known, return_counts=True)
        words = listed([feature.show(c) for c in codes[np.argsort(-counts, kind="stable")]], 4)
    elif isinstance(column, NumberColumn):
        low, high = float(known.min()), float(known.max())
        shown = [feature.show(end, high - low) for end in (low, high)]
        words = f"always {shown[0]}" if low == high else " to ".join(shown)
        words += "".join(f"; {quoted(word)} counts as a gap" for word in column.gap_words[:3])
    else:
        words = f"judged by {listed([feature.aspect for feature in column.features])}"
    gaps = len(values) - len(known)
    return f"{words}; {counted(gaps, 'gap')}" if gaps else words


def _days(moments: pl.Series) -> Floats:
    return moments.dt.epoch("us").cast(pl.Float64).to_numpy() / _DAY


def _words(text: pl.Series) -> pl.Series:
    text = text.str.normalize("NFC").str.to_lowercase().str.replace_all(r"\d+", "0")
    return text.str.extract_all(r"\p{Han}|\p{Hiragana}|\p{Katakana}|[\w--\p{Han}]+")


def _habits(table: Table, name: str, rows: NDArray[np.intp]) -> list[str]:
    """Return the texts that stand in for a value so often that they must be the plant's own gaps."""
    if not len(rows):
        return []
    counts = table.text(name).gather(rows).str.to_lowercase().rename("text").value_counts()
    return sorted(counts.filter(pl.col("count") > max(5, 0.02 * len(table)))["text"])


def _unusual(
    chunk: Chunk, name: str, rows: NDArray[np.intp], habits: list[str]
) -> NDArray[np.intp]:
    if not habits or not len(rows):
        return rows
    text = as_text(chunk.frame.get_column(name).gather(rows))
    return rows[~text.str.to_lowercase().is_in(habits).to_numpy()]
