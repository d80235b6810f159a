"""From blocks of lines to records, for a file and for a stream alike."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from typica.monitor.logs import scanning
from typica.monitor.logs.days import days_between
from typica.monitor.logs.scanning import CLOCK, DATE, END, FIELD, LINE, START, STOP, TIME_END, Array
from typica.monitor.logs.structured import as_plain
from typica.monitor.logs.vocabulary import SEVERITIES

VALUE = "<*>"
TRACED = "↳"
"""Starts the token of an exception in a stack trace."""

_PIECE, _BRACKET = re.compile(r"""(?!\.\s)[^\s=,;()\[\]{}"'|]+"""), re.compile(r"[()\[\]{}]")
_DAY = 86_400
_MOST_LEAD = 8
_SAMPLE_BYTES = 2**20
_MOST_HELD = 2**22


@dataclass(frozen=True)
class Layout:
    """How the lines of a log begin."""

    lead: int
    """The last field in which a line's own time may stand, or -1 where lines have none."""
    header: bool
    """Whether the message follows the time."""
    host: bool
    """Whether a host's name follows the time, as in syslog."""
    indents: bool
    """Whether an indented line continues the one above."""

    @classmethod
    def of(cls, block: bytes) -> "Layout":
        block = as_plain(block[: block.find(b"\n", _SAMPLE_BYTES) + 1 or None])
        data = np.frombuffer(block, np.uint8)
        ends = np.flatnonzero(data == 10)
        indents = len(re.findall(rb"(?m)^\S", block)) * 200 > len(ends)
        records = scanning.find_records(data, ends, _MOST_LEAD, indents)[0]
        shares = np.bincount(records[:, FIELD] + 1, minlength=2)[1:] / max(len(records), 1)
        if shares[shares >= 0.1].sum() < 0.5:
            return cls(-1, False, False, indents)
        stamped = records[records[:, CLOCK] >= 0][:2000]
        rests = [block[start:end] for start, end in stamped[:, [TIME_END, END]].tolist()]
        hosts = [re.match(rb" +([\w.-]+) +[^\s:]+:( |$)", rest) for rest in rests]
        named = sum(bool(host) and host[1].decode().lower() not in SEVERITIES for host in hosts)  # type: ignore[index]
        worded = sum(bool(re.search(rb"[^\W\d]{2}|[\x80-\xff]", rest)) for rest in rests)
        lead = int(np.flatnonzero(shares >= 0.1)[-1]) + 1
        return cls(lead, 2 * worded > len(rests), named > 0.8 * len(rests), indents)


class Shape(NamedTuple):
    """The tokens of a message, and the text before, between and after them in one example."""

    tokens: tuple[str, ...]
    between: tuple[str, ...]


class Events(NamedTuple):
    """What the models see of records."""

    shapes: Array
    gaps: Array
    """Seconds since the record before; -1 without a time, and NaN where a new file starts."""
    owners: Array
    """For each number, its record."""
    places: Array
    values: Array

    def take(self, mask: Array) -> "Events":
        kept, gaps = mask[self.owners], self.gaps.copy()
        gaps[mask & ~np.append(False, mask[:-1])] = np.nan
        owners = (np.cumsum(mask) - 1)[self.owners[kept]]
        return Events(self.shapes[mask], gaps[mask], owners, self.places[kept], self.values[kept])


