"""The default joint score: a row's distance to good rows, seen in two ways."""

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import in_threads, kernel
from typica.base.neighbors import Floats32, NeighborIndex
from typica.calibration.tail import Floats
from typica.oneclass.guarded.precision import Precision

_CLOSEST, _AROUND = 8, 20
_WEIGHTS = np.array([2, 1]) / 3
_HULL_RIDGE = 0.3
_SHRINKAGE = 0.1
_FLOOR = 0.02
_BEND = 10  # In typical distances from the median: where a column's axis turns logarithmic.
_MOST_REFERENCES = 200_000


class TwoViews:
    """Combines a plain distance with one that knows the local shape of the data.

    The plain view scales columns by their range and measures the distance to the best blend of
    the 8 nearest good rows. The shaped view scales columns by their mean absolute deviation, tames
    their tails with arcsinh, and takes the Mahalanobis length of a row's offset from the mean of
    its 20 neighbours. Their logarithms are standardised and added 2 to 1.
    """

    def fit(self, features: Floats, sample: int, n_jobs: int | None) -> Floats:
        """Learn from shuffled `features`; return leave-one-out scores of the first `sample`."""
        features = features[:_MOST_REFERENCES]
        self._fit_bends(features)
        features = self._bent(features)
        deviation = np.abs(features).mean(axis=0)
        self.deviation = np.where(deviation > 0, deviation, 1.0)
        self.plain, self.shaped = NeighborIndex(features), NeighborIndex(self._tamed(features))
        self.budget = 1024 if len(features) <= 20_000 else 2048
        own, others, width = np.arange(sample), len(features) - 1, features.shape[1]
        self.closest, self.around = min(_CLOSEST, others), min(_AROUND, others)
        _, closest = self.plain.search_others(own, self.closest, budget=self.budget, n_jobs=n_jobs)
        _, around = self.shaped.search_others(own, self.around, budget=self.budget, n_jobs=n_jobs)
        offsets = self._offsets(self.shaped.points[own, :width], around)
        variance = float(np.mean(offsets**2)) or 1.0
        self.shape = Precision(offsets, (_SHRINKAGE + min(width / sample, 1)) * variance)

        plain, _ = self._blend(features[own], closest, n_jobs)
        lengths = np.column_stack([plain, self.shape.lengths(offsets, own=True)])
        # Copies of good rows lie at distance zero; the floor keeps their logarithm in proportion.
        typical = lengths.sum(axis=0) / np.maximum((lengths > 1e-6).sum(axis=0), 1)
        self.floor = np.maximum(_FLOOR * typical, 1e-6)
        logs = np.log(lengths + self.floor)
        self.weights = _WEIGHTS / np.maximum(logs.std(axis=0), 0.02)
        return logs @ self.weights

    def scores(self, features: Floats, n_jobs: int | None) -> Floats:
        """Higher is stranger; minus infinity for a row that good rows repeat exactly."""
        features = self._bent(features)
        distances, closest, offsets = self._look(features, n_jobs)
        plain, _ = self._blend(features, closest, n_jobs)
        scores = np.log(np.column_stack([plain, self.shape.lengths(offsets)]) + self.floor)
        return np.where(distances[:, :2].max(axis=1) == 0, -np.inf, scores @ self.weights)

    def shares(self, features: Floats, n_jobs: int | None) -> Floats:
        """Return each feature's part in its row's score, between 0 and 1."""
        features = self._bent(features)
        _, closest, offsets = self._look(features, n_jobs)
        _, blend = self._blend(features, closest, n_jobs)
        plain = (features - blend[:, : features.shape[1]]) ** 2
        # How much of the squared Mahalanobis length would go if this feature were set free.
        pulled = self.shape.times(offsets)
        shaped = pulled**2 / self.shape.diagonal
        totals = plain.sum(axis=1), np.einsum("ij,ij->i", pulled, offsets)
        plain *= _WEIGHTS[0] / (totals[0][:, None] + 1e-300)
        return plain + _WEIGHTS[1] * shaped / (totals[1][:, None] + 1e-300)

    def nearest(self, features: Floats) -> NDArray[np.int32]:
        return self.plain.search(self._bent(features), 1)[1][:, 0]

    def _look(
        self, features: Floats, n_jobs: int | None
    ) -> tuple[Floats32, NDArray[np.int32], Floats]:
        tamed = self._tamed(features)
        found = self.plain.search(features, self.closest, budget=self.budget, n_jobs=n_jobs)
        _, around = self.shaped.search(tamed, self.around, budget=self.budget, n_jobs=n_jobs)
        return *found, self._offsets(tamed, around)

    def _fit_bends(self, features: Floats) -> None:
        sizes = np.sort(np.abs(features[:2000]), axis=0)
        middle = np.minimum((len(sizes) + (sizes == 0).sum(axis=0)) // 2, len(sizes) - 1)
        typical = sizes[middle, np.arange(sizes.shape[1])]
        self.bend = np.where(typical > 0, _BEND * np.maximum(typical, 1e-9), 1e3)
        ends = np.array([features.min(axis=0), features.max(axis=0)])
        span, bent_span = np.ptp(ends, axis=0), np.ptp(np.arcsinh(ends / self.bend), axis=0)
        self.stretch = np.where(span > 0, span / (bent_span + 1e-300), self.bend)

    def _bent(self, features: Floats) -> Floats:
        """Compress long tails, which would leave the bulk of a column no room; keep its range."""
        return np.arcsinh(features / self.bend) * self.stretch

    def _tamed(self, features: Floats) -> Floats32:
        return np.arcsinh(np.clip(features / self.deviation, -1e30, 1e30).astype(np.float32))

    def _offsets(self, tamed: Floats32, around: NDArray[np.int32]) -> Floats:
        return (tamed - self.shaped.mean_of(around)[:, : tamed.shape[1]]).astype(np.float64)

    def _blend(
        self, features: Floats, closest: NDArray[np.int32], n_jobs: int | None
    ) -> tuple[Floats, Floats32]:
        rows = np.ascontiguousarray(features, np.float32)
        distances, blends = np.empty(len(rows)), np.zeros_like(rows)
        points = self.plain.points
        in_threads(
            lambda part: _best_blend(
                rows[part], points, closest[part], distances[part], blends[part]
            ),
            len(rows),
            n_jobs,
        )
        return distances, blends


@kernel(fastmath={"contract", "reassoc"})
def _best_blend(
    rows: Floats32,
    points: Floats32,
    closest: NDArray[np.int32],
    distances: Floats,
    blends: Floats32,
) -> None:
    # Minimises |sum of w[i] * (neighbour[i] - row)|^2 + ridge * |w|^2 over weights that sum to 1.
    k, width = closest.shape[1], rows.shape[1]
    offsets = np.empty((k, width), np.float32)
    gram, weights = np.empty((k, k)), np.empty(k)
    for row in range(len(rows)):
        trace = 0.0
        for i in range(k):
            for c in range(width):
                offsets[i, c] = points[closest[row, i], c] - rows[row, c]
            for j in range(i + 1):
                dot = np.float32(0)
                for c in range(width):
                    dot += offsets[i, c] * offsets[j, c]
                gram[j, i] = dot
            trace += gram[i, i]
        for i in range(k):
            gram[i, i] += _HULL_RIDGE * trace / k + 1e-30
            weights[i] = 1.0
        for i in range(k):
            for j in range(i + 1, k):
                ratio = gram[i, j] / gram[i, i]
                for m in range(j, k):
                    gram[j, m] -= ratio * gram[i, m]
                weights[j] -= ratio * weights[i]
        total = 0.0
        for i in range(k - 1, -1, -1):
            for j in range(i + 1, k):
                weights[i] -= gram[i, j] * weights[j]
            weights[i] /= gram[i, i]
            total += weights[i]
        distances[row] = np.sqrt(1 / total)
        for i in range(k):
            weight = np.float32(weights[i] / total)
            for c in range(width):
                blends[row, c] += weight * points[closest[row, i], c]
