"""Any one-class estimator as the joint score of a guarded model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from typica.base.errors import InputError
from typica.base.neighbors import NeighborIndex
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, seed_of
from typica.oneclass.density.poisson import Poisson
from typica.oneclass.guarded.encoding import Encoding

_LEAST_DEVIATION = 0.01  # Of a column's range.
_SUSPECTS = 6
_PEERS = 3
_BUDGET = 2048


class ChosenJoint:
    """Gives a copy of `detector` standardised features, and blames by mending one at a time."""

    def __init__(self, detector: Any) -> None:
        ours = isinstance(detector, OneClassDetector)
        self.detector = clone(detector) if ours else ForeignEstimator(detector)
        if getattr(self.detector, "random_state", None) is not None:
            self.detector.random_state = seed_of(self.detector.random_state)
        self.count_units: tuple[Floats, Floats] | None = None

    def know_units(self, encoding: Encoding) -> None:
        """Keep what turns features back into counts, for the one detector that needs them."""
        if isinstance(self.detector, Poisson):
            self.count_units = encoding.median, encoding.width

    def fit(self, features: Floats, sample: int, n_jobs: int | None) -> Floats:
        self.deviation = np.maximum(features.std(axis=0), _LEAST_DEVIATION)
        self.index = NeighborIndex(features / self.deviation)
        if hasattr(self.detector, "n_jobs"):
            self.detector.n_jobs = n_jobs
        if self.count_units:
            self._require_counts(features)
        rows = self.detector._rows(self._inputs(features), reset=True)
        self.detector._learn(rows)
        own = self.detector._held_out(rows, sample)
        own = own[~np.isnan(own)]
        self.middle, high = np.quantile(own, [0.5, 0.9]).tolist()
        self.reach = high - self.middle or float(np.ptp(own)) or 1.0
        return self._tamed(own)

    def scores(self, features: Floats, n_jobs: int | None) -> Floats:
        rows = self.detector._rows(self._inputs(features), reset=False)
        return self._tamed(self.detector._strangeness(rows))

    def shares(self, features: Floats, n_jobs: int | None) -> Floats:
        """Blend each feature's offset from like good rows with what mending it does to the score."""
        scaled, everyone = features / self.deviation, np.arange(len(features))
        _, found = self.index.search(scaled, min(_PEERS, len(self.index)), budget=_BUDGET)
        peers = self.index.mean_of(found)[:, : scaled.shape[1]]
        offsets, gains = (scaled - peers) ** 2, np.zeros(scaled.shape)
        before = self.scores(features, n_jobs)
        for suspect in np.argsort(-offsets, axis=1).T[:_SUSPECTS]:
            mended = features.copy()
            mended[everyone, suspect] = peers[everyone, suspect] * self.deviation[suspect]
            gains[everyone, suspect] = np.maximum(before - self.scores(mended, n_jobs), 0)
        offsets /= offsets.sum(axis=1, keepdims=True) + 1e-300
        shares = offsets + gains / np.maximum(gains.sum(axis=1, keepdims=True), 0.1)
        return shares / (shares.sum(axis=1, keepdims=True) + 1e-300)

    def nearest(self, features: Floats) -> NDArray[np.int32]:
        return self.index.search(features / self.deviation, 1)[1][:, 0]

    def _inputs(self, features: Floats) -> Floats:
        if self.count_units is None:
            return features / self.deviation
        counts = self._counts(features)
        return np.hstack([np.maximum(counts.round(), 0), features[:, counts.shape[1] :] > 0])

    def _counts(self, features: Floats) -> Floats:
        assert self.count_units is not None
        median, width = self.count_units
        return features[:, : len(median)] * width + median

    def _require_counts(self, features: Floats) -> None:
        counts = self._counts(features)
        whole = (np.abs(counts - counts.round()) < 1e-4) & (counts > -0.5)
        if len(odd := np.flatnonzero(whole.mean(axis=0) < 0.5)):  # Filled gaps are not whole.
            value = counts[whole[:, odd[0]].argmin(), odd[0]]
            raise InputError(
                f"The detector 'poisson' is for counts, and a column holds values such as "
                f"{value:.6g}. Leave such columns out with --ignore, or choose another detector."
            )

    def _tamed(self, strangeness: Floats) -> Floats:
        # One scale for all detectors, on which a heavy tail turns exponential.
        return 2 * np.arcsinh((strangeness - self.middle) / self.reach)


class ForeignEstimator(OneClassDetector):
    """An estimator from another library. No model file can hold it."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def _learn(self, rows: Floats) -> None:
        self.fitted_ = clone(self.estimator).fit(rows)

    def _strangeness(self, rows: Floats) -> Floats:
        return -np.asarray(self.fitted_.score_samples(rows), np.float64)
