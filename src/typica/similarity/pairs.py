"""Metrics learned from pairs: rated on a scale, or called alike and unlike."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, exprel
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array

from typica.similarity.base import MetricLearner
from typica.similarity.descent import NO_EXTRAS, Fit, Loss, column_scales, descend
from typica.similarity.thresholds import Thresholded, best_threshold
from typica.similarity.tuples import Floats, alike_of

_FOLDS = 3


class DescentLearner(MetricLearner):
    """A metric held near the Euclidean distance of standardised columns."""

    alpha: float
    max_iter: int
    tol: float

    def _descend(self, differences: Floats, loss: Loss, extras: Floats = NO_EXTRAS) -> Fit:
        self._check(alpha=1e-12, max_iter=1, tol=0.0)
        scales = column_scales(differences)
        fit = descend(
            differences / scales,
            loss,
            self._rank(),
            stiffness=self.alpha,
            extras=extras,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        return Fit(fit.components / scales, fit.extras, max(fit.steps, 1))


def _of_pairs(tags: Any) -> Any:
    tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
    return tags


class PairRegressor(RegressorMixin, DescentLearner):
    """A metric whose distance predicts the rating of a pair.

    The rating is `intercept_ + slope_ * ((1 + distance**2) ** power_ - 1) / power_`. That covers
    ratings that grow like a distance or its square, and likenesses that fade, as `exp(-d**2)` does.

    Parameters
    ----------
    n_components : int, optional
    alpha : float, default=1
        How strongly the metric is held to the Euclidean one on standardised columns.
    max_iter : int, default=300
    tol : float, default=1e-7
    preprocessor : array or callable, optional
        The rows that indices name.

    Examples
    --------
    >>> pairs = np.random.default_rng(0).normal(size=(200, 2, 3))
    >>> ratings = np.exp(-((pairs[:, 0, 0] - pairs[:, 1, 0]) ** 2))
    >>> PairRegressor().fit(pairs[:150], ratings[:150]).score(pairs[150:], ratings[150:]) > 0.98
    True
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 1.0,
        max_iter: int = 300,
        tol: float = 1e-7,
        preprocessor: Any = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.max_iter = max_iter
        self.tol = tol
        self.preprocessor = preprocessor

    def fit(self, pairs: Any, y: Any, points: Any = None) -> Self:
        """Learn from `pairs` and their ratings `y`, which may rise or fall with likeness."""
        differences = self._tuples(pairs, 2, points, reset=True).differences()
        ratings = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
        if ratings.shape != (len(differences),):
            raise ValueError(
                f"There are {len(differences)} pairs, but y has shape {ratings.shape}."
            )
        wanted = (ratings - ratings.mean()) / (ratings.std() or 1)

        def loss(squared: Floats, extras: Floats) -> tuple[float, Floats, Floats]:
            # The normal likelihood, with the slope, intercept and noise that suit it best.
            power = _power(extras[0])
            link = _link(squared, power)
            slope = _slope(link, wanted)
            errors = slope * (link - link.mean()) - wanted
            noise = np.mean(errors**2) + 1e-4
            pull = slope * errors / noise
            turn = (_link(squared, _power(extras[0] + 1e-6)) - link) / 1e-6
            value = len(wanted) / 2 * np.log(noise)
            return value, pull * (1 + squared) ** (power - 1), np.array([pull @ turn])

        self.components_, extras, self.n_iter_ = self._descend(differences, loss, np.zeros(1))
        self.power_ = _power(extras[0])
        link = _link(np.sum((differences @ self.components_.T) ** 2, axis=1), self.power_)
        self.slope_ = _slope(link, ratings - ratings.mean())
        self.intercept_ = float(ratings.mean() - self.slope_ * link.mean())
        return self

    def predict(self, pairs: Any, points: Any = None) -> Floats:
        """Return the expected rating of each pair."""
        squared = self.pair_score(pairs, points) ** 2
        return self.intercept_ + self.slope_ * _link(squared, self.power_)

    def score(self, pairs: Any, y: Any, points: Any = None) -> float:
        """Return the share of the ratings' variance that is explained."""
        return float(r2_score(y, self.predict(pairs, points)))

    def __sklearn_tags__(self) -> Any:
        return _of_pairs(super().__sklearn_tags__())


