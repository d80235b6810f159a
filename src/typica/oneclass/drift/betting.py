"""Conformal test martingales: betting that a stream is no longer like the good rows.

In each channel, a new row is ranked among the good rows and the stream so far, with ties broken
by lot. While nothing changes, these ranks are independent and uniform whatever the data's law,
so any bet on them is fair. One unit of money is split over channels, bets and starting rows. By
Ville's inequality it ever grows to `1 / rate` with probability at most `rate`.
"""

import copy
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel
from typica.calibration.tail import Floats
from typica.oneclass.drift.channels import CHANGES, GRADES, Channels

_MOST_SHAPING_ROWS = 2000
_SHIFTS = np.array([0.25, 0.5, 1, 2, -0.25, -0.5, -1, -2])
_STRETCHES = np.array([1.2, 1.5, 2, 4, 0.8, 0.6, 0.35, 0.1])
_BETS, _CELLS = 8, 2048
_CHUNK_CELLS = 500_000
_ONE = np.uint64(1)


class Drift(NamedTuple):
    """An alarm. Rows are counted from 0 at the start of the stream."""

    row: int
    """The row that raised the alarm."""
    start: int
    """The row at which the change probably began."""
    change: str
    """"level", "spread" or "relation"."""
    columns: tuple[int | str, ...]
    """The one or two columns most involved."""


class Watch:
    """The state of one stream, starting from shuffled `good` rows.

    A third of them shape the channels and the rest are ranked with the stream, so that no row
    is ranked in channels that were fitted to it.
    """

    def __init__(self, good: Floats, categorical: NDArray[np.bool_], seed: int) -> None:
        shaping = min(max(len(good) // 3, 1), _MOST_SHAPING_ROWS)
        self.channels, self.seed = Channels(good[:shaping], categorical), seed
        self.good = self.tally(good[shaping:])
        self.restart()

    def restart(self) -> None:
        self.below, self.rows, self.most = self.good.copy(), 0, 1.0
        self.wealth = np.zeros((len(self.good), _BETS))
        self.since = np.zeros(self.wealth.shape, np.int64)

    def fresh(self) -> "Watch":
        twin = copy.copy(self)
        twin.restart()
        return twin

    def tally(self, values: Floats) -> NDArray[np.int64]:
        """Return how many rows lie below each grade, shape (n_channels, GRADES + 1)."""
        count, step = len(self.channels.sizes), self._step()
        counts = np.zeros(count * (GRADES + 1), np.int64)
        for start in range(0, len(values), step):
            slots = self.channels.grades(values[start : start + step]) + np.arange(
                1, len(counts), GRADES + 1
            )
            counts += np.bincount(slots.ravel(), minlength=len(counts))
        return counts.reshape(count, -1).cumsum(axis=1)

    def advance(
        self, values: Floats, rate: float, horizon: int | None = None, patience: float = 1000.0
    ) -> Drift | None:
        """Take the next rows, up to the first alarm.

        With a `horizon`, each row gets an equal stake and `rate` holds over that many rows.
        Without one, half of the money goes to the first `patience` rows and `rate` holds for ever.
        """
        for start in range(0, len(values), self._step()):
            grades = self.channels.grades(values[start : start + self._step()])
            times = np.arange(self.rows, self.rows + len(grades)) + patience
            stakes = (
                np.full(len(times), 1 / horizon) if horizon else patience / (times * (times + 1))
            )
            state = self.below, self.wealth, self.since
            taken, most = _bet(
                grades, self.channels.sizes, _odds(), stakes, *state, self.rows, self.seed, 1 / rate
            )
            self.rows, self.most = self.rows + taken, max(self.most, most)
            if most >= 1 / rate:
                return self._alarm()
        return None

    def _step(self) -> int:
        return max(64, _CHUNK_CELLS // len(self.channels.sizes))

    def _alarm(self) -> Drift:
        channels, wealth = self.channels, self.wealth.sum(axis=1)
        richest = int(wealth.argmax())
        named = int(np.where(channels.columns[:, 0] >= 0, wealth, -1).argmax())
        columns = tuple(dict.fromkeys(c for c in channels.columns[named].tolist() if c >= 0))
        start = int(self.since[richest, self.wealth[richest].argmax()])
        return Drift(self.rows - 1, start, CHANGES[channels.changes[named]], columns)


@cache
def _odds() -> Floats:
    """Return what each bet pays for a rank in each cell: for signed channels, then for sizes."""
    shares, score = (np.arange(_CELLS) + 0.5) / _CELLS, NormalDist().inv_cdf
    signed, size = (
        np.array(list(map(score, s.tolist())))[:, None] for s in (shares, (1 + shares) / 2)
    )
    odds = np.exp([signed * _SHIFTS, size**2 * (1 - _STRETCHES**-2.0) / 2])
    # A bet that can lose nearly everything on one row would be ruined by one odd row.
    return 0.99 * odds / odds.mean(axis=1, keepdims=True) + 0.01


@kernel(fastmath={"contract", "reassoc"})
def _bet(
    grades: NDArray[np.uint8],
    sizes: NDArray[np.bool_],
    odds: Floats,
    stakes: Floats,
    below: NDArray[np.int64],
    wealth: Floats,
    since: NDArray[np.int64],
    before: int,
    seed: int,
    goal: float,
) -> tuple[int, float]:
    # One short loop for each step, so that each runs in vector registers.
    most, count = 0.0, grades.shape[1]
    lower, upper, cells = np.empty(count), np.empty(count), np.empty(count, np.int64)
    paid, held, began = np.empty(count * _BETS), wealth.reshape(-1), since.reshape(-1)
    pays = odds.reshape(-1)
    for row in range(len(grades)):
        for channel in range(count):
            grade = np.int64(grades[row, channel])
            for g in range(GRADES):
                below[channel, np.uint64(g + 1)] += g >= grade
        for channel in range(count):
            place = np.uint64(grades[row, channel])
            lower[channel], upper[channel] = below[channel, place], below[channel, place + _ONE]
        seen, first = below[0, GRADES], (seed << 32) + (before + row) * count + 1
        for channel in range(count):
            # SplitMix64 of the cell's place: the lots do not depend on how the stream is cut up.
            bits = np.uint64(first + channel) * np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            lot = np.int64(bits >> np.uint64(32)) / 2.0**32
            rank = (lower[channel] + lot * (upper[channel] - lower[channel])) / seen
            cells[channel] = (sizes[channel] * _CELLS + min(int(rank * _CELLS), _CELLS - 1)) * _BETS
        for channel in range(count):
            cell = np.uint64(cells[channel])
            for bet in range(_BETS):
                paid[np.uint64(channel * _BETS + bet)] = pays[cell + np.uint64(bet)]
        total, stake = 0.0, stakes[row]
        for bet in range(len(paid)):
            began[bet] = before + row if held[bet] < 4 * stake else began[bet]
            held[bet] = (held[bet] + stake) * paid[bet]
            total += held[bet]
        most = max(most, total / (count * _BETS))
        if most >= goal:
            return row + 1, most
    return len(grades), most
