"""A whole table in memory, with each column's type taken from all of its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.wording import counted, listed, quoted
from typica.io import limits
from typica.io.cells import as_text, is_boolean, level_keys
from typica.io.chunk import Chunk, ReadOptions, Spelling, find_column, is_made_up, match_names
from typica.io.dates import looks_dated, parse_dates, parse_iso
from typica.io.numbers import Numbers, looks_numeric, parse_numbers, plain_numbers
from typica.io.reading import read_chunks

ColumnType = Literal["number", "category", "boolean", "date", "text", "empty"]

_HEAD_CELLS, _HEAD_ROWS = 12_000_000, 20_000


@dataclass
class Table:
    """One chunk for each file, all with the same columns; each file keeps its own spelling."""

    parts: list[Chunk]
    notes: list[str] = field(default_factory=list)
    """What the user should know about rows that were left out."""
    complete: bool = True
    _texts: dict[str, pl.Series] = field(default_factory=dict, init=False, repr=False)
    _numbers: dict[str, Numbers] = field(default_factory=dict, init=False, repr=False)
    _dates: dict[str, pl.Series] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def names(self) -> list[str]:
        return self.parts[0].frame.columns

    @property
    def name(self) -> str:
        return listed([part.name for part in self.parts], 2)

    @property
    def spelling(self) -> Spelling:
        """How the first file was read, with what the user said about it."""
        first = self.parts[0]
        day_first = first.options.day_first
        return replace(
            first.spelling,
            decimal=first.options.decimal or first.spelling.decimal,
            day_first=first.spelling.day_first if day_first is None else day_first,
        )

    def find(self, name: str, option: str) -> str:
        """Return the column that the user means by `name` in `option`."""
        return find_column(name, self.names, self.name, option)

    def place(self, row: int) -> str:
        """Say where the user will find a row."""
        for part in self.parts:
            if row < len(part):
                break
            row -= len(part)
        return part.place(row)

    def text(self, column: str) -> pl.Series:
        if column not in self._texts:
            cells = [as_text(part.frame.get_column(column)) for part in self.parts]
            self._texts[column] = pl.concat(cells)
        return self._texts[column]

    def dates(self, column: str) -> pl.Series:
        if column not in self._dates:
            self._dates[column] = pl.concat([parse_dates(part, column) for part in self.parts])
        return self._dates[column]

    def numbers(self, column: str) -> Numbers:
        if column in self._numbers:
            return self._numbers[column]
        found = [parse_numbers(part, column) for part in self.parts]
        if len(found) == 1:
            return found[0]
        starts = np.cumsum([0, *map(len, self.parts[:-1])])
        return Numbers(
            np.concatenate([numbers.values for numbers in found]),
            np.concatenate([n.text_rows + start for n, start in zip(found, starts, strict=True)]),
        )

    def type_of(self, column: str) -> ColumnType:
        """Tell a column's type. A few cells of text do not turn numbers or dates into categories."""
        cells = [part.frame.get_column(column) for part in self.parts]
        if all(series.dtype.is_float() for series in cells):
            return "empty" if all(series.is_nan().all() for series in cells) else "number"
        if all(series.null_count() == len(series) for series in cells):
            return "empty"
        if all(series.dtype.is_numeric() or series.dtype == pl.Duration for series in cells):
            return "number"
        if all(series.dtype.is_temporal() for series in cells):
            return "date"
        if all(series.dtype in (pl.Categorical, pl.Enum) for series in cells):
            return "category"
        if (numbers := self._fractions(column)) is not None:
            self._numbers[column] = Numbers(numbers, np.empty(0, np.intp))
            return "number"
        if (moments := parse_iso(self.text(column))) is not None:
            self._dates[column] = moments
            return "date"
        return _type_of_text(self.text(column).drop_nulls())

    def _fractions(self, column: str) -> NDArray[np.float64] | None:
        """Return a column of bare numbers, not all whole, which cannot be of any other type."""
        found = []
        for part in self.parts:
            cells = part.frame.get_column(column)
            begins_so = plain_numbers(part, cells.head(20)) is not None
            if not begins_so or (values := plain_numbers(part, cells)) is None:
                return None
            found.append(values)
        numbers = pl.concat(found).to_numpy()
        return numbers if (np.floor(numbers) < numbers).any() else None

    def typed(self, types: Mapping[str, ColumnType] | None = None) -> pl.DataFrame:
        """Return Float64, Boolean, Datetime and String columns, noting cells that become gaps."""
        columns = []
        for name in self.names:
            kind = (types or {}).get(name) or self.type_of(name)
            stored = [part.frame.get_column(name) for part in self.parts]
            if kind == "number" and all(series.dtype == pl.Float64 for series in stored):
                cells, lost = pl.concat(stored), np.empty(0, np.intp)
                cells = cells.fill_nan(None) if cells.is_nan().any() else cells
            elif kind == "number":
                values, lost = self.numbers(name)
                cells = pl.Series(name, values, nan_to_null=True)
            else:
                cells = text = self.text(name)
                if kind == "date":
                    cells = self.dates(name)
                elif kind == "boolean":
                    truth = {"true": True, "false": False}
                    cells = level_keys(text, boolean=True).replace_strict(truth, default=None)
                lost = (cells.is_null() & text.is_not_null()).arg_true().to_numpy()
            self.note_text_cells(name, kind, lost)
            columns.append(cells.rename(name))
        return pl.DataFrame(columns)

    def note_text_cells(self, column: str, kind: str, rows: Sequence[int] | Any) -> None:
        if len(rows):
            first = int(rows[0])
            self.notes.append(
                f"Column {quoted(column)} has {counted(len(rows), 'cell')} with text where a {kind} "
                f"belongs, taken as gaps; the first is {quoted(self.text(column)[first])} at "
                f"{self.place(first)}."
            )


