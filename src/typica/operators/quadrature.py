"""Neighbours within a radius, and the share of the domain that each point stands for."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from typica.base.errors import InputError

_MOST_PAIRS = 200_000_000


def pairs_within(
    queries: NDArray[np.floating], points: NDArray[np.floating], radius: float
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """Return query, point and distance of every pair that lies within `radius`."""
    tree = KDTree(points)
    if len(queries) * len(points) > _MOST_PAIRS:
        sample = queries[:: max(1, len(queries) // 200)]
        if (
            tree.query_ball_point(sample, radius, return_length=True).mean() * len(queries)
            > _MOST_PAIRS
        ):
            raise InputError(
                f"A radius of {radius:g} joins more than the limit of {_MOST_PAIRS:,} pairs of "
                "points. Choose a smaller one."
            )
    others = tree if queries is points else KDTree(queries)
    found = others.sparse_distance_matrix(tree, radius, output_type="ndarray")
    return found["i"].copy(), found["j"].copy(), found["v"]


def taper(distances: NDArray[np.float64], radius: float) -> NDArray[np.float64]:
    """Fade to zero at the radius, so that a point entering the ball makes no jump."""
    return 1 - (distances / radius) ** 2 + 1e-9


def quadrature_weights(points: ArrayLike, cells: ArrayLike | None = None) -> NDArray[np.float64]:
    """Return the volume that each point stands for.

    With `cells`, the corners of a mesh's segments, triangles or tetrahedra, each cell's volume is
    shared among its corners. Without, it is the inverse of the points' local density.

    >>> quadrature_weights([[0, 0], [3, 0], [0, 2]], [[0, 1, 2]]).round(9).tolist()
    [1.0, 1.0, 1.0]
    """
    points = np.asarray(points, np.float64)
    if cells is None:
        ndim, count = points.shape[1], min(max(8, round(len(points) ** 0.35)), len(points) - 1)
        reach = KDTree(points).query(points, [count + 1])[0][:, 0]
        ball = math.pi ** (ndim / 2) / math.gamma(ndim / 2 + 1)
        return np.maximum(ball * reach**ndim / max(count, 1), 1e-30)
    cells = np.asarray(cells)
    edges, corners = points[cells[:, 1:]] - points[cells[:, :1]], cells.shape[1]
    volumes = np.sqrt(np.abs(np.linalg.det(edges @ edges.transpose(0, 2, 1))))
    shares = np.repeat(volumes / math.factorial(corners), corners)
    return np.bincount(cells.ravel(), shares, len(points)).astype(np.float64)
