"""A metric learned from triplets."""

from typing import Any, Self

import numpy as np
from scipy.special import expit

from typica.similarity.base import TripletLearner
from typica.similarity.descent import NO_EXTRAS
from typica.similarity.pairs import DescentLearner
from typica.similarity.tuples import Floats


class TripletMetric(TripletLearner, DescentLearner):
    """A metric under which each anchor is nearer to its second point than to its third.

    The loss is logistic in the difference of the two squared distances.

    Parameters
    ----------
    n_components : int, optional
    alpha : float, default=1
        How strongly the metric is held to the Euclidean one on standardised columns.
    n_triplets : int, optional
        How many triplets to draw from class labels; by default 20 for each row, up to 100,000.
    max_iter : int, default=200
    tol : float, default=1e-6
    preprocessor : array or callable, optional
        The rows that indices name.
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> points = np.array([[0, 0], [0, 5], [1, 0], [1, 5]])
    >>> triplets = [[0, 1, 2], [1, 0, 3], [2, 3, 0], [3, 2, 1]]
    >>> TripletMetric(preprocessor=points).fit(triplets).score(triplets)
    1.0
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 1.0,
        n_triplets: int | None = None,
        max_iter: int = 200,
        tol: float = 1e-6,
        preprocessor: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.n_triplets = n_triplets
        self.max_iter = max_iter
        self.tol = tol
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, points: Any = None) -> Self:
        """Learn from triplets `X` (anchor, alike, unlike), or from rows `X` with class labels."""
        triplets = self._triplets(X, y, points)
        count = len(triplets.members)

        def loss(squared: Floats, _: Floats) -> tuple[float, Floats, Floats]:
            excess = squared[:count] - squared[count:]
            slopes = expit(excess)
            return np.logaddexp(0, excess).sum(), np.concatenate([slopes, -slopes]), NO_EXTRAS

        differences = np.vstack([triplets.differences(0, 1), triplets.differences(0, 2)])
        self.components_, _, self.n_iter_ = self._descend(differences, loss)
        return self
