"""The threshold and `predict`, shared by every detector."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin

from typica.calibration import Calibration, check_rate


class OneClassDetector(OutlierMixin, BaseEstimator):
    """A detector supplies `fit` and `score_samples`, and calls `_calibrate` from `fit`."""

    false_alarms: float

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return one score for each row: lower is more unusual."""
        raise NotImplementedError

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the score less `offset_`: negative for the rows that `predict` flags."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return -1 for flagged rows and 1 for the rest."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def p_values(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the share of good rows expected to look at least as strange as each row."""
        strangeness = -self.score_samples(X)
        return self.calibration_.p_values(strangeness)

    def _calibrate(self, calibration: Calibration) -> None:
        self.calibration_ = calibration
        self.offset_ = -calibration.threshold(check_rate(self.false_alarms))
