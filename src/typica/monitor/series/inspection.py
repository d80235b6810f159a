"""Checking new rows, a file at a time: in chunks where it is in time order, else all at once."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.progress import report_progress
from typica.calibration.conformal import SMALLEST_P
from typica.calibration.tail import Floats
from typica.io.chunk import Chunk
from typica.io.reading import read_chunks
from typica.monitor.kind import DRIVER, INTERNAL, Inspection, Request, beside, repeated, sparse
from typica.monitor.series import layout as at
from typica.monitor.series.clock import with_index
from typica.monitor.series.incidents import BLAMED, Incidents
from typica.monitor.series.normal import SeriesNormal
from typica.monitor.series.ordering import in_time_order, members
from typica.monitor.series.reasons import Reasons
from typica.monitor.spool import Spool
from typica.report.blocks import Block, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_ROWS = INTERNAL + "rows"
_FAULT_STRANGENESS = 1e6


class Judge:
    """The kernel with its state, between chunks and batches."""

    def __init__(self, normal: SeriesNormal, rate: float, adapt: bool = False) -> None:
        self.normal, self.rate = normal, rate
        self.tracker = normal.tracker(rate, adapt)
        self.reasons = Reasons(normal.channels, self.tracker)
        by = normal.schema.by
        self.labels = [group.label for group in normal.groups] if by else []

    def read(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        """Return what `judge` takes. The state does not move, so this may fail and be retried."""
        rows, faults = self.normal.read(chunk, names)
        count = len(chunk)
        drivers, reasons = ([fault[i] for fault in faults.values()] for i in (0, 1))
        return pl.DataFrame(
            {
                "item": self.normal.schema.items(chunk, names, before),
                "file": repeated(chunk.file, count),
                "line": repeated(None, count, pl.Int64) if chunk.lines is None else chunk.lines,
                "reason": sparse(count, list(faults), reasons),
                DRIVER: sparse(count, list(faults), drivers),
                _ROWS: rows,
            }
        )

    def judge(self, read: pl.DataFrame) -> tuple[pl.DataFrame, Floats, Floats]:
        """Return the batch for rows in time order, with the kernel's input and results."""
        rows = np.array(read[_ROWS].to_numpy(), np.float64, order="C")
        results, count = self.tracker.run(rows), len(rows)
        strangeness, p_values = results[:, at.STRANGENESS].copy(), np.ones(count)
        for group, own in members(rows[:, at.GROUP]):
            if group < len(self.normal.groups):
                p_values[own] = self.normal.groups[group].calibration.p_values(strangeness[own])
        faulty = rows[:, at.FAULT] > 0
        odd = np.flatnonzero((p_values <= self.rate) & ~faulty)
        strangeness[faulty], p_values[faulty] = _FAULT_STRANGENESS, SMALLEST_P
        told = list(map(self.reasons.explain, rows[odd].tolist(), results[odd].tolist()))
        channels = self.normal.channels
        drivers = sparse(count, odd, [channels[blamed[0]] for _, blamed in told])
        blamed = sparse(count, odd, [" ".join(map(str, blamed)) for _, blamed in told])
        incidents = pl.Series(results[:, at.INCIDENT].astype(np.int64))
        columns = {
            **{name: read[name] for name in ("item", "file", "line")},
            "p_value": p_values,
            "strangeness": strangeness,
            "reason": sparse(count, odd, [text for text, _ in told]).fill_null(read["reason"]),
            "incident": incidents.set(incidents == 0, None),
            DRIVER: drivers.fill_null(read[DRIVER]),
            BLAMED: blamed,
        }
        if self.labels:
            labels = pl.Series([*self.labels, None], dtype=pl.String)
            columns["group"] = labels.gather(rows[:, at.GROUP].astype(np.intp))
        return pl.DataFrame(columns), rows, results


class SeriesInspection(Inspection):
    def __init__(self, normal: SeriesNormal, request: Request) -> None:
        self.normal, self.request = normal, request
        self.judge, self.log = Judge(normal, request.rate), Incidents(normal)
        self.notes: dict[str, None] = {}

    def batches(self) -> Iterator[pl.DataFrame]:
        request, total = self.request, 0
        wanted = self.normal.schema.wanted(as_written=request.with_columns)
        chunks = read_chunks(request.source, request.reading, wanted)
        for _, same_file in groupby(chunks, lambda chunk: chunk.file):
            for batch in self._file(same_file):
                yield batch
                total += batch.height
                report_progress("Rows checked", total)

    def time_span(self) -> tuple[float, float]:
        """Return the earliest and the latest time, judging nothing; NaN where one is missing."""
        normal, request, times = self.normal, self.request, [np.empty(0)]
        assert normal.clock is not None
        for chunk in read_chunks(request.source, request.reading, normal.schema.wanted()):
            chunk = with_index(chunk, normal.clock.name)
            if len(rows := normal.read(chunk, normal.schema.locate(chunk))[0]):
                times.append(np.array([rows[:, at.TIME].min(), rows[:, at.TIME].max()]))
        ends = np.concatenate(times)
        return (ends.min(), ends.max()) if len(ends) else (np.nan, np.nan)

    def _file(self, chunks: Iterator[Chunk]) -> Iterator[pl.DataFrame]:
        # No row can be judged before it is known that no earlier one follows in the file.
        clock, read, own, before = self.normal.clock, Spool(), Spool(), 0
        latest, ordered = np.full(len(self.normal.groups) + 1, -np.inf), True
        for chunk in chunks:
            chunk = with_index(chunk, clock.name) if clock else chunk
            frame = self.judge.read(chunk, self.normal.schema.locate(chunk), before)
            read.append(frame)
            own.append(chunk.frame if self.request.with_columns else pl.DataFrame())
            before += len(chunk)
            self.notes |= dict.fromkeys(chunk.notes)
            rows = frame[_ROWS].to_numpy()
            for group, places in members(rows[:, at.GROUP]) if ordered else ():
                times = np.append(latest[group], rows[places, at.TIME])
                times = times[~np.isnan(times)]
                ordered, latest[group] = ordered and bool((np.diff(times) >= 0).all()), times[-1]
        self.judge.tracker.start_run()
        pairs = zip(read, own, strict=True)
        for frame, cells in pairs if ordered else [(pl.concat(read), pl.concat(own))]:
            batch = self._judged(frame) if ordered else self._judged_in_order(frame)
            yield beside(batch, cells) if self.request.with_columns else batch

    def _judged(self, read: pl.DataFrame) -> pl.DataFrame:
        batch, rows, results = self.judge.judge(read)
        self.log.observe(batch, rows, results)
        return batch

    def _judged_in_order(self, read: pl.DataFrame) -> pl.DataFrame:
        rows, order = read[_ROWS].to_numpy(), np.arange(read.height)
        dated = bool(self.normal.clock and self.normal.clock.dated)
        for _, places in members(rows[:, at.GROUP]):
            runs = in_time_order(rows[places, at.TIME], dated)
            order[places] = places[np.concatenate(runs)]
        if (np.diff(order) < 0).any():
            self.notes["Some rows were out of time order, and were judged in time order."] = None
        return self._judged(read[order])[np.argsort(order)]

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        return self.log.close_up(row["incident"], list(map(int, (row[BLAMED] or "").split())))

    def incidents(self, findings: "Findings") -> pl.DataFrame:
        return self.log.table(findings.cutoff)

    def lead(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        return self.log.sections(findings, pictures)

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        return [Section("Notes", [Text(note) for note in self.notes][:20])]
