"""Blame in the user's own column names and units."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from typica.base.wording import listed, number, quoted, shortened
from typica.calibration.tail import Floats
from typica.monitor.table.features import FAR_DATES, UNSEEN, Feature
from typica.oneclass.guarded.blame import Blame, blame
from typica.oneclass.guarded.evidence import Cause
from typica.oneclass.guarded.model import GuardedModel
from typica.phonetics.spelling import NearMisses

CellText = Callable[[int, str], str]
"""The text of a cell, by its row among those explained and its column's name."""


class Reasons(NamedTuple):
    texts: list[str]
    blame: Blame


def explain(
    model: GuardedModel, good: Floats, features: Sequence[Feature], values: Floats, cell: CellText
) -> Reasons:
    """Return a reason for each row of `values`."""
    blamed = blame(model, good, values)
    writer = _Writer(model, features, cell)
    texts = []
    for row, (columns, causes, expected, partners, diffuse) in enumerate(
        zip(*(part.tolist() for part in blamed), strict=True)
    ):
        cells = values[row]
        clauses: dict[str, str] = {}
        for column, cause in zip(columns, causes, strict=True):
            if column >= 0 and features[column].column not in clauses:
                clauses[features[column].column] = (
                    writer.combination(row, cells, column, expected, partners, diffuse)
                    if cause == Cause.COMBINATION
                    else writer.single(row, column, float(cells[column]), cause)
                )
        texts.append("; ".join(clauses.values()))
    return Reasons(texts, blamed)


def usual_ranges(model: GuardedModel, width: int) -> tuple[list[float], list[float]]:
    """Return the lowest and highest good value of every feature; 0 for categories."""
    low, high = np.zeros(width), np.zeros(width)
    low[model.encoding.numeric], high[model.encoding.numeric] = model.ranges.low, model.ranges.high
    return low.tolist(), high.tolist()


@lru_cache(maxsize=32)
def _near_misses(levels: tuple[str, ...]) -> NearMisses:
    """Index a column's categories once, not for every chunk of a file."""
    return NearMisses(levels)


class _Writer:
    def __init__(self, model: GuardedModel, features: Sequence[Feature], cell: CellText) -> None:
        self.features, self.cell = features, cell
        self.low, self.high = usual_ranges(model, len(features))
        self.near_misses: dict[int, NearMisses] = {}  # Spares hashing the levels for each row.

    def single(self, row: int, column: int, value: float, cause: int) -> str:
        feature, low, high = self.features[column], self.low[column], self.high[column]
        name = shortened(feature.column)
        if cause == Cause.GAP:
            return f"{name} is empty, which it never was"
        if cause == Cause.INFINITE:
            return f"{name} is infinite"
        if cause == Cause.FILLED:
            return f"{name} holds {quoted(self.cell(row, feature.column))}, but was always empty"
        if cause == Cause.LEVEL:
            return f"{self._stated(row, column, value)} was never seen{self._meant(row, column)}"
        if feature.aspect == FAR_DATES:
            side = "later" if value > 0 else "earlier"
            return f"{name} {quoted(self.cell(row, feature.column))} is years {side} than usual"
        excess = max(value - high, low - value)
        spread = min(high - low or math.inf, 30 * excess)
        stated = f"{feature.name} {number(value, spread)}"
        if low == high:
            return f"{stated} differs from the usual constant {number(low, spread)}"
        side = ("far " if excess > high - low else "") + ("above" if value > high else "below")
        return f"{stated} is {side} the usual {number(low, spread)} to {number(high, spread)}"

    def combination(
        self,
        row: int,
        cells: Floats,
        column: int,
        expected: float,
        partners: list[int],
        diffuse: bool,
    ) -> str:
        value, feature = float(cells[column]), self.features[column]
        stated = self._stated(row, column, value)
        others = [self._stated(row, other, float(cells[other])) for other in partners if other >= 0]
        clause = f"{stated} does not go with {listed(others)}" if others else f"{stated} is rare"
        spread = self.high[column] - self.low[column]
        if feature.levels is None and spread > 0:  # An estimate deserves no more digits than this.
            expected = round(expected, 2 - math.floor(math.log10(min(spread, 1e300))))
        usual = feature.show(expected, spread)
        if usual != feature.show(value, spread):
            about = "about " if feature.levels is None and not math.isnan(expected) else ""
            clause += f" (expected {about}{usual})" if others else f" ({about}{usual} is usual)"
        return clause + ("; other columns are a little off too" if diffuse else "")

    def _meant(self, row: int, column: int) -> str:
        feature = self.features[column]
        if feature.aspect or not feature.levels:  # A weekday is worked out, so never misspelled.
            return ""
        if column not in self.near_misses:
            self.near_misses[column] = _near_misses(tuple(feature.levels))
        meant = self.near_misses[column].meant(self.cell(row, feature.column))
        return f" (did you mean {quoted(meant, 40)}?)" if meant else ""

    def _stated(self, row: int, column: int, value: float) -> str:
        feature = self.features[column]
        if feature.levels is not None and value == UNSEEN:
            return f"{feature.name} {quoted(self.cell(row, feature.column))}"
        if math.isnan(value):
            return f"an empty {shortened(feature.column)}"
        return f"{feature.name} {feature.show(value, self.high[column] - self.low[column])}"
