"""One calibrated normal: of dense curves by several views, of sparse ones by their modes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from typica.calibration import Calibration, folds
from typica.calibration.conformal import RootCalibration
from typica.modes.curves import Curves, Floats, Positions
from typica.modes.decomposition import Decomposition
from typica.modes.fitting import Wishes, fit_curves, fit_grid
from typica.modes.sample import Sample
from typica.monitor.curves.alignment import Alignment, Placed
from typica.monitor.curves.convolutions import Convolutions
from typica.monitor.curves.views import LEAST_SPREADS, POINTWISE, TOLERATED, Views

Model = TypeVar("Model")

USUAL = [0.01, 0.99]
"""The quantiles of the good curves that are called usual."""

_MOST_KEPT = 2000
_MOST_KEPT_CELLS = 2_000_000
_BLOCK_CELLS = 500_000
_DENSE_FROM = 15  # Points in a curve; with fewer, and irregular, interpolation is no guide.
_LEAST_TAIL = 0.5
_SHARPNESS = 2.0


@dataclass
class Combiner:
    """A soft maximum of the views, each in its own standard deviations over held-out curves."""

    centre: Floats
    spread: Floats

    @classmethod
    def learn(
        cls, measures: Floats, least: Floats, damping: Any = 1.0
    ) -> tuple["Combiner", Floats]:
        """Also return each curve's strangeness under a combiner that has not seen it."""
        count, centre = len(measures), measures.mean(axis=0)
        apart = measures - centre
        squares = (apart**2).sum(axis=0)
        others = np.maximum(squares - apart**2 * count / (count - 1), 0) / (count - 2)
        left_out = cls(centre - apart / (count - 1), damping * np.maximum(np.sqrt(others), least))
        spread = damping * np.maximum(np.sqrt(squares / (count - 1)), least)
        return cls(centre, spread), left_out.strangeness(measures)

    def standardised(self, measures: Floats) -> Floats:
        return (measures - self.centre) / self.spread

    def strangeness(self, measures: Floats) -> Floats:
        """Half a squared deviation, which is roughly in nats."""
        scores = _SHARPNESS * self.standardised(measures)
        softest = np.logaddexp.reduce(scores, axis=1, initial=0) / _SHARPNESS
        return (softest**2 / 2).round(9)  # So that ties stay ties.


@dataclass
class DenseJudge:
    alignment: Alignment
    convolutions: Convolutions
    views: Views
    durations: Floats
    """The usual shortest and longest."""
    combiner: Combiner
    calibration: Calibration

    def measures(self, curves: Curves) -> Floats:
        return _measured(curves, self.alignment, self.convolutions, self.views)

    def modes(self) -> Decomposition:
        good = self.views.restored(self.views.good)
        channels = good.shape[2]
        return fit_grid(good, [self.alignment.grid], channels, Wishes(scale=channels > 1))[0]


@dataclass
class SparseJudge:
    decomposition: Decomposition
    combiner: Combiner
    calibration: Calibration

    def measures(self, curves: Curves) -> Floats:
        return _sparse_measures(self.decomposition, curves)

    def modes(self) -> Decomposition:
        return self.decomposition


Judge = DenseJudge | SparseJudge


