"""What learners share: reading their input, scoring pairs, and the face of a metric."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.similarity.tuples import Floats, Positions, Tuples, gather, rows_of, sample_triplets

_BLOCK = 20_000


class Learner(BaseEstimator):
    """Wherever pairs or triplets are taken, they may be any of these:

    - an array of shape (n, 2 or 3, n_features);
    - indices of shape (n, 2 or 3) into `points`, or into the learner's `preprocessor`, which is a
      table or a function from indices to rows;
    - for learners of sparse input, 2 or 3 sparse matrices of equal shape.
    """

    preprocessor: Any
    _checks: ClassVar[dict[str, Any]] = {"dtype": np.float64}

    def pair_score(self, pairs: Any, points: Any = None) -> Floats:
        """Return the similarity of each pair: higher is more alike."""
        check_is_fitted(self)
        found = self._tuples(pairs, 2, points)
        return self._scores(found.points, found.members)

    def _scores(self, points: Any, pairs: Positions) -> Floats:
        raise NotImplementedError

    def _tuples(self, tuples: Any, size: int, points: Any, *, reset: bool = False) -> Tuples:
        found = gather(tuples, size, self.preprocessor if points is None else points)
        rows = check_array(found.points, estimator=self, **self._checks)
        if reset:
            validate_data(self, found.points, skip_check_array=True)
        elif rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"The points have {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_}."
            )
        return Tuples(rows, found.members)

    def _rows(self, X: Any, y: Any = "no_validation", *, reset: bool = False) -> Any:
        """Validate rows, which may be given as indices into the `preprocessor`."""
        if self.preprocessor is not None and dimensions(X) == 1:
            X = rows_of(self.preprocessor, np.asarray(X))
        return validate_data(self, X, y, reset=reset, ensure_min_samples=1 + reset, **self._checks)

    def _check(self, **least: float) -> None:
        """Require that each named setting is `None` or at least so large, and whole if that is."""
        for name, bound in least.items():
            if (value := getattr(self, name)) is not None:
                check_scalar(
                    value, name, Integral if isinstance(bound, int) else Real, min_val=bound
                )


class MetricLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Learner):
    """A learner of the distance `|components_ @ (a - b)|`."""

    components_: Floats
    n_components: int | None

    def transform(self, X: ArrayLike) -> Floats:
        """Map rows to the space in which the learned distance is Euclidean."""
        check_is_fitted(self)
        return self._rows(X) @ self.components_.T

    def pair_distance(self, pairs: Any, points: Any = None) -> Floats:
        """Return the learned distance of each pair, which is minus its `pair_score`."""
        return -self.pair_score(pairs, points)

    def get_mahalanobis_matrix(self) -> Floats:
        check_is_fitted(self)
        return self.components_.T @ self.components_

    def get_metric(self) -> Callable[..., float]:
        """Return `metric(u, v, squared=False)`, which later fits leave as it is."""
        check_is_fitted(self)
        return _Metric(self.components_.copy())

    def _scores(self, points: Floats, pairs: Positions) -> Floats:
        def distances(block: Positions) -> Floats:
            return np.linalg.norm(Tuples(points, block).differences() @ self.components_.T, axis=1)

        return -in_blocks(distances, pairs)

    def _rank(self) -> int:
        self._check(n_components=1)
        if (self.n_components or 0) > self.n_features_in_:
            raise ValueError(
                f"n_components={self.n_components} is more than n_features={self.n_features_in_}."
            )
        return self.n_components or self.n_features_in_

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)


class _Metric:
    def __init__(self, components: Floats) -> None:
        self.components = components

    def __call__(self, u: ArrayLike, v: ArrayLike, squared: bool = False) -> float:
        mapped = self.components @ (np.asarray(u, float) - np.asarray(v, float)).ravel()
        return float(mapped @ mapped) ** (1 if squared else 0.5)


class TripletLearner(Learner):
    """Learns from triplets (anchor, alike, unlike), or draws them from rows with class labels."""

    n_triplets: int | None
    random_state: Any

    def triplet_margin(self, triplets: Any, points: Any = None) -> Floats:
        """Return by how much each anchor is more like the second point than like the third."""
        check_is_fitted(self)
        rows, index = self._tuples(triplets, 3, points)
        return self._scores(rows, index[:, [0, 1]]) - self._scores(rows, index[:, [0, 2]])

    def score(self, X: Any, y: Any = None, points: Any = None) -> float:
        """Return the share of triplets in the right order; a tie counts half."""
        if y is not None:
            points, labels = self._rows(X, y)
            X = sample_triplets(labels, 10_000)
        return float(np.mean(np.sign(self.triplet_margin(X, points))) + 1) / 2

    def _triplets(self, X: Any, y: Any, points: Any, *, reset: bool = True) -> Tuples:
        given = points is not None or self.preprocessor is not None
        if y is None and (given or dimensions(X) == 3):
            return self._tuples(X, 3, points, reset=reset)
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. Give "
                "class labels, triplets of rows, or triplets of indices with points=X."
            )
        self._check(n_triplets=1)
        rows, labels = self._rows(X, y, reset=reset)
        count = self.n_triplets or min(20 * len(labels), max(100_000, 2 * len(labels)))
        return Tuples(rows, sample_triplets(labels, count, self.random_state))


class SparseLearner(TripletLearner):
    """A learner of `a @ W @ b` that also takes sparse rows."""

    normalize: bool
    _checks: ClassVar[dict[str, Any]] = {"dtype": np.float64, "accept_sparse": "csr"}

    def _prepared(self, points: Any) -> sparse.csr_array:
        """Return canonical CSR rows, of length 1 if the learner normalises."""
        rows = sparse.csr_array(points, copy=True)
        rows.sum_duplicates()
        if self.normalize:
            lengths = np.sqrt((rows * rows).sum(axis=1))
            rows.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(rows.indptr))
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def needing_labels(tags: Any) -> Any:
    tags.target_tags.required = True
    return tags


def dimensions(X: Any) -> int:
    if isinstance(X, list | tuple) and len(X) and sparse.issparse(X[0]):
        return 3
    return len(X.shape) if hasattr(X, "shape") else np.asarray(X).ndim


def in_blocks(work: Callable[[Any], NDArray[Any]], rows: Any, size: int = _BLOCK) -> NDArray[Any]:
    return np.concatenate([work(rows[i : i + size]) for i in range(0, rows.shape[0], size)])


def row_products(left: Any, right: Any, pairs: Positions) -> Floats:
    """Return `left[i] @ right[j]` for each pair; both are dense or both are sparse arrays."""
    size = _BLOCK if sparse.issparse(left) else 2_000_000 // max(left.shape[1], 1) + 1
    return in_blocks(
        lambda block: (left[block[:, 0]] * right[block[:, 1]]).sum(axis=1), pairs, size
    )
