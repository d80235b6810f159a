"""Distances to the nearest good rows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from typica.base.kernel import kernel
from typica.base.neighbors import NeighborIndex
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand, demand_count, some_of, spread_over
from typica.oneclass.tiles import Tiles, frame_of

_METHODS = ("largest", "mean", "median", "ratio")
_FEW_ROWS, _WIDE, _MOST_WIDE_ROWS = 1500, 16, 20_000  # Here no index beats measuring every pair.


class NearestNeighbors(OneClassDetector):
    """Score a row by its Euclidean distance to its nearest good rows. The search is exact.

    Parameters
    ----------
    n_neighbors : int, default=5
    method : {"largest", "mean", "median", "ratio"}, default="largest"
        The distance to the last neighbour ([1]_), or the mean or median over the neighbours.
        "ratio" divides the distance to the last neighbour by that neighbour's distance to its
        own last neighbour, so dense and thin regions are judged alike; with one neighbour it
        is NN-d ([2]_).
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    n_jobs : int, default=-1
        Threads, -1 for all cores. Scores do not depend on it.

    References
    ----------
    .. [1] Ramaswamy, Rastogi and Shim, SIGMOD 2000.
    .. [2] Tax, One-class classification, PhD thesis, Delft, 2001.

    Examples
    --------
    >>> good = [[0, 0], [1, 0], [3, 0]]
    >>> NearestNeighbors(1).fit(good).score_samples([[3, 4]])
    array([-4.])
    >>> NearestNeighbors(1, method="ratio").fit(good).score_samples([[3, 4]])
    array([-2.])
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        method: str = "largest",
        false_alarms: float = 0.01,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_neighbors, self.method = n_neighbors, method
        self.false_alarms, self.n_jobs = false_alarms, n_jobs

    def kneighbors(self, X: ArrayLike) -> tuple[Floats, NDArray[np.int32]]:
        """Return distances and positions of each row's nearest good rows, nearest first."""
        check_is_fitted(self)
        return self._search(self._rows(X, reset=False), self.n_neighbors_)

    def _learn(self, rows: Floats) -> None:
        demand(self.method in _METHODS, "method", self.method, f"one of {_METHODS}")
        others = len(rows) - 1 - (self.method == "ratio")
        self.n_neighbors_ = min(demand_count("n_neighbors", self.n_neighbors), others)
        self.good_ = rows.copy()
        self.origin_, self.unit_ = frame_of(rows)
        indexed = len(rows) > (_MOST_WIDE_ROWS if rows.shape[1] >= _WIDE else _FEW_ROWS)
        self.index_ = NeighborIndex((rows - self.origin_) / self.unit_) if indexed else None
        if self.method == "ratio":
            distances, self.around_ = self._search_own(np.arange(len(rows)), self.n_neighbors_ + 1)
            # Copies lie at no distance from each other; they get the smallest real spacing.
            spacing = distances[distances > 0].min(initial=self.unit_)
            self.reach_ = np.maximum(distances[:, -2:], spacing)

    def _strangeness(self, rows: Floats) -> Floats:
        distances, found = self._search(rows, self.n_neighbors_)
        if self.method == "ratio":
            return distances[:, -1] / self.reach_[found[:, -1], 0]
        return self._summary(distances)

    def _held_out(self, rows: Floats, wanted: int) -> Floats:
        if self.method != "ratio":
            own = some_of(len(rows), wanted) if wanted < len(rows) else np.arange(len(rows))
            distances, _ = self._search_own(own, self.n_neighbors_)
            return spread_over(len(rows), own, self._summary(distances))
        # A neighbour that counted this row among its own must reach one row farther without it.
        last = self.__dict__.pop("around_")[:, :-1]
        counted = (last[last[:, -1]] == np.arange(len(rows))[:, None]).any(axis=1)
        distances = np.linalg.norm(rows - rows[last[:, -1]], axis=1)
        return distances / self.reach_[last[:, -1], counted.astype(np.intp)]

    def _vouches_for_itself(self) -> bool:
        return self.method == "ratio" or self.n_neighbors_ == 1

    def _summary(self, distances: Floats) -> Floats:
        if self.method == "largest":
            return distances[:, -1]
        return distances.mean(axis=1) if self.method == "mean" else np.median(distances, axis=1)

    def _search(self, rows: Floats, count: int) -> tuple[Floats, NDArray[np.int32]]:
        if self.index_ is None:
            found = Tiles(self.good_, self.origin_, self.unit_, self.n_jobs).nearest(rows, count)
        else:
            moved = (rows - self.origin_) / self.unit_
            _, found = self.index_.search(moved, count, n_jobs=self.n_jobs)
        return _measured_in_full(np.require(rows, requirements="W"), self.good_, found), found

    def _search_own(self, own: NDArray[np.intp], count: int) -> tuple[Floats, NDArray[np.int32]]:
        distances, found = self._search(self.good_[own], count + 1)
        # The first is the row itself, or a copy, which then takes the row's place in the list.
        return distances[:, 1:], np.where(found == own[:, None], found[:, :1], found)[:, 1:]


@kernel(fastmath={"contract", "reassoc"})
def _measured_in_full(rows: Floats, good: Floats, found: NDArray[np.int32]) -> Floats:
    """Return the distances in float64, and mend the order of `found` where float32 tied."""
    distances = np.empty(found.shape)
    for row in range(len(rows)):
        for i in range(found.shape[1]):
            neighbor, squared = found[row, i], 0.0
            for c in range(rows.shape[1]):
                squared += (rows[row, c] - good[neighbor, c]) ** 2
            distance, j = np.sqrt(squared), i
            while j and distances[row, j - 1] > distance:
                distances[row, j], found[row, j] = distances[row, j - 1], found[row, j - 1]
                j -= 1
            distances[row, j], found[row, j] = distance, neighbor
    return distances
