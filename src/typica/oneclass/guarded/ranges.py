"""A guard on each column alone, so that one bad value is not lost among many good ones."""

import math

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats, few, fit_tail, surprise_beyond, tail_size

_LEAST_SCALE = 0.05
_HANDICAP = 2.0  # Nats: a guard gets about an eighth of the joint score's false alarms.
_GROSS = 10  # Tail scales.
_ABSURD = 2.0  # On the arcsinh axis: about 7 times beyond the end of a long tail.


class RangeGuard:
    """The good range of each column, and the surprise of a value outside it.

    Each end has its own tail, fitted on an arcsinh axis so that light and heavy tails both fit.
    A few wild good values do not widen the range.

    Attributes
    ----------
    low, high, median : arrays of shape (n_columns,)
    """

    def __init__(self, values: Floats) -> None:
        ordered = np.sort(np.ascontiguousarray(values.T), axis=1)
        self.counts = len(values) - np.isnan(ordered).sum(axis=1)
        width = len(ordered)
        self.median = np.zeros(width)
        # Row 0 is the lower end, mirrored, and row 1 the upper end.
        self.ends, self.units = np.zeros((2, width)), np.ones((2, width))
        self.scales, self.sizes = np.ones((2, width)), np.ones(width)
        for count in np.unique(self.counts[self.counts > 0]):
            columns = np.flatnonzero(self.counts == count)
            self._fit(columns, ordered[columns, :count])

    def _fit(self, columns: NDArray[np.intp], ordered: Floats) -> None:
        count = ordered.shape[1]
        if count == 1:
            ordered, count = np.repeat(ordered, 2, axis=1), 2
        size = tail_size(count)
        depth = size + few(count) + 1
        median = ordered[:, (count - 1) // 2] / 2 + ordered[:, count // 2] / 2
        top = np.hstack([-ordered[:, :depth].T, ordered[:, : -depth - 1 : -1].T])
        reach = top - np.concatenate([-median, median])
        inset = min(depth - 1, count // 7)
        bulk = np.tile(ordered[:, -inset - 1] - ordered[:, inset], 2)
        unit = 2.5 * np.maximum(2 * reach[-1], bulk)
        # Where nearly all values are equal, the first other value sets the unit, unless it is
        # out of all proportion to them.
        step = np.where(reach > 0, reach, np.inf).min(axis=0)
        step = np.minimum(step, np.where(top[-1] == 0, np.inf, np.abs(top[-1])))
        step = step.reshape(2, -1)
        step = np.where(np.isfinite(step), step, step[::-1]).ravel()
        unit = np.where(unit > 0, unit, np.where(np.isfinite(step), step, 1.0))
        # Whole-numbered and rounded columns tie at the top, which says little about the tail.
        ties = (ordered == ordered[:, :1]).sum(axis=1), (ordered == ordered[:, -1:]).sum(axis=1)
        least = np.where(reach[-1] > 0, _LEAST_SCALE, 0.5) * np.minimum(
            1, np.sqrt(4 * size / np.concatenate(ties))
        )
        tail = fit_tail(_on_axis(reach, unit), size, np.maximum(least, _LEAST_SCALE))
        self.median[columns], self.sizes[columns] = median, size
        self.ends[:, columns] = top[tail.wild, np.arange(top.shape[1])].reshape(2, -1)
        self.units[:, columns] = unit.reshape(2, -1)
        self.scales[:, columns] = tail.scale.reshape(2, -1)

    @property
    def low(self) -> Floats:
        return 0.0 - self.ends[0]

    @property
    def high(self) -> Floats:
        return self.ends[1]

    def outside(self, values: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
        """Return row, column and surprise in nats of each value outside its column's range.

        The surprise allows for the number of columns, any of which might have gone out of range.
        """
        rows, columns = cells((values < self.low) | (values > self.high))
        found, median = values[rows, columns], self.median[columns]
        side = (found > median).astype(np.intp)
        unit = self.units[side, columns]
        end = np.abs(self.ends[side, columns] - (2 * side - 1) * median)
        excess = _on_axis(np.abs(found - median), unit) - _on_axis(end, unit)
        orders = np.expm1(np.clip(excess - _ABSURD, 0, 9))
        # Few rows say little about a tail, but many widths of their whole range is still gross.
        rows_seen = self.counts.max(initial=1)
        width = (self.high - self.low)[columns]
        widths = ratio(np.abs(found - median) - end, np.where(width > 0, width, np.inf), 100)
        orders += 3 * np.maximum(widths - 2 - 15 / rows_seen, 0) ** 2 * max(1 - rows_seen / 50, 0)
        excess /= self.scales[side, columns]
        chances = np.log1p(self.counts[columns]) - math.log(2 * max(len(self.counts), 1))
        surprise = chances - _HANDICAP + surprise_beyond(excess, 1, self.sizes[columns])
        # Far out a column's tail is guesswork, and should not outrank the joint score...
        knee = max(6.0, math.log1p(rows_seen) - _HANDICAP)
        damped = np.minimum(surprise, knee) + surprise_beyond(np.maximum(surprise - knee, 0), 1, 2)
        # ...until the value is so gross that no tail could explain it.
        return rows, columns, damped + np.maximum(excess - _GROSS, 0) / 2 + orders


def ratio(lengths: Floats, unit: Floats, most: float) -> Floats:
    """Divide, and stop at `most`: a signal that has died away leaves units such as 1e-320."""
    with np.errstate(over="ignore"):
        ratios = lengths / unit
    return np.clip(ratios, -most, most, out=ratios)


def _on_axis(lengths: Floats, unit: Floats) -> Floats:
    return np.arcsinh(ratio(lengths, unit, 1e308))


def cells(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the rows and columns where `mask` is set; much faster than a 2-D `nonzero`."""
    return np.divmod(np.flatnonzero(mask), max(mask.shape[1], 1))
