"""How far two maps are from undoing each other (Christensen and Johnson, 2001)."""

import itertools
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from typica.base.errors import InputError
from typica.registration.fields import components, coordinates, lands_inside
from typica.registration.sampling import Floats, compose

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
    one, by_there, by_back = _one_way_penalty(there, back)
    other, also_by_back, also_by_there = _one_way_penalty(back, there)
    return (
        one + other,
        np.moveaxis(by_there + also_by_there, 0, -1),
        np.moveaxis(by_back + also_by_back, 0, -1),
    )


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


def _one_way_penalty(there: Floats, back: Floats) -> tuple[float, Floats, Floats]:
    ndim, sizes = len(there), back.shape[1:]
    misses = _misses(there, back).reshape(ndim, -1)
    pull = 2 * misses / misses.shape[1]
    places = (there + np.broadcast_arrays(*coordinates(there.shape[1:]))).reshape(ndim, -1)
    cells = np.floor(places).clip(0, np.array(sizes)[:, None] - 2).astype(int)
    shares = (places - cells).clip(0, 1)
    by_there, by_back = pull.copy(), np.zeros((ndim, back[0].size), np.float32)
    for corner in itertools.product((0, 1), repeat=ndim):
        upper = np.array(corner)[:, None]
        index = np.ravel_multi_index(tuple(cells + upper), sizes, mode="clip")
        weights = np.where(upper, shares, 1 - shares)
        along = (pull * back.reshape(ndim, -1)[:, index]).sum(axis=0)
        for axis in range(ndim):
            by_back[axis] += np.bincount(index, pull[axis] * weights.prod(axis=0), back[0].size)
            slope = (2 * corner[axis] - 1) * np.delete(weights, axis, axis=0).prod(axis=0)
            by_there[axis] += slope * along
    value = float(np.square(misses, dtype=float).sum()) / misses.shape[1]
    return value, by_there.reshape(there.shape), by_back.reshape(back.shape)
