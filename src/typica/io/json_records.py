"""JSON and JSON Lines. Nested objects become columns with dotted names."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.io import limits
from typica.io.chunk import Chunk, ReadOptions, Wanted, distinct_names
from typica.io.layout import SAMPLE_ROWS, find_layout
from typica.io.text import joined, whole_lines

# Numbers stay as they were written until their column's type is known.
_decode = json.JSONDecoder(parse_int=str, parse_constant=str, strict=False).decode


def read_json(
    blocks: Iterator[bytes], name: str, options: ReadOptions, wanted: Wanted
) -> Iterator[Chunk]:
    """Yield chunks of JSON Lines, or one chunk for a JSON document."""
    first = next(blocks)
    opening, _, rest = first.lstrip().replace(b"\r", b"\n").partition(b"\n")
    blocks = chain([first], blocks)
    if opening.startswith(b"{") and opening.rstrip().endswith(b"}") and rest.strip():
        line = 1
        for block in whole_lines(blocks, name):
            texts = block.splitlines()
            yield _flat_lines(block, len(texts), name, line) or records_of_lines(texts, name, line)
            line += len(texts)
        return
    try:
        document = _parse(joined(blocks, name), name)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg} at character "
            f"{error.colno}). Mend it there, or export the file again."
        ) from error
    yield from _document(document, name, options, wanted)


def _parse(text: bytes, name: str) -> Any:
    try:
        return _decode(text.decode())
    except RecursionError:
        raise _too_deep(name) from None


def _too_deep(name: str) -> InputError:
    return InputError(
        f"{name}: its JSON is nested deeper than the limit of {limits.MOST_JSON_DEPTH} levels. "
        "Export flat records."
    )


def _flat_lines(block: bytes, count: int, name: str, line: int) -> Chunk | None:
    """Let Polars read a block in which every line is one flat object."""
    if b"[" in block or block.count(b"{") != count or block.count(b":") > count * 2000:
        return None
    try:
        frame = pl.read_ndjson(block, infer_schema_length=None) if count > 1000 else None
    except pl.exceptions.PolarsError:
        return None
    if frame is None or frame.height != count:
        return None
    frame.columns = distinct_names(frame.columns)
    return Chunk(frame, name, np.arange(line, line + count), sparse=True)


def records_of_lines(texts: list[bytes], name: str, first_line: int) -> Chunk:
    found, lines = [], []
    for line, text in enumerate(texts, first_line):
        if text.strip():
            try:
                found.append(_parse(text, name))
            except json.JSONDecodeError:
                found.append(None)
            lines.append(line)
    return _objects(found, lines, name)


def _objects(found: list[Any], lines: Iterable[int], name: str) -> Chunk:
    columns: dict[str, list[Any]] = {}
    broken = {}
    for row, record in enumerate(found):
        if not isinstance(record, dict):
            broken[row] = "is not a valid JSON object"
            continue
        for key, value in _leaves(record, "", name, 1):
            if key not in columns:
                limits.check_columns(name, len(columns) + 1)
                if len(columns) * len(found) > limits.MOST_SHEET_CELLS:
                    raise InputError(f"{name}: its records share too few keys to make a table.")
                columns[key] = [None] * len(found)
            columns[key][row] = value
    series = [
        _series(*pair) for pair in zip(distinct_names(columns), columns.values(), strict=True)
    ]
    frame = pl.DataFrame(series or [pl.Series("column 1", [None] * len(found))])
    return Chunk(frame, name, np.fromiter(lines, np.int64), broken=broken, sparse=True)


def _series(key: str, values: list[Any]) -> pl.Series:
    key = key.encode(errors="replace").decode()
    if all(value is None or isinstance(value, float) for value in values):
        return pl.Series(key, values, pl.Float64)
    # JSON can spell half a character, which no UTF-8 text can hold.
    texts = [None if v is None else str(v).encode(errors="replace").decode() for v in values]
    return pl.Series(key, texts, pl.String)


def _leaves(record: Any, prefix: str, name: str, depth: int) -> Iterator[tuple[str, Any]]:
    if depth > limits.MOST_JSON_DEPTH:
        raise _too_deep(name)
    for key, value in record.items() if isinstance(record, dict) else enumerate(record):
        if not isinstance(value, dict | list):
            yield f"{prefix}{key}", value
        elif isinstance(value, list) and all(
            isinstance(v, str) and not v[-1:].isdigit() for v in value
        ):
            yield f"{prefix}{key}", ", ".join(value)  # Tags, not measurements by position.
        else:
            yield from _leaves(value, f"{prefix}{key}.", name, depth + 1)


def _document(document: Any, name: str, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    if isinstance(document, dict):
        document = _rows_within(document)
    if not isinstance(document, list):
        raise InputError(f"{name}: this JSON holds no table. Write a list of objects, one a row.")
    if any(isinstance(row, dict) for row in document):
        yield _objects(document, range(1, len(document) + 1), name)
    elif document:
        rows = [row if isinstance(row, list) else [row] for row in document]
        sample = [["" if cell is None else str(cell) for cell in row] for row in rows[:SAMPLE_ROWS]]
        if not any(cell.strip() for row in sample for cell in row):
            return
        names, named, start = find_layout(sample, options.header, wanted.names)
        found = [dict(zip(names, r, strict=True)) if len(r) == len(names) else None for r in rows]
        chunk = _objects(found[start:], range(start + 1, len(rows) + 1), name)
        chunk.named = named
        chunk.broken = dict.fromkeys(chunk.broken, "has the wrong number of fields")
        yield chunk


def _rows_within(document: dict[str, Any]) -> list[Any]:
    """Return the rows of a wrapper object, of pandas' layouts, or of a single record."""
    values = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    if tables:
        return max(tables, key=len)
    if values and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(v, dict) for v in values):
        if all(key.isdigit() for key in values[0]) and not all(key.isdigit() for key in document):
            return [{key: column.get(row) for key, column in document.items()} for row in values[0]]
        return _rows_within(values[0]) if len(values) == 1 else values
    return [document]
