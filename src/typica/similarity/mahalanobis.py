"""The covariance metric."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_scalar

from typica.similarity.base import MetricLearner
from typica.similarity.descent import main_axes

_BLOCK = 4096


class Mahalanobis(MetricLearner):
    """The inverse covariance of the rows or, given labels, their pooled covariance within classes.

    Directions in which the rows do not vary at all are left out.

    Parameters
    ----------
    n_components : int, optional
        Keep this many directions: those that part the classes best, or else of most variance.
    shrinkage : float, default=0
        From 0 to 1: how far correlations are pulled towards none. Helps with few rows.
    preprocessor : array or callable, optional
        The rows that indices name.

    Examples
    --------
    >>> metric = Mahalanobis().fit([[0, 0], [2, 0], [0, 20], [2, 20], [1, 10]])
    >>> metric.pair_distance([[[0, 0], [1, 0]], [[0, 0], [0, 10]]]).round(6)
    array([1., 1.])
    """

    def __init__(
        self, n_components: int | None = None, *, shrinkage: float = 0.0, preprocessor: Any = None
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.preprocessor = preprocessor

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn from rows `X`, with or without class labels `y`."""
        check_scalar(self.shrinkage, "shrinkage", (int, float), min_val=0, max_val=1)
        if y is None:
            rows = self._rows(X, reset=True)
            codes = np.zeros(len(rows), int)
        else:
            rows, labels = self._rows(X, y, reset=True)
            codes = np.searchsorted(np.unique(labels), labels)
        rank, sizes = self._rank(), np.bincount(codes)
        if len(sizes) == len(rows):
            raise ValueError("Every label is different. At least one class needs 2 rows.")
        rows = np.subtract(rows, rows[0], order="C")  # Makes a constant column exactly zero.
        members = sparse.csc_array((np.ones(len(rows)), codes, np.arange(len(rows) + 1)))
        means = members @ rows / sizes[:, None]
        for start in range(0, len(rows), _BLOCK):
            rows[start : start + _BLOCK] -= means.take(codes[start : start + _BLOCK], axis=0)
        within, means = rows.T @ rows, means - sizes @ means / len(rows)
        total = (within + means.T * sizes @ means) / len(rows)
        scales = np.sqrt(np.where(total.diagonal() > 0, total.diagonal(), 1))
        scatter = within / np.outer(scales, scales) / (len(rows) - len(sizes))
        scatter += self.shrinkage * (np.diag(np.diag(scatter)) - scatter)
        variances, axes = np.linalg.eigh(scatter)
        # A direction that varies only between classes is the most telling, and must not be lost.
        between = means * np.sqrt(sizes / len(rows))[:, None]
        moving = np.sum((between / scales @ axes) ** 2, axis=0) > 1e-12
        weights = np.where(moving | (variances > 1e-12), np.maximum(variances, 1e-12) ** -0.5, 0)
        self.components_ = weights[:, None] * axes.T / scales
        if rank < len(weights) and len(sizes) > 1:
            parting = between @ self.components_.T
            spread = self.components_ @ within @ self.components_.T / len(rows)
            self.components_ = main_axes(parting.T @ parting + spread, rank) @ self.components_
        elif rank < len(weights):
            main = main_axes(within, rank)
            spread = (rows @ main.T).std(axis=0, ddof=1)
            self.components_ = main / np.where(spread > 1e-8 * spread[0], spread, np.inf)[:, None]
        return self
