"""High-dimensional similarity learning: a similarity built from pairs of features."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from typica.base.progress import report_progress
from typica.similarity.margins import FactorLearner, Margins, hinge
from typica.similarity.tuples import Floats

Basis = tuple[int, int, float]
"""Two features and a sign."""

_REFRESH = 10  # Steps between updates of the diagonal's gradient.


class HDSL(FactorLearner):
    """A sparse, positive semidefinite `W` as a sum of bases `(e_i ± e_j)(e_i ± e_j).T` [1]_.

    Each step adds the basis along which the triplets' loss falls fastest, found by the paper's
    alternating search, and re-weighs an older one, which may drop out. The paper bounds the sum of
    the weights; here they are penalised instead, which needs no search for a scale.

    Parameters
    ----------
    max_iter : int, default=2000
        Steps, and so the most bases and output dimensions.
    alpha : float, default=0.1
        The penalty on the weights; larger gives fewer bases and smaller weights.
    normalize : bool, default=True
        Scale rows to length 1.
    n_triplets : int, optional
        How many triplets to draw from class labels; by default 20 for each row, up to 100,000.
    preprocessor : array, sparse matrix or callable, optional
        The rows that indices name.
    random_state : int, RandomState or None, default=0

    References
    ----------
    .. [1] Liu, Bellet and Sha, AISTATS 2015.
    """

    def __init__(
        self,
        *,
        max_iter: int = 2000,
        alpha: float = 0.1,
        normalize: bool = True,
        n_triplets: int | None = None,
        preprocessor: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.max_iter = max_iter
        self.alpha = alpha
        self.normalize = normalize
        self.n_triplets = n_triplets
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, points: Any = None) -> Self:
        """Learn from triplets `X` (anchor, alike, unlike), or from rows `X` with class labels."""
        self._check(max_iter=1, alpha=0.0)
        rows, index = self._triplets(X, y, points)
        margins = Margins(self._prepared(rows), index)
        random = check_random_state(self.random_state)
        effects, width = margins.diagonal_effects().T.tocsr(), len(margins.features)
        penalty = self.alpha * np.sqrt(len(index)) / 100
        weights: dict[Basis, float] = {}
        self.n_iter_ = min(self.max_iter, 2 * width**2)
        for step in range(self.n_iter_):
            if step % _REFRESH == 0:
                report_progress("Adding bases", step, self.n_iter_)
                diagonal = effects @ hinge(margins.values)[1]
                odds = np.cumsum(np.maximum(diagonal, 0) ** 2 + 1e-12)
            start = int(np.searchsorted(odds, random.uniform(0, odds[-1])))
            _reweigh(margins, weights, _search(margins, diagonal, start), penalty)
            if weights:
                _reweigh(margins, weights, list(weights)[random.randint(len(weights))], penalty)
        bases = np.array(list(weights) or [(0, 0, 0.0)])
        roots = np.sqrt(list(weights.values()) or [0.0])
        entries = np.column_stack([roots, roots * bases[:, 2]]).ravel()
        places = (
            np.repeat(np.arange(len(bases)), 2),
            margins.features[bases[:, :2].astype(int)].ravel(),
        )
        self.components_ = sparse.csr_array((entries, places), (len(bases), self.n_features_in_))
        return self


def _search(margins: Margins, diagonal: Floats, first: int) -> Basis:
    """Find the best partner of a feature, then the best partner of that one."""
    for _ in range(2):
        across = margins.descent(margins.project([first], [1.0]))
        gains = np.abs(across) + diagonal
        gains[first] = 0  # The feature on its own.
        first, second = int(gains.argmax()), first
    sign = 0.0 if first == second else 1.0 if across[first] >= 0 else -1.0
    return min(first, second), max(first, second), sign


def _reweigh(margins: Margins, weights: dict[Basis, float], basis: Basis, penalty: float) -> None:
    projected, weight = margins.project(basis[:2], [1, basis[2]]), weights.pop(basis, 0.0)
    moved, by = margins.effect(projected, projected / 2)
    step = margins.best_step(moved, by, -weight, np.inf, penalty * (1 + weight), penalty, 0, 0, 0)
    step = step if weight + step > 2e-3 * weight else -weight
    margins.values[moved] += step * by
    if weight + step > 0:
        weights[basis] = weight + step
