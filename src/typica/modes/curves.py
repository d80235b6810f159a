"""A set of curves in memory, on one shared grid or each at its own times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

FEWEST_PLACES = 8
"""In an array with no grid, a shorter outer axis holds channels."""


@dataclass
class Curves:
    """Curves with rising times and NaN for gaps.

    On a shared grid `values` is (curves, times, channels). Otherwise it is (points, channels),
    and curve i holds the points from `starts[i]` up to `starts[i + 1]`.
    """

    times: Floats
    values: Floats
    starts: Positions | None = None

    @classmethod
    def from_points(cls, owners: Positions, times: Floats, values: Floats, count: int) -> "Curves":
        """Gather points in any order; curves that mostly share their times get one grid."""
        kept = np.isfinite(times) & ~np.isnan(values).all(axis=1)
        if not kept.all():
            owners, times, values = owners[kept], times[kept], values[kept]
        next_owner = np.diff(owners)
        if (next_owner < 0).any() or (np.diff(times)[next_owner == 0] < 0).any():
            order = np.lexsort((times, owners))
            owners, times, values = owners[order], times[order], values[order]
        grid = np.unique(times)
        repeats = ((np.diff(times) == 0) & (np.diff(owners) == 0)).any()
        if 0 < count * len(grid) <= 2 * len(times) and not repeats:
            filled = np.full((count, len(grid), values.shape[1]), np.nan)
            filled[owners, np.searchsorted(grid, times)] = values
            return cls(grid, filled)
        return cls(times, values, np.searchsorted(owners, np.arange(count + 1)))

    @classmethod
    def from_list(cls, items: Sequence[Any]) -> "Curves":
        """Take `(times, values)` pairs, or bare values at 0, 1, 2 and so on."""
        times, values = [], []
        for position, item in enumerate(items):
            at, cells = item if _is_pair(item) else (range(len(item)), item)
            times.append(np.asarray(at, np.float64))
            cells = np.asarray(cells, np.float64)
            values.append(cells[:, None] if cells.ndim == 1 else cells)
            if values[-1].shape != (*times[-1].shape, values[0].shape[-1]):
                raise InputError(
                    f"Curve {position} has {times[-1].size} times and values of shape {cells.shape}. "
                    "Give one value, or one row of the same channels, for each time."
                )
        owners = np.repeat(np.arange(len(times)), list(map(len, times)))
        return cls.from_points(owners, np.concatenate(times), np.concatenate(values), len(times))

    @classmethod
    def joined(cls, parts: Sequence["Curves"]) -> "Curves":
        first = parts[0]
        if len(parts) == 1:
            return first
        if all(part.shared and np.array_equal(part.times, first.times) for part in parts):
            return cls(first.times, np.concatenate([part.values for part in parts]))
        before = np.cumsum([0, *map(len, parts)])
        owners, times, values = zip(*(part.points() for part in parts), strict=True)
        shifted = np.concatenate([own + n for own, n in zip(owners, before, strict=False)])
        return cls.from_points(shifted, np.concatenate(times), np.concatenate(values), before[-1])

    def __len__(self) -> int:
        return len(self.values) if self.starts is None else len(self.starts) - 1

    @property
    def shared(self) -> bool:
        return self.starts is None

    @property
    def channels(self) -> int:
        return self.values.shape[-1]

    def curve(self, position: int) -> tuple[Floats, Floats]:
        """Return the times at which one curve has values, and those values."""
        if self.starts is None:
            values = self.values[position]
            seen = ~np.isnan(values).all(axis=1)
            return self.times[seen], values[seen]
        own = slice(*self.starts[position : position + 2])
        return self.times[own], self.values[own]

    def points(self) -> tuple[Positions, Floats, Floats]:
        """Return the curve, the time and the values of every point that has a value."""
        if self.starts is None:
            owners, places = np.nonzero(self._seen())
            return owners, self.times[places], self.values[owners, places]
        return np.repeat(np.arange(len(self)), self.lengths()), self.times, self.values

    def lengths(self) -> Positions:
        return self._seen().sum(axis=1) if self.starts is None else np.diff(self.starts)

    def ends(self) -> tuple[Floats, Floats]:
        """Return each curve's first and last time; they mean nothing for an empty curve."""
        if self.starts is None:
            seen = self._seen()
            return self.times[seen.argmax(axis=1)], self.times[::-1][seen[:, ::-1].argmax(axis=1)]
        times = np.append(self.times, 0)
        return times[self.starts[:-1]], times[self.starts[1:] - 1]

    def take(self, positions: Positions) -> "Curves":
        if self.starts is None:
            return Curves(self.times, self.values[positions])
        lengths = self.lengths()[positions]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        points = np.arange(starts[-1]) + np.repeat(self.starts[positions] - starts[:-1], lengths)
        return Curves(self.times[points], self.values[points], starts)

    def from_start(self) -> "Curves":
        """Count each curve's time from its own first point."""
        owners, times, values = self.points()
        elapsed = times - self.ends()[0][owners]
        if elapsed.any():  # Rounded, or equal steps from different starts would not coincide.
            elapsed = elapsed.round(int(-np.log10(4 * np.spacing(np.abs(times).max()))))
        return Curves.from_points(owners, elapsed, values, len(self))

    def follow_each_other(self) -> bool:
        """Say whether the curves hardly overlap in time, as strokes with clock times do."""
        first, last = (end[self.lengths() > 0] for end in self.ends())
        return bool(len(first) > 2 and 0 < (last - first).sum() < 1.5 * (last.max() - first.min()))

    def _seen(self) -> NDArray[np.bool_]:
        gaps = np.isnan(self.values)
        return np.logical_not(gaps[..., 0] if self.channels == 1 else gaps.all(axis=2))


def is_curve_list(source: Any) -> bool:
    """Say whether `source` lists `(times, values)` pairs, or runs of numbers of unequal length."""
    if not isinstance(source, list | tuple) or not source:
        return False
    if _is_pair(source[0]):
        return all(map(_is_pair, source))
    if not all(map(_is_run, source)) or len(set(map(len, source))) == 1:
        return False
    return all(np.asarray(item).dtype.kind in "fiu" for item in source)


def _is_run(item: Any) -> bool:
    return isinstance(item, list | tuple | range) or len(getattr(item, "shape", ())) > 0


def _is_pair(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and all(map(_is_run, item))