def read_table(
    source: Any, options: ReadOptions | None = None, *, head: bool = False, whole: bool = False
) -> Table:
    """Read all of `source`. Rows that cannot be split into cells are left out, with a note.

    With `head`, stop early in a large table, and mark it as not `complete`. With `whole`, a row
    that cannot be split is an error.
    """
    chunks: list[Chunk] = []
    cells = 0
    for chunk in read_chunks(source, options):
        if head and cells > _HEAD_CELLS and sum(map(len, chunks)) > _HEAD_ROWS:
            return replace(table_of(chunks), complete=False)
        if whole and chunk.broken:
            row, why = next(iter(chunk.broken.items()))
            raise InputError(f"{chunk.place(row)} {why}. Mend or remove that line.")
        cells += len(chunk) * chunk.frame.width
        if cells > limits.MOST_TABLE_CELLS:
            raise InputError(
                f"{chunk.name}: the table is past the limit of {limits.MOST_TABLE_CELLS:,} cells "
                "that are held in memory. Use a sample of its rows."
            )
        chunks.append(chunk)
    return table_of(chunks)


def table_of(chunks: list[Chunk]) -> Table:
    parts, notes = [], []
    for _, same_file in groupby(chunks, lambda chunk: chunk.file):
        part = joined_chunks(list(same_file))
        notes += part.notes
        if not part.named and part.file and part.options.header is None:
            notes.append(f"Found no header in {part.name}. If it has one, use --header.")
        if part.broken:
            notes.append(_left_out(part))
            part = part.keeping(~np.isin(np.arange(len(part)), list(part.broken)))
        parts.append(without_empty_columns(part))
    return Table([_with_columns_of(parts[0], part) for part in parts], notes)


