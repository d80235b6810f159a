"""A radial basis function network."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.utils import check_random_state

from typica.hebbian.base import Floats
from typica.hebbian.taught import Taught, units

_ROWS_A_CENTRE, _MOST_ROWS_A_CENTRE, _LARGEST_PIECE = 10, 100, 1024


class RBFNetwork(Taught):
    """Gaussian units on k-means centres, and output weights by ridge regression.

    The output weights rest on two Hebbian sums, of unit with unit and of unit with target, so
    `partial_fit` gives the exact solution for all rows so far. It keeps the rows and places the
    centres anew until it has seen ten for each centre; after that they stay.

    Parameters
    ----------
    n_centers : int, default=100
    width : float, optional
        Of each unit, in standard deviations of the inputs; by default twice the mean distance
        between neighbouring centres.
    alpha : float, default=1e-4
        The penalty on the output weights.
    random_state : int, default=0

    Attributes
    ----------
    weights_ : ndarray of shape (n_outputs, n_centers)
    intercept_ : ndarray of shape (n_outputs,)
    centers_ : ndarray of shape (n_centers, n_features)
        In the inputs' units; fewer than asked where there are too few distinct rows.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> RBFNetwork(width=1).fit(X, [0, 1, 1, 0]).predict(X).round(2)
    array([0., 1., 1., 0.])
    """

    def __init__(
        self,
        n_centers: int = 100,
        *,
        width: float | None = None,
        alpha: float = 1e-4,
        random_state: Any = 0,
    ) -> None:
        self.n_centers, self.width, self.alpha = n_centers, width, alpha
        self.random_state = random_state

    def _prepare(self, rows: Floats, targets: Floats) -> None:
        self._require("n_centers", 1, whole=True)
        self._require("width")
        self._require("alpha")
        self._early: tuple[Floats, Floats] | None = rows[:0], targets[:0]

    def _train(self, rows: Floats, targets: Floats) -> None:
        self._learn(rows, targets)

    def _learn(self, rows: Floats, targets: Floats) -> None:
        if self._early is not None:
            rows, targets = np.vstack([self._early[0], rows]), np.vstack([self._early[1], targets])
            self._early = (rows, targets) if len(rows) < _ROWS_A_CENTRE * self.n_centers else None
            self._place_centres(rows, targets)
        size = min(max(len(rows) // 16, 32), _LARGEST_PIECE)
        for start in range(0, len(rows), size):
            active = self._activity(rows[start : start + size])
            self._together += active.T @ active
            self._with_targets += active.T @ targets[start : start + size]
            penalty = np.append(np.full(len(self.centers_), self.alpha), 0)
            found: Any = np.linalg.solve(self._together + np.diag(penalty), self._with_targets)
            self.weights_, self.intercept_ = found[:-1].T, found[-1]
            self._record(len(active))

    def _place_centres(self, rows: Floats, targets: Floats) -> None:
        self._mean, self._spread = units(rows)
        random = check_random_state(self.random_state)
        sample = rows[random.permutation(len(rows))[: _MOST_ROWS_A_CENTRE * self.n_centers]]
        sample = (sample - self._mean) / self._spread
        some = sample[: _ROWS_A_CENTRE * self.n_centers]
        if len(np.unique(some, axis=0)) <= self.n_centers:
            centres = some = np.unique(sample, axis=0)
        if len(some) > self.n_centers:
            seeds, _ = kmeans_plusplus(some, self.n_centers, random_state=random, n_local_trials=1)
            centres = KMeans(self.n_centers, init=seeds, max_iter=20).fit(sample).cluster_centers_
        nearest = np.sort(cdist(centres, centres))[:, 1:2]
        self.width_ = float(self.width or (2 * nearest.mean() if nearest.any() else 1))
        self.centers_ = centres * self._spread + self._mean
        self._together = np.zeros((len(centres) + 1, len(centres) + 1))
        self._with_targets = np.zeros((len(centres) + 1, targets.shape[1]))
        self._start(np.zeros((targets.shape[1], len(centres))))

    def _activity(self, rows: Floats) -> Floats:
        """Return each unit's answer to each row, and a last column of ones for the intercept."""
        unit = self._spread * self.width_
        points = ((rows - self._mean) / unit).clip(-1e100, 1e100)
        centres = (self.centers_ - self._mean) / unit
        # Minus half the squared distance is a.b - |a|^2 / 2 - |b|^2 / 2: one product gives it all.
        left = np.column_stack([points, np.einsum("ij,ij->i", points, points), np.ones(len(rows))])
        right = np.zeros((left.shape[1], len(centres) + 1))
        right[:-2, :-1], right[-2, :-1] = centres.T, -0.5
        right[-1, :-1] = -0.5 * np.einsum("ij,ij->i", centres, centres)
        powers = left @ right
        return np.exp(powers, out=powers)

    def _outputs(self, rows: Floats) -> Floats:
        weights = np.vstack([self.weights_.T, self.intercept_])
        pieces = np.array_split(rows, -(-len(rows) // _LARGEST_PIECE))
        return np.vstack([self._activity(piece) @ weights for piece in pieces])
