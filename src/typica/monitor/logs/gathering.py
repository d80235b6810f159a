"""Gathering a log's lines into sessions and judging them, in a check or in a stream."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import duration, quoted, shortened
from typica.monitor.kind import (
    DRIVER,
    INTERNAL,
    Finding,
    Following,
    Inspection,
    Request,
    findings_of,
    repeated,
    sparse,
)
from typica.monitor.logs import portrait
from typica.monitor.logs.content import Interpreter
from typica.monitor.logs.following import LogFollower
from typica.monitor.logs.keyed import EVIDENCE, KeyedNormal, evidence_against
from typica.monitor.logs.keys import KeyFinder, by_session, numbered
from typica.monitor.logs.lines import QUOTED
from typica.monitor.logs.reader import Reader, Records
from typica.monitor.logs.scanning import Array
from typica.monitor.sessions.model import Sequences
from typica.monitor.sessions.source import text_sources
from typica.report.blocks import Block, Listing, Section

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_STEPS = INTERNAL + "steps"
_MOST_STEPS = 60
_MOST_OPEN_LINES = 200_000
_SCHEMA: Any = {
    **dict.fromkeys(("key", "file", "why_new", "why_value"), pl.String),
    **dict.fromkeys(("line", "id"), pl.Int64),
    **dict.fromkeys(("message", "value", "clock"), pl.Float64),
}


class _Gatherer:
    """Keeps a few numbers for each line of the open sessions, and judges sessions when told to."""

    def __init__(self, normal: KeyedNormal, rate: float, strict: bool = True) -> None:
        self.normal, self.rate, self.finder = normal, rate, KeyFinder(normal.pattern, strict)
        self.interpreter, self.open = Interpreter(normal.content), pl.DataFrame(schema=_SCHEMA)
        self.clock, self.keyless = 0.0, 0

    def take(self, records: Records, file: str | None) -> None:
        reading, count = self.interpreter.read(records), len(records)
        keys = self.finder.keys(records, file)
        ticks = np.fmax(records.events.gaps, 0) if self.normal.timed else np.ones(count)
        clock = self.clock + np.cumsum(ticks)
        self.clock, self.keyless = self.clock + float(ticks.sum()), self.keyless + keys.null_count()

        def reasons(evidence: Array, why: Any) -> pl.Series:
            rows = np.flatnonzero(evidence)
            texts = [f"{why(row)}: {quoted(records.text(row), QUOTED)}" for row in rows.tolist()]
            return sparse(count, rows, texts)

        columns = [
            keys,
            repeated(file, count),
            reasons(reading.message, partial(self.interpreter.why_new, records)),
            reasons(reading.value, partial(self.normal.content.why_value, records, reading)),
            *(records.lines, reading.ids, reading.message, reading.value, clock),
        ]
        lines = pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), _SCHEMA).drop_nulls("key")
        self.open = self.open.vstack(lines)

    def close(self, before: float = np.inf) -> pl.DataFrame:
        """Judge and forget the sessions whose last line came before that time."""
        ended = self.open.select(pl.col("clock").max().over("key") < before).to_series()
        lines, self.open = self.open.filter(ended), self.open.filter(~ended).rechunk()
        order, lengths = by_session(numbered(lines["key"])[0])
        lines, normal = lines[order], self.normal
        ids, *per_line = (lines[name].to_numpy() for name in ("id", "message", "value", "clock"))
        sessions = Sequences(ids, lengths)
        evidence = evidence_against(
            normal.sessions, normal.longest, normal.timed, sessions, *per_line
        )
        p_values, strangeness, nats = normal.weighing.judge(evidence)
        odd, starts = np.flatnonzero(p_values <= self.rate), sessions.starts()
        kinds = normal.weighing.blame(nats[:, odd], self.rate)
        owns = [lines.slice(starts[row], lengths[row]) for row in odd]
        reasons = [self._why(kind, own) for kind, own in zip(kinds, owns, strict=True)]
        steps = [
            " ".join(f"{a}:{b}" for a, b in own["line", "id"].head(_MOST_STEPS).rows())
            for own in owns
        ]
        return lines[starts].select(
            item="key",
            file="file",
            line="line",
            p_value=p_values,
            strangeness=strangeness,
            reason=sparse(len(starts), odd, reasons),
            **{
                DRIVER: sparse(len(starts), odd, [EVIDENCE[kind] for kind in kinds]),
                _STEPS: sparse(len(starts), odd, steps),
            },
        )

    def _why(self, kind: int, own: pl.DataFrame) -> str:
        normal = self.normal
        if kind < 2:
            evidence, reasons = (("message", "why_new"), ("value", "why_value"))[kind]
            worst = own.row(own[evidence].arg_max() or 0, named=True)
            return f"line {worst['line']}: {worst[reasons]}"
        if EVIDENCE[kind] == "silence":
            pauses = np.diff(own["clock"].to_numpy())
            line = own["line"][int(pauses.argmax()) + 1]
            return (
                f"silence of {duration(pauses.max())} before line {line}, "
                f"where at most {duration(normal.longest)} is usual"
            )
        explain = normal.sessions.why_counts if kind == 2 else normal.sessions.why_order
        return explain(
            own["id"].to_numpy(), lambda i: quoted(normal.content.templates.texts[i], 80)
        )


class KeyedInspection(Inspection):
    def __init__(self, normal: KeyedNormal, request: Request) -> None:
        self.normal, self.request, self.keyless = normal, request, 0

    def batches(self) -> Iterator[pl.DataFrame]:
        gatherer = _Gatherer(self.normal, self.request.rate)
        for file, blocks in text_sources(self.request.source, self.request.reading.encoding):
            for records in Reader(self.normal.layout).read(blocks):
                gatherer.take(records, file)
        self.keyless = gatherer.keyless
        if self.keyless and gatherer.open.is_empty():
            raise InputError(
                f"{file or 'The data'}: the model's --session {quoted(self.normal.pattern)} finds a "
                "key in no line. Check that this is the same kind of log."
            )
        yield gatherer.close()

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        texts = [*self.normal.content.templates.texts, "(a new message)"]
        steps = [map(int, step.split(":")) for step in row[_STEPS].split()]
        rows: Any = [[(str(line), line), shortened(texts[which], 200)] for line, which in steps]
        return [Listing(["line", "message"], rows)]

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        return [Section("Notes", portrait.keyless(self.keyless))]


class KeyedFollower(LogFollower):
    """A session is judged once it has been quiet for three times the longest good pause."""

    def __init__(self, normal: KeyedNormal, following: Following) -> None:
        super().__init__(normal.layout, following)
        self.gatherer, self.timed = _Gatherer(normal, following.rate, strict=False), normal.timed
        self.patience = max(3 * normal.longest, 10 if normal.timed else 100)

    def judge(self, records: Records) -> list[Finding]:
        self.gatherer.take(records, self.file)
        return self._close(self.gatherer.clock - self.patience)

    def _close(self, before: float) -> list[Finding]:
        clock = self.gatherer.open["clock"]
        if len(clock) > _MOST_OPEN_LINES:  # Even a key that never rests must not fill the memory.
            before = np.inf
        if not len(clock) or clock[0] >= before:
            return []
        return findings_of(self.gatherer.close(before), self.following)

    def idle(self, seconds: float) -> list[Finding]:
        found = super().idle(seconds)
        return found + self._close(self.gatherer.clock + self.timed * seconds - self.patience)

    def finish(self) -> list[Finding]:
        return super().finish() + self._close(np.inf)

    def state(self) -> Any:
        lines = {
            c.name: c.to_list() if c.dtype == pl.String else c.to_numpy()
            for c in self.gatherer.open
        }
        return super().state() | {"open": lines, "clock": self.gatherer.clock}

    def restore(self, state: Any) -> None:
        super().restore(state)
        self.gatherer.open = pl.DataFrame(state["open"], _SCHEMA)
        self.gatherer.clock = state["clock"]
