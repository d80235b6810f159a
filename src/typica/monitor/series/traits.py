"""What is usual for one signal: the centre and scales of each feature, its echoes and its drift."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from typica.calibration.tail import Floats
from typica.monitor.series import layout as at
from typica.monitor.series.layout import WINDOWS
from typica.monitor.series.tracking import trace

_SAMPLE_ROWS = 20_000
_TAIL, _TAIL_SCALES = 0.005, 2.58
_LEAST_SHIFT = 0.25
"""A long mean's scale is at least this share of one row's: real machines never repeat exactly."""
_LEAST_UNREST, _UNREST_ROOM = 0.12, 1.5
_TREND_ROOM, _MOST_WANDER = 1.5, 25.0


def learn_traits(readings: Floats, values: Floats, steps: Floats, grain: float) -> Floats:
    """Return a row of traits. `values` are `readings` less their cycle, in steps of `grain`."""
    traits, count = np.zeros(at.TRAITS), int(np.isfinite(values).sum())
    traits[at.ABOVE : at.CHANNELS] = at.HUGE * at.HUGE  # Nothing is far, so nothing is clipped.
    depth = max(1, sum(6 * window <= count for window in WINDOWS))
    traits[at.DEPTH] = depth
    traits[at.IDLE] = _idle_value(readings)
    _learn_steps(traits, values, steps, grain)
    features = trace(readings, values, steps, traits[None], -(-len(values) // _SAMPLE_ROWS))

    def measure(f: int, window: int, least: float, centre: float | None = None) -> float:
        sample = np.sort(features[f][np.isfinite(features[f])])
        if len(sample) < max(min(2 * window, 30), 2):
            return least
        tail = int(_TAIL * len(sample))
        low, high = sample[tail], sample[-1 - tail]
        centre = float(sample[len(sample) // 2]) if centre is None else centre
        spread = np.sqrt(np.mean((np.clip(sample, low, high) - centre) ** 2))
        doubt = 1 + 2 * window / count  # Few windows show less than their true spread.
        traits[at.CENTRE + f] = centre
        for side, reach in (at.ABOVE, high - centre), (at.BELOW, centre - low):
            # Only single rows are many enough to show a long tail.
            scale = max(spread, reach / _TAIL_SCALES) if window == 1 else spread
            traits[side + f] = np.hypot(doubt * scale, least)
        return float(max(spread, least))

    noise = measure(at.CHANGE, 1, grain, 0.0)
    measure(at.LEVEL, 1, grain)
    for k in range(1, depth):
        least = max(_LEAST_SHIFT * noise, grain / 1000)
        measure(at.LEVEL + k, WINDOWS[k], least)
        if k < depth - 1:
            measure(at.CHANGE + k, 4 * WINDOWS[k], least, 0.0)
    measure(at.JUMP, 1, grain / traits[at.MEAN_SURPRISE], 0.0)
    for k, window in enumerate(at.UNREST_WINDOWS):
        if 4 * window <= count:
            measure(at.UNREST + k, window, _LEAST_UNREST)
    # Smooth signals change in bursts, so their good rows understate the changes to come.
    known = values[np.isfinite(values)]
    room = 1.25 + 2 * _smoothness(known) ** 2
    for side in at.ABOVE, at.BELOW:
        traits[side + at.CHANGE] *= 2
        traits[side + at.CHANGE + 1 : side + at.JUMP] *= room
        traits[side + at.UNREST : side + at.STUCK] *= _UNREST_ROOM
    longest = np.nan_to_num(features[at.STUCK :]).max(axis=1)
    # A run counts from about three times the longest good one. A constant is not stuck.
    traits[at.ABOVE + at.STUCK :][:2] = (3 * longest + 4) / 4
    if 2 * longest[0] > count:
        traits[at.ABOVE + at.STUCK] = at.HUGE
    traits[at.TREND], traits[at.WANDER] = _drift(known)
    return traits


def _learn_steps(traits: Floats, values: Floats, steps: Floats, grain: float) -> None:
    """Fit the echoes that foretell a step from those before it, where they do."""
    moves = np.where(steps[1:] <= 1.5, np.diff(values), np.nan)
    known = moves[np.isfinite(moves)]
    if len(known) < 10:
        known = np.diff(values[np.isfinite(values)])
    plain = max(float(np.abs(known).mean()) if len(known) else 0.0, grain / 4)
    traits[at.MEAN_STEP] = traits[at.MEAN_SURPRISE] = plain
    lags = min(at.MOST_LAGS, len(known) // 40)
    if not lags:
        return
    runs = sliding_window_view(moves, lags + 1)[:: -(-len(moves) // _SAMPLE_ROWS), ::-1]
    runs = runs[np.isfinite(runs).all(axis=1)] / plain
    if len(runs) < 20 * lags:
        return
    moments = runs.T @ runs
    ridge = (1e-9 * moments[0, 0] + 1e-9) * np.eye(lags)
    echoes = np.linalg.solve(moments[1:, 1:] + ridge, moments[1:, 0])
    left = np.abs(runs[:, 0] - runs[:, 1:] @ echoes).mean() * (1 + lags / len(runs))
    if left < 0.9:
        traits[at.LAGS], traits[at.MEAN_SURPRISE] = lags, max(max(left, 1e-3) * plain, grain / 4)
        traits[at.ECHOES : at.ECHOES + lags] = echoes


def _idle_value(readings: Floats) -> float:
    """Return the lowest value if the signal rests there, as a machine that is off does at zero."""
    known = readings[np.isfinite(readings)]
    if len(known) < 4:
        return np.nan
    lowest = np.flatnonzero(known == known.min())
    return float(known[lowest[0]]) if (lowest[3:] - lowest[:-3] == 3).any() else np.nan


def _smoothness(values: Floats) -> float:
    """Return the correlation of neighbours, from 0 for noise to 1."""
    spread = float(np.var(values)) if len(values) > 2 else 0.0
    return max(1 - float(np.var(np.diff(values))) / 2 / spread, 0) if spread else 0.0


def _drift(values: Floats) -> tuple[float, float]:
    """Return the room to leave, over one more span of good data, for its trend and its wander.

    A trend must be straight. Wander is what sixths of the data differ by beyond chance, and
    several times that for a smooth signal that is mostly wander: one span shows little of it.
    """
    if len(values) < 24:
        return 0.0, 0.0
    short = np.array([part.mean() for part in np.array_split(values, 24)])
    long, when = short.reshape(6, 4).mean(axis=1), (np.arange(6) - 2.5) / 6
    by_chance = np.var(np.diff(short)) / 2 / 4
    slope = when @ (long - long.mean()) / (when @ when)
    around = np.var(long - slope * when, ddof=2)
    if slope**2 * (when @ when) < 50 * max(by_chance, around):
        slope, around = 0.0, np.var(long, ddof=1)
    rest = values - slope * np.linspace(0, 1, len(values))
    spread = np.var(rest)
    share = min(around / spread, 1) if spread else 0.0
    shown = np.sqrt(max(around - 3 * by_chance, 0))
    feared = np.sqrt(around) * min(100 * share**2 * _smoothness(rest) ** 6, _MOST_WANDER)
    return float(_TREND_ROOM * abs(slope)), float(max(shown, feared))
