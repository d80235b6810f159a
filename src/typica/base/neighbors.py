"""Euclidean nearest neighbours, exact or on a budget, in any number of dimensions.

Points are split into leaves of equal size, stored dimension by dimension so that one query is
measured against a whole leaf in vector registers. A query visits leaves in the order of their
centres and skips those whose bounding box is too far. Differences are taken before squaring, so
float32 loses nothing to cancellation, and a query's result never depends on its batch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.bits import trailing_zeros
from typica.base.kernel import aligned, in_threads, kernel

Floats32 = NDArray[np.float32]

_LEAF = 128
_UNROLL = 4
_FAR = 1e15  # Coordinates stop here, so that squared distances fit float32.
_PADDING = 1e17  # Fills the last leaf; farther than any real point.
_EMPTY = np.iinfo(np.int64).max
_ORDERED_VISITS = 12  # An exact search gains little from sorting the leaves beyond these.
_FAST = {"contract", "reassoc"}


class NeighborIndex:
    """An index over `points`, shape (n_points, n_dimensions), which should lie near the origin.

    Examples
    --------
    >>> NeighborIndex(np.array([[0, 0], [3, 4], [9, 9]])).search(np.array([[3, 3]]), k=1)
    (array([[1.]], dtype=float32), array([[1]], dtype=int32))
    """

    def __init__(self, points: NDArray[Any]) -> None:
        padded = _as_padded(points)
        self._arrange(padded, _partition(padded))

    def _arrange(self, points: Floats32, order: NDArray[np.int32]) -> None:
        self.points, self.order = points, order
        self._leaves, self._centres, self._low, self._high = _lay_out(points, order)

    def __getstate__(self) -> dict[str, Any]:
        return {"points": self.points, "order": self.order}

    def __setstate__(self, state: dict[str, Any]) -> None:
        points, order = _as_padded(state["points"]), state["order"].astype(np.int32)
        if not np.array_equal(np.sort(order), np.arange(len(points))):
            raise ValueError("the neighbour index does not match its points")
        self._arrange(points, order)

    def __len__(self) -> int:
        return len(self.points)

    def search(
        self, queries: NDArray[Any], k: int, *, budget: int | None = None, n_jobs: int | None = -1
    ) -> tuple[Floats32, NDArray[np.int32]]:
        """Return distances and indices of the `k` nearest points, nearest first.

        With a `budget`, about that many points are measured for each query, those in the leaves
        nearest to it; without one the search is exact.
        """
        queries = _as_padded(queries)
        if not 1 <= k <= len(self) or queries.shape[1] != self.points.shape[1]:
            raise ValueError(
                f"cannot find {k} neighbours of queries {queries.shape} among {self.points.shape}"
            )
        visits = _ORDERED_VISITS if budget is None else max(budget, k + 2 * _LEAF) // _LEAF
        keys = np.empty((len(queries), k), np.int64)
        tree = (self._leaves, self._centres, self._low, self._high, self.order)

        def work(part: slice) -> None:
            scratch = aligned(_LEAF).reshape(1, _LEAF)
            _search(queries[part], *tree, visits, budget is None, scratch, keys[part])

        in_threads(work, len(queries), n_jobs)
        return np.sqrt((keys >> 32).astype(np.int32).view(np.float32)), keys.astype(np.int32)

    def search_others(
        self, own: NDArray[Any], k: int, *, budget: int | None = None, n_jobs: int | None = -1
    ) -> tuple[Floats32, NDArray[np.int32]]:
        """Search for the index's own points, given by position, leaving each itself out."""
        distances, found = self.search(self.points[own], k + 1, budget=budget, n_jobs=n_jobs)
        others = found != own[:, None]
        others[others.all(axis=1), -1] = False
        return distances[others].reshape(-1, k), found[others].reshape(-1, k)

    def mean_of(self, found: NDArray[np.int32]) -> Floats32:
        """Return the mean point of each row of indices, with zero columns added as in `points`."""
        return _mean_of(self.points, np.ascontiguousarray(found))


