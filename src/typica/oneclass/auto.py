"""The one untuned default."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, category_mask, seed_of
from typica.oneclass.guarded.fitting import LEAST_ROWS, fit_calibrated


class AutoDetector(OneClassDetector):
    """Neighbour distances in two views, with guards on single columns; needs no scaling or tuning.

    NaN is a gap. The threshold comes from cross-fitting, so it holds for new rows. A training
    row gets the score that it had when it was held out, so `fit_predict` finds the odd ones.

    Parameters
    ----------
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    categorical_features : sequence of int or bool, optional
        Positions, or a mask, of the columns whose numbers are codes for categories.
    random_state : int, RandomState or None, default=0
        Decides the folds.
    n_jobs : int, default=-1
        Threads, -1 for all cores. Scores do not depend on it.

    Examples
    --------
    >>> good = np.random.default_rng(0).normal(size=(200, 3))
    >>> AutoDetector().fit(good).predict([[0, 1, 0], [0, 9, 0], [0, np.nan, 0]])
    array([ 1, -1, -1])
    """

    def __init__(
        self,
        *,
        false_alarms: float = 0.01,
        categorical_features: Sequence[int] | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.false_alarms = false_alarms
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the good rows `X`, shape (n_samples, n_features); `y` is ignored."""
        values = self._rows(X, reset=True)
        categorical = category_mask(self.categorical_features, values.shape[1])
        seed = seed_of(self.random_state)
        fitted = fit_calibrated(values, categorical, seed=seed, n_jobs=self.n_jobs)
        self.model_ = fitted.model
        self._calibrate(fitted.calibration)
        self._remember(values, fitted.held_out)
        return self

    def _rows(self, X: ArrayLike, *, reset: bool) -> Floats:
        least = LEAST_ROWS if reset else 1
        return validate_data(
            self,
            X,
            reset=reset,
            dtype=np.float64,
            ensure_all_finite=False,
            ensure_min_samples=least,
        )

    def _strangeness(self, rows: Floats) -> Floats:
        return self.model_.strangeness(rows, self.n_jobs)

    def _vouches_for_itself(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