def _power(free: float) -> float:
    return float(2 - 2 * np.exp(3 * np.tanh(free / 3)))  # From -38 to 1.9.


def _link(squared: Floats, power: float) -> Floats:
    logs = np.log1p(squared)
    return logs * exprel(power * logs)


def _slope(link: Floats, centred: Floats) -> float:
    return float(link @ centred / (len(link) * link.var() + 1e-300)) if link.var() else 0.0


class PairClassifier(ClassifierMixin, Thresholded, DescentLearner):
    """A metric under which the log-odds that a pair is alike fall with its squared distance.

    The threshold and the probabilities are calibrated on pairs held out by cross-fitting.

    Parameters
    ----------
    n_components : int, optional
    alpha : float, default=1
        How strongly the metric is held to the Euclidean one on standardised columns.
    strategy, min_rate, beta
        How `threshold_` is chosen; see `calibrate_threshold`.
    max_iter : int, default=200
    tol : float, default=1e-6
    preprocessor : array or callable, optional
        The rows that indices name.
    """

    _always_decides = True
    score = Thresholded.__dict__["score"]

    def __init__(
        self,
        n_components: int | None = None,
        *,
        alpha: float = 1.0,
        strategy: str = "accuracy",
        min_rate: float | None = None,
        beta: float = 1.0,
        max_iter: int = 200,
        tol: float = 1e-6,
        preprocessor: Any = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.strategy = strategy
        self.min_rate = min_rate
        self.beta = beta
        self.max_iter = max_iter
        self.tol = tol
        self.preprocessor = preprocessor

    def fit(self, pairs: Any, y: Any, points: Any = None) -> Self:
        """Learn from `pairs` labelled 1 or True (alike) and -1, 0 or False."""
        differences = self._tuples(pairs, 2, points, reset=True).differences()
        alike, self.classes_ = alike_of(y, len(differences))
        self.components_, (edge,), self.n_iter_ = self._logistic(differences, alike)
        held_out = np.sum((differences @ self.components_.T) ** 2, axis=1)
        folds = np.argsort(np.argsort(alike, kind="stable")) % _FOLDS
        for fold in range(_FOLDS if min(alike.sum(), (~alike).sum()) >= _FOLDS else 0):
            held = folds == fold
            fit = self._logistic(differences[~held], alike[~held])
            squared = np.sum((differences[held] @ fit.components.T) ** 2, axis=1)
            # Each fold has a scale of its own; its even-odds distance is the common yardstick.
            held_out[held] = squared * np.exp(edge - fit.extras[0])
        distances = np.sqrt(held_out)
        self.threshold_ = best_threshold(distances, alike, self.strategy, self.min_rate, self.beta)
        self.odds_ = _platt(distances, alike)
        return self

    def predict_proba(self, pairs: Any, points: Any = None) -> Floats:
        """Return the chances that each pair is unlike and alike, shape (n_pairs, 2)."""
        distances = self.pair_distance(pairs, points)
        chance = expit(self.odds_[0] + self.odds_[1] * distances)
        return np.column_stack([1 - chance, chance])

    def _logistic(self, differences: Floats, alike: NDArray[np.bool_]) -> Fit:
        def loss(squared: Floats, extras: Floats) -> tuple[float, Floats, Floats]:
            edge = np.exp(min(extras[0], 30))
            odds = edge - squared
            errors = expit(odds) - alike
            value = np.sum(np.logaddexp(0, odds) - alike * odds)
            return value, -errors, np.array([errors.sum() * edge])

        return self._descend(differences, loss, np.zeros(1))

    def __sklearn_tags__(self) -> Any:
        return _of_pairs(super().__sklearn_tags__())


def _platt(distances: Floats, alike: NDArray[np.bool_]) -> Floats:
    """Return the intercept and slope of the log-odds, with Platt's softened targets."""
    wanted = np.where(alike, 1 - 1 / (alike.sum() + 2), 1 / ((~alike).sum() + 2))
    unit = distances.mean() or 1.0
    design = np.column_stack([np.ones(len(distances)), distances / unit])

    def loss(line: Floats) -> tuple[float, Floats]:
        odds = design @ line
        return np.sum(np.logaddexp(0, odds) - wanted * odds), (expit(odds) - wanted) @ design

    return minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B").x / [1, unit]
