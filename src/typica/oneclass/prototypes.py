"""What the detectors that keep a few prototypes of the good rows have in common."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from typica.base.kernel import kernel
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand_count, seed_of
from typica.oneclass.tiles import Tiles, frame_of

_MOST_BY_DEFAULT = 100
_SEEDING_ROWS = 20  # For each prototype.


class PrototypeDetector(OneClassDetector):
    """The score is minus the Euclidean distance to the closest row of `cluster_centers_`."""

    cluster_centers_: Floats
    n_jobs: int | None
    random_state: Any
    _bends_to_odd_rows = True

    def winners(self, X: ArrayLike) -> NDArray[np.int32]:
        """Return the position in `cluster_centers_` of each row's closest prototype."""
        check_is_fitted(self)
        return self._tiles(self._rows(X, reset=False)).closest(self.cluster_centers_)[1]

    def reconstruct(self, X: ArrayLike) -> Floats:
        """Return each row's closest prototype."""
        winners = self.winners(X)
        return self.cluster_centers_[winners]

    def _learn(self, rows: Floats) -> None:
        self.origin_, self.unit_ = frame_of(rows)
        random = np.random.default_rng(seed_of(self.random_state))
        self.cluster_centers_ = self._place(np.require(rows, requirements="W"), random)

    def _place(self, rows: Floats, random: np.random.Generator) -> Floats:
        raise NotImplementedError

    def _strangeness(self, rows: Floats) -> Floats:
        return self._distances(rows, self.cluster_centers_)

    def _distances(self, rows: Floats, prototypes: Floats) -> Floats:
        offsets = prototypes.take(self._tiles(rows).closest(prototypes)[1], axis=0)
        offsets -= rows
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))

    def _tiles(self, rows: Floats) -> Tiles:
        return Tiles(rows, self.origin_, self.unit_, self.n_jobs)


def prototype_count(wished: int | None, rows: Floats) -> int:
    """Return `wished`, by default the square root of the row count, but no more than the rows."""
    if wished is None:
        return min(_MOST_BY_DEFAULT, round(math.sqrt(len(rows))))
    return min(demand_count("n_clusters", wished), len(rows))


def spread_seeds(rows: Floats, count: int, random: np.random.Generator) -> Floats:
    """Draw rows, each in proportion to its squared distance from the earlier ones (k-means++)."""
    sample = rows[random.permutation(len(rows))[: max(2000, _SEEDING_ROWS * count)]]
    return sample[pick_rows(np.ascontiguousarray(sample.T), random.random(count), False)]


def lloyd(
    rows: Floats, tiles: Tiles, centers: Floats, most_steps: int, tolerance: float
) -> tuple[Floats, NDArray[np.int32], float, int]:
    """Return the centres that k-means settles on, each row's centre, the error and the steps."""
    error, steps = math.inf, 0
    while True:
        squared, winners = tiles.closest(centers)
        earlier, error = error, float(squared.sum())
        if steps == most_steps or earlier - error <= tolerance * error:
            return centers, winners, error * tiles.unit**2, steps
        sums, counts = _totals(rows, winners, len(centers))
        centers, steps = sums / np.maximum(counts, 1)[:, None], steps + 1
        if (empty := counts == 0).any():
            centers[empty] = rows[np.argsort(-squared)[: empty.sum()]]


@kernel
def _totals(rows: Floats, winners: NDArray[np.int32], count: int) -> tuple[Floats, Floats]:
    """Return the sum and the number of the rows that each prototype has won."""
    sums, counts = np.zeros((count, rows.shape[1])), np.zeros(count)
    for row in range(len(rows)):
        winner = np.uint64(winners[row])
        counts[winner] += 1
        for c in range(rows.shape[1]):
            sums[winner, c] += rows[row, c]
    return sums, counts


@kernel(fastmath={"contract"}, forceinline=True)
def squared_to(point: Floats, columns: Floats, squared: Floats) -> None:
    """Measure one point against many, which lie column by column, in float64."""
    for j in range(len(squared)):
        squared[j] = 0
    whole = len(columns) // 4 * 4
    for c in range(0, whole, 4):  # Four at a time spares loads and stores.
        p0, p1, p2, p3 = point[c], point[c + 1], point[c + 2], point[c + 3]
        for j in range(len(squared)):
            d0, d1 = columns[c, j] - p0, columns[c + 1, j] - p1
            d2, d3 = columns[c + 2, j] - p2, columns[c + 3, j] - p3
            squared[j] = squared[j] + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
    for c in range(whole, len(columns)):
        value = point[c]
        for j in range(len(squared)):
            squared[j] += (columns[c, j] - value) ** 2


@kernel(fastmath={"contract", "reassoc"})
def pick_rows(columns: Floats, lots: Floats, farthest: bool) -> NDArray[np.intp]:
    """Pick a row for each lot: the farthest from those picked, or a far one by chance."""
    count = columns.shape[1]
    picked, nearest = np.empty(len(lots), np.intp), np.full(count, np.inf)
    squared, point, pick = np.empty(count), np.empty(len(columns)), int(lots[0] * count)
    for turn in range(len(lots)):
        picked[turn] = pick
        for c in range(len(columns)):
            point[c] = columns[c, pick]
        squared_to(point, columns, squared)
        total = 0.0
        for row in range(count):
            nearest[row] = min(nearest[row], squared[row])
            total += nearest[row]
        left, pick = total * lots[(turn + 1) % len(lots)], 0
        if farthest:
            reach = nearest[0]
            for row in range(count):
                if nearest[row] > reach:
                    pick, reach = row, nearest[row]
        else:
            while pick < count - 1 and left >= nearest[pick]:
                left -= nearest[pick]
                pick += 1
    return picked
