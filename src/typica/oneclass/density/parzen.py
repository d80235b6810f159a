"""A Gaussian window on every good row."""

import math
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from typica.calibration import folds
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand, some_of
from typica.oneclass.guarded.fitting import row_hashes
from typica.oneclass.tiles import Tiles, frame_of

_JUDGES = 600
_WIDTHS = 2.0 ** np.arange(-1, 9, 0.5)  # Times the width that suits the nearest row alone.


class Parzen(OneClassDetector):
    """Score a row by the log of a Gaussian kernel density estimate ([1]_).

    The window is the same in every column, so scale them first. A training row gets the score
    that it had when it was held out.

    Parameters
    ----------
    bandwidth : float or "auto", default="auto"
        The window's standard deviation; "auto" takes the one under which held-out rows are
        most likely.
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    n_jobs : int, default=-1

    References
    ----------
    .. [1] Parzen, Annals of Mathematical Statistics 33, 1962.

    Examples
    --------
    >>> np.exp(Parzen(1.0).fit([[0], [0], [0]]).score_samples([[1]])).round(4)
    array([0.242])
    """

    def __init__(
        self,
        bandwidth: float | str = "auto",
        *,
        false_alarms: float = 0.01,
        n_jobs: int | None = -1,
    ) -> None:
        self.bandwidth, self.false_alarms, self.n_jobs = bandwidth, false_alarms, n_jobs

    def _learn(self, rows: Floats) -> None:
        self.origin_, unit = frame_of(rows)
        width: Any = (
            self._likeliest_width(rows, unit) if self.bandwidth == "auto" else self.bandwidth
        )
        demand(
            isinstance(width, Real) and float(width) > 0, "bandwidth", width, "'auto' or above 0"
        )
        self.bandwidth_, self.good_ = float(width), rows.copy()

    def _relearn(self, rows: Floats) -> None:
        self.good_ = rows

    def _likeliest_width(self, rows: Floats, unit: float) -> float:
        # Copies would drive the width to zero.
        rows = rows[np.unique(row_hashes(rows), return_index=True)[1]]
        if len(rows) < 2:
            return unit
        rows, masks = rows[some_of(len(rows), len(rows))], list(folds(len(rows)))
        needed = -(-_JUDGES // masks[0].sum())
        splits = [(rows[held][:_JUDGES], rows[~held]) for held in islice(masks, needed)]
        gaps = np.concatenate(
            [Tiles(new, self.origin_, unit).closest(old)[0] for new, old in splits]
        )
        # The few farthest rows would widen the window for all.
        common = gaps <= np.quantile(gaps, 0.99, method="higher")
        start = unit * (math.sqrt(gaps[common].mean() / rows.shape[1]) or 1.0)
        costs: list[float] = []
        for width in start * _WIDTHS:
            surprise = [self._surprise(new, old, width) for new, old in splits]
            costs.append(np.concatenate(surprise)[common].mean())
            if len(costs) > 2 and costs[-1] > costs[-2] <= costs[-3]:
                before, best, after = costs[-3:]
                return width * 2 ** (((before - after) / (before - 2 * best + after) / 2 - 1) / 2)
        return start * _WIDTHS[np.argmin(costs)]

    def _surprise(self, rows: Floats, good: Floats, width: float) -> Floats:
        tiles = Tiles(rows, self.origin_, width * math.sqrt(2 * math.log(2)), self.n_jobs)
        # Sums relative to the nearest row's term do not underflow, however far the row lies.
        nearest, _ = tiles.closest(good)
        sums = tiles.halvings(good, np.ones(len(good)), nearest)
        volume = math.log(len(good)) + rows.shape[1] * math.log(width * math.sqrt(2 * math.pi))
        return volume + nearest * math.log(2) - np.log(sums)

    def _strangeness(self, rows: Floats) -> Floats:
        return self._surprise(rows, self.good_, self.bandwidth_)

    def _vouches_for_itself(self) -> bool:
        return True
