"""Curves of any length and timing, placed on one grid."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from typica.modes.curves import Curves, Floats

How = Literal["as given", "from the start", "stretched"]

_SAMPLE = 300
_MOST_POINTS = 5000
_CLEAR_GAIN = 0.8  # Moving the curves must leave at most this share of their variance.
_LONG_GAP = 2.5  # Usual steps.


class Placed(NamedTuple):
    values: Floats
    """(curves, grid, channels), with the gaps filled."""
    durations: Floats
    missing: Floats
    """The share of the grid that lies in a long gap, or before or after the curve."""


@dataclass
class Alignment:
    how: How
    grid: Floats
    mean: Floats
    """Gaps are bridged along this, (grid, channels)."""
    step: float = 1.0
    """The usual distance between a curve's points, in steps of the grid."""

    @classmethod
    def learn(cls, curves: Curves) -> "Alignment":
        """Take the times as given, unless another way makes the curves clearly more alike."""
        sample = curves.take(np.arange(min(len(curves), _SAMPLE)))
        if curves.shared and not np.isnan(sample.values).any():
            return cls("as given", curves.times, sample.values.mean(axis=0))
        first, last = curves.ends()
        points = int(np.clip(np.quantile(curves.lengths(), 0.75), 4, _MOST_POINTS))
        typical = float(np.median(last - first)) or 1.0

        def even(low: float, high: float) -> Floats:
            return np.linspace(low, high, int(points * np.clip((high - low) / typical, 1, 4)))

        whole = curves.times if curves.shared else even(first.min(), last.max())
        grids: dict[How, Floats] = {"as given": whole}
        if np.ptp(first) > 0:
            grids["from the start"] = even(0, (last - first).max())
        if np.ptp(last - first) > 0:
            grids["stretched"] = np.linspace(0, 1, points)
        tried = [cls._tried(how, grid, sample) for how, grid in grids.items()]
        variances = np.array([variance for _, variance in tried])
        costs = (variances / np.maximum(variances.max(axis=0), 1e-300)).mean(axis=1)
        costs[0] *= _CLEAR_GAIN
        best = tried[int(costs.argmin())][0]
        steps = [np.diff(best._ranks(best.on_axis(sample.curve(i)[0]))) for i in range(len(sample))]
        return replace(best, step=max(float(np.quantile(np.concatenate(steps), 0.9)), 1.0))

    @classmethod
    def _tried(cls, how: How, grid: Floats, sample: Curves) -> tuple["Alignment", Floats]:
        """Return the alignment, and the variance that it leaves in each channel."""
        alignment = cls(how, grid, np.zeros((len(grid), sample.channels)))
        values = np.stack([alignment._one(*sample.curve(i), np.nan)[0] for i in range(len(sample))])
        counts = np.isfinite(values).sum(axis=0)
        mean = np.nansum(values, axis=0) / np.maximum(counts, 1)
        for channel, covered in enumerate(counts.T > 0):
            if covered.any():
                mean[:, channel] = np.interp(grid, grid[covered], mean[covered, channel])
        freedom = np.maximum(np.maximum(counts - 1, 0).sum(axis=0), 1)
        return replace(alignment, mean=mean), np.nansum((values - mean) ** 2, axis=(0, 1)) / freedom

    def on_axis(self, times: Floats) -> Floats:
        """Turn one curve's times into positions on the grid's axis."""
        if self.how == "as given":
            return times
        return (times - times[0]) / ((self.how == "stretched" and times[-1] - times[0]) or 1)

    def own_times(self, times: Floats) -> Floats:
        """Return the grid in the time of the curve that has these `times`."""
        if self.how == "as given":
            return self.grid
        return times[0] + self.grid * (times[-1] - times[0] if self.how == "stretched" else 1)

    def place(self, curves: Curves) -> Placed:
        """Every curve must have a value."""
        first, last = curves.ends()
        missing = np.zeros(len(curves))
        if self.how == "as given" and curves.shared and np.array_equal(curves.times, self.grid):
            others = np.flatnonzero(np.isnan(curves.values).any(axis=(1, 2)))
            values = curves.values.copy() if len(others) else curves.values
        else:
            others, values = np.arange(len(curves)), np.empty((len(curves), *self.mean.shape))
        for i in others.tolist():
            values[i], missing[i] = self._one(*curves.curve(i))
        return Placed(values, last - first, missing)

    def longest_gap(self, times: Floats, values: Floats) -> tuple[int, int, int]:
        """Return the channel, and the first and last place on the grid, of the longest gap."""
        at, longest = self.on_axis(times), (0, 0, -1)
        for channel, seen in enumerate(~np.isnan(values.T)):
            ranks = np.concatenate([[-1], self._ranks(at[seen]), [len(self.grid)]])
            widest = np.diff(ranks).argmax()
            first, last = int(np.floor(ranks[widest])) + 1, int(np.ceil(ranks[widest + 1])) - 1
            if last - first > longest[2] - longest[1]:
                longest = (channel, first, last)
        return longest

    def _ranks(self, at: Floats) -> Floats:
        return np.interp(at, self.grid, np.arange(len(self.grid)))

    def _one(
        self, times: Floats, values: Floats, beyond: float | None = None
    ) -> tuple[Floats, float]:
        placed, missing, everywhere = self.mean.copy(), 0.0, self.on_axis(times)
        for channel, cells in enumerate(values.T):
            seen = ~np.isnan(cells)
            if not seen.any():
                placed[:, channel] += beyond or 0
                missing = len(self.grid)
                continue
            at = everywhere[seen]
            apart = cells[seen] - np.interp(at, self.grid, self.mean[:, channel])
            placed[:, channel] += np.interp(self.grid, at, apart, beyond, beyond)
            ranks = self._ranks(at)
            gaps = np.diff(ranks)
            inside = (gaps[gaps > _LONG_GAP * self.step] - self.step).sum()
            missing = max(missing, inside + ranks[0] + len(self.grid) - 1 - ranks[-1])
        return placed, missing / len(self.grid)
