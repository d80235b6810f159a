"""A guard against what never happened: a new category, a first gap, a constant that moves."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.oneclass.guarded.evidence import Cause, Evidence
from typica.oneclass.guarded.ranges import cells

_UNHEARD_OF = 16.0  # Nats added where the good rows give no reason to expect any such event.


class NoveltyGuard:
    """Prices each kind of first-time event by how often leaving one good row out produces it.

    This is Good and Turing's estimate. In a column where new values kept appearing another is no
    surprise; in a table of many sparse columns, neither is the first non-zero of one more.
    """

    def __init__(self, values: Floats, categorical: NDArray[np.bool_]) -> None:
        count = len(values)
        gaps = np.isnan(values)
        gap_counts = gaps.sum(axis=0)
        self.gapless, self.empty = gap_counts == 0, gap_counts == count
        self.gap_surprise = _first_time(count, int((gap_counts == 1).sum()))

        low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
        # Two or three equal values among gaps do not make a constant.
        settled = ~categorical & (gap_counts <= max(count - 10, 0))
        self.constant = np.flatnonzero(settled & (low == high))
        self.constants = low[self.constant]
        commonest = np.maximum((values == low).sum(axis=0), (values == high).sum(axis=0))
        once_moved = settled & (commonest == count - gap_counts - 1)
        self.move_surprise = _first_time(count, int(once_moved.sum()))

        self.categorical = np.flatnonzero(categorical)
        self.levels, singles = [], []
        for column in self.categorical:
            levels, counts = np.unique(values[~gaps[:, column], column], return_counts=True)
            self.levels.append(levels)
            singles.append(int((counts == 1).sum()))
        closed = _first_time(count, singles.count(1))
        self.level_surprises = [
            math.log(count / sum(singles)) if single else closed for single in singles
        ]

    def events(self, values: Floats) -> Iterator[Evidence]:
        """Yield the cells of `values` that hold something new."""
        gaps = np.isnan(values)
        for cause, mask in (Cause.GAP, gaps & self.gapless), (Cause.FILLED, ~gaps & self.empty):
            rows, columns = cells(mask)
            yield Evidence(cause, rows, columns, np.full(len(rows), self.gap_surprise))

        moved = np.abs(values[:, self.constant] - self.constants)
        # A fraction that went through float32 on its way here has not moved.
        slack = np.where(self.constants % 1 == 0, 0, 1.2e-7 * np.abs(self.constants))
        rows, places = cells(moved > slack)
        growth = np.log1p(moved[rows, places] / np.maximum(np.abs(self.constants[places]), 1))
        yield Evidence(Cause.CONSTANT, rows, self.constant[places], self.move_surprise + growth)

        for column, levels, surprise in zip(
            self.categorical, self.levels, self.level_surprises, strict=True
        ):
            rows = np.flatnonzero(~np.isin(values[:, column], levels) & ~gaps[:, column])
            yield Evidence(
                Cause.LEVEL, rows, np.full(len(rows), column), np.full(len(rows), surprise)
            )


def _first_time(count: int, near_misses: int) -> float:
    # One near miss may be a typing error among the good rows; more show a habit.
    return math.log(count / near_misses) if near_misses > 1 else math.log(count) + _UNHEARD_OF
