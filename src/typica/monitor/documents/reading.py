"""Documents from files, from records and from memory."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any, NamedTuple

import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, listed, quoted
from typica.io.cells import as_text
from typica.io.chunk import Chunk, ReadOptions, find_column, match_names, name_key
from typica.io.prose import PROSE_ENDINGS, parse_prose, read_prose
from typica.io.reading import read_chunks
from typica.io.sources import TABLE_ENDINGS, ending, list_files
from typica.io.text import display_name
from typica.monitor.documents.claiming import RECORD_ENDINGS

_BATCH = 2000
_TITLES = ("title", "subject", "headline")
_IDS = ("id", "docid", "documentid", "ticketid", "ticket", "key", "url", "name", "file", "path")
_SCHEMA = dict.fromkeys(["item", "file", "line", "text", "fault"], pl.String) | {"line": pl.Int64}
_ROW_ENDINGS = TABLE_ENDINGS - PROSE_ENDINGS


class Documents(NamedTuple):
    """A batch of documents."""

    frame: pl.DataFrame
    """`item`, `file`, `line`, `text`, and `fault`: why a document could not be read."""
    own: pl.DataFrame
    """The records' own columns."""


@dataclass
class Fields:
    """Which fields of a record hold its text and its name."""

    texts: list[str] = field(default_factory=list)
    """The body comes last."""
    id: str | None = None
    ignored: list[str] = field(default_factory=list)

    def settle(self, chunk: Chunk) -> None:
        """Check what the user named against the first records, and choose the rest."""
        names, where = chunk.frame.columns, chunk.name
        self.ignored = [find_column(name, names, where, "--ignore") for name in self.ignored]
        self.id = self.id and find_column(self.id, names, where, "--id")
        self.texts = [find_column(name, names, where, "--type") for name in self.texts]
        self.texts = self.texts or self._choose(chunk)

    def locate(self, chunk: Chunk, notes: list[str]) -> list[str]:
        """Return the columns of `chunk` that hold the text."""
        found = match_names(self.texts, chunk.frame.columns)
        if self.texts and self.texts[-1] in found:
            return [found[name] for name in self.texts if name in found]
        chosen = self._choose(chunk)
        if chunk.frame.width > 1:
            notes.append(f"Took the text in {chunk.name} from {listed(list(map(quoted, chosen)))}.")
        return chosen

    def name_column(self, chunk: Chunk, texts: list[str]) -> str | None:
        others = [name for name in chunk.frame.columns if name not in texts]
        return next(iter(match_names([self.id] if self.id else [], others).values()), None) or next(
            (name for key in _IDS for name in others if name_key(name) == key), None
        )

    def _choose(self, chunk: Chunk) -> list[str]:
        sizes = {
            cells.name: cells.str.len_bytes().sum()
            for cells in chunk.frame
            if cells.dtype == pl.String and cells.name not in (*self.ignored, self.id)
        }
        if not sizes:
            raise InputError(
                f"{chunk.name}: no column holds text. Give documents, or a table of them."
            )
        body = max(sizes, key=lambda name: sizes[name])
        return [*(name for name in sizes if name != body and name_key(name) in _TITLES), body]


def read_documents(
    source: Any, reading: ReadOptions, fields: Fields, notes: list[str], *, learning: bool = False
) -> Iterator[Documents]:
    """Yield the documents in order; at least one batch, even if empty."""
    files = _readable(source, notes)
    runs: Any = (
        groupby(files, lambda file: ending(file) in _ROW_ENDINGS) if files else [(True, None)]
    )
    for of_records, run in runs:
        if of_records:
            before = 0
            for chunk in read_chunks(list(run) if files else source, reading):
                if learning and len(chunk):
                    fields.settle(chunk)
                    learning = False
                yield documents_of(chunk, fields, before, notes)
                before += len(chunk)
                notes += [note for note in chunk.notes if note not in notes]
        else:
            while batch := list(islice(run, _BATCH)):
                yield _files(batch, reading, alone=len(files) == 1)


def _readable(source: Any, notes: list[str]) -> list[str]:
    """Return the files to read. Of a folder, these are its documents, or else its tables."""
    endings = {file: ending(file) for file in list_files(source, None)}
    if not endings:
        return []
    named = set(map(os.fspath, source if isinstance(source, list | tuple) else [source]))
    present = set(endings.values())
    wanted = present & {*PROSE_ENDINGS, *RECORD_ENDINGS} or present & _ROW_ENDINGS or present
    if skipped := [
        file for file, end in endings.items() if end not in wanted and file not in named
    ]:
        names = listed([display_name(os.path.basename(file)) for file in skipped], 3)
        notes.append(f"Passed over {counted(len(skipped), 'file')} of other types: {names}.")
    return [file for file, end in endings.items() if end in wanted or file in named]


def _files(paths: list[str], reading: ReadOptions, *, alone: bool) -> Documents:
    rows = []
    for path in paths:
        name = display_name(path)
        try:
            text, fault = read_prose(path, reading.encoding).text, None
        except InputError as error:
            if alone or not str(error).startswith(name):
                raise
            text, fault = "", str(error).removeprefix(name).lstrip(": ").rstrip(".")
        rows.append((os.path.basename(name), name, None, text, fault))
    return Documents(pl.DataFrame(rows, _SCHEMA, orient="row"), pl.DataFrame())


def documents_of(chunk: Chunk, fields: Fields, before: int, notes: list[str]) -> Documents:
    """Return the documents in the rows of `chunk`, which has `before` rows before it."""
    count, frame = len(chunk), chunk.frame
    names = fields.locate(chunk, notes) if count > len(chunk.broken) else []
    columns = [as_text(frame.get_column(name)).to_list() for name in names] or [[None] * count]
    texts = [
        "\n\n".join(_unmarked(part) for part in parts if part)
        for parts in zip(*columns, strict=True)
    ]
    items = pl.Series(range(before, before + count) if chunk.lines is None else chunk.lines)
    if (name := fields.name_column(chunk, names)) or chunk.labels is not None:
        labels = as_text(frame.get_column(name) if name else pl.Series(chunk.labels))
        items = labels.zip_with(labels.is_not_null(), items.cast(pl.String))
    faults = [
        f"the record {chunk.broken[row]}" if row in chunk.broken else None for row in range(count)
    ]
    lines = [None] * count if chunk.lines is None else chunk.lines
    described = [items, [chunk.file] * count, lines, texts, faults]
    return Documents(pl.DataFrame(dict(zip(_SCHEMA, described, strict=True)), _SCHEMA), frame)


def _unmarked(text: str) -> str:
    return parse_prose(text, "html").text if text.startswith("<") and "</" in text else text
