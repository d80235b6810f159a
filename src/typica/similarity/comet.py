"""COMET: a positive definite similarity learned one row and column at a time."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.utils import check_random_state

from typica.base.progress import report_progress
from typica.similarity.margins import FactorLearner, Margins, hinge
from typica.similarity.tuples import Floats, Positions

_SKETCH = 24


class COMET(FactorLearner):
    """A positive definite `W`: a diagonal, and a few features whose rows are learned too [1]_.

    Each step moves one row and its column, no farther than the Schur complement stays positive,
    so `W` never needs projecting. The rows are those with the largest gradients, and each keeps
    its strongest entries. The only dense matrix has `n_rows` rows and columns.

    Parameters
    ----------
    n_rows : int, default=400
        The features that interact with others.
    n_entries : int, default=300
        The other features that each of them interacts with.
    n_epochs : int, default=4
        Steps for each row.
    alpha : float, default=1
        The weight of the log-determinant barrier.
    beta : float, default=1
        The weight of the squared distance from the diagonal start.
    normalize : bool, default=True
        Scale rows to length 1, so that learning starts from the cosine.
    n_triplets : int, optional
        How many triplets to draw from class labels; by default 20 for each row, up to 100,000.
    preprocessor : array, sparse matrix or callable, optional
        The rows that indices name.
    random_state : int, RandomState or None, default=0

    References
    ----------
    .. [1] Atzmon, Shalit and Chechik, "Learning sparse metrics, one feature at a time", 2015.
    """

    def __init__(
        self,
        *,
        n_rows: int = 400,
        n_entries: int = 300,
        n_epochs: int = 4,
        alpha: float = 1.0,
        beta: float = 1.0,
        normalize: bool = True,
        n_triplets: int | None = None,
        preprocessor: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.n_rows = n_rows
        self.n_entries = n_entries
        self.n_epochs = n_epochs
        self.alpha = alpha
        self.beta = beta
        self.normalize = normalize
        self.n_triplets = n_triplets
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, points: Any = None) -> Self:
        """Learn from triplets `X` (anchor, alike, unlike), or from rows `X` with class labels."""
        self._check(n_rows=1, n_entries=0, n_epochs=1, alpha=1e-9, beta=0.0)
        rows, index = self._triplets(X, y, points)
        margins = Margins(self._prepared(rows), index)
        random = check_random_state(self.random_state)
        common, diagonal = _fit_diagonal(margins, self.beta)
        # In these units the matrix starts as the identity.
        margins.use((margins.rows * np.sqrt(diagonal)).tocsr())
        arrow = _Arrow(margins, self.n_rows, self.n_entries, random)
        for epoch in range(self.n_epochs):
            report_progress("Learning rows", epoch, self.n_epochs)
            arrow.inverse = np.linalg.inv(arrow.schur())  # Sheds the rounding of its updates.
            for row in random.permutation(len(arrow.hubs)):
                arrow.step(row, self.alpha, self.beta)
        scales = np.full(self.n_features_in_, np.sqrt(common))
        scales[margins.features] = np.sqrt(diagonal)
        self.components_ = (arrow.factor(self.n_features_in_) * scales).tocsr()
        return self


def _fit_diagonal(margins: Margins, stiffness: float) -> tuple[float, Floats]:
    """Return a weight for unknown features, and one for each known feature that is held near it."""
    effects = margins.diagonal_effects()
    unit = 1 / (np.abs(effects.sum(axis=1)).mean() or 1)
    reach = 1 / np.sqrt(effects.shape[0])  # Balances the common weight's slope with the others'.

    def weights(logs: Floats) -> Floats:
        return unit * np.exp(np.clip(10 * reach * logs[0] + logs[1:], -20, 20))

    def objective(logs: Floats) -> tuple[float, Floats]:
        loss, pulls = hinge(effects @ weights(logs))
        slopes = -(pulls @ effects) * weights(logs)
        ridge = 10 * stiffness
        gradient = np.concatenate([[10 * reach * slopes.sum()], slopes]) + ridge * logs
        return loss + ridge / 2 * float(logs @ logs), gradient

    start = np.zeros(effects.shape[1] + 1)
    logs = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 25}).x
    margins.values = effects @ weights(logs)
    return float(unit * np.exp(10 * reach * logs[0])), weights(logs)


class _Arrow:
    """The matrix `[[head, wing], [wing.T, I]]`, whose first rows are the `hubs`."""

    def __init__(self, margins: Margins, n_rows: int, n_entries: int, random: Any) -> None:
        self.margins, width = margins, len(margins.features)
        probes = (margins.rows @ random.normal(size=width) for _ in range(_SKETCH))
        strengths = sum(margins.descent(probe) ** 2 for probe in probes)
        self.hubs = _largest(np.asarray(strengths), min(n_rows, width))
        count, size = len(self.hubs), min(n_entries, width - len(self.hubs))
        self.partners = np.empty((count, size), np.intp)
        for row, hub in enumerate(self.hubs):
            pulls = np.abs(margins.descent(margins.project([hub], [1.0])))
            pulls[self.hubs] = -1
            self.partners[row] = _largest(pulls, size)
        parts = np.zeros(count * size), self.partners.ravel(), np.arange(count + 1) * size
        self.wing = sparse.csr_array(parts, (count, width), copy=True)
        self.entries = self.wing.data.reshape(count, size)
        self.head = np.eye(count)
        self.inverse: Any = np.eye(count)

    def schur(self) -> Floats:
        return self.head - (self.wing @ self.wing.T).toarray()

    def step(self, row: int, barrier: float, stiffness: float) -> None:
        margins, inverse, partners = self.margins, self.inverse, self.partners[row]
        features, count = np.concatenate([self.hubs, partners]), len(self.hubs)
        own = margins.project([self.hubs[row]], [1.0])
        strayed = np.concatenate([self.head[row], self.entries[row]])
        strayed[row] -= 1
        volume = np.concatenate([inverse[row], -(inverse[row] @ self.wing)[partners]])
        way = margins.descent(own)[features] + 2 * (barrier * volume - stiffness * strayed)
        if not way.any():
            return
        way /= np.linalg.norm(way)
        outward = np.zeros(self.wing.shape[1])
        outward[partners] = way[count:]

        # The step changes the Schur complement by rank 2, and its determinant by a quadratic.
        turn, spill = way[:count] - self.wing @ outward, way[count:] @ way[count:]
        sides = np.array([inverse[row], inverse @ turn])
        own_size, mixed, turn_size = inverse[row, row], sides[1, row], turn @ sides[1]
        room = np.sqrt(own_size * (turn_size + spill)) - mixed
        moved, by = margins.effect(own, margins.project(features, way))
        ridge = 2 * stiffness * (strayed @ way), 2 * stiffness * (1 + way[row] ** 2)
        determinant = 2 * mixed, mixed**2 - own_size * (turn_size + spill)
        limit = 0.99 / room if room > 0 else np.inf
        step = margins.best_step(moved, by, 0.0, limit, *ridge, barrier, *determinant)

        margins.values[moved] += step * by
        self.head[row] += step * way[:count]
        self.head[:, row] += step * way[:count]
        self.entries[row] += step * way[count:]
        change = np.array([[-(step**2) * spill, step], [step, 0]])
        gram = np.array([[own_size, mixed], [mixed, turn_size]])
        inverse -= sides.T @ (np.linalg.solve(np.eye(2) + change @ gram, change) @ sides)

    def factor(self, width: int) -> sparse.csr_array:
        """Return the sparse `C`, over all `width` features, for which `C.T @ C` is the matrix."""
        features = self.margins.features
        hubs = features[self.hubs]
        rest = np.setdiff1d(np.arange(width), hubs)
        head = sparse.coo_array(np.linalg.cholesky(self.schur()).T)
        wing = self.wing.tocoo()
        rows = np.concatenate([hubs[head.row], features[wing.col], rest])
        columns = np.concatenate([hubs[head.col], hubs[wing.row], rest])
        entries = np.concatenate([head.data, wing.data, np.ones(len(rest))])
        return sparse.csr_array((entries, (rows, columns)), (width, width))


def _largest(values: Floats, count: int) -> Positions:
    return np.sort(np.argpartition(-values, count - 1)[:count])
