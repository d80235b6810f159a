"""How well an embedding finds items of the same class."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_X_y

from typica.base.kernel import in_threads
from typica.base.neighbors import NeighborIndex
from typica.similarity.tuples import Floats, Positions

Search = Callable[[Positions], NDArray[np.bool_]]
"""From rows to whether each of their nearest other rows, in order, is of their class."""

_BLOCK_CELLS = 200_000


def retrieval_metrics(
    embeddings: ArrayLike, labels: ArrayLike, ks: Sequence[int] = (1, 5, 10)
) -> dict[str, float]:
    """Let each row search all the others by Euclidean distance.

    Returns `recall@k` (a row of its class is among the first k), `r_precision` and `map@r`, where
    r is the number of other rows in its class. Rows alone in their class do not search.

    >>> retrieval_metrics([[0], [1], [5], [9]], ["a", "a", "b", "b"], ks=[2])["recall@2"]
    1.0
    """
    points, labels = check_X_y(embeddings, labels, dtype=np.float64)
    codes = np.unique(labels, return_inverse=True)[1]
    relevant = np.bincount(codes)[codes] - 1
    queries = np.flatnonzero(relevant)
    if not len(queries) or min(ks, default=1) < 1:
        raise ValueError("Retrieval needs a class with 2 rows, and every k must be 1 or more.")
    depth = min(max([relevant.max(), *ks]), len(points) - 1)
    sample = points[:: len(points) // 1000 + 1]
    origin = np.median(sample, axis=0)
    points = (points - origin) / (np.median(np.abs(sample - origin).max(axis=1)) or 1)
    deep, ranks = depth > max(32, len(points) / 100), np.arange(1, depth + 1)
    search = (_by_sorting if deep else _by_index)(points, codes, depth)
    step = max(32, _BLOCK_CELLS // (len(points) if deep else 4 * depth))

    def tally(part: slice) -> Floats:
        totals = np.zeros(len(ks) + 2)
        for start in range(part.start, part.stop, step):
            block = queries[start : min(start + step, part.stop)]
            hits = search(block)
            early = hits * (ranks <= relevant[block, None]) / relevant[block, None]
            totals[:-2] += [hits[:, :k].any(axis=1).sum() for k in ks]
            totals[-2:] += early.sum(), np.sum(early * hits.cumsum(axis=1) / ranks)
        return totals

    means = np.sum(in_threads(tally, len(queries)), axis=0) / len(queries)
    names = [*(f"recall@{k}" for k in ks), "r_precision", "map@r"]
    return dict(zip(names, means.tolist(), strict=True))


def _by_index(points: Floats, codes: Positions, depth: int) -> Search:
    index = NeighborIndex(points)
    return lambda own: codes[index.search_others(own, depth, n_jobs=1)[1]] == codes[own, None]


def _by_sorting(points: Floats, codes: Positions, depth: int) -> Search:
    right = np.vstack([-2 * points.T, np.einsum("ij,ij->i", points, points)])

    def search(own: Positions) -> NDArray[np.bool_]:
        apart = np.column_stack([points[own], np.ones(len(own))]) @ right
        # The last bit of a distance says whose class it is, so no positions need sorting.
        bits = apart.view(np.int64)
        bits &= -2
        bits |= codes[own, None] == codes
        apart[np.arange(len(own)), own] = np.inf
        apart.partition(depth - 1)
        return (np.sort(apart[:, :depth]).view(np.int64) & 1).astype(bool)

    return search
