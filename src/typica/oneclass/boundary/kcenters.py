"""Covering the good rows with balls of one radius."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel
from typica.calibration.tail import Floats
from typica.oneclass.base import demand_count
from typica.oneclass.prototypes import PrototypeDetector, pick_rows, prototype_count, squared_to

_MOST_ROUNDS = 10
_TRIALS = 12


class KCenters(PrototypeDetector):
    """Choose good rows as centres, so that the farthest good row is as near to one as can be ([1]_).

    Each start picks the farthest row again and again, which is within twice the best radius, and
    then moves each centre to the middle of its rows. A training row gets the score that it had
    when it was held out.

    Parameters
    ----------
    n_clusters : int, optional
        By default the square root of the number of rows, at most 100.
    n_init : int, default=2
        Starts; the one with the smallest radius is kept.
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=-1

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    radius_ : float
        Every training row lies within this of a centre.

    References
    ----------
    .. [1] Ypma and Duin, ICANN 1998.

    Examples
    --------
    >>> KCenters(2).fit([[0], [1], [2], [10], [11], [12]]).radius_
    1.0
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_init: int = 2,
        false_alarms: float = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters, self.n_init, self.false_alarms = n_clusters, n_init, false_alarms
        self.random_state, self.n_jobs = random_state, n_jobs

    def _place(self, rows: Floats, random: np.random.Generator) -> Floats:
        count, tiles = prototype_count(self.n_clusters, rows), self._tiles(rows)
        columns, tried = np.ascontiguousarray(rows.T), []
        for _ in range(demand_count("n_init", self.n_init)):
            centers = pick_rows(columns, random.random(count), True)
            for _ in range(_MOST_ROUNDS):
                squared, winners = tiles.closest(rows[centers])
                tried.append((squared.max(), centers.copy(), winners))
                # NumPy sorts short integers in linear time.
                order = np.argsort(winners.astype(np.min_scalar_type(count)), kind="stable")
                starts = np.searchsorted(winners[order], np.arange(count + 1))
                if not _recentre(rows, order, starts, centers):
                    break
        _, centers, winners = min(tried, key=lambda attempt: attempt[0])
        self.radius_ = float(np.linalg.norm(rows - rows[centers[winners]], axis=1).max())
        return rows[centers]

    def _vouches_for_itself(self) -> bool:
        return True


@kernel(fastmath={"contract", "reassoc"})
def _recentre(
    rows: Floats, order: NDArray[np.intp], starts: NDArray[np.intp], centers: NDArray[np.intp]
) -> bool:
    """Move each centre to the member whose farthest fellow is nearest; say whether any moved."""
    moved = False
    for cluster in range(len(centers)):
        members = order[starts[cluster] : starts[cluster + 1]]
        count, candidate, best = len(members), centers[cluster], np.inf
        columns, squared, bounds = (
            np.empty((rows.shape[1], count)),
            np.empty(count),
            np.zeros(count),
        )
        for i in range(count):
            for c in range(len(columns)):
                columns[c, i] = rows[members[i], c]
        # Far members bound every member's reach from below, so few candidates need measuring.
        for trial in range(2 * _TRIALS if count else 0):
            squared_to(rows[candidate], columns, squared)
            reach, farthest, hope, hopeful = -1.0, 0, np.inf, 0
            for i in range(count):
                bounds[i] = max(bounds[i], squared[i])
                if squared[i] > reach:
                    reach, farthest = squared[i], i
                if bounds[i] < hope:
                    hope, hopeful = bounds[i], i
            if reach < best:
                moved |= trial > 0
                best, centers[cluster] = reach, candidate
            if hope >= best:
                break
            candidate = members[hopeful if trial % 2 else farthest]
    return moved
