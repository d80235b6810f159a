"""Hourly, daily and weekly cycles, kept only where they foretell cycles that they have not seen."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats

PERIODS = {3600.0: "hourly", 86_400.0: "daily", 604_800.0: "weekly"}

_MOST_BINS = {3600.0: 60, 86_400.0: 288, 604_800.0: 672}
_GAIN = 0.85  # A cycle must leave no more than this share of the variance that a shorter one left.
_TRIAL_ROWS = 30_000


class Cycle(NamedTuple):
    period: float
    profile: Floats
    rest: Floats
    """Each value less the profile of the other cycles, so as strange as a new value will be."""


class CycleFinder:
    """Finds the cycles of signals that share `times`, and with them the work on the times alone."""

    def __init__(self, times: Floats, step: float) -> None:
        self.times, self.step, self._known = times, step, np.empty(0, bool)

    def find(self, values: Floats) -> Cycle:
        """Return the best cycle of `values`, with a period of 0 where there is none."""
        known = np.isfinite(values) & np.isfinite(self.times)
        if np.count_nonzero(known) < 20:
            return Cycle(0.0, np.empty(0), values)
        if not np.array_equal(known, self._known):
            self._choose_rows(known)
        period, bins = self._best(values[self._tried])
        if not period:
            return Cycle(0.0, np.empty(0), values)
        times, rest = self.times[known], np.full(len(values), np.nan)
        level = _slow_level(times, values[known], period)
        profile, left = _Knots(times, period, bins).fit(values[known] - level)
        rest[known] = left + level
        return Cycle(period, profile, rest)

    def _choose_rows(self, known: NDArray[np.bool_]) -> None:
        self._known, self._tried = known, np.flatnonzero(known)
        if len(self._tried) > _TRIAL_ROWS:
            chosen = np.random.default_rng(0).choice(self._tried, _TRIAL_ROWS, replace=False)
            self._tried = np.sort(chosen)
        times = self.times[self._tried]
        self._trials: dict[float, dict[int, _Knots]] = {}
        for period, most in _MOST_BINS.items():
            finest = min(most, round(period / self.step))
            covered = len(np.unique(np.floor(times / (period / 8)))) / 8
            if finest >= 4 and covered >= (1.9 if period > 3600 else 6):
                sizes = {finest, finest // 2, finest // 4, finest // 12}
                self._trials[period] = {n: _Knots(times, period, n) for n in sizes if n >= 4}

    def _best(self, values: Floats) -> tuple[float, int]:
        best, times = (0.0, 0), self.times[self._tried]
        values = np.clip(values, *np.quantile(values, [0.002, 0.998]))
        for period, trials in self._trials.items():
            swing = values - _slow_level(times, values, period)
            plain = np.var(swing)
            # Each period is compared with what the shorter ones achieve around the same slow level.
            rival = np.var(self._trials[best[0]][best[1]].fit(swing)[1]) if best[0] else plain
            left = {bins: np.var(knots.fit(swing)[1]) for bins, knots in trials.items()}
            bins = min(left, key=lambda count: left[count])
            if left[bins] < _GAIN * min(rival, plain):
                best = (period, bins)
        return best


class _Knots:
    """A knot of one cycle takes the rows on both sides of it, by their nearness."""

    def __init__(self, times: Floats, period: float, bins: int) -> None:
        place = times / period * bins
        left = np.floor(place).astype(np.int64)
        knots, own = _numbered(np.concatenate([left, left + 1]))
        self.own, self.weights = own.reshape(2, -1), np.array([1 - (place - left), place - left])
        self.bins, self.phase = bins, knots % bins
        own_weight = np.bincount(own, self.weights.ravel())
        self.weight = np.bincount(self.phase, own_weight, bins)
        self.others = self.weight[self.phase] - own_weight

    def fit(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the profile, and each value less the profile of the other cycles."""
        own_sum = np.bincount(self.own.ravel(), (self.weights * values).ravel())
        total, seen = (
            np.bincount(self.phase, own_sum, self.bins),
            np.flatnonzero(self.weight > 1e-3),
        )
        means = total[seen] / self.weight[seen]
        profile = np.interp(np.arange(self.bins), seen, means, period=self.bins)
        unseen = (
            (total[self.phase] - own_sum) / np.maximum(self.others, 1e-3) * (self.others > 1e-3)
        )
        return profile, values - (self.weights * unseen[self.own]).sum(axis=0)


def _numbered(keys: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the distinct keys, and each key's position among them."""
    # Asking for the index brings a stable sort, which is quick on keys that mostly rise.
    distinct, _, positions = np.unique(keys, return_index=True, return_inverse=True)
    return distinct, positions


def _slow_level(times: Floats, values: Floats, period: float) -> Floats:
    """Return a line through the means of whole cycles, so that drift is not taken for a cycle."""
    cycles = _numbered(np.floor((times - times.min()) / period))[1]
    counts = np.bincount(cycles)
    whole = counts >= 0.85 * np.quantile(counts, 0.75)
    middles, means = (np.bincount(cycles, part)[whole] / counts[whole] for part in (times, values))
    return np.interp(times, middles, means)
