"""How far two maps are from undoing each other (Christensen and Johnson, 2001)."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from typica.base.errors import InputError
from typica.base.kernel import kernel
from typica.registration.fields import components, lands_inside
from typica.registration.sampling import Floats, as_volumes, compose

_ROUNDING = 1e-3  # Voxels by which a point may pass the last voxel centre and still count.


@dataclass(frozen=True)
class ConsistencyError:
    """The distance by which a point misses its start, after going forward and coming back."""

    mean: float
    max: float
    outside: float
    """The share of the region that leaves the other grid, and so has no way back."""
    map: Floats = field(repr=False)
    """The distance for each voxel; NaN outside the region and where there is no way back."""


def inverse_consistency_error(
    forward: ArrayLike,
    inverse: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    spacing: ArrayLike = 1.0,
) -> ConsistencyError:
    """Measure `|forward[x] + inverse[x + forward[x]]|` over `mask`, for any two fields.

    The fields are in voxels, with shape `(*grid, ndim)`; their grids may differ. Distances are
    in voxels of the forward grid, or in the units of its `spacing`. Two zero fields score 0 and
    match nothing, so read this beside a measure of match.

    >>> shift = np.full((8, 8, 2), [0.0, 1.0])
    >>> inverse_consistency_error(shift, -0.75 * shift)
    ConsistencyError(mean=0.25, max=0.25, outside=0.125)
    """
    there, back = _pair(forward, inverse)
    region = np.ones(there.shape[1:], bool) if mask is None else np.asarray(mask) != 0
    if region.shape != there.shape[1:]:
        raise InputError(
            f"mask: its shape is {region.shape}. Give one on the forward grid, {there.shape[1:]}."
        )
    if np.shape(spacing) not in ((), (len(there),)):
        raise InputError(f"spacing: give one number, or {len(there)}.")
    counted = region & lands_inside(there, back.shape[1:], _ROUNDING)
    misses = np.moveaxis(compose(there, back), 0, -1) * np.asarray(spacing, np.float32)
    distances = np.sqrt(np.einsum("...i,...i", misses, misses))
    distances[~counted] = np.nan
    if not counted.any():
        return ConsistencyError(np.nan, np.nan, 1.0, distances)
    found = distances[counted]
    outside = 1 - found.size / int(region.sum())
    return ConsistencyError(float(found.mean()), float(found.max()), outside, distances)


def inverse_consistency_penalty(
    forward: ArrayLike, inverse: ArrayLike
) -> tuple[float, Floats, Floats]:
    """Return the symmetric penalty and its gradients by both fields, to add to your own loss.

    The penalty is the mean squared round-trip error from the one grid plus that from the other.
    """
    there, back = _pair(forward, inverse)
    by_there, by_back = np.zeros_like(there), np.zeros_like(back)
    value = _one_way_penalty(there, back, by_there, by_back)
    value += _one_way_penalty(back, there, by_back, by_there)
    return value, np.moveaxis(by_there, 0, -1), np.moveaxis(by_back, 0, -1)


def make_consistent(
    forward: ArrayLike, inverse: ArrayLike, rounds: int = 2
) -> tuple[Floats, Floats]:
    """Lower the symmetric penalty of two fields; each round takes half the miss off either."""
    there, back = _pair(forward, inverse)
    for _ in range(rounds):
        there, back = _corrected(there, back), _corrected(back, there)
    return np.moveaxis(there, 0, -1), np.moveaxis(back, 0, -1)


def _pair(forward: ArrayLike, inverse: ArrayLike) -> tuple[Floats, Floats]:
    there, back = components(forward, "forward"), components(inverse, "inverse")
    if len(there) != len(back):
        raise InputError(f"The forward field is {len(there)}-D and the inverse is {len(back)}-D.")
    return there, back


def _misses(there: Floats, back: Floats) -> Floats:
    misses = compose(there, back)
    misses *= lands_inside(there, back.shape[1:], _ROUNDING)
    return misses


def _corrected(there: Floats, back: Floats) -> Floats:
    """A Newton step that needs no Jacobian: start from half the miss further back."""
    misses = _misses(there, back)
    misses *= -0.5
    return compose(misses, there)


def _one_way_penalty(there: Floats, back: Floats, by_there: Floats, by_back: Floats) -> float:
    """Return the mean squared miss, and add its gradients to the last two arrays."""
    misses, count = _misses(there, back), there[0].size
    pull = misses * np.float32(2 / count)
    by_there += pull
    _pull_through(*map(as_volumes, (there, back, pull, by_there, by_back)))
    return float(np.square(misses).sum(dtype=float)) / count


@kernel(fastmath={"contract"})
def _pull_through(
    there: Floats, back: Floats, pull: Floats, by_there: Floats, by_back: Floats
) -> None:
    """Differentiate the interpolation of `back` by its values, and by the place that is read."""
    ndim, depth, height, width = there.shape
    for z in range(depth):
        for y in range(height):
            for x in range(width):
                z0, z1, dz = _cell(z + there[0, z, y, x] * (ndim == 3), back.shape[1])
                y0, y1, dy = _cell(y + there[ndim - 2, z, y, x], back.shape[2])
                x0, x1, dx = _cell(x + there[ndim - 1, z, y, x], back.shape[3])
                by_z = by_y = by_x = 0.0
                for corner in range(2**ndim):
                    k, wz, sz = (z1, dz, 1) if corner & 4 else (z0, 1 - dz, -1)
                    j, wy, sy = (y1, dy, 1) if corner & 2 else (y0, 1 - dy, -1)
                    i, wx, sx = (x1, dx, 1) if corner & 1 else (x0, 1 - dx, -1)
                    along = 0.0
                    for axis in range(ndim):
                        along += pull[axis, z, y, x] * back[axis, k, j, i]
                        by_back[axis, k, j, i] += pull[axis, z, y, x] * wz * wy * wx
                    by_z += sz * wy * wx * along
                    by_y += sy * wz * wx * along
                    by_x += sx * wz * wy * along
                by_there[0, z, y, x] += by_z * (ndim == 3)
                by_there[ndim - 2, z, y, x] += by_y
                by_there[ndim - 1, z, y, x] += by_x


@kernel
def _cell(place: float, size: int) -> tuple[int, int, float]:
    """Return the voxels on either side of a place, and the share of the second."""
    place = place if place > 0 else 0.0  # Also keeps NaN from becoming an index.
    place = min(place, size - 1.0)
    low = max(min(int(place), size - 2), 0)
    return low, min(low + 1, size - 1), place - low
