"""Checking new rows, a chunk at a time."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.progress import report_progress
from typica.base.wording import quoted, shortened
from typica.calibration.conformal import SMALLEST_P
from typica.io.cells import as_text
from typica.io.chunk import Chunk
from typica.io.reading import read_chunks
from typica.io.sources import names_files
from typica.monitor.kind import DRIVER, INTERNAL, Inspection, Request, beside, repeated, sparse
from typica.monitor.table.comparison import Comparison
from typica.monitor.table.grouping import Grouping
from typica.monitor.table.normal import TableNormal
from typica.monitor.table.reasons import explain
from typica.monitor.table.schema import Rows
from typica.oneclass.guarded.model import IMPOSSIBLE
from typica.report.blocks import Block, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

VALUES, GROUP, _BLAMED = (INTERNAL + name for name in ("values", "group", "blamed"))


class TableInspection(Inspection):
    def __init__(self, normal: TableNormal, request: Request) -> None:
        self.normal, self.request = normal, request
        self.comparison = Comparison(normal)
        self.grouping: Grouping | None = None  # Only a whole batch has groups or shifts.
        self.notes: dict[str, None] = {}

    def batches(self) -> Iterator[pl.DataFrame]:
        request, schema = self.request, self.normal.schema
        self.grouping = Grouping(self.normal, request.rate)
        file, before, total, names = None, 0, 0, None
        wanted = schema.wanted(as_written=request.with_columns)
        source = request.source
        if len(schema.columns) > 1 and not names_files(source):
            source = schema.as_rows(source)
        for chunk in read_chunks(source, request.reading, wanted):
            if chunk.file != file:
                file, before, names = chunk.file, 0, None
            if names is None or chunk.sparse or not set(names.values()) <= set(chunk.frame.columns):
                names = schema.locate(chunk)
            batch = self.judge(chunk, names, before)
            self.notes |= dict.fromkeys(chunk.notes)
            yield beside(batch, chunk.frame) if request.with_columns else batch
            before, total = before + len(chunk), total + len(chunk)
            report_progress("Rows checked", total)

    def judge(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        """Return the batch for one chunk, whose columns `names` locates."""
        normal, count = self.normal, len(chunk)
        features = normal.schema.features
        rows = normal.schema.read(chunk, names)
        groups = normal.groups_of(rows.groups, count)
        column_text = cache(lambda name: as_text(chunk.frame.get_column(names[name])))
        faults = self._faults(chunk, rows, groups, column_text)
        groups[list(faults)] = -1

        strangeness, p_values = np.full(count, IMPOSSIBLE), np.full(count, SMALLEST_P)
        blamed = np.full((count, 5), -1, np.int32)
        told, drivers, reasons = list(faults), *([f[i] for f in faults.values()] for i in (0, 1))
        for position in np.unique(groups[groups >= 0]):
            group, members = normal.groups[position], np.flatnonzero(groups == position)
            values = rows.values if len(members) == count else rows.values[members]
            strangeness[members] = scores = group.strangeness(values)
            p_values[members] = group.calibration.p_values(scores)
            if self.grouping:
                self.comparison.observe(position, values)
            odd = members[p_values[members] <= self.request.rate]
            if len(odd):
                texts, blame = explain(
                    group.model,
                    group.good,
                    features,
                    rows.values[odd],
                    lambda row, name, odd=odd: column_text(name)[int(odd[row])],  # type: ignore[misc]
                )
                texts = group.with_remarks(texts, rows.values[odd])
                blamed[odd] = np.hstack([blame.columns, blame.partners])
                told += odd.tolist()
                drivers += [features[column].column for column in blame.columns[:, 0].tolist()]
                reasons += (
                    [f"{text} (for {group.label})" for text in texts] if group.label else texts
                )

        if self.grouping:
            self.grouping.observe(rows, p_values, [*rows.unreadable, *chunk.broken], column_text)

        return pl.DataFrame(
            {
                "item": normal.schema.items(chunk, names, before),
                "file": repeated(chunk.file, count),
                "line": repeated(None, count, pl.Int64) if chunk.lines is None else chunk.lines,
                "p_value": p_values,
                "strangeness": strangeness,
                "reason": sparse(count, told, reasons),
                DRIVER: sparse(count, told, drivers),
                VALUES: rows.values,
                GROUP: groups,
                _BLAMED: blamed,
            }
        )

    def _faults(
        self, chunk: Chunk, rows: Rows, groups: Any, column_text: Any
    ) -> dict[int, tuple[str, str]]:
        """Return driver and reason for the rows that cannot be scored at all."""
        faults = {}
        learns_blanks = np.array([group.learns_blanks for group in self.normal.groups] + [False])
        maybe = np.flatnonzero(np.isnan(rows.values[:, 0]) & ~learns_blanks[groups])
        for row in maybe[np.isnan(rows.values[maybe]).all(axis=1)].tolist():
            faults[row] = ("(no values)", "the row has no values: every column is empty")
        if by := self.normal.schema.by:
            for row in np.flatnonzero(groups < 0).tolist():
                value = column_text(by.name)[row]
                stated = "is empty" if value is None else f"{quoted(value)} was never seen"
                faults[row] = (by.name, f"{shortened(by.name)} {stated}, so it has no normal")
        broken = {row: ("(malformed row)", f"the row {why}") for row, why in chunk.broken.items()}
        return faults | rows.unreadable | broken

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        if row[GROUP] < 0:
            return ()
        return [self.comparison.spreads(row[GROUP], np.array(row[VALUES], float), row[_BLAMED])]

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        notes = Section("Notes", [Text(note) for note in self.notes][:20])
        groups = self.grouping.sections(findings) if self.grouping else []
        return [*groups, *self.comparison.shifts(pictures), notes]
