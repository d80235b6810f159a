"""A series as it arrives. A plainly written row goes straight to the kernel, without Polars."""

import math
import re
import struct
from bisect import bisect_left
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from typica.io.chunk import Chunk
from typica.monitor.kind import Finding, Following
from typica.monitor.series import layout as at
from typica.monitor.series.clock import with_index
from typica.monitor.series.inspection import Judge
from typica.monitor.series.normal import SeriesNormal
from typica.monitor.series.tracking import track
from typica.monitor.table.following import RowFollower
from typica.monitor.table.plain import NOT_PLAIN, PlainReader

_EPOCH = datetime(1970, 1, 1)
_DAY_AND_CLOCK = re.compile(
    r"(.+)[ T]([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{1,6})?))?"
)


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
        self._groups: list[int] = normal.group_of_code.tolist()
        self._has_states = bool(normal.states)
        self._day: tuple[str, float] = ("", 0.0)
        """The last date that was read in full, and its midnight."""

    def batch(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        batch, rows, _ = self.judge.judge(self.judge.read(chunk, names, before))
        if self.clock and len(chunk):
            stamp, time = chunk.frame.get_column(names[self.clock.name])[-1], rows[-1, at.TIME]
            found = _DAY_AND_CLOCK.fullmatch(stamp) if isinstance(stamp, str) else None
            if found and not math.isnan(time):
                self._day = found[1], round(time - _seconds_of_day(found))
        return batch

    def prepared(self, chunk: Chunk) -> Chunk:
        return with_index(chunk, self.clock.name) if self.clock else chunk

    def one_by_one(self, count: int) -> bool:
        return count < 1500 or self.reader.json

    def judge_plain(self, cells: Any, plain: PlainReader) -> Finding | None:
        try:
            time, shift = (math.nan, 0.0) if self.clock is None else self._time(cells, plain)
            group, values = self._groups[plain.group_code(cells)], plain.number_cells(cells)
            scores, end = self._ranks[group]
            if self._has_states:
                plain.category_codes(cells)
            self._pack(self._bytes, 0, time, shift, group, 0, *plain.numbers(values))
        except NOT_PLAIN:
            return None
        track(*self._arguments)
        strangeness = self._results[at.STRANGENESS]
        if strangeness <= end:
            p_value = (len(scores) + 1 - bisect_left(scores, strangeness)) / (len(scores) + 1)
        else:
            p_value = float(self.normal.groups[group].calibration.p_values([strangeness])[0])
        reason = incident = None
        if flagged := p_value <= self.following.rate:
            reason = self.judge.reasons.explain(self._row[0].tolist(), self._results.tolist())[0]
            incident = int(self._results[at.INCIDENT])
        finding = {
            "flagged": flagged,
            "p_value": p_value,
            "strangeness": strangeness,
            "reason": reason,
            "incident": incident,
        }
        if self.judge.labels:
            finding["group"] = self.judge.labels[group]
        return finding

    def _time(self, cells: Any, plain: PlainReader) -> tuple[float, float]:
        """Return the seconds, and the shift of the row's clock."""
        clock = self.clock
        assert clock is not None
        stamp = cells[plain.places[clock.name]]
        if clock.per_second is not None:
            time = plain.numbers([stamp])[0]
            if not math.isfinite(time):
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
        if (offset := stamp.utcoffset()) is None:
            return (stamp - _EPOCH).total_seconds(), 0.0
        moved = offset.total_seconds() - (clock.zone or 0)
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


def _seconds_of_day(found: re.Match[str]) -> float:
    return 3600 * int(found[2]) + 60 * int(found[3]) + float(found[4] or 0)
