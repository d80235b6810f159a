"""What was learned from a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.calibration import Calibration
from typica.calibration.tail import Floats
from typica.monitor.kind import Follower, Following, Inspection, Normal, Request
from typica.monitor.table.lessons import Lessons
from typica.monitor.table.schema import Schema
from typica.oneclass.guarded.model import GuardedModel
from typica.report.blocks import Section


@dataclass
class Group:
    """One separate normal: of the whole table, or of one value of the `by` column."""

    label: str
    model: GuardedModel
    calibration: Calibration
    good: Floats
    """The good rows, in the model's order."""
    origins: NDArray[Any]
    """For each good row: its file's position in `TableNormal.files`, and its line or row."""
    learns_blanks: bool
    """Whether rows with no values were too common among the good ones to be a fault."""
    lessons: Lessons | None = None

    def strangeness(self, values: Floats) -> Floats:
        """Return the scores that `calibration` ranks."""
        if self.lessons is None:
            return self.model.strangeness(values)
        return self.lessons.strangeness(self.model, values)

    def with_remarks(self, reasons: list[str], values: Floats) -> list[str]:
        """Add to each reason the confirmed fault, if any, that its row resembles."""
        if self.lessons is None:
            return reasons
        return [
            f"{reason}; it resembles the confirmed fault {place}" if place else reason
            for reason, place in zip(
                reasons, self.lessons.resemblances(self.model, values), strict=True
            )
        ]


@dataclass
class TableNormal(Normal):
    kind = "table"

    schema: Schema
    groups: list[Group]
    group_of_code: NDArray[np.intp]
    """For each code of the `by` column, then a gap, then a new value; -1 for none."""
    files: list[str]
    row_count: int
    summaries: dict[str, str]
    notes: list[str]
    suspects: list[tuple[str, str]]
    """Where each good row that looks unlike the rest is, and why it does."""
    dropped_suspects: bool

    def groups_of(self, codes: Floats | None, count: int) -> NDArray[np.intp]:
        if codes is None:
            return np.zeros(count, np.intp)
        return self.group_of_code[np.nan_to_num(codes, nan=-2).astype(np.intp)]

    def inspect(self, request: Request) -> Inspection:
        from typica.monitor.table.inspection import TableInspection

        return TableInspection(self, request)

    def follow(self, following: Following) -> Follower:
        from typica.monitor.table.following import TableFollower

        return TableFollower(self, following)

    def calibrations(self) -> Sequence[Calibration]:
        return [group.calibration for group in self.groups]

    def good_count(self) -> int:
        return self.row_count

    def sections(self, pictures: bool) -> Sequence[Section]:
        from typica.monitor.table.portrait import portrait

        return portrait(self, pictures)
