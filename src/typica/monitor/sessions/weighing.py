"""Several kinds of evidence on one scale, calibrated on blocks of time and backtested."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.base.wording import counted, duration, number, percent
from typica.calibration import Calibration, items_needed
from typica.calibration.tail import Floats
from typica.monitor.kind import Normal

Mask = NDArray[np.bool_]
HeldOut = Callable[[Mask, Mask], Floats]
"""Fits on the first mask's items, and returns the second's evidence: a row for each kind."""

LEAST_ITEMS = 10
INCIDENT_SECONDS = 300
"""Flags closer together than this are one incident."""

_PADDING = 20  # Zeros that stand in for the many items with no evidence.
_ORDINARY = 0.5  # Spreads beyond a range that are no evidence yet.
_NATS_A_SPREAD = 3.0  # About the slope of a Gaussian tail where good samples end.
_BACKTESTED = 0.3
_LEAST_BACKTESTED = 30


def value_evidence(excess: Floats) -> Floats:
    """Return the evidence in a number that lies `excess` spreads beyond its usual range."""
    return np.log(np.maximum(excess + 1 - _ORDINARY, 1))


def _excess_of(evidence: Floats) -> Floats:
    return np.expm1(evidence) + _ORDINARY


@dataclass
class Weighing:
    """Evidence is 0 for what is ordinary. An item is as strange as its rarest evidence."""

    scales: list[Calibration]
    handicaps: Floats
    """Nats taken from each kind, so that weak kinds use less of the allowed false alarms."""
    count: int
    calibration: Calibration
    later_count: int = 0
    later_days: float = 0.0
    later_flags: Any = None
    """From the backtest: the p-value and time of each later item with any evidence."""
    value_kind: int | None = None
    """The row of evidence, if any, that comes from `value_evidence`."""

    @classmethod
    def of(cls, evidence: Floats, handicaps: Sequence[float]) -> "Weighing":
        scales = [Calibration(np.append(row[row > 0], np.zeros(_PADDING)), 0.5) for row in evidence]
        weighing = cls(scales, np.array(handicaps, float), evidence.shape[1], scales[0])
        weighing.calibration = Calibration(weighing.nats(evidence).max(axis=0), 1.0)
        return weighing

    def nats(self, evidence: Floats) -> Floats:
        nats = np.zeros(evidence.shape)
        for row, scale, handicap, out in zip(
            evidence, self.scales, self.handicaps, nats, strict=True
        ):
            if len(some := (row > 0).nonzero()[0]):
                share = scale.p_values(row[some]) * (len(scale) + 1) / (self.count + 1)
                out[some] = np.maximum(-np.log(share) - handicap, 0) + 1e-3 * np.log1p(row[some])
        return nats

    def judge(self, evidence: Floats) -> tuple[Floats, Floats, Floats]:
        """Return p-values, strangeness, and the strangeness that each kind of evidence gives."""
        nats = self.nats(evidence)
        strangeness, p_values = nats.max(axis=0), np.ones(evidence.shape[1])
        if len(some := strangeness.nonzero()[0]):
            p_values[some] = self.calibration.p_values(strangeness[some])
            if self.value_kind is not None:
                # Being first to pass a range is rare, but passing it by little is no rarer than that.
                own = some[nats[self.value_kind, some] == strangeness[some]]
                excess = _excess_of(evidence[self.value_kind, own])
                least = np.exp(-_NATS_A_SPREAD * excess) / (self.count + 1)
                p_values[own] = np.maximum(p_values[own], least)
        return p_values, strangeness, nats

    def blame(self, nats: Floats, rate: float) -> list[int]:
        """Return for each item the first kind of evidence that flags it alone, or the strongest."""
        enough = nats > max(self.calibration.threshold(rate), 0)
        return np.where(enough.any(axis=0), enough.argmax(axis=0), nats.argmax(axis=0)).tolist()

    def trust(self, rate: float, noun: str) -> str:
        words = f"You asked for {percent(rate)} false alarms."
        if self.later_count:
            p_values, times = self.later_flags
            flagged = p_values <= rate
            words += (
                f" Learned from the earlier good {noun}s alone, it flagged "
                f"{percent(flagged.sum() / self.later_count)} of the last {self.later_count:,}"
            )
            if self.later_days > 0:
                incidents = int((np.diff(times[flagged], prepend=-np.inf) > INCIDENT_SECONDS).sum())
                words += (
                    f": {counted(incidents, 'false incident')} in "
                    f"{duration(self.later_days * 86_400)}, or "
                    f"{number(float(f'{incidents / self.later_days:.2g}'))} a day"
                )
            words += "."
        if not self.calibration.backs(rate):
            words += (
                f" The threshold is an estimate: that rate needs over {items_needed(rate):,} good "
                f"{noun}s, and the model has {self.count:,}."
            )
        return words


class WeighedNormal(Normal):
    weighing: Weighing

    def calibrations(self) -> Sequence[Calibration]:
        return [self.weighing.calibration]

    def trust(self, rate: float) -> str:
        return self.weighing.trust(rate, self.noun)


def calibrate(
    count: int,
    held_out: HeldOut,
    handicaps: Sequence[float],
    blocks: int,
    times: Floats | None = None,
) -> Weighing:
    """Hold out each block of consecutive items in turn; then try all that on the last items."""
    places, cut = np.arange(count), count - int(_BACKTESTED * count)

    def weighed(end: int, parts: int) -> Weighing:
        evidence = []
        for start, stop in pairwise(end * part // parts for part in range(parts + 1)):
            report_progress("Calibrating" if end == count else "Backtesting", start, end)
            block = (places >= start) & (places < stop)
            evidence.append(held_out(~block & (places < end), block))
        return Weighing.of(np.hstack(evidence), handicaps)

    weighing = weighed(count, blocks)
    if count - cut >= _LEAST_BACKTESTED:
        p_values = weighed(cut, 3).judge(held_out(places < cut, places >= cut))[0]
        later = np.zeros(count - cut) if times is None else times[cut:]
        weighing.later_count, weighing.later_days = count - cut, float(np.ptp(later)) / 86_400
        weighing.later_flags = np.array([p_values, later])[:, p_values < 1]
    return weighing


def require_items(name: str | None, count: int, noun: str) -> None:
    if count < LEAST_ITEMS:
        raise InputError(
            f"{name or 'The data'}: it has {counted(count, noun)}, and learning needs at least "
            f"{LEAST_ITEMS}. Give more good examples."
        )
