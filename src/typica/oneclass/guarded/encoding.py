"""From columns with categories and gaps to centred numeric features."""

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.oneclass.guarded.precision import Precision
from typica.oneclass.guarded.ranges import RangeGuard, ratio

_MOST_ONE_HOT = 32
_CODE_WIDTH = 16
_APART = 0.5  # Two categories lie as far apart as half of a number's range.
_FARTHEST = 1e12


class Encoding:
    """Numbers in units of their good range, then gap indicators, then categories.

    Levels seen only once share a code with levels never seen. A gap in a number takes the value
    that the rest of its row predicts, so that a gap does not also look like a broken relation.

    Attributes
    ----------
    owners : array of shape (n_features,)
        The input column behind each feature.
    linear : Precision
        Of the standardised features, for predicting each from the others.
    """

    def fit_transform(
        self, values: Floats, categorical: NDArray[np.bool_], ranges: RangeGuard
    ) -> Floats:
        """Learn the encoding from good `values`; `ranges` covers their numeric columns."""
        self.numeric, self.categorical = np.flatnonzero(~categorical), np.flatnonzero(categorical)
        self.median = ranges.median
        width = ranges.high - ranges.low
        self.width = np.where(width > 0, width, np.maximum(np.abs(self.median), 1))
        self.gappy = self.numeric[ranges.counts < len(values)]
        self.levels, self.codes = [], []
        for column in self.categorical:
            levels, counts = np.unique(values[:, column], return_counts=True)
            self.levels.append(levels[counts > 1])
            self.codes.append(_codes(int((counts > 1).sum()), bool((counts == 1).any())))
        code_owners = np.repeat(self.categorical, [codes.shape[1] for codes in self.codes])
        self.owners = np.concatenate([self.numeric, self.gappy, code_owners])

        features = self._encode(values)
        numbers = features[:, : len(self.numeric)]
        low, high = (
            (ranges.low - self.median) / self.width,
            (ranges.high - self.median) / self.width,
        )
        np.clip(numbers, low, high, out=numbers)  # A wild good value must not set any scale.
        self._fit_linear(np.nan_to_num(features) if len(self.gappy) else features)
        if len(self.gappy):
            self._fit_linear(self._filled(features.copy()))
        return self._filled(features)

    def transform(self, values: Floats) -> Floats:
        return self._filled(self._encode(values))

    def numbers(self, values: Floats) -> Floats:
        return values[:, self.numeric] if len(self.categorical) else values

    def standardised(self, features: Floats) -> Floats:
        return (features - self.mean) / self.deviation

    def _fit_linear(self, features: Floats) -> None:
        self.mean = features.mean(axis=0)
        centred = features - self.mean
        deviation = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(features))
        self.deviation = np.where(deviation > 1e-12, deviation, 1.0)
        centred /= self.deviation
        crowding = min(features.shape[1] / len(features), 1)
        self.linear = Precision(centred, 0.2 * crowding**3 + 1e-6)

    def _encode(self, values: Floats) -> Floats:
        numbers = ratio(self.numbers(values) - self.median, self.width, _FARTHEST)
        blocks = [numbers]
        if len(self.gappy):
            blocks.append(_APART * np.isnan(values[:, self.gappy]))
        for column, levels, codes in zip(self.categorical, self.levels, self.codes, strict=True):
            # NaN sorts last and equals itself here, so a gap is a level like any other.
            first = np.searchsorted(levels, values[:, column])
            known = np.searchsorted(levels, values[:, column], side="right") > first
            blocks.append(_APART * codes[np.where(known, first, len(levels))])
        return np.hstack(blocks) if len(blocks) > 1 else numbers

    def _filled(self, features: Floats) -> Floats:
        rows = np.flatnonzero(np.isnan(features.sum(axis=1)))
        if len(rows):
            part = features[rows]
            guess = self.linear.fill(self.standardised(part)) * self.deviation + self.mean
            features[rows] = np.where(np.isnan(part), guess, part)
        return features


def _codes(common: int, any_rare: bool) -> Floats:
    """One row for each common level and a last for all others; two levels lie about 1 apart."""
    if common <= _MOST_ONE_HOT:
        return np.eye(common + 1, max(common + any_rare, 1)) / np.sqrt(2)
    signs = np.random.default_rng(0).integers(0, 2, (common + 1, _CODE_WIDTH))
    return signs * np.sqrt(2 / _CODE_WIDTH)