class Records:
    """The records of one block."""

    def __init__(
        self, raw: bytes, plain: bytes, rows: Array, gaps: Array, first: int, layout: Layout
    ):
        self.raw, self.plain, self.rows = raw, plain, rows
        self.data, self.lines = np.frombuffer(plain, np.uint8), rows[:, LINE] + first
        which, self._shapes, self._pieces, self.numbers, values = scanning.find_shapes(
            self.data, rows, layout.header, layout.host
        )
        self.keys: list[int] = self._shapes[:, 0].tolist()
        self.events = Events(
            which, gaps, self.numbers[:, 0].copy(), self.numbers[:, 1].copy(), values
        )

    def __len__(self) -> int:
        return len(self.rows)

    def shape(self, which: int) -> Shape:
        _, record, first, last = self._shapes[which].tolist()
        tokens, between, done, end = [], [], -1, int(self.rows[record, END])
        more = ""  # The rest of a run of values, where its punctuation matters.
        for kind, start, stop in self._pieces[first:last].tolist():
            text = VALUE if kind == scanning.VARIABLE else self.span(start, stop)
            if kind == scanning.TRACE:
                text, gap = TRACED + text, " "
            elif done < 0:
                gap = "[" * (self.plain[start - 1 : start] == b"[")
            elif done <= self.rows[record, DATE] < start:
                gap = " "
            else:
                gap = self.span(done, start)
            if kind == scanning.STEM:
                text += VALUE
                while self.plain[stop : stop + 1].isdigit():
                    stop += 1
            tokens.append(text[:200])
            between.append(more + gap[:40])
            run = self.span(start, stop) if kind == scanning.VARIABLE else ""
            more = _PIECE.sub(VALUE, run)[len(VALUE) : 60] if _BRACKET.search(run) else ""
            done = done if kind == scanning.TRACE else stop
        traced = bool(tokens) and tokens[-1].startswith(TRACED)
        rest = "" if traced or done < 0 else self.span(done, min(end, done + 12))
        return Shape(tuple(tokens), (*between, more + rest))

    def span(self, start: int, stop: int) -> str:
        return self.plain[start:stop].decode(errors="replace")

    @cached_property
    def _raw_lines(self) -> list[str]:
        return self.raw.decode().split("\n")

    def text(self, record: int, whole: bool = False) -> str:
        """Return a record as it was written: its first line, or the `whole` of it."""
        if self.raw is self.plain:
            return self.span(self.rows[record, START], self.rows[record, STOP if whole else END])
        return self._raw_lines[self.rows[record, LINE]].strip()

    def texts(self) -> list[str]:
        texts = list(map(self._raw_lines.__getitem__, self.rows[:, LINE].tolist()))
        return [text.rstrip("\r") for text in texts] if b"\r" in self.raw else texts

    def times(self) -> str:
        """Return a line for each record: its time as it was written, if it has one."""
        return scanning.written_times(self.data, self.rows).tobytes().decode()


class Reader:
    """Reads one file. The last record is held back, because its stack trace may still follow."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.first, self.held = layout, 1, b""
        self.date, self.midnight, self.clock = "", 0.0, float("nan")
        self.latest, self.started, self.jumps = float("nan"), False, 0

    def read(self, blocks: Iterable[bytes]) -> Iterator[Records]:
        yield from map(self.take, blocks)
        yield self.take(b"", final=True)

    def take(self, block: bytes, final: bool = False) -> Records:
        raw = self.held + block
        plain = as_plain(raw)
        data = np.frombuffer(plain, np.uint8)
        ends = np.flatnonzero(data == 10)
        lines, first = len(ends), self.first
        rows, seconds = scanning.find_records(data, ends, self.layout.lead, self.layout.indents)
        self.held, self.first = b"", first + lines
        if len(rows) and not final and len(plain) - rows[-1, START] < _MOST_HELD:
            cut = len(raw) - 1
            for _ in range(lines - rows[-1, LINE]):
                cut = raw.rfind(b"\n", 0, cut)
            self.held, self.first = raw[cut + 1 :], first + int(rows[-1, LINE])
            rows, seconds = rows[:-1], seconds[:-1]
        gaps, self.latest, jumps = scanning.advance(self._dated(plain, rows, seconds), self.latest)
        if len(gaps) and not self.started:
            gaps[0], self.started = np.nan, True
        self.jumps += jumps
        return Records(raw, plain, rows, gaps, first, self.layout)

    def _dated(self, plain: bytes, rows: Array, seconds: Array) -> Array:
        """Add the days that have passed: by the dates or, with none, by the clock's turning."""
        steps = np.zeros(len(rows))
        changes = np.flatnonzero(rows[:, scanning.NEW_DATE])
        for record, (start, stop) in zip(
            changes, rows[changes][:, [DATE, CLOCK]].tolist(), strict=True
        ):
            date = plain[start:stop].decode(errors="replace")
            steps[record], self.date = days_between(self.date, date), date
        bare = np.flatnonzero((rows[:, DATE] == rows[:, CLOCK]) & (seconds < 2 * _DAY))
        if len(bare):
            steps[bare] -= np.round(
                np.nan_to_num(np.diff(seconds[bare], prepend=self.clock)) / _DAY / 1.8
            )
            self.clock = float(seconds[bare[-1]])
        midnights = self.midnight + _DAY * np.cumsum(steps)
        self.midnight += _DAY * float(steps.sum())
        return seconds + midnights

    def state(self) -> dict[str, Any]:
        return vars(self) | {"held": self.held.decode()}

    def restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state, held=state["held"].encode())
