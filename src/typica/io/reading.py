"""One entry for every table source: it tells the format and tidies what the readers give."""

import io
import os
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.io import limits
from typica.io.chunk import Chunk, ReadOptions, Wanted, distinct_names
from typica.io.delimited import read_delimited
from typica.io.json_records import read_json
from typica.io.memory import from_memory
from typica.io.numbers import decimal_shown
from typica.io.sheets import read_sheet
from typica.io.sources import ending, list_files, names_files
from typica.io.text import byte_blocks, display_name, joined, utf8_blocks, whole_lines

_PARQUET_CELLS = 2_000_000
_NAMELESS_INDEXES = {"__index_level_0__", "__null_dask_index__"}  # As pandas and Dask save them.
_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


def read_chunks(
    source: Any, options: ReadOptions | None = None, wanted: Wanted | None = None
) -> Iterator[Chunk]:
    """Yield the rows of files, folders, globs, `-` or data in memory, in order and in chunks.

    Every file gives at least one chunk, which may have no rows.
    """
    options, wanted = options or ReadOptions(), wanted or Wanted()
    if not names_files(source):
        chunk = from_memory(source)
        limits.check_columns(chunk.name, chunk.frame.width)
        yield _settled(chunk, options, wanted)
        return
    for path in list_files(source):
        notes: list[str] = []
        chunks = _file_chunks(path, options, wanted, notes)
        if (first := next(chunks, None)) is None:
            raise InputError(f"{display_name(path)}: this file is empty. Give one with rows in it.")
        for chunk in chain([first], chunks):
            chunk.spelling, chunk.notes = first.spelling, notes
            yield _settled(chunk, options, wanted)


def _settled(chunk: Chunk, options: ReadOptions, wanted: Wanted) -> Chunk:
    chunk.options, chunk.learned = options, wanted.spelling
    chunk.spelling.decimal = chunk.spelling.decimal or decimal_shown(chunk.frame)
    return chunk


def _file_chunks(
    path: str, options: ReadOptions, wanted: Wanted, notes: list[str]
) -> Iterator[Chunk]:
    name, blocks = display_name(path), byte_blocks(path)
    first = next(blocks, b"")
    blocks = chain([first], blocks)
    if first.startswith(b"PAR1") and (b"\0" in first or ending(path) == ".parquet"):
        seekable = os.path.isfile(path) and not path.lower().endswith(".gz")
        yield from _parquet(path if seekable else io.BytesIO(joined(blocks, name)), name)
    elif first.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        chunks = read_sheet(joined(blocks, name), name, options, wanted)
        yield from (_without_total(without_blanks(chunk), notes) for chunk in chunks)
    elif ending(path) in (".parquet", ".pq"):
        raise InputError(f"{name}: this is not a Parquet file. Check its ending, or copy it again.")
    elif first:
        blocks = utf8_blocks(blocks, name, options.encoding, notes)
        first = next(blocks)
        blocks, opening = chain([first], blocks), b"".join(first[:4096].split())[:2]
        is_json = ending(path) in (".json", ".jsonl", ".ndjson")
        if opening in (b'{"', b"[{", b"[[") or (is_json and opening):
            yield from map(_within_limits, read_json(blocks, name, options, wanted))
        else:
            chunks = read_delimited(whole_lines(blocks, name), name, options, wanted)
            yield from (_without_total(without_blanks(chunk), notes) for chunk in chunks)


def _parquet(source: Any, name: str) -> Iterator[Chunk]:
    try:
        table = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        names = distinct_names(table.collect_schema())
        limits.check_columns(name, len(names))
        height, step = table.select(pl.len()).collect().item(), _PARQUET_CELLS // max(len(names), 1)
        for start in range(0, max(height, 1), step):
            frame = table.slice(start, step).collect()
            frame.columns = names
            labels = None
            for index in _NAMELESS_INDEXES.intersection(names):
                labels = frame.drop_in_place(index).rename("")
            yield Chunk(frame, name, np.arange(frame.height) + start + 1, labels=labels)
            report_progress(f"Reading {name}", start + frame.height, height)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"{name}: this Parquet file is damaged ({str(error).splitlines()[0]}). Copy it again."
        ) from error


def _within_limits(chunk: Chunk) -> Chunk:
    for cells in chunk.frame:
        if cells.dtype == pl.String and len(cells):
            long = cells.str.len_bytes() > limits.MOST_CELL_CHARACTERS
            if long.any() and (long := cells.str.len_chars() > limits.MOST_CELL_CHARACTERS).any():
                assert chunk.lines is not None
                raise limits.cell_too_long(chunk.name, chunk.lines[long.arg_true()[0]])
    return chunk


def without_blanks(chunk: Chunk) -> Chunk:
    """Drop empty rows, and the header where it comes again, as in files joined end to end."""
    blank = np.ones(len(chunk), bool)
    heading = np.full(len(chunk), chunk.named)
    for cells in _within_limits(chunk).frame:
        if cells.dtype == pl.String:
            text = cells.str.strip_chars().fill_null("")
            empty = (text == "").to_numpy()
            heading &= (text == cells.name).to_numpy() | (empty & cells.name.startswith("column "))
        else:
            empty, heading[:] = cells.is_null().to_numpy(), False
        blank &= empty
        if not blank.any() and not heading.any():
            return chunk
    return chunk.keeping(~(blank | heading))


def _without_total(chunk: Chunk, notes: list[str]) -> Chunk:
    """Drop a spreadsheet's closing row of sums."""
    filled = (cells for cells in chunk.frame if len(cells) > 2 and cells[-1] not in (None, ""))
    labels = next(filled, None)
    if labels is None or labels.dtype != pl.String or not _TOTAL.fullmatch(labels[-1].strip()):
        return chunk
    if (labels == labels[-1]).sum() > 1:
        return chunk
    notes.append(f"Left out the row of totals at {chunk.place(len(chunk) - 1)}.")
    return chunk.keeping(np.arange(len(chunk)) < len(chunk) - 1)
