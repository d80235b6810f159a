"""Delimited text. Polars reads the regular blocks and the `csv` module the rest, line by line."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted
from typica.io import limits
from typica.io.chunk import Chunk, ReadOptions, Spelling, Wanted, is_made_up, match_names
from typica.io.layout import SAMPLE_ROWS, SPACES, find_layout, find_separator, records
from typica.io.numbers import decimal_shown, point_is_plain

_PLAIN_NUMBER = re.compile(r"|-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_SAMPLE_BYTES = 2**18
_QUOTE, _NEWLINE = ord('"'), ord("\n")


def read_delimited(
    blocks: Iterable[bytes], name: str, options: ReadOptions, wanted: Wanted
) -> Iterator[Chunk]:
    """Yield a chunk for each block of whole UTF-8 lines."""
    # The module's limit is global, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_CELL_CHARACTERS))
    reader = _Reader(iter(blocks), name, options)
    try:
        if reader.find_table(wanted):
            yield from reader.chunks()
    except csv.Error as error:
        raise limits.cell_too_long(name, reader.line) from error


class _Reader:
    def __init__(self, blocks: Iterator[bytes], name: str, options: ReadOptions) -> None:
        self.blocks, self.name, self.options = blocks, name, options
        self.line = 1

    def find_table(self, wanted: Wanted) -> bool:
        """Read the layout and move to the first row of data; false for a file of blanks."""
        first = next((block for block in self.blocks if self._holds_something(block)), None)
        if first is None:
            return False
        lines = _first_lines(first)
        if "\0" in lines[0] or first.count(b"\0", 0, 4096) > 20:
            raise InputError(f"{self.name}: this is not a table. Save it as CSV, Excel or Parquet.")
        limits.check_columns(self.name, max(lines[-1].count(mark) for mark in ",;\t") // 4)
        self.separator = find_separator(lines)
        reader = records(lines, self.separator)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        limits.check_columns(self.name, max(map(len, rows)))
        if not any(cell.strip() for row in rows for cell in row):
            return False
        self.names, self.named, start = find_layout(rows, self.options.header, wanted.names)
        skipped = ends[start - 1] if start else 0
        self.line += skipped
        self.blocks = chain([first[len("".join(lines[:skipped]).encode()) :]], self.blocks)

        sample = [row for row in rows[start:] if len(row) == len(self.names)]
        frame = _text_frame(sample, self.names)
        # Separators that only trail the rows may be missing from some.
        self.least_fields = len(self.names)
        while sample and self.least_fields > 1 and is_made_up(self.names[self.least_fields - 1]):
            if any(row[self.least_fields - 1] for row in sample):
                break
            self.least_fields -= 1
        self.spelling = Spelling(self.separator, decimal_shown(frame))
        self.schema: dict[str, type[pl.DataType]] = dict.fromkeys(self.names, pl.String)
        if point_is_plain(Chunk(frame, spelling=self.spelling, options=self.options)):
            allowed = set(self.names)
            if wanted.numbers is not None:
                allowed = set(match_names(wanted.numbers, self.names).values())
            for column, cells in zip(self.names, zip(*sample, strict=True), strict=False):
                if column in allowed and any(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells)):
                    self.schema[column] = pl.Float64
        return True

    def _holds_something(self, block: bytes) -> bool:
        if block.isspace():
            self.line += block.count(b"\n")
        return not block.isspace()

    def chunks(self) -> Iterator[Chunk]:
        for block in self.blocks:
            frame = self._regular(block) if block else _text_frame([], self.names)
            if frame is None:
                yield self._line_by_line(block)
            else:
                lines = np.arange(self.line, self.line + frame.height)
                self.line += frame.height
                yield Chunk(frame, self.name, lines, self.named, spelling=self.spelling)

    def _regular(self, block: bytes) -> pl.DataFrame | None:
        """Read a block in which every line is one row with every field; otherwise `None`."""
        if self.separator == SPACES or not self.separator.isascii():
            return None
        data = np.frombuffer(block, np.uint8)
        height = np.count_nonzero(data == _NEWLINE)
        separators = data == ord(self.separator)
        count = np.count_nonzero(separators)
        if b"\r" in block:
            returns = np.flatnonzero(data == ord("\r"))
            if (data.take(returns + 1, mode="clip") != _NEWLINE).any():
                return None
        if b'"' in block:
            quotes = np.flatnonzero(data == _QUOTE)
            beside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
            if (
                len(quotes) % 2
                or not np.isin(beside, list(f'"\r\n{self.separator}'.encode())).all()
            ):
                return None
            count -= int(np.add.reduceat(separators, quotes, dtype=np.int32)[::2].sum())
        # Polars refuses a row with too many fields, so with this total none has too few.
        if count != height * (len(self.names) - 1):
            return None
        for schema in self.schema, dict.fromkeys(self.names, pl.String):
            try:
                frame = pl.read_csv(
                    block,
                    has_header=False,
                    separator=self.separator,
                    schema=schema,
                    truncate_ragged_lines=False,
                )
            except pl.exceptions.PolarsError:
                continue
            return frame if frame.height == height else None
        return None

    def _line_by_line(self, block: bytes) -> Chunk:
        waiting, ran_out = deque(_lines(block)), False

        def feed() -> Iterator[str]:
            nonlocal ran_out
            while waiting:
                yield waiting.popleft()
                # The reader wants more, so a quoted cell goes on in the next block.
                if not waiting:
                    waiting.extend(_lines(next(self.blocks, b"")))
            ran_out = True

        reader, first_line, width = records(feed(), self.separator), self.line, len(self.names)
        rows: list[list[str]] = []
        lines, broken = [], {}
        while waiting:
            row = next(reader)
            line, self.line = self.line, first_line + reader.line_num
            if "".join(row).strip() in ("", "```"):  # A table pasted from Markdown ends so.
                continue
            if ran_out or len(row) < self.least_fields or "".join(row[width:]).strip():
                if ran_out or self.line - line > 1:
                    raise InputError(
                        f"{self.name}, line {line}: a quote opens here and runs over the rows "
                        'below. Close it, or write a quote inside a cell as "".'
                    )
                broken[len(rows)] = f"has {counted(len(row), 'field')} where {width} are expected"
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
            lines.append(line)
        frame = _text_frame(rows, self.names)
        return Chunk(
            frame, self.name, np.array(lines, np.int64), self.named, broken, spelling=self.spelling
        )


def _lines(block: bytes) -> list[str]:
    return io.StringIO(block.decode(), newline="").readlines()


def _first_lines(block: bytes) -> list[str]:
    lines, size, filled = [], 0, 0
    for line in islice(io.TextIOWrapper(io.BytesIO(block), "utf-8", newline=""), 100 * SAMPLE_ROWS):
        lines.append(line)
        size, filled = size + len(line), filled + bool(line.strip())
        if filled >= SAMPLE_ROWS or (size > _SAMPLE_BYTES and filled >= 12):
            break
    return lines


def _text_frame(rows: list[list[str]], names: list[str]) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
