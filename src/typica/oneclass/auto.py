"""The one untuned default."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.oneclass.base import OneClassDetector
from typica.oneclass.guarded.fitting import LEAST_ROWS, fit_calibrated, row_hashes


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
        values = validate_data(
            self, X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=LEAST_ROWS
        )
        categorical = np.zeros(values.shape[1], bool)
        if self.categorical_features is not None:
            categorical[list(self.categorical_features)] = True
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        fitted = fit_calibrated(values, categorical, seed=seed, n_jobs=self.n_jobs)
        self.model_ = fitted.model
        self.hashes_, first = np.unique(row_hashes(values), return_index=True)
        self.held_out_ = fitted.held_out[first]
        self._calibrate(fitted.calibration)
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return minus the strangeness, shape (n_samples,): lower is more unusual."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite=False)
        hashes = row_hashes(values)
        places = np.searchsorted(self.hashes_, hashes) % len(self.hashes_)
        strangeness, new = self.held_out_[places], self.hashes_[places] != hashes
        strangeness[new] = self.model_.strangeness(values[new], self.n_jobs)
        return -strangeness

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
