"""The time column, as seconds on the good rows' own clock."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.calibration.tail import Floats
from typica.io.cells import as_text
from typica.io.chunk import Chunk, match_names
from typica.io.dates import parse_dates
from typica.io.numbers import parse_numbers
from typica.io.table import Table
from typica.monitor.table.columns import Cells
from typica.monitor.table.features import Feature

_ZONE = r":[0-9]{2}(?:[.,][0-9]+)?( ?(?:Z|UTC|[+-][0-9]{2}:?(?:[0-9]{2})?))$"


class TimeColumn:
    """Reads like a table's column. Its features are the time and the shift of the row's clock."""

    type = "time"

    def __init__(self, table: Table, name: str) -> None:
        self.name, self.features = name, [Feature(name), Feature(name, "clock shift")]
        self.zone: float | None = None
        self.per_second: float | None = None
        """For a column of numbers; 1 where their unit is unknown."""
        stored = table.type_of(name)
        self.dated = stored == "date"
        if stored == "number":
            values = table.numbers(name).values
            values = values[np.isfinite(values)]
            self.dated = bool(((values > 19000100) & (values < 21001232) & (values % 1 == 0)).all())
            if not self.dated:
                units = [u for u in (1, 1e3, 1e6, 1e9) if 3e8 < np.median(values) / u < 5e9]
                self.per_second, self.dated = float(units[0] if units else 1), bool(units)
        elif not self.dated:
            raise InputError(
                f"{table.name}: column {quoted(name)} holds no times. Name a column of dates or "
                "numbers with --time, or leave it out to take the rows in their order."
            )
        if self.per_second is None:
            zones = _wall_and_zone(table.parts[-1], name)[1]
            zones = zones[~np.isnan(zones)]
            self.zone = float(zones[-1]) if len(zones) else None

    def read(self, chunk: Chunk, names: Mapping[str, str], own: bool = False) -> Cells:
        column = names[self.name]
        cells = chunk.frame.get_column(column)
        times, shifts = np.full(len(chunk), np.nan), np.zeros(len(chunk))
        if self.per_second is not None and not isinstance(cells.dtype, pl.Datetime | pl.Date):
            times = parse_numbers(chunk, column).values / self.per_second
            times[np.isinf(times)] = np.nan
        if self.dated and np.isnan(times).all():
            wall, zones = _wall_and_zone(chunk, column)
            moved = np.nan_to_num(zones - (self.zone or 0))
            times, shifts = wall - moved, np.where(self.may_shift(moved), moved, 0.0)
        rows = np.flatnonzero(np.isnan(times))
        return Cells([times, shifts], rows[as_text(cells.gather(rows)).is_not_null().to_numpy()])

    def may_shift(self, moved: Any) -> Any:
        """Say whether a zone so far from the good rows' may be theirs after a clock change."""
        return self.zone is None or abs(moved) <= 3600


def _wall_and_zone(chunk: Chunk, column: str) -> tuple[Floats, Floats]:
    """Return the seconds that the clock showed, and its offset from UTC or NaN."""
    cells, zones = chunk.frame.get_column(column), np.full(len(chunk), np.nan)
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        wall = _seconds(cells.dt.replace_time_zone(None))
        return wall, np.round(wall - _seconds(cells))
    if cells.dtype == pl.String and cells.str.contains(r"[ZC+]|:.*-").any():
        cells = cells.str.strip_chars()
        ends = cells.str.extract(_ZONE)
        if offsets := {end: _offset(end) for end in ends.drop_nulls().unique()}:
            zones = ends.replace_strict(offsets, default=None, return_dtype=pl.Float64).to_numpy()
            bare = pl.lit(cells).str.strip_suffix(pl.lit(ends).fill_null(""))
            chunk = replace(chunk, frame=pl.select(bare.alias(column)))
    return _seconds(parse_dates(chunk, column)), zones


def _offset(zone: str) -> float:
    digits = re.sub(r"\D", "", zone).ljust(4, "0")
    return (-60.0 if "-" in zone else 60.0) * (60 * int(digits[:2]) + int(digits[2:]))


def _seconds(moments: pl.Series) -> Floats:
    return moments.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6


def with_index(chunk: Chunk, time: str | None) -> Chunk:
    """Make a pandas index the first column, where it holds the time."""
    labels = chunk.labels
    if labels is None or (time is not None and match_names([time], chunk.frame.columns)):
        return chunk
    name = time or labels.name or "time"
    if name in chunk.frame.columns or not (labels.dtype.is_temporal() or labels.name == time):
        return chunk
    return replace(chunk, frame=pl.DataFrame([labels.rename(name), *chunk.frame]), labels=None)
