"""The drift detector as an estimator."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.calibration import check_rate
from typica.calibration.tail import Floats
from typica.oneclass.base import category_mask, demand_count, seed_of
from typica.oneclass.drift.betting import Drift, Watch


class DriftDetector(BaseEstimator):
    """Say, without labels, when a stream of rows has left the distribution of the good rows.

    It watches each column's level and spread, and the relations between columns, with conformal
    test martingales ([1]_). The false-alarm rate holds for any distribution, as long as good rows
    are independent of each other. Columns need no scaling, and NaN is a gap.

    Parameters
    ----------
    false_alarms : float, default=0.01
        The chance of any alarm at all in a run where nothing changes.
    horizon : int, optional
        The length of a run. By default runs are endless, and a late change takes a little longer
        to find than an early one. With a horizon, the chance is per that many rows.
    categorical_features : sequence of int or bool, optional
        Positions, or a mask, of the columns whose numbers are codes for categories.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    drift_ : Drift or None
        The alarm that `update` has raised since `fit` or `reset`.

    References
    ----------
    .. [1] Vovk, Testing randomness online, Statistical Science 36, 2021.

    Examples
    --------
    >>> good, stream = np.random.default_rng(0).normal(size=(2, 1000, 3))
    >>> detector = DriftDetector().fit(good)
    >>> detector.detect(stream) is None
    True
    >>> stream[600:, 1] += 1.5
    >>> drift = detector.detect(stream)
    >>> 600 < drift.row < 640, drift.change, drift.columns
    (True, 'level', (1,))
    """

    def __init__(
        self,
        *,
        false_alarms: float = 0.01,
        horizon: int | None = None,
        categorical_features: Sequence[int] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.false_alarms, self.horizon = false_alarms, horizon
        self.categorical_features, self.random_state = categorical_features, random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the good rows `X`, shape (n_samples, n_features), and start a run."""
        check_rate(self.false_alarms)
        if self.horizon is not None:
            demand_count("horizon", self.horizon)
        good = validate_data(
            self, X, dtype=np.float64, ensure_all_finite=False, ensure_min_samples=5
        )
        seed = seed_of(self.random_state)
        shuffled = good[np.random.default_rng(seed).permutation(len(good))]
        categorical = category_mask(self.categorical_features, good.shape[1])
        self.watch_ = Watch(shuffled, categorical, seed % 2**31)
        return self.reset()

    @property
    def drift_(self) -> Drift | None:
        return self.alarm_ and Drift(*self.alarm_)

    def detect(self, X: ArrayLike) -> Drift | None:
        """Return the first alarm in the stream `X`, taken as a run of its own, or None."""
        check_is_fitted(self)
        return self._advance(self.watch_.fresh(), X)

    def update(self, X: ArrayLike | Mapping[str, float]) -> Drift | None:
        """Take the run's next row or rows; return its alarm, which stands until `reset`, or None."""
        check_is_fitted(self)
        if self.alarm_ is None and (drift := self._advance(self.watch_, X)):
            self.alarm_: Any = tuple(drift)
        return self.drift_

    def reset(self) -> Self:
        """Forget the stream and its alarm, and start a new run against the same good rows."""
        self.watch_.restart()
        self.alarm_ = None
        return self

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the log of the stream's p-value, down to about -69: lower means drift."""
        check_is_fitted(self)
        watch = self.watch_.fresh()
        watch.advance(self._stream(X), 1e-30, self.horizon)
        return -math.log(watch.most)

    def _advance(self, watch: Watch, X: Any) -> Drift | None:
        drift = watch.advance(self._stream(X), self.false_alarms, self.horizon)
        if drift and hasattr(self, "feature_names_in_"):
            return drift._replace(columns=tuple(self.feature_names_in_[list(drift.columns)]))
        return drift

    def _stream(self, X: Any) -> Floats:
        names = getattr(self, "feature_names_in_", None)
        if names is not None and (isinstance(X, Mapping) or np.ndim(X) == 1) and hasattr(X, "keys"):
            if missing := [name for name in names if name not in X]:
                raise ValueError(f"The row lacks the column {missing[0]!r}.")
            return np.column_stack([np.array(X[name], np.float64) for name in names])
        if np.ndim(X) < 2:
            values = np.asarray(X, np.float64)
            if self.n_features_in_ in (1, values.size):
                return values.reshape(-1, self.n_features_in_)
        return validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
