"""Information-theoretic metric learning."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from typica.similarity.base import dimensions, needing_labels
from typica.similarity.descent import NO_EXTRAS, descend, whitening
from typica.similarity.thresholds import Thresholded, best_threshold
from typica.similarity.tuples import Floats, Tuples, alike_of, sample_pairs


class ITML(Thresholded):
    """The metric nearest a prior that keeps alike pairs close and unlike pairs far [1]_.

    The paper's slack variables have a closed form, which leaves a smooth problem with the same
    optimum; L-BFGS solves it in place of cyclic projections.

    Parameters
    ----------
    gamma : float, default=1
        The weight of the pairs against the prior.
    prior : {"identity", "covariance"} or array of shape (n_features, n_features)
    n_components : int, optional
    n_constraints : int, optional
        How many pairs of each sort to draw from class labels; by default 20 times the square of
        the number of classes, between 1,000 and 20,000.
    max_iter : int, default=200
    tol : float, default=1e-7
    preprocessor : array or callable, optional
        The rows that indices name.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    bounds_ : array of shape (2,)
        The squared distances that alike pairs should stay below and unlike pairs above.

    References
    ----------
    .. [1] Davis, Kulis, Jain, Sra and Dhillon, ICML 2007.
    """

    def __init__(
        self,
        *,
        gamma: float = 1.0,
        prior: Any = "identity",
        n_components: int | None = None,
        n_constraints: int | None = None,
        max_iter: int = 200,
        tol: float = 1e-7,
        preprocessor: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.gamma = gamma
        self.prior = prior
        self.n_components = n_components
        self.n_constraints = n_constraints
        self.max_iter = max_iter
        self.tol = tol
        self.preprocessor = preprocessor
        self.random_state = random_state

    def fit(self, X: Any, y: Any, bounds: ArrayLike | None = None, points: Any = None) -> Self:
        """Learn from rows with class labels, or from pairs labelled 1 (alike) and -1 or 0.

        `bounds` apply to squared distances. As in metric-learn, they are by default the 5th and
        95th percentile of the plain distances under the prior.
        """
        self._check(gamma=1e-12, n_constraints=1, max_iter=1, tol=0.0)
        indexed = points is not None or self.preprocessor is not None
        from_pairs = dimensions(X) == 3 or (indexed and dimensions(X) == 2 and np.shape(X)[1] == 2)
        if from_pairs:
            pairs = self._tuples(X, 2, points, reset=True)
        else:
            rows, labels = self._rows(X, y, reset=True)
            count = self.n_constraints or np.clip(20 * len(np.unique(labels)) ** 2, 1000, 20_000)
            index, y = sample_pairs(labels, 2 * count, self.random_state)
            pairs = Tuples(rows, index)
        alike, classes = alike_of(y, len(pairs.members))
        root = self._prior_root(pairs.points)
        differences = pairs.differences() @ root.T
        self.bounds_ = (
            _bounds(pairs.points @ root.T) if bounds is None else np.asarray(bounds, float)
        )
        if self.bounds_.shape != (2,) or not (self.bounds_ > 0).all():
            raise ValueError(f"bounds must be two positive numbers, not {bounds!r}.")
        limits = np.where(alike, *self.bounds_)

        def loss(squared: Floats, _: Floats) -> tuple[float, Floats, Floats]:
            ratios = squared / limits + 1e-12
            ratios[(ratios < 1) == alike] = 1
            return np.sum(ratios - np.log(ratios) - 1), (1 - 1 / ratios) / limits, NO_EXTRAS

        fit = descend(
            differences,
            loss,
            self._rank(),
            stiffness=1 / self.gamma,
            free_scale=False,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        self.components_, self.n_iter_ = fit.components @ root, max(fit.steps, 1)
        if hasattr(self, "threshold_"):
            del self.threshold_
        if from_pairs:
            self.classes_ = classes
            self.threshold_ = best_threshold(-self._scores(*pairs), alike)
        return self

    def _prior_root(self, points: Floats) -> Floats:
        width = points.shape[1]
        if isinstance(self.prior, str) and self.prior == "identity":
            return np.eye(width)
        if isinstance(self.prior, str) and self.prior == "covariance":
            return whitening(points - points.mean(axis=0), 1e-9)
        prior = np.asarray(self.prior)
        if prior.shape != (width, width) or np.linalg.eigvalsh(prior)[0] <= 0:
            raise ValueError(
                f"prior is 'identity', 'covariance' or a positive definite {width} x {width} matrix."
            )
        return np.linalg.cholesky(prior).T

    def __sklearn_tags__(self) -> Any:
        return needing_labels(super().__sklearn_tags__())


def _bounds(points: Floats) -> Floats:
    pairs = np.random.default_rng(0).integers(len(points), size=(5000, 2))
    squared = np.sum(Tuples(points, pairs).differences() ** 2, axis=1)
    return np.percentile(np.sqrt(squared[squared > 0]), [5, 95]) if squared.any() else np.ones(2)