def fit_judge(curves: Curves, seed: int) -> tuple[Judge, Floats]:
    """Return a judge of shuffled `curves`, and each one's strangeness to a judge without it."""
    if np.median(curves.lengths()) < _DENSE_FROM and (
        not curves.shared or np.isnan(curves.values).mean() > 0.3
    ):
        return _fit_sparse(curves)
    alignment = Alignment.learn(curves)
    kept = int(np.clip(_MOST_KEPT_CELLS // alignment.mean.size, 200, _MOST_KEPT))
    placed = alignment.place(curves.take(np.arange(min(len(curves), 2 * kept))))
    convolutions = Convolutions.learn(placed.values, seed)
    features = convolutions.features(placed.values)

    def part(rows: Positions) -> tuple[Placed, Any]:
        return Placed(*(array[rows] for array in placed)), features[rows]

    if len(curves) <= 2 * kept:
        views, measures = _cross_fitted(
            len(curves),
            lambda rows: Views.learn(*part(rows)),
            lambda fitted, rows: fitted.measures(*part(rows)),
            kept,
        )
    else:  # So many that those beyond the kept ones can calibrate a single fit.
        views, spare = Views.learn(*part(np.arange(kept))), part(np.arange(kept, 2 * kept))
        measures = np.vstack(
            [
                Views.learn(*spare).measures(*part(np.arange(kept))),
                views.measures(*spare),
                _measured(
                    curves.take(np.arange(2 * kept, len(curves))), alignment, convolutions, views
                ),
            ]
        )
    # With few good curves, the largest of many pointwise errors is mostly estimation noise.
    damping = 1 + POINTWISE * 15 / len(curves)
    combiner, held_out = Combiner.learn(measures, LEAST_SPREADS, damping)
    durations = np.quantile(placed.durations, USUAL, method="nearest")
    calibration = RootCalibration(held_out, _LEAST_TAIL)
    return DenseJudge(alignment, convolutions, views, durations, combiner, calibration), held_out


def _cross_fitted(
    count: int,
    fit: Callable[[Positions], Model],
    measure: Callable[[Model, Positions], Floats],
    most: int,
) -> tuple[Model, Floats]:
    """Return a fit to at most `most` items, and each item's measures from a fit without it."""
    order, parts = [], []
    for held in folds(count, "Calibrating"):
        order.append(np.flatnonzero(held))
        parts.append(measure(fit(np.flatnonzero(~held)[:most]), order[-1]))
    return fit(np.arange(min(count, most))), np.vstack(parts)[np.concatenate(order).argsort()]


def _measured(
    curves: Curves, alignment: Alignment, convolutions: Convolutions, views: Views
) -> Floats:
    measures = []
    for block in blocks(len(curves), alignment.mean.size):
        placed = alignment.place(curves.take(block))
        measures.append(views.measures(placed, convolutions.features(placed.values)))
    return np.vstack(measures)


def blocks(count: int, cells: int) -> Iterator[Positions]:
    size = int(np.clip(_BLOCK_CELLS // cells, 64, 2048))
    for start in range(0, count, size):
        yield np.arange(start, min(start + size, count))


def _fit_sparse(curves: Curves) -> tuple[SparseJudge, Floats]:
    modes, measures = _cross_fitted(
        len(curves),
        lambda rows: fit_curves(curves.take(rows), Wishes(None, 1, curves.channels > 1))[0],
        lambda fitted, rows: _sparse_measures(fitted, curves.take(rows)),
        5 * _MOST_KEPT,
    )
    combiner, held_out = Combiner.learn(measures, np.array([0.5, 0.1]))
    return SparseJudge(modes, combiner, RootCalibration(held_out, _LEAST_TAIL)), held_out


def _sparse_measures(modes: Decomposition, curves: Curves) -> Floats:
    """How unlikely the values are, as a normal deviate, and how far the times run out of range."""
    limit = 1e12 * (np.abs(modes.mean).max() + np.sqrt(modes.noise.max()))
    sample = Sample.of(Curves(curves.times, np.clip(curves.values, -limit, limit), curves.starts))
    freedom = sample.seen.sum(axis=1)
    # Wilson and Hilferty's cube root makes curves with few and with many points comparable.
    root, variance = np.cbrt(modes.posterior(sample).distances / freedom), 2 / (9 * freedom)
    (first, last), (low, high) = curves.ends(), modes.axes[0][[0, -1]]
    outside = np.maximum(np.maximum(low - first, last - high), 0) / (high - low)
    return np.column_stack(
        [(root - 1 + variance) / np.sqrt(variance), np.log1p(outside / TOLERATED)]
    )
