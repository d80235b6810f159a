"""Checking new curves, a part of a file at a time."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.progress import report_progress
from typica.base.wording import quoted, shortened
from typica.calibration.conformal import SMALLEST_P
from typica.modes.curves import Positions
from typica.modes.reading import Sheaf, read_like
from typica.monitor.curves.fitting import group_keys
from typica.monitor.curves.judges import blocks
from typica.monitor.curves.normal import CurvesNormal
from typica.monitor.curves.pictures import Odd, draw_odd, draw_together
from typica.monitor.curves.reasons import Reason, explainer
from typica.monitor.kind import DRIVER, INTERNAL, Inspection, Request, beside, repeated, sparse
from typica.report.blocks import Block, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_SERIAL = INTERNAL + "serial"
_UNREADABLE = 1e12  # The strangeness of a curve that cannot be judged.
_MOST_DRAWN = 24


class CurvesInspection(Inspection):
    def __init__(self, normal: CurvesNormal, request: Request) -> None:
        self.normal, self.request = normal, request
        self.explainer = cache(lambda judge: explainer(normal.judges[judge], normal.form))
        self.strangest: dict[int, Odd] = {}
        self.notes: dict[str, None] = {}

    def batches(self) -> Iterator[pl.DataFrame]:
        request, total = self.request, 0
        for sheaf in read_like(request.source, self.normal.form, request.reading):
            batch = self._judge(sheaf, total)
            self.notes |= dict.fromkeys(sheaf.notes)
            yield (
                beside(batch, sheaf.rows)
                if request.with_columns and sheaf.rows is not None
                else batch
            )
            total += len(sheaf)
            report_progress("Curves checked", total)

    def _judge(self, sheaf: Sheaf, before: int) -> pl.DataFrame:
        normal, count = self.normal, len(sheaf)
        strangeness, p_values = np.full(count, _UNREADABLE), np.full(count, SMALLEST_P)
        judges, reasons = self._sorted_out(sheaf)
        for position in np.unique(judges[judges >= 0]).tolist():
            judge, members = normal.judges[position], np.flatnonzero(judges == position)
            label = f" (for {normal.labels[position]})" * bool(normal.labels[position])
            for block in blocks(len(members), sheaf.curves.values.size // count):
                rows = members[block]
                curves = sheaf.curves.take(rows)
                measures = judge.measures(curves)
                strangeness[rows] = judge.combiner.strangeness(measures)
                p_values[rows] = judge.calibration.p_values(strangeness[rows])
                odd = np.flatnonzero(p_values[rows] <= self.request.rate)
                if not len(odd):
                    continue
                told = self.explainer(position).explain(curves.take(odd), measures[odd])
                for row, reason in zip(rows[odd].tolist(), told, strict=True):
                    reasons[row] = reason._replace(text=reason.text + label)
                    rank = (p_values[row], -strangeness[row])
                    self.strangest[before + row] = Odd(
                        rank, position, *sheaf.curves.curve(row), reason
                    )
                ranked = sorted(self.strangest.items(), key=lambda pair: pair[1].rank)
                self.strangest = dict(ranked[:_MOST_DRAWN])

        return pl.DataFrame(
            {
                "item": sheaf.items,
                "file": repeated(sheaf.file, count),
                "line": repeated(None, count, pl.Int64) if sheaf.lines is None else sheaf.lines,
                "p_value": p_values,
                "strangeness": strangeness,
                "reason": sparse(
                    count, list(reasons), [reason.text for reason in reasons.values()]
                ),
                DRIVER: sparse(
                    count, list(reasons), [reason.driver for reason in reasons.values()]
                ),
                _SERIAL: np.arange(count) + before,
            }
        )

    def _sorted_out(self, sheaf: Sheaf) -> tuple[Positions, dict[int, Reason]]:
        """Return each curve's judge, or -1 and a reason where it cannot be judged at all."""
        judges, reasons = np.zeros(len(sheaf), np.intp), {}
        for row in np.flatnonzero(sheaf.curves.lengths() == 0).tolist():
            reasons[row] = Reason("the curve has no values", "no values")
        if sheaf.groups is not None:
            by = shortened(self.normal.form.by or "")
            judges[:] = [self.normal.judge_of_key.get(key, -1) for key in group_keys(sheaf.groups)]
            for row in np.flatnonzero(judges < 0).tolist():
                name = sheaf.groups[row]
                stated = "is empty" if name is None else f"{quoted(name)} was never seen"
                reasons[row] = Reason(f"{by} {stated}, so it has no normal", by)
        reasons |= {row: Reason(why, "unreadable") for row, why in sheaf.faults.items()}
        judges[list(reasons)] = -1
        return judges, reasons

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        if (odd := self.strangest.get(row[_SERIAL])) is None:
            return ()
        judge, band = self.normal.judges[odd.judge], self.explainer(odd.judge).band
        return [draw_odd(judge, band, self.normal.form, odd)]

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        drawn: list[Block] = []
        flagged = [odd for odd in self.strangest.values() if odd.rank[0] <= findings.cutoff]
        for position in sorted({odd.judge for odd in flagged}) if pictures else ():
            judge, band = self.normal.judges[position], self.explainer(position).band
            own = [odd for odd in flagged if odd.judge == position]
            drawn.append(
                draw_together(judge, band, self.normal.form, own, self.normal.labels[position])
            )
        notes = [Text(note) for note in self.notes][:20]
        return [Section("The strangest curves together", drawn), Section("Notes", notes)]
