"""Saying "alike" or "unlike" of a pair by its distance."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from typica.similarity.base import MetricLearner
from typica.similarity.tuples import Floats, alike_of


def best_threshold(
    distances: Floats,
    alike: NDArray[np.bool_],
    strategy: str = "accuracy",
    min_rate: float | None = None,
    beta: float = 1.0,
) -> float:
    """Return the distance up to which pairs should count as alike; see `calibrate_threshold`."""
    levels, place = np.unique(distances, return_inverse=True)
    hits, false = (
        np.cumsum(np.bincount(place[side] + 1, minlength=len(levels) + 1))
        for side in (alike, ~alike)
    )
    recall, rejected = hits / hits[-1], 1 - false / false[-1]
    if strategy == "accuracy":
        merit = hits - false
    elif strategy == "f_beta":
        merit = hits / (beta**2 * hits[-1] + hits + false + 1e-300)
    elif strategy in ("max_tpr", "max_tnr"):
        if min_rate is None or not 0 <= min_rate <= 1:
            raise ValueError(
                f"The strategy {strategy!r} needs a min_rate from 0 to 1, not {min_rate}."
            )
        wished, bound = (recall, rejected) if strategy == "max_tpr" else (rejected, recall)
        merit = np.where(bound >= min_rate - 1e-12, wished + 1e-9 * bound, -1)
    else:
        raise ValueError(
            f"Unknown strategy {strategy!r}: use accuracy, f_beta, max_tpr or max_tnr."
        )
    cuts = [np.nextafter(levels[0], -np.inf), *(levels[:-1] + levels[1:]) / 2, levels[-1]]
    return float(cuts[merit.argmax()])


def _decides(learner: "Thresholded") -> bool:
    return learner._always_decides or "threshold_" in vars(learner)


class Thresholded(MetricLearner):
    """A metric with `threshold_`, the largest distance of a pair that is called alike."""

    _always_decides = False

    def calibrate_threshold(
        self,
        pairs_valid: Any,
        y_valid: Any,
        strategy: str = "accuracy",
        min_rate: float | None = None,
        beta: float = 1.0,
        points: Any = None,
    ) -> Self:
        """Set `threshold_` from pairs that were not used for fitting.

        Parameters
        ----------
        strategy : {"accuracy", "f_beta", "max_tpr", "max_tnr"}
            "max_tpr" accepts the most alike pairs while rejecting `min_rate` of the unlike ones;
            "max_tnr" rejects the most unlike pairs while accepting `min_rate` of the alike ones.
        """
        distances = self.pair_distance(pairs_valid, points)
        alike, self.classes_ = alike_of(y_valid, len(distances))
        return self.set_threshold(best_threshold(distances, alike, strategy, min_rate, beta))

    def set_threshold(self, threshold: float) -> Self:
        check_is_fitted(self)
        self.threshold_ = float(threshold)
        self.classes_ = getattr(self, "classes_", np.array([-1, 1]))
        return self

    @available_if(_decides)
    def decision_function(self, pairs: Any, points: Any = None) -> Floats:
        """Return `threshold_` less each pair's distance: not negative for alike pairs."""
        return self.pair_score(pairs, points) + self.threshold_

    @available_if(_decides)
    def predict(self, pairs: Any, points: Any = None) -> NDArray[Any]:
        """Return the label, as spelled in fitting, of each pair."""
        alike = self.decision_function(pairs, points) >= 0
        return self.classes_[alike.astype(int)]

    @available_if(_decides)
    def score(self, pairs: Any, y: Any, points: Any = None) -> float:
        """Return the share of pairs that are labelled rightly."""
        return float(np.mean((self.decision_function(pairs, points) >= 0) == (np.asarray(y) == 1)))
