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


def find_cycle(times: Floats, values: Floats, step: float) -> Cycle:
    """Return the best cycle of `values`, with a period of 0 where there is none."""
    best = (0.0, 0)
    rows = tried = np.flatnonzero(np.isfinite(values) & np.isfinite(times))
    if len(rows) > _TRIAL_ROWS:
        tried = np.sort(np.random.default_rng(0).choice(rows, _TRIAL_ROWS, replace=False))
    if len(rows) < 20:
        return Cycle(0.0, np.empty(0), values)
    when, known = times[tried], np.clip(values[tried], *np.quantile(values[tried], [0.002, 0.998]))
    for period, most in _MOST_BINS.items():
        finest = min(most, round(period / step))
        covered = len(np.unique(np.floor(when / (period / 8)))) / 8
        if finest < 4 or covered < (1.9 if period > 3600 else 6):
            continue
        level = _slow_level(when, known, period)
        plain = np.var(known - level)
        # Every period is compared with what the shorter ones achieve around the same slow level.
        rival = np.var(_profile(when, known - level, *best).rest) if best[0] else plain
        trials = {
            bins: np.var(_profile(when, known - level, period, bins).rest)
            for bins in {finest, finest // 2, finest // 4, finest // 12}
            if bins >= 4
        }
        bins = min(trials, key=lambda count: trials[count])
        if trials[bins] < _GAIN * rival and trials[bins] < _GAIN * plain:
            best = (period, bins)
    if not best[0]:
        return Cycle(0.0, np.empty(0), values)
    level = _slow_level(times[rows], values[rows], best[0])
    cycle, rest = _profile(times[rows], values[rows] - level, *best), np.full(len(values), np.nan)
    rest[rows] = cycle.rest + level
    return cycle._replace(rest=rest)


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


def _profile(times: Floats, values: Floats, period: float, bins: int) -> Cycle:
    place = times / period * bins
    left = np.floor(place).astype(np.int64)
    share = place - left
    # A knot of one cycle takes the rows on both sides of it, by their nearness.
    knots, own = _numbered(np.concatenate([left, left + 1]))
    weights = np.concatenate([1 - share, share])
    own_weight, own_sum = np.bincount(own, weights), np.bincount(own, weights * np.tile(values, 2))
    phase = knots % bins
    weight, total = np.bincount(phase, own_weight, bins), np.bincount(phase, own_sum, bins)
    seen = np.flatnonzero(weight > 1e-3)
    profile = np.interp(np.arange(bins), seen, total[seen] / weight[seen], period=bins)
    others = weight[phase] - own_weight
    unseen = np.where(others > 1e-3, (total[phase] - own_sum) / np.maximum(others, 1e-3), 0.0)
    return Cycle(period, profile, values - (weights * unseen[own]).reshape(2, -1).sum(axis=0))
