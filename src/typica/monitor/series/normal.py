"""What was learned from a series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.wording import counted, duration, number, percent, quoted, shortened
from typica.calibration import Calibration
from typica.calibration.tail import Floats
from typica.io.cells import as_text
from typica.io.chunk import Chunk
from typica.monitor.kind import Follower, Following, Inspection, Normal, Request
from typica.monitor.series import layout as at
from typica.monitor.series.clock import TimeColumn
from typica.monitor.series.model import Backtest, Model, Tracker
from typica.monitor.series.sketch import Sketch
from typica.monitor.table.features import UNSEEN
from typica.monitor.table.schema import Schema
from typica.report.blocks import Section

_ROWS_IN_A_SPELL = 10  # False alarms come in runs, so rows count for less than separate items.


@dataclass
class Group:
    """One separate normal: of the whole series, or of one value of the `by` column."""

    label: str
    count: int
    model: Model
    calibration: Calibration
    backtest: Backtest
    sketch: Sketch


class Readings(NamedTuple):
    rows: Floats
    """The kernel's input."""
    faults: dict[int, tuple[str, str]]
    """What is to blame, and the reason, for each row that is wrong whatever its history."""


@dataclass
class SeriesNormal(Normal):
    kind = "series"
    adapts = True

    schema: Schema
    """Its columns are the time, if any, then the channels, then the states."""
    groups: list[Group]
    group_of_code: NDArray[np.intp]
    """For each code of the `by` column, then a gap, then a new value; past `groups` for none."""
    notes: list[str]

    @property
    def clock(self) -> TimeColumn | None:
        first: Any = self.schema.columns[0]
        return first if first.type == "time" else None

    @property
    def channels(self) -> list[str]:
        return [column.name for column in self.schema.columns if column.type == "number"]

    @property
    def states(self) -> list[Any]:
        """Columns of categories, in which only a new value is a fault."""
        return [c for c in self.schema.columns if c.type in ("category", "boolean")]

    def starts_afresh(self, time: float, last: float) -> bool:
        """Say whether a file from `time` on is judged alike alone and after one that ends at `last`."""
        learned_until = self.tracker(0.5).groups[0, at.LAST_TIME]
        return self.schema.by is None and bool(time < last and time < learned_until)

    def tracker(self, rate: float, adapt: bool = False) -> Tracker:
        thresholds = [group.calibration.threshold(rate) for group in self.groups]
        return Tracker([group.model for group in self.groups], thresholds, adapt)

    def read(self, chunk: Chunk, names: dict[str, str]) -> Readings:
        found, timed, width = (
            self.schema.read(chunk, names),
            2 * bool(self.clock),
            len(self.channels),
        )
        rows = np.zeros((len(chunk), at.VALUES + width))
        rows[:, :2] = found.values[:, :2] if timed else (np.nan, 0)
        rows[:, at.VALUES :] = found.values[:, timed : timed + width]
        faults = {}

        def blame(name: str, odd: Any, ending: str) -> None:
            if not len(places := np.flatnonzero(odd)):
                return
            texts = as_text(chunk.frame.get_column(names[name]).gather(places))
            for row, text in zip(places.tolist(), texts, strict=True):
                stated = "is empty" if text is None else f"{quoted(text)} was never seen"
                faults[row] = (name, f"{shortened(name)} {stated}{ending}")

        for state, codes in zip(self.states, found.values[:, timed + width :].T, strict=True):
            blame(state.name, codes == UNSEEN, " in the good rows")
        if self.schema.by and found.groups is not None:
            codes = np.nan_to_num(found.groups, nan=-2).astype(np.intp)
            rows[:, at.GROUP] = self.group_of_code[codes]
            blame(
                self.schema.by.name, rows[:, at.GROUP] == len(self.groups), ", so it has no normal"
            )
        timeless = np.flatnonzero(np.isnan(rows[:, at.TIME]) & bool(timed))
        blank = timeless[np.isnan(rows[timeless, at.VALUES :]).all(axis=1)].tolist()
        faults |= dict.fromkeys(blank, ("(no values)", "the row has no time and no values"))
        faults |= found.unreadable
        faults |= {row: ("(malformed row)", f"the row {why}") for row, why in chunk.broken.items()}
        # Nothing in a malformed row can be trusted, so it stays out of every history.
        rows[[*chunk.broken, *blank], : at.FAULT] = np.nan, 0, len(self.groups)
        rows[list(faults), at.FAULT] = 1
        return Readings(rows, faults)

    def inspect(self, request: Request) -> Inspection:
        from typica.monitor.series.inspection import SeriesInspection

        return SeriesInspection(self, request)

    def follow(self, following: Following) -> Follower:
        from typica.monitor.series.following import SeriesFollower

        return SeriesFollower(self, following)

    def calibrations(self) -> Sequence[Calibration]:
        return [group.calibration for group in self.groups]

    def good_count(self) -> int:
        return sum(group.count for group in self.groups)

    def independent_count(self) -> int:
        return max(super().independent_count() // _ROWS_IN_A_SPELL, 2)

    def trust(self, rate: float) -> str:
        tests = [group.backtest for group in self.groups]
        flagged, incidents = np.sum([test.flags(rate) for test in tests], axis=0).tolist()
        count, days = sum(test.count for test in tests), sum(test.days for test in tests)
        words = (
            f"You asked for {percent(rate)} false alarms. Backtested on the last "
            f"{counted(count, 'good row')}, each judged by earlier ones alone, "
            f"{percent(flagged / count)} were flagged, in {counted(incidents, 'incident')}"
        )
        if days:
            daily = number(float(f"{incidents / days:.2g}"))
            words += f": {daily} false incidents a day, over {duration(days * 86_400)}"
        if flagged > 2 * rate * count and flagged > 3:
            return words + ". The good rows kept changing, so learn from a longer stretch."
        backed = all(calibration.backs(rate) for calibration in self.calibrations())
        return words + ("." if backed else ". So few rows make the threshold an estimate.")

    def sections(self, pictures: bool) -> Sequence[Section]:
        from typica.monitor.series.portrait import portrait

        return portrait(self, pictures)
