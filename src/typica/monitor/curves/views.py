"""Several measures of how far a curve is from the good ones. No one of them is safe alone."""

from dataclasses import dataclass

import numpy as np

from typica.modes.curves import Floats, Positions
from typica.monitor.curves.alignment import Placed
from typica.monitor.curves.convolutions import Floats32

NAMES = ("neighbour", "shape", "band", "local", "duration", "missing")
# Among good curves, noise keeps distances nearly equal; one a little larger than the rest is not.
LEAST_SPREADS = np.array([0.15, 0.15, 0.1, 0.1, 0.1, 0.1])
POINTWISE = np.isin(NAMES, ["band", "local"])
TOLERATED = 0.3
"""The change in log duration, or the missing share, that doubles its measure."""

_FAR = 1e6
_ROUNDING = np.array([1e-3, 0.3, 1e-3, 1e-3])  # Smaller measures than these are all alike.


@dataclass
class Ridge:
    """The inverse of a covariance with a ridge added, as `(I - W'W) / ridge`."""

    factor: Floats32

    @classmethod
    def learn(cls, centred: Floats32, share: float) -> "Ridge":
        """The ridge is `share` of the mean variance."""
        rows, width = centred, centred.shape[1]
        ridge = share * float(_squares(rows).sum()) / width + 1e-12
        if len(rows) > 1.2 * width:  # A square matrix with the same covariance is less work.
            exact = rows.astype(np.float64)
            rows = _root(exact.T @ exact, 1e-6 * ridge).T
        return cls(_divided(_root(rows @ rows.T, ridge), rows))

    def distances(self, centred: Floats32) -> Floats32:
        explained = centred @ self.factor.T
        return np.sqrt(np.maximum(_squares(centred) - _squares(explained), 0))

    def surprises(self, centred: Floats32) -> Floats32:
        """Return how far each value is from what the others predict, in comparable units."""
        spreads = np.sqrt(np.maximum(1 - _squares(self.factor.T), 1e-6))
        return np.divide(centred - centred @ self.factor.T @ self.factor, spreads)


@dataclass
class Views:
    centre: Floats
    scale: Floats
    """For each channel; curves are measured in these units, from the centre, and flat."""
    good: Floats32
    band: Floats32
    """The median, and the usual reach below and above it."""
    points: Ridge
    feature_centre: Floats32
    feature_scale: Floats32
    shapes: Ridge
    duration: float

    @classmethod
    def learn(cls, placed: Placed, features: Floats32) -> "Views":
        centre = placed.values.mean(axis=0)
        centred = placed.values - centre
        scale = np.sqrt(np.einsum("npc,npc->c", centred, centred) / centred[..., 0].size)
        scale = np.maximum(scale, 1e-9 * np.abs(centre).max(axis=0) + 1e-30)
        good = (centred / scale).astype(np.float32).reshape(len(centred), -1)
        low, median, high = quantiles(good, [0.1, 0.5, 0.9])
        # Where the good curves all but coincide, a tiny departure must not count as a huge one.
        slack = (0.1 + 5 / len(good)) * np.maximum(
            (high - low).reshape(centre.shape).mean(axis=0), 1
        )
        slack = np.resize(slack, len(low))
        band = np.array([median, median - low + slack, high - median + slack], np.float32)
        feature_centre, spread = features.mean(axis=0), features.std(axis=0)
        spread = np.maximum(spread, 0.1 * np.median(spread) + 1e-3)
        shapes = Ridge.learn((features - feature_centre) / spread, 0.5)
        duration = float(np.median(placed.durations))
        # Fewer curves, less trust in their covariance.
        points = Ridge.learn(good, 0.3 + 30 / len(good))
        return cls(centre, scale, good, band, points, feature_centre, spread, shapes, duration)

    def measures(self, placed: Placed, features: Floats32) -> Floats:
        """Return the logarithm of each measure in `NAMES`, shape (curves, views)."""
        flat = self.flat(placed.values)
        sizes = np.column_stack(
            [
                np.sqrt(_squares(flat - self.good[self._nearest(flat)]) / flat.shape[1]),
                self.shapes.distances((features - self.feature_centre) / self.feature_scale),
                np.abs(self.beyond_band(flat)).max(axis=1),
                np.abs(self.points.surprises(flat)).max(axis=1),
            ]
        )
        ratios = np.log(np.maximum(placed.durations / (self.duration or 1), 1e-3))
        excesses = np.column_stack([np.abs(ratios), placed.missing])
        return np.hstack([np.log(np.maximum(sizes, _ROUNDING)), np.log1p(excesses / TOLERATED)])

    def flat(self, values: Floats) -> Floats32:
        scaled = np.clip((values - self.centre) / self.scale, -_FAR, _FAR)
        return scaled.astype(np.float32).reshape(len(values), -1)

    def restored(self, flat: Floats32) -> Floats:
        return flat.reshape(*flat.shape[:-1], *self.centre.shape) * self.scale + self.centre

    def _nearest(self, flat: Floats32) -> Positions:
        closeness = flat @ self.good.T
        closeness -= _squares(self.good) / 2
        return closeness.argmax(axis=1)

    def beyond_band(self, flat: Floats32) -> Floats32:
        """Return the signed distance from the median, in the usual reach on that side."""
        apart = flat - self.band[0]
        return np.maximum(apart, 0) / self.band[2] + np.minimum(apart, 0) / self.band[1]


def quantiles(rows: Floats32, shares: list[float]) -> Floats32:
    """Interpolated quantiles of each column; one sort is several times faster than `np.quantile`."""
    ordered = np.sort(np.ascontiguousarray(rows.T))
    ranks = np.array(shares) * (len(rows) - 1)
    below, above = ordered[:, np.floor(ranks).astype(int)], ordered[:, np.ceil(ranks).astype(int)]
    return (below + (above - below) * (ranks % 1).astype(np.float32)).T


def _root(square: np.ndarray, ridge: float) -> Floats32:
    np.fill_diagonal(square, square.diagonal() + ridge)
    return np.linalg.cholesky(square).astype(np.float32, copy=False)


def _divided(lower: Floats32, rows: Floats32) -> Floats32:
    """Solve a triangular system by blocks. NumPy has no such solver, and SciPy is slow to load."""
    solved = np.empty(rows.shape, np.float32)
    for start in range(0, len(rows), 48):
        own = slice(start, start + 48)
        rest = rows[own] - lower[own, :start] @ solved[:start]
        solved[own] = np.linalg.inv(lower[own, own]) @ rest
    return solved


def _squares(rows: Floats32) -> Floats32:
    return np.einsum("ij,ij->i", rows, rows)
