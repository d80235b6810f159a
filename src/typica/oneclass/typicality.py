"""Typicality by Gower's distance, for tables of mixed columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from typica.base.kernel import in_threads, kernel
from typica.base.neighbors import Floats32
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand_count, some_of, spread_over
from typica.oneclass.density.discordancy import Discordancy
from typica.oneclass.mixed import encode_mixed

_BLOCK = 1024


class Typicality(OneClassDetector):
    """Score a row of continuous, ordinal and nominal values by Gower's distance to good rows.

    A continuous column counts the difference as a share of its good range, an ordinal one the
    share of its levels that lie between, and a nominal one 0 or 1. A gap counts the column's mean
    distance. Text columns are nominal and ordered pandas categories or Polars enums are ordinal.

    Parameters
    ----------
    n_neighbors : int or None, default=10
        The score is minus the mean distance to this many nearest good rows. With None it is minus
        the proximity to the whole class ([1]_), which is far quicker but sees no combinations.
    nominal : sequence of column names or positions, optional
        Columns whose numbers are codes.
    ordinal : mapping or sequence, optional
        Column name or position to its levels in order; numeric columns need only be listed.
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    n_jobs : int, default=-1

    References
    ----------
    .. [1] Irigoien, Sierra and Arenas, The Scientific World Journal, 2014.

    Examples
    --------
    >>> good = [[20 + i % 7, ["low", "mid"][i % 2], "steel"] for i in range(100)]
    >>> model = Typicality(ordinal={1: ["low", "mid", "high"]}).fit(good)
    >>> model.test([[23, "mid", "steel"], [23, "high", "brass"]]).p_value < 0.01
    array([False,  True])
    """

    _bends_to_odd_rows = True

    def __init__(
        self,
        n_neighbors: int | None = 10,
        *,
        nominal: Sequence[int | str] | None = None,
        ordinal: Mapping[Any, Sequence[Any]] | Sequence[int | str] | None = None,
        false_alarms: float = 0.01,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors, self.nominal, self.ordinal = n_neighbors, nominal, ordinal
        self.false_alarms, self.n_jobs = false_alarms, n_jobs

    def test(self, X: ArrayLike) -> Discordancy:
        """Test each row against the hypothesis that it is a typical member of the good class."""
        statistic = -self.score_samples(X)
        return Discordancy(statistic, self.calibration_.p_values(statistic))

    def proximity(self, X: ArrayLike) -> Floats:
        """Return the squared distance to the class's centre, where `2 * Gower` is a squared length."""
        check_is_fitted(self)
        return self._proximity(self._rows(X, reset=False))

    def _rows(self, X: ArrayLike, *, reset: bool) -> Floats:
        return encode_mixed(self, X, reset=reset)

    def _learn(self, rows: Floats) -> None:
        if self.n_neighbors is not None:
            self.n_neighbors_ = min(demand_count("n_neighbors", self.n_neighbors), len(rows) - 1)
        self.low_ = np.nan_to_num(np.fmin.reduce(rows, axis=0))
        span = np.nan_to_num(np.fmax.reduce(rows, axis=0)) - self.low_
        continuous = np.array([column.kind == "continuous" for column in self.columns_])
        self.span_ = np.where(continuous & (span > 0), span, 1)
        self.caps_ = np.where(continuous, np.inf, 1).astype(np.float32)
        self.good_ = np.ascontiguousarray(self._scaled(rows).T)
        means = self._mean_distances(rows)
        self.gap_costs_ = np.nansum(means, axis=0) / np.maximum((~np.isnan(means)).sum(axis=0), 1)

    def _scaled(self, rows: Floats) -> Floats:
        return np.clip((rows - self.low_) / self.span_, -1e30, 1e30)

    def _mean_distances(self, rows: Floats) -> Floats:
        """Return each cell's mean distance to its good column, from sorted sums; NaN for a gap."""
        means = self._scaled(rows)
        for column, good, cells in zip(self.columns_, self.good_, means.T, strict=True):
            good = np.sort(good[~np.isnan(good)]) if not np.isnan(good).all() else np.zeros(1)
            below = np.searchsorted(good, cells)
            if column.kind == "nominal":
                total = len(good) - np.searchsorted(good, cells, side="right") + below + 0 * cells
            else:
                sums = np.concatenate([[0], np.cumsum(good)])
                total = cells * (2 * below - len(good)) + sums[-1] - 2 * sums[below]
            cells[:] = np.minimum(total / len(good), np.inf if column.kind == "continuous" else 1)
        return means

    def _proximity(self, rows: Floats) -> Floats:
        means = self._mean_distances(rows)
        gower = np.where(np.isnan(means), self.gap_costs_, means).mean(axis=1)
        return 2 * gower - self.gap_costs_.mean()

    def _nearest(self, rows: Floats, count: int) -> Floats32:
        queries = np.ascontiguousarray(self._scaled(rows), np.float32)
        good, costs = self.good_.astype(np.float32), self.gap_costs_.astype(np.float32)
        nearest = np.full((len(rows), count), np.inf, np.float32)
        in_threads(
            lambda part: _gower_nearest(queries[part], good, self.caps_, costs, nearest[part]),
            len(rows),
            self.n_jobs,
        )
        return nearest / rows.shape[1]

    def _strangeness(self, rows: Floats) -> Floats:
        if self.n_neighbors is None:
            return self._proximity(rows)
        return self._nearest(rows, self.n_neighbors_).mean(axis=1, dtype=np.float64)

    def _held_out(self, rows: Floats, wanted: int) -> Floats:
        if self.n_neighbors is None:
            return super()._held_out(rows, wanted)
        own = some_of(len(rows), wanted)
        others = self._nearest(rows[own], self.n_neighbors_ + 1)[:, 1:]
        return spread_over(len(rows), own, others.mean(axis=1, dtype=np.float64))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


@kernel
def _gower_nearest(
    rows: Floats32, good: Floats32, caps: Floats32, gap_costs: Floats32, nearest: Floats32
) -> None:
    sums, last = np.empty(_BLOCK, np.float32), nearest.shape[1] - 1
    for start in range(0, good.shape[1], _BLOCK):
        size = min(_BLOCK, good.shape[1] - start)
        for row in range(len(rows)):
            for j in range(size):
                sums[j] = 0
            for c in range(len(good)):
                value, cap, cost = rows[row, c], caps[c], gap_costs[c]
                for j in range(size):
                    apart = abs(good[c, np.uint64(start + j)] - value)
                    apart = cap if apart > cap else apart
                    sums[j] += apart if apart == apart else cost
            worst = nearest[row, last]
            for j in range(size):
                if sums[j] < worst:
                    i = last
                    while i and nearest[row, i - 1] > sums[j]:
                        nearest[row, i] = nearest[row, i - 1]
                        i -= 1
                    nearest[row, i] = sums[j]
                    worst = nearest[row, last]
