"""Prototypes as the means of clusters."""

from typing import Any

import numpy as np

from typica.calibration.tail import Floats
from typica.oneclass.base import demand_count
from typica.oneclass.prototypes import PrototypeDetector, lloyd, prototype_count, spread_seeds


class KMeans(PrototypeDetector):
    """Score a row by its distance to the closest k-means centre of the good rows.

    Parameters
    ----------
    n_clusters : int, optional
        By default the square root of the number of rows, at most 100.
    n_init : int, default=1
        Starts; the one with the least squared error is kept.
    max_iter : int, default=100
    tol : float, default=1e-3
        Stop when a step lowers the squared error by less than this share.
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=-1

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    inertia_ : float
        The sum of the training rows' squared distances to their centres.

    Examples
    --------
    >>> KMeans(2).fit([[0], [2], [10], [12]]).score_samples([[1], [6]])
    array([-0., -5.])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 1e-3,
        false_alarms: float = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters, self.n_init, self.max_iter, self.tol = n_clusters, n_init, max_iter, tol
        self.false_alarms, self.random_state, self.n_jobs = false_alarms, random_state, n_jobs

    def _place(self, rows: Floats, random: np.random.Generator) -> Floats:
        count, tiles = prototype_count(self.n_clusters, rows), self._tiles(rows)
        steps = demand_count("max_iter", self.max_iter)
        runs = (
            lloyd(rows, tiles, spread_seeds(rows, count, random), steps, self.tol)
            for _ in range(demand_count("n_init", self.n_init))
        )
        centers, _, self.inertia_, self.n_iter_ = min(runs, key=lambda run: run[2])
        return centers
