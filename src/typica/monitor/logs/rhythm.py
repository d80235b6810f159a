"""When messages come: bursts, odd counts, silence, and regular messages that stop."""

from typing import NamedTuple

import numpy as np

from typica.base.kernel import kernel
from typica.calibration.tail import few, tail_size
from typica.monitor.logs.scanning import Array

STRETCH = 100
"""Lines in which a message is counted, whatever the time."""

_WINDOWS = (1, 10, 60, 600, 3600)
_LINES_A_WINDOW = 10
_MOST_REGULAR = 16
_LEAST_BEATS = 10
_FLOOD = 3  # Times the allowed count.
_SLACK = 3  # Added to counts before they are compared, so that 2 against 1 says little.
_ORDINARY = 0.15  # Nats beyond the most that was seen which are no evidence yet.


class Tally(NamedTuple):
    """For each record."""

    in_window: Array
    in_stretch: Array
    since: Array
    """Seconds since the same message; NaN for its first."""
    overdue: Array
    """The regular message that this record shows to be overdue, or -1."""


class Rhythm:
    def __init__(self, ids: Array, gaps: Array, kinds: int, timed: bool) -> None:
        real = np.sort(gaps[gaps >= 0])
        self.timed = bool(timed and len(real) and real[-1] > 0)
        self.longest = float(real[-1 - few(len(real) // 8)]) if self.timed else 0.0
        # Where long gaps vary widely, a still longer one is no surprise.
        top = np.log1p(real[-tail_size(len(real)) - 1 :]) if self.timed else np.zeros(1)
        self.quiet = (self.longest + 1) * np.exp(2 * (np.median(top) - top[0]) / np.log(2))
        wanted = _LINES_A_WINDOW * np.minimum(real, self.longest).mean() if self.timed else 0
        self.window = next((w for w in _WINDOWS if w >= wanted), _WINDOWS[-1])
        self.peaks = np.zeros((2, kinds + 1), np.int64)  # The last is for new messages.
        self.regular, self.periods, self.limits = np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
        tally = self.tally(ids, gaps, self.start())
        for peaks, counts in zip(self.peaks, tally[:2], strict=True):
            peaks[:] = _largest(counts, ids, len(peaks))
        if self.timed:
            self._find_regular(ids, tally.since, kinds)

    def _find_regular(self, ids: Array, since: Array, kinds: int) -> None:
        ids, since = ids[since >= 0], since[since >= 0]
        beats, most = np.bincount(ids, minlength=kinds), _largest(since, ids, kinds)
        periods = np.bincount(ids, since, kinds) / np.maximum(beats, 1)
        steady = (beats >= _LEAST_BEATS) & (most <= 2 * periods) & (periods >= 1)
        self.regular = np.flatnonzero(steady)[:_MOST_REGULAR]
        self.periods, self.limits = periods[self.regular], 2.5 * most[self.regular]

    def start(self) -> tuple[Array, Array, Array]:
        """Return the state of a new stream: clock and count, each slot's, each regular one's."""
        return np.zeros(2), np.zeros((self.peaks.shape[1], 5)), np.zeros(len(self.regular))

    def tally(self, slots: Array, gaps: Array, state: tuple[Array, Array, Array]) -> Tally:
        slots = slots.astype(np.int64)
        return Tally(*_tally(slots, gaps, float(self.window), self.regular, self.limits, *state))

    def evidence(self, slots: Array, gaps: Array, tally: Tally) -> list[Array]:
        """Return that of a burst, of an odd count, of silence and of a missing message."""
        burst, count = (
            _excess(counts, (peaks + np.sqrt(peaks) + _SLACK) * np.exp(_ORDINARY), slots)
            for peaks, counts in zip(self.peaks, tally[:2], strict=True)
        )
        silence, over = np.zeros(len(gaps)), np.flatnonzero(gaps + 1 > self.quiet)
        silence[over] = np.maximum(np.log((gaps[over] + 1) / self.quiet) - _ORDINARY, 0)
        known = slots < self.peaks.shape[1] - 1  # A new message has no usual rate.
        return [
            burst * known * self.timed,
            count * known,
            silence * self.timed,
            3.0 * (tally.overdue >= 0),
        ]


def _largest(values: Array, ids: Array, kinds: int) -> Array:
    most = np.zeros(kinds)
    # Always a copy: `at` is 25 times slower on the dtype of an array from a cached kernel.
    np.maximum.at(most, ids, values.astype(np.float64))
    return most


def _excess(counts: Array, allowed: Array, slots: Array) -> Array:
    """Short of a flood, a burst is one event: only the lines that pass a mark bear its evidence."""
    evidence, limits = np.zeros(len(counts)), allowed.astype(np.int64)
    over = np.flatnonzero(counts >= limits[slots])
    times, rest = np.divmod(counts[over], limits[slots[over]])
    marked = over[(rest == 0) | (times >= _FLOOD)]
    evidence[marked] = _ORDINARY + np.log(counts[marked] / limits[slots[marked]])
    return evidence


@kernel
def _tally(
    slots: Array,
    gaps: Array,
    window: float,
    regular: Array,
    limits: Array,
    now: Array,
    counters: Array,
    last_beats: Array,
) -> tuple[Array, Array, Array, Array]:
    in_window, in_stretch = np.zeros(len(slots), np.int64), np.zeros(len(slots), np.int64)
    since, overdue = np.full(len(slots), np.nan), np.full(len(slots), -1, np.int32)
    clock, seen = now
    for i, slot in enumerate(slots):
        if np.isnan(gaps[i]):
            clock, seen, last_beats[:], counters[:], counters[:, 4] = 0.0, 0.0, 0.0, 0.0, np.nan
        elif gaps[i] > 0:
            clock += gaps[i]
        if not gaps[i] < 0:
            period = np.floor(clock / window + 1e-6)
            counters[slot, 1] = counters[slot, 1] + 1 if counters[slot, 0] == period else 1
            in_window[i], since[i] = counters[slot, 1], clock - counters[slot, 4]
            counters[slot, 0], counters[slot, 4] = period, clock
        stretch = np.floor(seen / STRETCH)
        counters[slot, 3] = counters[slot, 3] + 1 if counters[slot, 2] == stretch else 1
        counters[slot, 2], in_stretch[i], seen = stretch, counters[slot, 3], seen + 1
        for k in range(len(regular)):
            if clock - last_beats[k] > limits[k]:
                overdue[i], last_beats[k] = k, np.inf  # Said once, until it comes again.
            if slot == regular[k]:
                last_beats[k] = clock
    now[0], now[1] = clock, seen
    return in_window, in_stretch, since, overdue
