"""Displacement fields: in voxels, shape `(*grid, ndim)`, with `warped[x] = moving[x + field[x]]`."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.errors import InputError
from typica.io.images import cast
from typica.registration.sampling import Floats, Matrix, sample

_CACHED = 2**15  # Voxels worked on at a time, so that their slopes stay in the cache.


def components(field: ArrayLike, name: str = "field") -> Floats:
    """Check a user's field, and put its components first."""
    field = np.asarray(field)
    if field.ndim not in (3, 4) or field.shape[-1] != field.ndim - 1 or not field.size:
        raise InputError(
            f"{name}: an array of shape {field.shape} is not a displacement field. "
            "Give shape (rows, columns, 2) or (slices, rows, columns, 3)."
        )
    if not np.isfinite(field).all():
        raise InputError(f"{name}: it holds NaN or infinity. Fill those places in, or mask them.")
    return np.ascontiguousarray(np.moveaxis(field, -1, 0), np.float32)


def coordinates(shape: tuple[int, ...]) -> tuple[Floats, ...]:
    return np.indices(shape, np.float32, sparse=True)


def linear_field(matrix: Matrix, shape: tuple[int, ...]) -> Floats:
    """Return the displacement that a homogeneous matrix gives each voxel."""
    field = np.empty((len(shape), *shape), np.float32)
    moves = (matrix - np.eye(len(matrix)))[:-1].astype(np.float32)
    for component, row in zip(field, moves, strict=True):
        *slow, fastest = (factor * x for factor, x in zip(row, coordinates(shape), strict=False))
        np.add(sum(slow, row[-1]), fastest, out=component)
    return field


def lands_inside(field: Floats, shape: tuple[int, ...], margin: float = 0.5) -> NDArray[np.bool_]:
    """Say which voxels land within `margin` of the voxel centres of a grid."""
    inside = np.ones(field.shape[1:], bool)
    for move, x, size in zip(field, coordinates(field.shape[1:]), shape, strict=True):
        inside &= (move >= -margin - x) & (move < size - 1 + margin - x)
    return inside


def warp(
    image: ArrayLike, field: ArrayLike, *, labels: bool = False, fill: float = 0
) -> NDArray[Any]:
    """Return `image[x + field[x]]` in the image's own type; channels, if any, come last.

    Labels take the nearest voxel; other images are interpolated linearly. Places outside the
    image get `fill`.

    >>> warp([[0, 10, 20]], np.full((1, 3, 2), [0, 0.6])).tolist()
    [[6, 16, 0]]
    """
    image, moves = np.asarray(image), components(field)
    ndim, shape = len(moves), moves.shape[1:]
    if image.ndim - ndim not in (0, 1) or not image.size:
        raise InputError(f"A {ndim}-D field cannot warp an array of shape {image.shape}.")
    if labels or image.dtype == bool:
        nearest = [
            np.floor(x + move + 0.5).clip(0, size - 1).astype(np.intp)
            for x, move, size in zip(coordinates(shape), moves, image.shape, strict=False)
        ]
        warped = image[tuple(nearest)]
    else:
        channels = np.moveaxis(image.reshape(*image.shape[:ndim], -1), -1, 0)
        values = cast(sample(channels, shape, field=moves), image.dtype)
        warped = np.ascontiguousarray(np.moveaxis(values, 0, -1)).reshape(
            shape + image.shape[ndim:]
        )
    warped[~lands_inside(moves, image.shape[:ndim])] = fill
    return warped


def jacobian_determinant(field: ArrayLike) -> Floats:
    """Return the factor by which each voxel's volume changes; at 0 or below, the map folds."""
    moves = components(field)
    if min(moves.shape) < 2:
        raise InputError("field: it has no slopes. Give at least 2 voxels along each axis.")
    volumes = np.empty(moves.shape[1:], np.float32)
    count, step = len(volumes), max(1, _CACHED // volumes[0].size)
    for start in range(0, count, step):
        here = np.arange(start, min(start + step, count))
        before, after = np.maximum(here - 1, 0), np.minimum(here + 1, count - 1)
        gaps = np.expand_dims(after - before, tuple(range(1, volumes.ndim))).astype(np.float32)
        slab = moves[:, start : start + step]
        slopes = [(moves[:, after] - moves[:, before]) / gaps]
        slopes += [np.gradient(slab, axis=axis) for axis in range(2, slab.ndim)]
        for axis, slope in enumerate(slopes):
            slope[axis] += 1
        volumes[start : start + step] = _determinant([list(slope) for slope in slopes])
    return volumes


def _determinant(rows: list[list[Floats]]) -> Any:
    if len(rows) == 1:
        return rows[0][0]
    return sum(
        (-1) ** k * entry * _determinant([row[:k] + row[k + 1 :] for row in rows[1:]])
        for k, entry in enumerate(rows[0])
    )
