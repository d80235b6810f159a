"""A series as it arrives. A plainly written row goes straight to the kernel, without Polars."""

import math
import re
import struct
from bisect import bisect_left
from collections.abc import Callable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from typica.io.cells import GAP_WORDS
from typica.io.chunk import Chunk
from typica.io.numbers import point_is_plain
from typica.monitor.kind import Finding, Following, Lines
from typica.monitor.series import layout as at
from typica.monitor.series.clock import with_index
from typica.monitor.series.inspection import Judge
from typica.monitor.series.normal import SeriesNormal
from typica.monitor.series.tracking import track
from typica.monitor.table.following import RowFollower

_EPOCH = datetime(1970, 1, 1)
_GAPS = frozenset(GAP_WORDS)
_DAY_AND_CLOCK = re.compile(
    r"(.+)[ T]([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{1,6})?))?"
)
_NOT_PLAIN = (ValueError, TypeError, LookupError, OverflowError, struct.error)
_LEAST_BURST = 1500  # From so many lines on, Polars' speed makes up for its start.


class SeriesFollower(RowFollower):
    def __init__(self, normal: SeriesNormal, following: Following) -> None:
        super().__init__(normal.schema, following)
        self.normal, self.judge = normal, Judge(normal, following.rate, following.adapt)
        self.clock, tracker = normal.clock, self.judge.tracker
        self._row = np.zeros((1, at.VALUES + len(normal.channels)))
        self._result = np.zeros((1, at.RESULTS))
        self._arguments = (
            *(self._row, tracker.groups, tracker.traits, tracker.profiles),
            *(tracker.memory, self._result),
        )
        self._bytes, self._results = self._row.data.cast("B"), self._result[0].data
        self._pack = struct.Struct(f"{self._row.size}d").pack_into
        self._ranks = [(g.calibration.scores.tolist(), g.calibration.end) for g in normal.groups]
        levels = normal.schema.by.features[0].levels or [] if normal.schema.by else []
        known = zip(levels, normal.group_of_code.tolist(), strict=False)
        self._groups: dict[Any, int] = {
            level: group for level, group in known if group < len(normal.groups)
        }
        self._groups |= {int(k): group for k, group in self._groups.items() if k.isdecimal()}
        self._by_key = _Places(normal, {name: name for name in normal.schema.roles})
        self._by_position: _Places | None = None
        self._day: tuple[str, float] = ("", 0.0)
        self._decimal: str | None = following.reading.decimal or "."

    def batch(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        batch, rows, _ = self.judge.judge(self.judge.read(chunk, names, before))
        if len(chunk):
            self._note_spelling(chunk, names, rows[-1, at.TIME])
        return batch

    def prepared(self, chunk: Chunk) -> Chunk:
        return with_index(chunk, self.clock.name) if self.clock else chunk

    def _note_spelling(self, chunk: Chunk, names: dict[str, str], last_time: float) -> None:
        """Learn from a chunk that was read in full what lets the next rows take the short way."""
        comma = (chunk.options.decimal or chunk.spelling.decimal) == ","
        self._decimal = "," if comma else "." if point_is_plain(chunk) else None
        if chunk.lines is None:
            self._decimal = "." if chunk.options.decimal != "," else None
        if chunk.lines is None or chunk.sparse:
            self._by_key = _Places(self.normal, names)
        else:
            positions = {name: position for position, name in enumerate(chunk.frame.columns)}
            self._by_position = _Places(self.normal, {k: positions[v] for k, v in names.items()})
        stamp = chunk.frame.get_column(names[self.clock.name])[-1] if self.clock else None
        found = _DAY_AND_CLOCK.fullmatch(stamp) if isinstance(stamp, str) else None
        if found and not math.isnan(last_time):
            self._day = found[1], round(last_time - _seconds_of_day(found))

    def take_lines(self, lines: Lines) -> list[Finding]:
        reader, places = self.reader, self._by_position
        if lines.first == 1:
            self._by_position = None
        if lines.first == 1 or (len(lines.texts) >= _LEAST_BURST and not reader.json):
            return super().take_lines(lines)
        found: list[Finding] = []
        for position, text in enumerate(lines.texts):
            cells = reader.plain_cells(text)
            where = self._by_key if reader.json else places
            line = lines.first + position
            if (
                cells is None
                or where is None
                or not self._short_way(cells, where, lines.file, line, found)
            ):
                # One odd line costs about as much as many, so the rest go along with it.
                rest = Lines(lines.texts[position:], lines.file, line)
                return found + super().take_lines(rest)
        return found

    def take_rows(self, rows: Any) -> list[Finding]:
        found: list[Finding] = []
        row = rows
        if type(rows) is np.ndarray and rows.shape == (len(self.schema.roles),):
            row = dict(zip(self.schema.roles, rows.tolist(), strict=True))
        if type(row) is dict and self._short_way(row, self._by_key, None, None, found):
            return found
        return super().take_rows(rows)

    def _short_way(
        self,
        cells: Any,
        places: "_Places",
        file: str | None,
        line: int | None,
        found: list[Finding],
    ) -> bool:
        """Judge one row into `found`; false, with nothing changed, where it is not plain."""
        try:
            values = places.values(cells)
            time, shift = (math.nan, 0.0) if self.clock is None else self._time(cells[places.time])
            group = 0 if places.by is None else self._groups[cells[places.by]]
            for place, levels in places.states:
                if cells[place] not in levels:
                    return False
            item = self.count + (line is not None) if places.item is None else cells[places.item]
            if type(values[0]) is str:
                values = self._numbers(values)
            try:
                self._pack(self._bytes, 0, time, shift, group, 0, *values)
            except struct.error:
                self._pack(self._bytes, 0, time, shift, group, 0, *self._numbers(values))
        except _NOT_PLAIN:
            return False
        track(*self._arguments)
        self.count += 1

        strangeness, (scores, end) = self._results[at.STRANGENESS], self._ranks[group]
        if strangeness <= end:
            p_value = (len(scores) + 1 - bisect_left(scores, strangeness)) / (len(scores) + 1)
        else:
            p_value = float(self.normal.groups[group].calibration.p_values([strangeness])[0])
        reason = incident = None
        if flagged := p_value <= self.following.rate:
            reason = self.judge.reasons.explain(self._row[0].tolist(), self._results.tolist())[0]
            incident = int(self._results[at.INCIDENT])
        elif self.following.flagged_only:
            return True
        finding = {
            "item": item if line is None or places.item is None else str(item).strip(),
            "file": file,
            "line": line,
            "flagged": flagged,
            "p_value": p_value,
            "strangeness": strangeness,
            "reason": reason,
            "incident": incident,
        }
        if places.by is not None:
            finding["group"] = self.judge.labels[group]
        found.append(finding)
        return True

    def _numbers(self, cells: Sequence[Any]) -> list[float]:
        """Read text and gaps, unless Python would read more into them than the full reader does."""
        try:
            joined = "".join(cells)
        except TypeError:
            cells = ["" if cell is None else str(cell) for cell in cells]
            joined = "".join(cells)
        if "_" in joined or not joined.isascii() or (self._decimal != "." and "." in joined):
            raise ValueError
        if self._decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            return list(map(float, cells))
        except ValueError:
            return [math.nan if cell.lower() in _GAPS else float(cell) for cell in cells]

    def _time(self, stamp: Any) -> tuple[float, float]:
        clock = self.clock
        assert clock is not None
        if clock.per_second is not None:
            time = self._numbers([stamp])[0] if type(stamp) is str else float(stamp)
            if math.isinf(time):
                raise ValueError
            return time / clock.per_second, 0.0
        if type(stamp) is str:
            if stamp[4] != "-" or stamp[7] != "-":
                found = _DAY_AND_CLOCK.fullmatch(stamp)
                if not found or found[1] != self._day[0]:
                    raise ValueError
                return self._day[1] + _seconds_of_day(found), 0.0
            stamp = datetime.fromisoformat(stamp)
        elif not isinstance(stamp, datetime):
            raise TypeError
        if stamp.tzinfo is None:
            return (stamp - _EPOCH).total_seconds(), 0.0
        moved = stamp.utcoffset().total_seconds() - (clock.zone or 0)
        wall = (stamp.replace(tzinfo=None) - _EPOCH).total_seconds()
        return wall - moved, moved if clock.may_shift(moved) else 0.0

    def state(self) -> Any:
        tracker = self.judge.tracker
        running = tracker.groups[:, at.LAST_TIME :].copy()
        return {**super().state(), "memory": tracker.memory.copy(), "groups": running}

    def restore(self, state: Any) -> None:
        super().restore(state)
        tracker = self.judge.tracker
        tracker.memory[:], tracker.groups[:, at.LAST_TIME :] = state["memory"], state["groups"]


class _Places:
    """The keys or positions at which a row holds the model's columns."""

    def __init__(self, normal: SeriesNormal, places: dict[str, Any]) -> None:
        schema, channels = normal.schema, [places[name] for name in normal.channels]
        self.values: Callable[[Any], Any] = (
            itemgetter(*channels) if channels[1:] else lambda cells: (cells[channels[0]],)
        )
        self.time = places[normal.clock.name] if normal.clock else None
        self.by = places[schema.by.name] if schema.by else None
        self.item = places.get(schema.item or "")
        self.states = [(places[state.name], _spellings(state)) for state in normal.states]


def _spellings(state: Any) -> set[Any]:
    levels = set(state.features[0].levels)
    return levels | {key == "true" for key in state.keys if state.type == "boolean"}


def _seconds_of_day(found: re.Match[str]) -> float:
    return 3600 * int(found[2]) + 60 * int(found[3]) + float(found[4] or 0)
