"""How well an embedding finds items of the same class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_X_y

_BLOCK_CELLS = 2_000_000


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
    search, ranks = NearestNeighbors(n_neighbors=depth + 1).fit(points), np.arange(1, depth + 1)
    totals = np.zeros(len(ks) + 2)
    for block in np.array_split(queries, len(queries) * depth // _BLOCK_CELLS + 1):
        found = search.kneighbors(points[block], return_distance=False)
        others = found != block[:, None]
        others[others.all(axis=1), -1] = False
        hits = codes[found[others].reshape(-1, depth)] == codes[block, None]
        early = hits * (ranks <= relevant[block, None]) / relevant[block, None]
        totals[:-2] += [hits[:, :k].any(axis=1).sum() for k in ks]
        totals[-2:] += early.sum(), np.sum(early * hits.cumsum(axis=1) / ranks)
    names = [*(f"recall@{k}" for k in ks), "r_precision", "map@r"]
    return dict(zip(names, (totals / len(queries)).tolist(), strict=True))
