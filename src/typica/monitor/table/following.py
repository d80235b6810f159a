"""Rows as they arrive, from lines of text or from memory."""

from abc import abstractmethod
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.io.chunk import Chunk
from typica.io.live_rows import RowReader
from typica.io.reading import read_chunks
from typica.monitor.kind import Finding, Follower, Following, Lines, Request, findings_of
from typica.monitor.table.normal import TableNormal
from typica.monitor.table.schema import Schema


class RowFollower(Follower):
    """What kinds with a table's columns share: all but the judging of a chunk."""

    def __init__(self, schema: Schema, following: Following) -> None:
        self.schema, self.following, self.count = schema, following, 0
        self.reader = RowReader(following.reading, schema.wanted(), len(schema.roles))
        self._located: tuple[list[str], dict[str, str]] = ([], {})

    @abstractmethod
    def batch(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        """Judge a chunk. Where that raises `InputError`, the state must be as it was."""

    def prepared(self, chunk: Chunk) -> Chunk:
        return chunk

    def take_lines(self, lines: Lines) -> list[Finding]:
        self.count *= lines.first > 1
        return self._from_text(self.reader.read(*lines))

    def take_rows(self, rows: Any) -> list[Finding]:
        if isinstance(rows, np.ndarray | list | tuple) and len(rows) and np.isscalar(rows[0]):
            rows = [rows] if len(self.schema.roles) > 1 else rows  # One row, not one column.
        (chunk,) = read_chunks(rows, self.following.reading, self.schema.wanted())
        chunk = self.prepared(chunk)
        found = self._judged(chunk, self.schema.locate(chunk))
        if found and isinstance(rows, dict) and isinstance(rows.get(self.schema.item), date):
            found[0]["item"] = rows[self.schema.item]  # Not the text that it was read as.
        return found

    def finish(self) -> list[Finding]:
        return self._from_text(self.reader.finish())

    def _from_text(self, chunk: Chunk | None) -> list[Finding]:
        if chunk is None:
            return []
        if chunk.sparse or chunk.frame.columns != self._located[0]:
            try:
                self._located = chunk.frame.columns, self.schema.locate(chunk)
            except InputError:
                if not chunk.sparse or not (self.count or len(chunk.broken) == len(chunk)):
                    raise
                # Stray records in a stream that has fitted so far.
                chunk.frame = pl.DataFrame(schema=dict.fromkeys(self.schema.roles, pl.String))
                chunk.frame = chunk.frame.clear(len(chunk.lines if chunk.lines is not None else ()))
                stray = dict.fromkeys(range(len(chunk)), "has none of the model's columns")
                chunk.broken, self._located = stray | chunk.broken, ([], self.schema.locate(chunk))
        return self._surviving(chunk, self._located[1]) if len(chunk) else []

    def _surviving(self, chunk: Chunk, names: dict[str, str]) -> list[Finding]:
        """Judge a chunk, closing in on any row that cannot be read, such as an ambiguous date."""
        try:
            return self._judged(chunk, names)
        except InputError as error:
            if len(chunk) > 1:
                first = np.arange(len(chunk)) < len(chunk) // 2
                halves = chunk.keeping(first), chunk.keeping(~first)
                return [found for half in halves for found in self._surviving(half, names)]
            cause = str(error).removeprefix(f"{chunk.place(0)}: ")
            chunk.frame, chunk.broken = chunk.frame.clear(1), {0: f"cannot be read: {cause}"}
            return self._judged(chunk, names)

    def _judged(self, chunk: Chunk, names: dict[str, str]) -> list[Finding]:
        batch = self.batch(chunk, names, self.count)
        self.count += len(chunk)
        return findings_of(batch, self.following)

    def state(self) -> Any:
        return {"count": self.count, "reader": self.reader.state()}

    def restore(self, state: Any) -> None:
        self.count = state["count"]
        self.reader.restore(state["reader"])


class TableFollower(RowFollower):
    def __init__(self, normal: TableNormal, following: Following) -> None:
        super().__init__(normal.schema, following)
        self._inspection: Any = normal.inspect(Request(None, following.reading, following.rate))

    def batch(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        return self._inspection.judge(chunk, names, before)
