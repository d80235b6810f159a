"""The evidence against single lines, and its reasons."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from typica.base.wording import duration, quoted
from typica.monitor.kind import COLUMNS, DRIVER, INTERNAL, Finding, repeated, sparse
from typica.monitor.logs.content import Content, Interpreter, Reading
from typica.monitor.logs.reader import Events, Records, Shape
from typica.monitor.logs.rhythm import STRETCH, Rhythm, Tally
from typica.monitor.logs.scanning import Array
from typica.monitor.sessions.model import ORDER_HANDICAP, order_tree
from typica.monitor.sessions.weighing import Weighing

EVIDENCE = (
    "new message",
    "odd value",
    "burst",
    "odd count",
    "silence",
    "missing message",
    "odd order",
)
HANDICAPS = (0, 0, 0, 0.5, 0, 0.5, ORDER_HANDICAP)
TEXT, TEMPLATE = INTERNAL + "text", INTERNAL + "template"
QUOTED = 160

_DEPTH = 2
_ORDINARY_BITS = 4
_MOST_ORDER_LINES = 100_000


class LineModel:
    def __init__(self, shapes: Sequence[Shape], events: Events, timed: bool) -> None:
        self.content, ids = Content.of(shapes, events)
        kinds = len(self.content.templates)
        self.rhythm = Rhythm(ids, events.gaps, kinds, timed)
        self.order = order_tree(kinds + 1, _DEPTH).update(ids[-_MOST_ORDER_LINES:])

    def start(self) -> dict[str, Any]:
        """Return the state of a new stream."""
        return {"rhythm": self.rhythm.start(), "recent": np.zeros(0, np.int32)}

    def evidence(
        self, events: Events, reading: Reading, state: dict[str, Any]
    ) -> tuple[Array, Tally, Array]:
        """Return a row for each of `EVIDENCE`, the tally, and the symbols with those before."""
        counts, new = self.content.templates.counts, reading.ids < 0
        slots = np.where(new, len(counts), reading.ids)
        tally = self.rhythm.tally(slots, events.gaps, state["rhythm"])
        before = state["recent"][: 0 if np.isnan(events.gaps[:1]).any() else None]
        symbols = np.concatenate([before, slots])
        state["recent"] = symbols[-_DEPTH:].copy()
        # Only what the lines before add counts: that a message is rare is no matter of order.
        bits = self.order.surprise_each(symbols, [len(symbols)])[len(before) :]
        bits -= np.log2(counts.sum() / counts)[reading.ids] + _ORDINARY_BITS
        order = np.where(new, 0, np.maximum(bits, 0) / 2)
        order[: _DEPTH - len(before)] = 0
        rhythm = self.rhythm.evidence(slots, events.gaps, tally)
        return np.array([reading.message, reading.value, *rhythm, order]), tally, symbols

    def held_out(self, shapes: Sequence[Shape], events: Events) -> Array:
        reading = self.content.read_good(shapes, events)
        return self.evidence(events, reading, self.start())[0]


class _Judged(NamedTuple):
    p_values: Array
    strangeness: Array
    odd: list[int]
    """The records that are flagged, each of which has a kind of evidence and a reason."""
    kinds: list[int]
    reasons: list[str]


class LineJudge:
    """Judges the records of a check or a stream, block after block."""

    def __init__(self, model: LineModel, weighing: Weighing, rate: float) -> None:
        self.model, self.weighing, self.rate = model, weighing, rate
        self.interpreter, self.state = Interpreter(model.content), model.start()

    def batch(self, records: Records, file: str | None, with_columns: bool) -> pl.DataFrame:
        p_values, strangeness, odd, kinds, reasons = self._judge(records)
        count, shapes = len(records), range(len(records.keys))
        templates = pl.Series(
            [self.interpreter.template(records, s) for s in shapes], dtype=pl.String
        )
        items, lines = (
            pl.Series([records.times()]).str.split("\n")[0][:-1],
            pl.Series(records.lines),
        )
        if (untimed := items == "").any():
            items = lines.cast(pl.String).zip_with(untimed, items)
        columns = {
            "item": items,
            "file": repeated(file, count),
            "line": lines,
            "p_value": p_values,
            "strangeness": strangeness,
            "reason": sparse(count, odd, reasons),
            DRIVER: sparse(count, odd, [EVIDENCE[kind] for kind in kinds]),
            TEXT: sparse(count, odd, [records.text(row, whole=True)[:8000] for row in odd]),
            TEMPLATE: templates.gather(records.events.shapes),
        }
        if with_columns:
            texts = pl.Series(records.texts(), dtype=pl.String)
            columns |= {"template": columns[TEMPLATE], "text": texts}
        return pl.DataFrame(columns)

    def findings(self, records: Records, file: str | None, flagged_only: bool) -> list[Finding]:
        """Return what `batch` does without Polars, which costs a lone line more than judging it."""
        judged = self._judge(records)
        why, times = dict(zip(judged.odd, judged.reasons, strict=True)), records.times().split("\n")
        lines, p_values, scores = (part.tolist() for part in (records.lines, *judged[:2]))
        rows = (
            (
                times[r] or str(lines[r]),
                file,
                lines[r],
                r in why,
                p_values[r],
                scores[r],
                why.get(r),
            )
            for r in (judged.odd if flagged_only else range(len(records)))
        )
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows]

    def _judge(self, records: Records) -> _Judged:
        reading = self.interpreter.read(records)
        evidence, tally, symbols = self.model.evidence(records.events, reading, self.state)
        p_values, strangeness, nats = self.weighing.judge(evidence)
        odd = np.flatnonzero(p_values <= self.rate).tolist()
        kinds = self.weighing.blame(nats[:, odd], self.rate) if odd else []
        reasons = [
            f"{self._why(kind, row, records, reading, tally, symbols)}: "
            + quoted(records.text(row), QUOTED)
            for kind, row in zip(kinds, odd, strict=True)
        ]
        return _Judged(p_values, strangeness, odd, kinds, reasons)

    def _why(
        self, kind: int, row: int, records: Records, reading: Reading, tally: Tally, symbols: Array
    ) -> str:
        content, rhythm, template = self.model.content, self.model.rhythm, reading.ids[row]
        texts = content.templates.texts
        match EVIDENCE[kind]:
            case "new message":
                return self.interpreter.why_new(records, row)
            case "odd value":
                return content.why_value(records, reading, row)
            case "burst" | "odd count" as name:
                which = int(name == "odd count")
                within = f"{STRETCH} lines" if which else duration(rhythm.window)
                count, most = tally[which][row], rhythm.peaks[which, template]
                return (
                    f"{name}: {count:,} of these within {within}, against at most {most:,} before"
                )
            case "silence":
                gap, usual = duration(records.events.gaps[row]), duration(rhythm.longest)
                return f"silence of {gap} before this line, where at most {usual} is usual"
            case "missing message":
                late = tally.overdue[row]
                return (
                    f"{quoted(texts[rhythm.regular[late]], 80)} comes every "
                    f"{duration(rhythm.periods[late])}, but has not come in the "
                    f"{duration(rhythm.limits[late])} before this line"
                )
        place = len(symbols) - len(records) + row
        usual = texts[self.model.order.probabilities(symbols[place - _DEPTH : place])[:-1].argmax()]
        return f"odd order: {quoted(usual, 80)} usually comes here"