def without_empty_columns(chunk: Chunk) -> Chunk:
    """Drop the columns of a file that have neither a name nor a value."""
    if chunk.file is None or not len(chunk):
        return chunk
    kept = [
        cells
        for cells in chunk.frame
        if not is_made_up(cells.name)
        or (cells.dtype != pl.String and cells.null_count() < len(cells))
        or (cells.dtype == pl.String and (cells.str.strip_chars() != "").any())
    ]
    return replace(chunk, frame=pl.DataFrame(kept)) if 0 < len(kept) < chunk.frame.width else chunk


def joined_chunks(chunks: list[Chunk]) -> Chunk:
    """Return the chunks of one file as one."""
    if len(chunks) == 1:
        return chunks[0]
    frames = [chunk.frame for chunk in chunks if len(chunk)] or [chunks[0].frame]
    texts = {cells.name for frame in frames for cells in frame if cells.dtype == pl.String}
    frames = [  # Polars would write 11 as '11.0', which is another name than '11'.
        pl.DataFrame([as_text(c) if c.name in texts and c.dtype.is_float() else c for c in frame])
        for frame in frames
    ]
    starts = np.cumsum([0, *map(len, chunks)])
    labels = [chunk.labels for chunk in chunks if chunk.labels is not None]
    return replace(
        chunks[0],
        frame=pl.concat(frames, how="diagonal_relaxed", rechunk=False),
        lines=np.concatenate([chunk.lines for chunk in chunks if chunk.lines is not None]),
        labels=pl.concat(labels) if labels else None,
        broken={
            int(start + row): why
            for chunk, start in zip(chunks, starts, strict=False)
            for row, why in chunk.broken.items()
        },
    )


def _left_out(part: Chunk) -> str:
    assert part.lines is not None
    rows = list(part.broken)
    first = f"{part.place(rows[0])} {part.broken[rows[0]]}"
    if 2 * len(rows) > len(part):
        raise InputError(f"{first}, and so do most rows. Quote the cells that hold the separator.")
    others = (
        f" So are lines {listed([part.lines[row] for row in rows[1:]], 10)}." if rows[1:] else ""
    )
    return f"{first}, and is left out.{others}"


def _with_columns_of(first: Chunk, part: Chunk) -> Chunk:
    if part is first:
        return part
    names, present = first.frame.columns, part.frame.columns
    matched = match_names(names, present)
    if not (first.named and part.named) and len(names) == len(present):
        matched = dict(zip(names, present, strict=True))
    odd = [n for n in names if n not in matched] + [n for n in present if n not in matched.values()]
    if odd:
        raise InputError(
            f"{part.name} and {first.name} have different columns: only one has "
            f"{listed([quoted(name) for name in odd])}. Give files with the same columns."
        )
    columns = [part.frame.get_column(matched[name]).rename(name) for name in names]
    return replace(part, frame=pl.DataFrame(columns))


def _type_of_text(text: pl.Series) -> ColumnType:
    if not len(text):
        return "empty"
    if text.cast(pl.Float64, strict=False).null_count() == 0:
        # A float would round whole numbers this long, and they are codes anyway.
        long = (text.str.len_bytes() > 15).any() and text.str.contains(r"^[0-9]{16,}$").all()
        return "category" if long else "number"
    distinct, counts = text.rename("cell").value_counts().get_columns()
    if is_boolean(distinct):
        return "boolean"
    if distinct.str.contains(r"\d").any():
        checks: dict[ColumnType, Any] = {"number": looks_numeric, "date": looks_dated}
        for kind, looks_right in checks.items():
            # A sample turns most columns down cheaply; only all values can accept one.
            if len(distinct) > 2000 and looks_right(distinct.sample(1000, seed=0)).mean() < 0.3:
                continue
            right = looks_right(distinct)
            share, kinds = int(counts.filter(right).sum()) / len(text), right.sum()
            if share >= 0.8 or (share > 0.3 and kinds >= 3 * (len(distinct) - kinds) + 1):
                return kind
    words = distinct.str.count_matches(r"\S+").to_numpy().mean()
    varied = (counts == 1).sum() > 0.3 * len(text)
    return "text" if varied and words >= 2.5 else "category"
