"""Curves, with their names and places, from files, frames, arrays and lists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, listed, quoted, shortened
from typica.io.cells import as_text
from typica.io.chunk import Chunk, ReadOptions, Wanted
from typica.io.numbers import parse_numbers
from typica.io.reading import read_chunks
from typica.io.table import Table, joined_chunks
from typica.modes.curves import FEWEST_PLACES, Curves, Floats, Positions, is_curve_list
from typica.modes.forms import CLOCK, Form, find_form, form_like, positions_like

_UNITS = {"days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


@dataclass
class Sheaf:
    """The curves of one file, or of a part of it."""

    curves: Curves
    items: pl.Series
    file: str | None = None
    lines: Positions | None = None
    groups: pl.Series | None = None
    faults: dict[int, str] = field(default_factory=dict)
    """What could not be read in a curve; those cells are gaps in `curves`."""
    rows: pl.DataFrame | None = None
    """The first row of each curve."""
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.curves)

    def place(self, position: int) -> str:
        line = "" if self.lines is None else f", line {self.lines[position]}"
        where = f" ({self.file}{line})" if self.file else ""
        return f"curve {shortened(str(self.items[int(position)]))}{where}"


def read_curves(
    source: Any,
    options: ReadOptions | None = None,
    id: str | None = None,
    time: str | None = None,
    by: str | None = None,
    ignore: Sequence[str] = (),
    chunks: Iterable[Chunk] | None = None,
) -> tuple[Form, list[Sheaf]]:
    """Read all of `source`, or the `chunks` already read from it, and tell its form."""
    if (plain := _plain(source)) is not None:
        if id or time or by or ignore:
            raise InputError("An array has no named columns. Leave out id, time, by and ignore.")
        names = [f"channel {i + 1}" for i in range(plain.curves.channels)]
        return Form("wide", [], names if len(names) > 1 else [""]), [plain]
    chunks = read_chunks(source, options) if chunks is None else chunks
    parts = [joined_chunks(list(same_file)) for same_file in _by_file(chunks)]
    if not len(parts[0]):
        raise InputError(f"{parts[0].name}: it has no rows. Give a file with curves in it.")
    form = find_form(parts, id, time, by, ignore)
    if form.layout == "long":
        curves = Curves.joined([_long(part, form).curves for part in parts[:20]])
        form.from_start = form.scale == "dates" or curves.follow_each_other()
        if form.scale == "dates":
            first, last = curves.ends()
            span = np.median(last - first)
            form.unit = next((name for name, size in _UNITS.items() if span > 3 * size), "seconds")
    return form, [_read(p, form if p is parts[0] else form_like(form, p), 0) for p in parts]


def read_like(source: Any, known: Form, options: ReadOptions | None = None) -> Iterator[Sheaf]:
    """Yield new curves that are to be compared with `known` ones; wide files come in parts."""
    if (plain := _plain(source, len(known.channels))) is not None:
        if known.by is not None:
            raise InputError(f"An array lacks the column {quoted(known.by)}. Pass a table.")
        if not is_curve_list(source):
            positions = positions_like(known, len(plain.curves.times), "The array")
            plain.curves.times = plain.curves.times if positions is None else positions
        yield plain
        return
    names = [*filter(None, [known.id, known.time]), *known.columns]
    # The reader knows an even run for a header, and whole-number values could pass for its names.
    even = known.positions is None or np.ptp(np.diff(known.positions)) == 0
    chunks = read_chunks(source, options, Wanted(() if known.layout != "long" and even else names))
    for same_file in _by_file(chunks):
        yield from _file_like(same_file, known)


def _file_like(chunks: Iterator[Chunk], known: Form) -> Iterator[Sheaf]:
    first = next(chunks)
    if not len(first):
        nothing = Curves(np.zeros(2), np.zeros((0, 2, len(known.channels))))
        yield Sheaf(nothing, pl.Series([], dtype=pl.String if known.id else pl.Int64))
    elif (form := form_like(known, first)).layout == "wide":
        before = 0
        for chunk in chain([first], chunks):
            yield _read(chunk, form, before)
            before += len(chunk)
    else:
        yield _read(joined_chunks([first, *chunks]), form, 0)


def notes_on(form: Form, sheaves: Sequence[Sheaf]) -> list[str]:
    """Say what was assumed or passed over in reading."""
    notes = list(dict.fromkeys(note for sheaf in sheaves for note in sheaf.notes))
    if form.unused:
        notes.append(f"Not part of the curves: {listed([quoted(name) for name in form.unused])}.")
    faults = [(sheaf, *fault) for sheaf in sheaves for fault in sorted(sheaf.faults.items())]
    if faults:
        sheaf, position, why = faults[0]
        notes.append(
            f"What could not be read in {counted(len(faults), 'curve')} is taken as a gap. "
            f"In {sheaf.place(position)}, {why}."
        )
    return notes


def _plain(source: Any, channels: int | None = None) -> Sheaf | None:
    """Read arrays and lists of curves, which need no table."""
    if is_curve_list(source):
        curves = Curves.from_list(source)
    elif isinstance(source, np.ndarray) and source.dtype.kind in "fiu" and 1 <= source.ndim <= 3:
        values = np.atleast_3d(np.asarray(source, np.float64))
        if source.ndim == 3 and values.shape[1] < min(FEWEST_PLACES, values.shape[2]):
            values = values.transpose(0, 2, 1)
        curves = Curves(np.arange(float(values.shape[1])), values)
    else:
        return None
    if channels not in (None, curves.channels):
        raise InputError(
            f"These curves have {counted(curves.channels, 'channel')}, and the model has "
            f"{channels}. Give an array of curves by times by channels."
        )
    faults = {}
    if (infinite := np.isinf(curves.values)).any():
        owners, _, values = curves.points()
        faults = dict.fromkeys(owners[np.isinf(values).any(axis=1)].tolist(), "a value is infinite")
        curves.values = np.where(infinite, np.nan, curves.values)
    return Sheaf(curves, pl.Series(np.arange(len(curves))), faults=faults)


def _by_file(chunks: Iterable[Chunk]) -> Iterator[Iterator[Chunk]]:
    return (same_file for _, same_file in groupby(chunks, lambda chunk: chunk.file))


def _read(chunk: Chunk, form: Form, before: int) -> Sheaf:
    if form.layout == "wide":
        sheaf = _wide(chunk, form, before)
    else:
        sheaf = _long(chunk, form) if form.layout == "long" else _by_columns(chunk, form)
    if form.from_start and form.layout == "long":
        sheaf.curves = sheaf.curves.from_start()
    sheaf.notes = chunk.notes
    return sheaf


def _cells(chunk: Chunk, columns: Sequence[str]) -> tuple[Floats, list[tuple[int, int, str]]]:
    """Return the columns as a matrix, and the row, column and text of the cells that are no use."""
    values, unreadable = np.empty((len(columns), len(chunk))), []
    for column, name in enumerate(columns):
        values[column], text_rows = parse_numbers(chunk, name)
        if len(text_rows):
            texts = as_text(chunk.frame.get_column(name)).gather(text_rows)
            unreadable += [(int(r), column, t) for r, t in zip(text_rows, texts, strict=True)]
    if (infinite := np.isinf(values)).any():
        unreadable += [(r, c, str(values[c, r])) for c, r in np.argwhere(infinite).tolist()]
        values[infinite] = np.nan
    return np.ascontiguousarray(values.T), unreadable


def _wide(chunk: Chunk, form: Form, before: int) -> Sheaf:
    values, unreadable = _cells(chunk, form.columns)
    faults = {
        row: f"{quoted(text)} in column {quoted(form.columns[column])} is not a number"
        for row, column, text in reversed(unreadable)
    }
    for row, why in chunk.broken.items():
        counts = [int(found.replace(",", "")) for found in re.findall(r"\d[\d,]*", why)]
        # A row that stops early is a short curve. One that runs on has its cells out of place.
        if len(counts) != 2 or counts[0] > counts[1]:
            faults[row], values[row] = f"the row {why}", np.nan
    width = len(form.columns) // len(form.channels)
    times = np.arange(float(width)) if form.positions is None else form.positions
    if form.id is not None:
        items = as_text(chunk.frame.get_column(form.id))
    elif chunk.labels is not None:
        items = chunk.labels
    else:
        items = pl.Series(np.arange(len(chunk)) + before + (chunk.file is not None))
    curves = Curves(times, values.reshape(len(values), width, len(form.channels)))
    groups = None if form.by is None else as_text(chunk.frame.get_column(form.by))
    return Sheaf(curves, items, chunk.file, chunk.lines, groups, faults, chunk.frame)


def _by_columns(chunk: Chunk, form: Form) -> Sheaf:
    assert form.time is not None
    values, unreadable = _cells(chunk, form.columns)
    values[list(chunk.broken)] = np.nan
    faults = {
        column: f"{quoted(text)} at {chunk.place(row)} is not a number"
        for row, column, text in reversed(unreadable)
    }
    count = len(form.columns)
    owners, times = np.arange(count).repeat(len(chunk)), np.tile(_times(chunk, form), count)
    curves = Curves.from_points(owners, times, values.T.reshape(-1, 1), count)
    return Sheaf(curves, pl.Series(form.columns, dtype=pl.String), chunk.file, faults=faults)


def _times(chunk: Chunk, form: Form) -> Floats:
    assert form.time is not None
    if form.scale == "clock":
        parts = as_text(chunk.frame.get_column(form.time)).str.extract_groups(CLOCK).struct.unnest()
        hours, minutes, seconds = parts.cast(pl.Float64).to_numpy().T
        return hours + minutes / 60 + np.nan_to_num(seconds) / 3600
    if form.scale == "dates":
        moments = Table([chunk]).dates(form.time).dt.epoch("us")
        return (moments - moments.min()).cast(pl.Float64).to_numpy() / 1e6
    return parse_numbers(chunk, form.time).values


def _ids(chunk: Chunk, form: Form) -> pl.Series:
    if form.id is None:
        return pl.repeat(re.split(r"[\\/]", chunk.file or "0")[-1], len(chunk), eager=True)
    # A spreadsheet often names a curve on its first row only.
    ids = as_text(chunk.frame.get_column(form.id)).forward_fill().fill_null("")
    return ids.str.replace_all(r"\s+", " ")


def _long(chunk: Chunk, form: Form) -> Sheaf:
    ids = _ids(chunk, form)
    firsts = ids.arg_unique().to_numpy()
    items = ids.gather(firsts)
    owners = ids.cast(pl.Enum(items)).to_physical().to_numpy().astype(np.intp)
    values, unreadable = _cells(chunk, form.columns)
    troubles = {
        row: f"{quoted(text)} in column {quoted(form.columns[column])} is not a number"
        for row, column, text in unreadable
    }
    if form.time is None:
        counted_up = pl.DataFrame({"owner": owners}).select(pl.int_range(pl.len()).over("owner"))
        times = counted_up.to_series().to_numpy().astype(np.float64)
    else:
        times = _times(chunk, form)
        timeless = np.flatnonzero(~np.isfinite(times) & ~np.isnan(values).all(axis=1))
        troubles |= dict.fromkeys(timeless.tolist(), f"a value has no {shortened(form.time)}")
    troubles |= {row: f"a row {why}" for row, why in chunk.broken.items()}
    values[list(chunk.broken)] = np.nan
    faults = {
        int(owners[row]): f"{why} ({chunk.place(row)})"
        for row, why in sorted(troubles.items(), reverse=True)
    }
    if form.scale == "dates" and form.unit:
        # Subtracted before dividing, so that curves with the same steps get the same times.
        starts = np.full(len(items), np.inf)
        np.fmin.at(starts, owners, times)
        times = (times - starts[owners]).round(6) / _UNITS[form.unit]
    return Sheaf(
        Curves.from_points(owners, times, values, len(items)),
        items,
        chunk.file,
        None if chunk.lines is None else chunk.lines[firsts],
        None if form.by is None else as_text(chunk.frame.get_column(form.by)).gather(firsts),
        faults,
        chunk.frame[firsts],
    )
