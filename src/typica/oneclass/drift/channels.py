"""The aspects of a row that are watched for drift, each as one of a few dozen ordered grades."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.oneclass.guarded.precision import Precision

GRADES = 64
LEVEL, SPREAD, RELATION = range(3)
CHANGES = ("level", "spread", "relation")

_KNOT_SCORES = np.linspace(-3.5, 3.5, 29)
_KNOT_SHARES = np.array([NormalDist().cdf(score) for score in _KNOT_SCORES])
_MOST_LEVELS, _LEAST_LEVEL_ROWS = 8, 3
_MOST_AXES, _MOST_PAIRS, _PAIRED = 8, 66, 128


class Channels:
    """Each column's level and spread, the same given the other columns, and overall relations.

    Numbers become normal scores, and common categories and gaps become indicators.

    Attributes
    ----------
    changes : array of shape (n_channels,)
        What a change in each channel means: `LEVEL`, `SPREAD` or `RELATION`.
    columns : array of shape (n_channels, 2)
        The input columns most involved in each channel; -1 pads.
    sizes : boolean array of shape (n_channels,)
        Which channels are absolute values.
    """

    def __init__(self, values: Floats, categorical: NDArray[np.bool_]) -> None:
        self.numeric = np.flatnonzero(~categorical)
        self.knots = [_knots(column) for column in values.T[self.numeric]]
        marks = [(c, np.nan) for c in np.flatnonzero(np.isnan(values).any(axis=0))]
        for column in np.flatnonzero(categorical):
            levels, counts = np.unique(values[:, column], return_counts=True)
            common = np.argsort(-counts, kind="stable")[: 1 if len(levels) == 2 else _MOST_LEVELS]
            kept = common[(counts[common] >= _LEAST_LEVEL_ROWS) | (common == common[0])]
            marks += [(column, level) for level in levels[kept] if not np.isnan(level)]
        self.marked = np.array([column for column, _ in marks], np.intp)
        self.marks = np.array([level for _, level in marks], np.float64)
        owners = np.concatenate([self.numeric, self.marked])

        scores = self._scores(values)
        self.mean, self.deviation = scores.mean(axis=0), np.maximum(scores.std(axis=0), 0.2)
        scores = (scores - self.mean) / self.deviation
        count, width = scores.shape
        self.linear = Precision(scores, 0.003 + min(width / count, 1) ** 2)
        # Beyond this many features, pairs and axes cover only the first; residuals cover all.
        some = scores[:, :_PAIRED]
        moments = some.T @ some / count
        variances, axes = np.linalg.eigh(moments)
        main = np.flatnonzero(variances > 1.2)[::-1][:_MOST_AXES]
        self.axes = axes[:, main] / np.sqrt(variances[main])
        left, right = np.triu_indices(len(moments), 1)
        apart = np.flatnonzero(owners[left] != owners[right])
        closest = apart[
            np.argsort(-np.abs(moments[left, right][apart]), kind="stable")[:_MOST_PAIRS]
        ]
        self.pairs = np.array([left[closest], right[closest]])
        self._describe(owners, moments)

    def _describe(self, owners: NDArray[np.intp], moments: Floats) -> None:
        near = owners[: len(moments)]
        ties = np.where(near[:, None] != near, np.abs(moments), 0)
        partners = np.full(len(owners), -1)
        partners[: len(near)] = np.where(ties.max(axis=1) > 0.3, near[ties.argmax(axis=1)], -1)
        alone = np.column_stack([owners, np.full(len(owners), -1)])
        tied = np.column_stack([owners, partners])
        along = near[np.argsort(-np.abs(self.axes), axis=0)[:2].T].reshape(-1, 2)
        paired, overall = owners[self.pairs.T], np.full((1, 2), -1)
        families = [  # In the order of `grades`.
            (alone, LEVEL, False),
            (alone, LEVEL, False),
            (along, LEVEL, False),
            (overall, SPREAD, False),
            (overall, RELATION, False),
            (paired, RELATION, False),
            (alone, SPREAD, True),
            (tied, np.where(partners < 0, SPREAD, RELATION), True),
            (along, SPREAD, True),
        ]
        self.columns = np.vstack([columns for columns, _, _ in families])
        self.changes = np.concatenate([np.full(len(c), change) for c, change, _ in families])
        self.sizes = np.concatenate([np.full(len(c), size) for c, _, size in families])

    def grades(self, values: Floats) -> NDArray[np.uint8]:
        """Return the grade of every row in every channel, shape (n_rows, n_channels)."""
        scores = (self._scores(values) - self.mean) / self.deviation
        pulled = self.linear.times(scores)
        lengths = [np.einsum("ij,ij->i", scores, other) for other in (scores, pulled)]
        overall = np.log(np.maximum(np.column_stack(lengths), 1e-9) / scores.shape[1])
        own = scores.astype(np.float32)
        residuals = (pulled / np.sqrt(self.linear.diagonal)).astype(np.float32)
        signed = np.hstack([own, residuals, scores[:, :_PAIRED] @ self.axes], dtype=np.float32)
        products = own[:, self.pairs[0]] * own[:, self.pairs[1]]
        products = 1.5 * np.copysign(np.sqrt(np.abs(products)), products)
        blocks = [signed, 2 * overall, products, 1.8 * np.abs(signed) - 4]
        aspects = (np.hstack(blocks, dtype=np.float32) + 4) * (GRADES / 8)
        return np.clip(aspects, 0, GRADES - 1, out=aspects).astype(np.uint8)

    def _scores(self, values: Floats) -> Floats:
        scores = np.empty((len(self.numeric) + len(self.marked), len(values)))
        for place, (column, knots) in enumerate(zip(self.numeric, self.knots, strict=True)):
            scores[place] = np.interp(values[:, column], knots[0], knots[1])
        cells = values[:, self.marked]
        scores[len(self.numeric) :] = np.where(
            np.isnan(self.marks), cells != cells, cells == self.marks
        ).T
        scores[np.isnan(scores)] = 0
        return scores.T


def _knots(column: Floats) -> Floats:
    """Return values and their normal scores, with a further knot beyond each end."""
    ordered = np.sort(np.clip(column[np.isfinite(column)], -1e150, 1e150))
    if not len(ordered):
        return np.zeros((2, 1))
    values = np.unique(ordered[(_KNOT_SHARES * len(ordered)).astype(np.intp)])
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, side="right")
    scores = np.interp(ranks / (2 * len(ordered)), _KNOT_SHARES, _KNOT_SCORES)
    reach = (values[-1] - values[0]) / 2 or 1e-3 * abs(values[0]) or 1e-3
    ends = [[values[0] - reach, values[-1] + reach], [scores[0] - 2.5, scores[-1] + 2.5]]
    return np.array(
        [[low, *middle, high] for (low, high), middle in zip(ends, (values, scores), strict=True)]
    )
