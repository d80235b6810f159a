"""How much more a row is like the confirmed faults than like the good rows, seen in four ways."""

import numpy as np
from numpy.typing import NDArray

from typica.base.neighbors import NeighborIndex
from typica.calibration.tail import Floats

VIEWS = 4

_GOOD_NEIGHBORS, _FAULT_NEIGHBORS, _BUDGET = 5, 3, 512
_MOST_GOOD, _SAMPLE, _LANDMARKS = 20_000, 1500, 100
_MOST_FAULT_LANDMARKS = 200
_MOST_WIDTH = 128
_GOOD_WEIGHT = 300  # All the sampled good rows together count as this many verdicts.


class Likeness:
    """Two learned distances and two boundaries between `faults` and the `good` rows.

    One distance discounts the directions in which neighbouring good rows differ, the other those
    in which faults differ among themselves. The boundaries are logistic: one flat, one curved.
    `dismissed` rows look like faults and are not, so each of them counts in full.
    All three are encoded features, and `good` is shuffled.
    """

    def __init__(self, good: Floats, dismissed: Floats, faults: Floats) -> None:
        good = good[:_MOST_GOOD]
        spread = good.std(axis=0)
        usual = np.median(spread[spread > 1e-12]) if (spread > 1e-12).any() else 1.0
        self.centre, self.spread = np.median(good, axis=0), np.hypot(spread, 0.1 * usual)
        self.basis: Floats | None = None
        if good.shape[1] > _MOST_WIDTH:
            self.basis = _basis(self._tamed(good[:500]), self._tamed(faults))
        good, dismissed, faults = self._tamed(good), self._tamed(dismissed), self._tamed(faults)
        normal, width = np.vstack([good, dismissed]), good.shape[1]

        own = np.arange(min(len(normal), 1000))
        k = min(_GOOD_NEIGHBORS, len(normal) - 1)
        _, around = NeighborIndex(normal).search_others(own, k, budget=_BUDGET)
        local = _scatter(normal[own] - normal[around].mean(axis=1))
        among = _scatter(faults - faults.mean(axis=0)) * len(faults) / (len(faults) + width)
        self.distances = [
            DistanceRatio(_whitening(local, 0.2, 1e-6), normal, faults),
            DistanceRatio(_whitening(among, 0.5, 0.05), normal, faults),
        ]

        sample = good[:_SAMPLE]
        rows = np.vstack([faults, dismissed, sample])
        guilty = np.arange(len(rows)) < len(faults)
        weights = np.ones(len(rows))
        weights[-len(sample) :] = min(1, _GOOD_WEIGHT / len(sample))
        self.flat = _logistic(rows, guilty, weights, ridge=3.0)
        self.landmarks = np.vstack(
            [_some(faults, _MOST_FAULT_LANDMARKS), _some(dismissed, _LANDMARKS), good[:_LANDMARKS]]
        )
        self.reach = float(np.median(_squared(faults, good[:200]))) + 1e-6
        sizes, axes = np.linalg.eigh(self._near(self.landmarks))
        axes = axes[:, sizes > 1e-4] / np.sqrt(sizes[sizes > 1e-4])
        self.curved = axes @ _logistic(self._near(rows) @ axes, guilty, weights, ridge=0.1)

    def scores(self, features: Floats) -> Floats:
        """Return shape (n_rows, `VIEWS`); higher is more like the faults."""
        rows = self._tamed(features)
        ratios = [distance.scores(rows) for distance in self.distances]
        return np.column_stack([*ratios, rows @ self.flat, self._near(rows) @ self.curved])

    def nearest_fault(self, features: Floats) -> NDArray[np.int32]:
        distance = self.distances[0]
        return distance.faults.search(self._tamed(features) @ distance.map, 1)[1][:, 0]

    def _tamed(self, features: Floats) -> Floats:
        rows = 2 * np.arcsinh((features - self.centre) / (2 * self.spread))
        return rows if self.basis is None else rows @ self.basis

    def _near(self, rows: Floats) -> Floats:
        return np.exp(_squared(rows, self.landmarks) / -self.reach)


class DistanceRatio:
    """The logarithm of the distance to good rows over that to faults, after a linear `map`."""

    def __init__(self, map: Floats, good: Floats, faults: Floats) -> None:
        self.map = map
        self.good, self.faults = NeighborIndex(good @ map), NeighborIndex(faults @ map)
        self.k = min(_GOOD_NEIGHBORS, len(good) - 1)
        usual, _ = self.good.search_others(np.arange(min(len(good), 300)), self.k, budget=_BUDGET)
        self.floor = 0.1 * float(usual.mean()) + 1e-3

    def scores(self, rows: Floats) -> Floats:
        rows = rows @ self.map
        good = self.good.search(rows, self.k, budget=_BUDGET)[0]
        faults = self.faults.search(rows, min(_FAULT_NEIGHBORS, len(self.faults)))[0]
        return np.log((good.mean(axis=1) + self.floor) / (faults.mean(axis=1) + self.floor))


def _some(rows: Floats, most: int) -> Floats:
    return rows[:: len(rows) // most + 1]


def _scatter(offsets: Floats) -> Floats:
    return offsets.T @ offsets / len(offsets)


def _squared(rows: Floats, others: Floats) -> Floats:
    lengths = np.einsum("ij,ij->i", rows, rows)[:, None] + np.einsum("ij,ij->i", others, others)
    return np.maximum(lengths - 2 * rows @ others.T, 0)


def _whitening(scatter: Floats, shrinkage: float, least: float) -> Floats:
    sizes, axes = np.linalg.eigh(scatter)
    return axes / np.sqrt(sizes + shrinkage * sizes.mean() + least)


def _basis(good: Floats, faults: Floats) -> Floats:
    """Return the main axes of the faults and of the good rows, orthonormal."""
    axes = [
        np.linalg.svd(rows, full_matrices=False)[2][: _MOST_WIDTH // 2] for rows in (faults, good)
    ]
    return np.linalg.qr(np.vstack(axes).T)[0]


def _logistic(rows: Floats, guilty: NDArray[np.bool_], weights: Floats, ridge: float) -> Floats:
    """Return the slopes of a ridge logistic regression, by Newton's method with halved steps."""
    rows = np.column_stack([rows, np.full(len(rows), 10.0)])  # Large, so the ridge spares it.

    def loss(slopes: Floats) -> float:
        odds = rows @ slopes
        return float(
            weights @ (np.logaddexp(0, odds) - guilty * odds) + ridge / 2 * slopes @ slopes
        )

    slopes = np.zeros(rows.shape[1])
    slopes[-1] = np.log(weights[guilty].sum() / weights[~guilty].sum()) / 10
    for _ in range(30):
        chance = (1 + np.tanh(rows @ slopes / 2)) / 2
        gradient = rows.T @ (weights * (chance - guilty)) + ridge * slopes
        scaled = rows * np.sqrt(weights * chance * (1 - chance))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + ridge * np.eye(len(slopes)), gradient)
        if gradient @ step < 1e-3:
            break
        before = loss(slopes)
        while loss(slopes - step) > before:
            step /= 2
        slopes -= step
    return slopes[:-1]
