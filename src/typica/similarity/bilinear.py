"""OASIS: a bilinear similarity learned online from triplets."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from typica.base.kernel import kernel
from typica.similarity.base import SparseLearner, in_blocks
from typica.similarity.tuples import Floats, Positions, Tuples

MOST_FEATURES = 8192


class Bilinear(SparseLearner):
    """The similarity `a @ W @ b`, by passive-aggressive steps from the identity [1]_.

    `W` is dense and need not be symmetric: the anchor or query comes first. Rows may be sparse.

    Parameters
    ----------
    C : float, default=0.1
        The largest step.
    n_epochs : int, default=5
        Shuffled passes of `fit`; `partial_fit` makes one, in the order given.
    average : bool, default=True
        Use the mean of all iterates, which is steadier than the last.
    normalize : bool, default=True
        Scale rows to length 1, so that learning starts from the cosine.
    n_triplets : int, optional
        How many triplets to draw from class labels; by default 20 for each row, up to 100,000.
    preprocessor : array, sparse matrix or callable, optional
        The rows that indices name.
    random_state : int, RandomState or None, default=0

    References
    ----------
    .. [1] Chechik, Sharma, Shalit and Bengio, JMLR 11, 2010.
    """

    def __init__(
        self,
        *,
        C: float = 0.1,
        n_epochs: int = 5,
        average: bool = True,
        normalize: bool = True,
        n_triplets: int | None = None,
        preprocessor: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.n_epochs = n_epochs
        self.average = average
        self.normalize = normalize
        self.n_triplets = n_triplets
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, points: Any = None) -> Self:
        """Learn from triplets `X` (anchor, alike, unlike), or from rows `X` with class labels."""
        self._check(n_epochs=1)
        rows, index = self._started(X, y, points)
        random, rows = check_random_state(self.random_state), self._prepared(rows)
        for _ in range(self.n_epochs):
            self._pass(rows, index[random.permutation(len(index))])
        return self

    def partial_fit(self, X: Any, y: Any = None, points: Any = None) -> Self:
        """Go on learning from one more batch, given as to `fit`."""
        going = hasattr(self, "last_")
        rows, index = (
            self._triplets(X, y, points, reset=False) if going else self._started(X, y, points)
        )
        self._pass(self._prepared(rows), index)
        return self

    def get_bilinear_matrix(self) -> Floats:
        check_is_fitted(self)
        return self.last_ - self.lag_ / self.n_seen_ if self.average else self.last_.copy()

    def _started(self, X: Any, y: Any, points: Any) -> Tuples:
        triplets, width = self._triplets(X, y, points), self.n_features_in_
        if width > MOST_FEATURES:
            raise ValueError(
                f"Bilinear keeps a dense square matrix, and {width:,} features are past its limit "
                f"of {MOST_FEATURES:,}. Use HDSL or COMET."
            )
        # Each step, weighted by its time: the mean iterate follows from that without a dense sum.
        self.last_, self.lag_, self.n_seen_ = np.eye(width), np.zeros((width, width)), 0
        return triplets

    def _pass(self, rows: Any, index: Positions) -> None:
        self._check(C=0.0)
        parts = rows.indptr.astype(np.intp), rows.indices.astype(np.uint32), rows.data
        index = np.ascontiguousarray(index)
        _steps(*parts, index, float(self.C), self.n_seen_, self.last_, self.lag_)
        self.n_seen_ += len(index)

    def _scores(self, points: Any, pairs: Positions) -> Floats:
        rows, matrix = self._prepared(points), self.get_bilinear_matrix()

        def products(block: Positions) -> Floats:
            return (rows[block[:, 1]] * (rows[block[:, 0]] @ matrix)).sum(axis=1)

        return in_blocks(products, pairs, 2_000_000 // len(matrix))


@kernel(fastmath={"contract", "reassoc"})
def _steps(
    starts: Positions,
    columns: NDArray[np.uint32],
    values: Floats,
    triplets: Positions,
    largest: float,
    seen: int,
    matrix: Floats,
    lag: Floats,
) -> None:
    width = len(matrix)
    gap, filled = np.zeros(width), np.empty(2 * width, np.uint32)
    for t in range(len(triplets)):
        anchor, alike, unlike = triplets[t]
        for entry in range(starts[alike], starts[alike + 1]):
            gap[columns[entry]] = values[entry]
        count, gap_size = 0, 0.0
        for entry in range(starts[unlike], starts[unlike + 1]):
            if gap[columns[entry]] == 0:
                filled[count] = columns[entry]
                count += 1
            gap[columns[entry]] -= values[entry]
        for entry in range(starts[alike], starts[alike + 1]):
            if values[entry] != 0:
                filled[count] = columns[entry]
                count += 1
        for j in range(count):
            gap_size += gap[filled[j]] ** 2
        dense = 4 * count > width  # Then whole rows, in vector registers, are quicker.
        margin, anchor_size = 0.0, 0.0
        for entry in range(starts[anchor], starts[anchor + 1]):
            i, along = columns[entry], 0.0
            for j in range(width if dense else 0):
                along += matrix[i, j] * gap[j]
            for j in range(0 if dense else count):
                along += matrix[i, filled[j]] * gap[filled[j]]
            margin += values[entry] * along
            anchor_size += values[entry] ** 2
        if margin < 1 and anchor_size * gap_size > 0:
            step = min(largest, (1 - margin) / (anchor_size * gap_size))
            for entry in range(starts[anchor], starts[anchor + 1]):
                i, now = columns[entry], step * values[entry]
                late = now * (seen + t)
                for j in range(width if dense else 0):
                    matrix[i, j] += now * gap[j]
                    lag[i, j] += late * gap[j]
                for j in range(0 if dense else count):
                    matrix[i, filled[j]] += now * gap[filled[j]]
                    lag[i, filled[j]] += late * gap[filled[j]]
        for j in range(count):
            gap[filled[j]] = 0