def _as_padded(values: NDArray[Any]) -> Floats32:
    count, width = values.shape
    padded = np.zeros((count, -(-width // _UNROLL) * _UNROLL), np.float32)
    np.clip(values, -_FAR, _FAR, out=padded[:, :width], casting="unsafe")
    return padded


def _partition(points: Floats32) -> NDArray[np.int32]:
    """Order the points so that each run of `_LEAF` is compact, by halving along 2-means axes."""
    order = np.arange(len(points), dtype=np.int32)
    pending = [order]
    while pending:
        members = pending.pop()
        if len(members) > _LEAF:
            cut = (-(-len(members) // _LEAF) // 2) * _LEAF
            members[:] = members[np.argpartition(_positions_on_axis(points, members), cut)]
            pending += [members[:cut], members[cut:]]
    return order


@kernel(fastmath=_FAST)
def _positions_on_axis(points: Floats32, members: NDArray[np.int32]) -> Floats32:
    width = points.shape[1]
    step = max(1, len(members) // 96)
    sample = np.empty((len(members) // step, width), np.float32)
    mean = np.zeros(width, np.float32)
    for i in range(len(sample)):
        for c in range(width):
            sample[i, c] = points[members[i * step], c]
            mean[c] += sample[i, c] / np.float32(len(sample))
    axis, pulled = np.empty(width, np.float32), np.empty(width, np.float32)
    farthest, reach = 0, np.float32(0)
    for i in range(len(sample)):
        squared = np.float32(0)
        for c in range(width):
            sample[i, c] -= mean[c]
            squared += sample[i, c] * sample[i, c]
        if squared > reach:
            farthest, reach = i, squared
    for c in range(width):
        axis[c] = sample[farthest, c]
    for _ in range(4):
        for c in range(width):
            pulled[c] = 0
        for i in range(len(sample)):
            along = np.float32(0)
            for c in range(width):
                along += sample[i, c] * axis[c]
            side = np.float32(1 if along > 0 else -1)
            for c in range(width):
                pulled[c] += side * sample[i, c]
        axis, pulled = pulled, axis
    positions = np.empty(len(members), np.float32)
    for i in range(len(members)):
        along = np.float32(0)
        for c in range(width):
            along += points[members[i], c] * axis[c]
        positions[i] = along
    return positions


def _lay_out(points: Floats32, order: NDArray[np.int32]) -> tuple[Floats32, ...]:
    """Return the leaves, their centres (laid out as leaves too) and their bounding boxes."""
    leaves = _in_leaves(points[order])
    low, high, centres = leaves.min(axis=2), leaves.max(axis=2), leaves.mean(axis=2)
    last = leaves[-1, :, : (len(points) - 1) % _LEAF + 1]
    high[-1], centres[-1] = last.max(axis=1), last.mean(axis=1)
    return leaves, _in_leaves(centres), low, high


def _in_leaves(points: Floats32) -> Floats32:
    filled = np.full((-(-len(points) // _LEAF) * _LEAF, points.shape[1]), _PADDING, np.float32)
    filled[: len(points)] = points
    leaves = aligned(filled.size).reshape(-1, points.shape[1], _LEAF)
    leaves[:] = filled.reshape(-1, _LEAF, points.shape[1]).transpose(0, 2, 1)
    return leaves


@kernel(fastmath={"contract"}, forceinline=True)
def _measure(
    queries: Floats32, row: int, leaves: Floats32, leaf: int, squared: Floats32, place: int
) -> None:
    for j in range(_LEAF):
        squared[place, j] = 0
    for block in range(queries.shape[1] // _UNROLL):
        c = np.uint64(block * _UNROLL)
        c1, c2, c3 = c + np.uint64(1), c + np.uint64(2), c + np.uint64(3)
        q0, q1, q2, q3 = queries[row, c], queries[row, c1], queries[row, c2], queries[row, c3]
        for j in range(_LEAF):
            d0, d1 = leaves[leaf, c, j] - q0, leaves[leaf, c1, j] - q1
            d2, d3 = leaves[leaf, c2, j] - q2, leaves[leaf, c3, j] - q3
            squared[place, j] = squared[place, j] + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3


@kernel
def _bound_on_nearest(bits: NDArray[np.int32], k: int) -> np.int32:
    """Return a value that at least `k` of a leaf's distances lie below, and not many more."""
    low, high = bits[0, 0], bits[0, 0]
    for j in range(_LEAF):
        low, high = min(low, bits[0, j]), max(high, bits[0, j])
    high = np.int32(high + 1)
    for _ in range(7):
        middle, below = np.int32(low + (high - low) // 2), np.int32(0)
        for j in range(_LEAF):
            below = np.int32(below + (bits[0, j] < middle))
        low, high = (low, middle) if below >= k else (middle, high)
    return high


@kernel(fastmath=_FAST)
def _search(
    queries: Floats32,
    leaves: Floats32,
    centres: Floats32,
    low: Floats32,
    high: Floats32,
    order: NDArray[np.int32],
    visits: int,
    exact: bool,
    squared: Floats32,
    keys: NDArray[np.int64],
) -> None:
    # Non-negative floats sort as their bits do, so a key is (squared distance, index) in one int.
    k, count = keys.shape[1], len(leaves)
    to_centres = np.empty((len(centres), _LEAF), np.float32)
    turns = to_centres.reshape(-1).view(np.int32)
    bits = squared.view(np.int32)
    gap = np.empty(1, np.float32)
    gap_bits = gap.view(np.int32)
    best = np.empty(k, np.int64)
    leaf_mask, done = 1, np.int32(np.iinfo(np.int32).max)
    while leaf_mask < count:
        leaf_mask = 2 * leaf_mask + 1
    for row in range(len(queries)):
        for group in range(len(centres)):
            _measure(queries, row, centres, group, to_centres, group)
        for leaf in range(count):
            turns[leaf] = (turns[leaf] & ~leaf_mask) | leaf
        for i in range(k):
            best[i] = _EMPTY
        for visit in range(min(visits, count) + (count if exact else 0)):
            if visit < min(visits, count):
                turn = done
                for other in range(count):
                    turn = min(turn, turns[other])
                leaf = int(turn & leaf_mask)
            else:
                leaf = visit - min(visits, count)
                if turns[leaf] == done:
                    continue
            turns[leaf] = done
            worst = np.int32(best[k - 1] >> 32)
            outside = np.float32(0)
            for c in range(queries.shape[1]):
                step = max(low[leaf, c] - queries[row, c], np.float32(0))
                step += max(queries[row, c] - high[leaf, c], np.float32(0))
                outside += step * step
            gap[0] = outside
            if gap_bits[0] >= worst:
                continue
            _measure(queries, row, leaves, leaf, squared, 0)
            if visit == 0 and k < _LEAF // 2:
                worst = _bound_on_nearest(bits, k)
            for start in range(0, _LEAF, 64):
                close = np.uint64(0)
                for j in range(64):
                    close |= np.uint64(bits[0, np.uint64(start + j)] < worst) << np.uint64(j)
                while close:
                    j = start + trailing_zeros(close)
                    close &= close - np.uint64(1)
                    if leaf * _LEAF + j < len(order):
                        key = (np.int64(bits[0, j]) << 32) | order[leaf * _LEAF + j]
                        for i in range(k if key < best[k - 1] else 0):
                            best[i], key = min(best[i], key), max(best[i], key)
        for i in range(k):
            keys[row, i] = best[i]


@kernel
def _mean_of(points: Floats32, found: NDArray[np.int32]) -> Floats32:
    means = np.zeros((len(found), points.shape[1]), np.float32)
    for row in range(len(found)):
        for i in range(found.shape[1]):
            for c in range(points.shape[1]):
                means[row, c] += points[found[row, i], c]
        for c in range(points.shape[1]):
            means[row, c] /= np.float32(found.shape[1])
    return means
