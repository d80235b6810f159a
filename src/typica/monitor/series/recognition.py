"""Whether a table is a series: it has a running time, and neighbours in time are alike."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.calibration.tail import Floats
from typica.io.roles import TIME_WORDS, name_words, role_of
from typica.io.table import Table
from typica.monitor.kind import Examples
from typica.monitor.series.clock import TimeColumn, with_index

_SAMPLE_ROWS, _MOST_COLUMNS, _LEAST_ROWS = 5000, 40, 50
_DATED = re.compile(r"\d:\d\d|\d[-/.年]\w+[-/.月]\d|\d,? \d{4}|\w{3}\.? \d{4}|^\d{4}-\d\d$|\d{8}T")


def timed_table(examples: Examples) -> Table:
    """Return the examples' table, with a pandas index of times as a column."""
    table = examples.table
    parts = [with_index(part, examples.time) for part in table.parts]
    return table if parts[0] is table.parts[0] else Table(parts, table.notes)


def _head(table: Table) -> Table:
    first = table.parts[0]
    if len(first) <= _SAMPLE_ROWS and len(table.parts) == 1:
        return table
    lines = None if first.lines is None else first.lines[:_SAMPLE_ROWS]
    # A copy of the spelling, so that a sample settles nothing for the whole file.
    part = replace(first, frame=first.frame.head(_SAMPLE_ROWS), lines=lines)
    return Table([replace(part, spelling=replace(first.spelling), notes=[])])


def find_time(table: Table, examples: Examples) -> str | None:
    """Return the column that the user named, or else the finest running time, or else a date."""
    typed = [name for name, kind in examples.types.items() if kind.lower() == "time"]
    if wished := examples.time or next(iter(typed), None):
        return table.find(str(wished), "--time")
    sample, spoken_for = _head(table), _spoken_for(table, examples)
    ranks = {}
    for position, name in enumerate(table.names):
        if name in spoken_for or (position >= _MOST_COLUMNS and name not in table.names[-5:]):
            continue
        stored = sample.type_of(name) if _may_be_time(sample.parts[0].frame[name]) else None
        if stored in ("date", "number"):
            running = role_of(sample, name, stored, first=not position) == "time"
            if running or stored == "date":
                ranks[name] = (running, sample.text(name).n_unique(), stored == "date")
    return max(ranks, key=lambda name: ranks[name], default=None)


def _may_be_time(cells: pl.Series) -> bool:
    """A quick look, to spare most columns the full one."""
    if cells.dtype.is_temporal() or not TIME_WORDS.isdisjoint(name_words(cells.name)):
        return True
    return cells.dtype == pl.String and any(_DATED.search(c or "") for c in cells.head(5).to_list())


def _spoken_for(table: Table, examples: Examples) -> set[str]:
    wishes = [(examples.by, "--by"), (examples.id, "--id")]
    wishes += [(name, "--ignore") for name in examples.ignore]
    wishes += [(name, "--type") for name in examples.types]
    return {table.find(str(name), option) for name, option in wishes if name is not None}


def why_series(examples: Examples) -> str | None:
    table = timed_table(examples)
    if len(table) < _LEAST_ROWS or (time := find_time(table, examples)) is None:
        return None
    sample, spoken_for = _head(table), _spoken_for(table, examples) | {time}
    stored = {n: sample.type_of(n) for n in table.names[:_MOST_COLUMNS] if n not in spoken_for}
    roles = {name: role_of(sample, name, kind, first=False) for name, kind in stored.items()}
    channels = [name for name, role in roles.items() if role == "number"]
    labels = [name for name, role in roles.items() if role in ("category", "text", "date")]
    named = any(role == "id" and stored[name] != "number" for name, role in roles.items())
    if not channels or (examples.time is None and (named or len(labels) > len(channels))):
        return None
    rows = _neighbours(sample, time, examples)
    if rows is None:
        return None
    likeness = [_likeness(sample.numbers(name).values[rows]) for name in channels]
    telling = [value for value in likeness if value is not None]
    alike = sum(value > max(0.2, 4 / len(rows) ** 0.5) for value in telling)
    if not alike or (examples.time is None and 3 * alike < len(telling)):
        return None
    return (
        f"Read as a series, because the rows have times in {quoted(time)} and neighbours in time "
        "are alike. To judge each row on its own, use --kind table."
    )


def _neighbours(sample: Table, time: str, examples: Examples) -> np.ndarray | None:
    """Return the rows of one machine in time order, unless the times are those of events."""
    part = sample.parts[0]
    try:
        times = TimeColumn(sample, time).read(part, {time: time}).features[0]
    except InputError:  # Such as dates that may start with the day or the month: take file order.
        if sample.type_of(time) != "date":
            return None
        times = np.arange(len(part), dtype=float)
    rows = np.arange(len(times))
    if examples.by is not None:
        groups = sample.text(sample.find(examples.by, "--by")).fill_null("")
        rows = np.flatnonzero((groups == groups.mode().sort()[0]).to_numpy())
    gaps = np.diff(np.unique(times[rows][~np.isnan(times[rows])]))
    if len(rows) < 30 or len(gaps) < 2:
        return None
    step, backwards = np.median(gaps), np.mean(np.diff(times[rows]) < 0)
    # Many rows to a day are a day's orders; many to a second are a fast sensor's.
    shared = len(rows) > 1.5 * len(gaps) and step > 60
    # Out of order, only a steady beat tells readings from events. A sample of it has holes.
    beats = gaps / gaps.min()
    scattered = 0.1 < backwards < 0.9 and np.mean(np.abs(beats - beats.round()) < 0.1) < 0.8
    if examples.time is None and (shared or scattered):
        return None
    return rows if backwards < 0.01 else rows[np.argsort(times[rows], kind="stable")]


def _likeness(values: Floats) -> float | None:
    """Return how far near neighbours' ranks are correlated; `None` for what is merely sorted."""
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    if len(values) < 30 or not ((steps > 0).any() and (steps < 0).any()):
        return None
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    centred = ranks - ranks.mean()
    return max(abs(centred[lag:] @ centred[:-lag]) for lag in (1, 2, 3)) / (centred @ centred)
