"""What was learned from curves."""

from collections.abc import Sequence
from dataclasses import dataclass

from typica.calibration import Calibration
from typica.modes.forms import Form
from typica.monitor.curves.judges import Judge
from typica.monitor.kind import Inspection, Normal, Request
from typica.report.blocks import Section


@dataclass
class CurvesNormal(Normal):
    kind = "curves"
    noun = "curve"

    form: Form
    judges: list[Judge]
    labels: list[str]
    """For each judge, its group in words; empty for a judge of all the curves."""
    judge_of_key: dict[str, int]
    """For each value of the `by` column, without its letter case."""
    count: int
    description: str
    notes: list[str]
    suspects: list[tuple[str, str]]
    """Where each good curve that looks unlike the rest is, and why it does."""
    dropped_suspects: bool

    def inspect(self, request: Request) -> Inspection:
        from typica.monitor.curves.inspection import CurvesInspection

        return CurvesInspection(self, request)

    def calibrations(self) -> Sequence[Calibration]:
        return [judge.calibration for judge in self.judges]

    def good_count(self) -> int:
        return self.count

    def sections(self, pictures: bool) -> Sequence[Section]:
        from typica.monitor.curves.portrait import portrait

        return portrait(self, pictures)
