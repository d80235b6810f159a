"""Where the linear stages begin: the best of several shifts and turns, tried on a coarse grid."""

import itertools
from collections.abc import Iterator

import numpy as np

from typica.registration import linear
from typica.registration.halfway import Halfway, Pyramid, affine_matrix, mapped
from typica.registration.sampling import Matrix
from typica.registration.similarity import Measure, local_correlation, squared_difference

_FINALISTS = 3
_TURN_HANDICAP = 1.1  # A near-symmetric object must match clearly better to be turned around.


def centred(space: Halfway) -> Halfway:
    """Put the centres of the two grids on each other."""
    return _joined(space, [image.extent.mean(axis=0) for image in space.images])


def best_start(space: Halfway, measure: Measure, voxel: float) -> Halfway:
    """Try the headers' own placement, shifts, and turns about the centres of mass."""
    measure = local_correlation if measure is squared_difference else measure
    by_mass = _joined(space, [_centre_of_mass(image, voxel) for image in space.images])
    by_grid = centred(space).regridded(voxel)
    shifted = [space, by_grid, by_mass, _by_phase(by_grid)]
    turned = [by_mass.moved(turn.T, turn) for turn in _half_turns(len(by_grid.cells))]
    finalists = []
    for starts, count, handicap in [(shifted, 2, 1.0), (turned, _FINALISTS, _TURN_HANDICAP)]:
        grids = [start.regridded(voxel) for start in starts]
        for grid in sorted(grids, key=lambda grid: -_score(grid, measure))[:count]:
            grid = linear.refine(grid, measure, "rigid", steps=8, tolerance=0.1)[0].regridded(voxel)
            finalists.append((_score(grid, measure) / handicap, grid))
    return max(finalists, key=lambda finalist: finalist[0])[1]


def _score(space: Halfway, measure: Measure) -> float:
    """The match, discounted for a small overlap, in which chance matches are easy."""
    (first, second), weights = space.pictures(), space.weights()
    return measure(first, second, weights)[0] * float(weights.sum()) ** 0.5


def _joined(space: Halfway, points: list[Matrix]) -> Halfway:
    first, second = (
        affine_matrix(frame[:-1, :-1], point)
        for frame, point in zip(space.to_world, points, strict=True)
    )
    return Halfway(space.images, (first, second), space.voxel)


def _centre_of_mass(image: Pyramid, voxel: float) -> Matrix:
    values, to_index = image.level(voxel)
    rim = np.concatenate([values[0].take([0, -1], axis).ravel() for axis in range(values.ndim - 1)])
    mass = np.abs(values - np.median(rim)).ravel() + 1e-9
    centre = np.indices(values.shape[1:]).reshape(values.ndim - 1, -1) @ mass / mass.sum()
    return mapped(np.linalg.inv(to_index), centre)


def _by_phase(space: Halfway) -> Halfway:
    """Shift by the peak of the phase correlation, which finds far shifts of textured scenes."""
    taper = np.prod(np.meshgrid(*map(np.hanning, space.shape), indexing="ij"), axis=0)
    first, second = (np.fft.fftn((one[0] - one.mean()) * taper) for one in space.pictures())
    cross = second * first.conj()
    surface = np.fft.fftshift(np.fft.ifftn(cross / (np.abs(cross) + 1e-9)).real)
    shift = np.subtract(np.unravel_index(surface.argmax(), surface.shape), space.cells)
    ones = np.ones(len(shift))
    return space.moved(affine_matrix(ones, -shift / 2), affine_matrix(ones, shift / 2))


def _half_turns(ndim: int) -> Iterator[Matrix]:
    degrees = [*range(-165, 0, 15), *range(15, 181, 15)] if ndim == 2 else [-60, -30, 30, 60]
    for plane, angle in itertools.product(itertools.combinations(range(ndim), 2), degrees):
        cos, sin = np.cos(np.radians(angle / 2)), np.sin(np.radians(angle / 2))
        turn = np.eye(ndim + 1)
        turn[np.ix_(plane, plane)] = [[cos, -sin], [sin, cos]]
        yield turn
