"""Rows as they arrive. A plainly written one takes a short way, without Polars."""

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
from typica.monitor.table.plain import NOT_PLAIN, PlainReader
from typica.monitor.table.schema import Schema


class RowFollower(Follower):
    """What kinds with a table's columns share: all but the judging."""

    def __init__(self, schema: Schema, following: Following) -> None:
        self.schema, self.following, self.count = schema, following, 0
        self.reader = RowReader(following.reading, schema.wanted(), len(schema.roles))
        self._located: tuple[list[str], dict[str, str]] = ([], {})
        self._by_key = PlainReader(schema, following.reading)
        self._by_position: PlainReader | None = None

    @abstractmethod
    def batch(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        """Judge a chunk. Where that raises `InputError`, the state must be as it was."""

    @abstractmethod
    def judge_plain(self, cells: Any, plain: PlainReader) -> Finding | None:
        """Return a row's finding from `flagged` on; `None`, with no change, to leave it to `batch`."""

    @abstractmethod
    def one_by_one(self, count: int) -> bool:
        """Say whether so many lines are too few to make up for the start of a batch."""

    def prepared(self, chunk: Chunk) -> Chunk:
        return chunk

    def take_lines(self, lines: Lines) -> list[Finding]:
        (texts, file, line), reader = lines, self.reader
        if line == 1:
            self.count, self._by_position = 0, None
        plain = self._by_key if reader.json else self._by_position
        found: list[Finding] = []
        if plain and line > 1 and self.one_by_one(len(texts)):
            for text in texts:
                cells = reader.plain_cells(text)
                # One odd line costs about as much as many, so the rest go along with it.
                if cells is None or not self._short_way(cells, plain, file, line, found):
                    break
                line += 1
            else:
                return found
        return found + self._from_text(reader.read(texts[line - lines.first :], file, line))

    def _short_way(
        self,
        cells: Any,
        plain: PlainReader,
        file: str | None,
        line: int | None,
        into: list[Finding],
    ) -> bool:
        try:
            item = plain.item(cells, self.count, as_text=line is not None)
        except NOT_PLAIN:
            return False
        if (judged := self.judge_plain(cells, plain)) is None:
            return False
        self.count += 1
        if judged["flagged"] or not self.following.flagged_only:
            into.append({"item": item, "file": file, "line": line, **judged})
        return True

    def take_rows(self, rows: Any) -> list[Finding]:
        found: list[Finding] = []
        row = rows
        if type(rows) is np.ndarray and rows.shape == (len(self.schema.roles),):
            row = dict(zip(self.schema.roles, rows.tolist(), strict=True))
        if type(row) is dict and self._short_way(row, self._by_key, None, None, found):
            return found
        source = self.schema.as_rows(rows)
        (chunk,) = read_chunks(source, self.following.reading, self.schema.wanted())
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
        if len(chunk):  # It has shown where the columns are, and how numbers are written.
            plain = PlainReader(self.schema, self.following.reading, chunk, names)
            if chunk.lines is None or chunk.sparse:
                self._by_key = plain
            else:
                self._by_position = plain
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
        self.normal, types = normal, np.array([column.type for column in normal.schema.columns])
        self._numeric, self._simple = types == "number", not {"date", "text"} & set(types)

    def batch(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        return self._inspection.judge(chunk, names, before)

    def one_by_one(self, count: int) -> bool:
        return count < 6

    def judge_plain(self, cells: Any, plain: PlainReader) -> Finding | None:
        """Only what needs no reason is judged here."""
        if not self._simple:
            return None
        values = np.empty((1, len(self._numeric)))
        try:
            position = self.normal.group_of_code[plain.group_code(cells)] if self.schema.by else 0
            values[0, self._numeric] = plain.numbers(plain.number_cells(cells))
            values[0, ~self._numeric] = plain.category_codes(cells)
        except NOT_PLAIN:
            return None
        if position < 0 or np.isnan(values).all():
            return None
        group = self.normal.groups[position]
        strangeness = float(group.strangeness(values)[0])
        if (p_value := float(group.calibration.p_values([strangeness])[0])) <= self.following.rate:
            return None
        return {"flagged": False, "p_value": p_value, "strangeness": strangeness, "reason": None}
