"""The space halfway between two images, in which both are compared on equal terms."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from typica.registration.sampling import Floats, Matrix, sample
from typica.registration.smoothing import shrink


def affine_matrix(linear: NDArray[np.floating], offset: NDArray[np.floating] | float) -> Matrix:
    """Join a matrix, or the diagonal of one, and an offset in homogeneous form."""
    matrix = np.eye(len(linear) + 1)
    matrix[:-1, :-1] = linear if linear.ndim == 2 else np.diag(linear)
    matrix[:-1, -1] = offset
    return matrix


def mapped(matrix: Matrix, points: NDArray[np.floating]) -> NDArray[np.float64]:
    return points @ matrix[:-1, :-1].T + matrix[:-1, -1]


def corners(low: NDArray[np.floating], high: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.array(list(itertools.product(*zip(low, high, strict=True))))


class Pyramid:
    """One image, with values of about 0 to 1, at any coarseness."""

    def __init__(self, values: Floats, mask: NDArray[np.bool_] | None, affine: Matrix) -> None:
        self.values, self.mask, self.affine = values, mask, affine
        self.shape = np.array(values.shape)
        self.spacing = np.linalg.norm(affine[:-1, :-1], axis=0)
        self._levels: dict[tuple[float, bool], tuple[Floats, Matrix]] = {}

    def level(self, cell: float, weights: bool = False) -> tuple[Floats, Matrix]:
        """Return the values or weights at a cell size, and the matrix from the world to them."""
        if (cell, weights) not in self._levels:
            self._levels[cell, weights] = (self._weights if weights else self._values)(cell)
        return self._levels[cell, weights]

    def _values(self, cell: float) -> tuple[Floats, Matrix]:
        finer = [size for size, weights in self._levels if not weights and size < cell]
        if finer:
            return self._shrunk(*self._levels[max(finer), False], cell)
        return self._shrunk(self.values[None], np.linalg.inv(self.affine), cell)

    def _weights(self, cell: float) -> tuple[Floats, Matrix]:
        if self.mask is None:
            shape, to_index = self._grid(self.shape, np.linalg.inv(self.affine), cell)
            weights = np.ones((1, *shape), np.float32)
        else:
            whole = self.mask[None].astype(np.float32)
            weights, to_index = self._shrunk(whole, np.linalg.inv(self.affine), cell)
        ndim = len(self.shape)
        framed = np.pad(weights, [(0, 0)] + [(1, 1)] * ndim)  # No weight outside the image.
        return framed, affine_matrix(np.ones(ndim), 1) @ to_index

    def _shrunk(self, stack: Floats, to_index: Matrix, cell: float) -> tuple[Floats, Matrix]:
        before = np.array(stack.shape[1:])
        shape, to_index = self._grid(before, to_index, cell)
        sigmas = 0.5 * np.sqrt((before / shape) ** 2 - 1)
        return shrink(stack, shape.tolist(), sigmas.tolist()), to_index

    def _grid(
        self, before: NDArray[np.int_], to_index: Matrix, cell: float
    ) -> tuple[NDArray[np.int_], Matrix]:
        wanted = np.ceil(self.shape * self.spacing / cell - 1e-6).astype(int)
        shape = np.where(1.3 * wanted < before, np.maximum(wanted, 2), before)
        return shape, affine_matrix(shape / before, (shape / before - 1) / 2) @ to_index

    @cached_property
    def content(self) -> NDArray[np.float64]:
        """The world corners of the box outside which the image is flat."""
        varies = self.values != self.values.flat[0]
        axes = range(varies.ndim)
        spans = [np.flatnonzero(varies.any(axis=tuple(set(axes) - {axis}))) for axis in axes]
        low, high = np.array([span[[0, -1]] for span in spans]).T
        return mapped(self.affine, corners(low - 0.5, high + 0.5))

    @cached_property
    def extent(self) -> NDArray[np.float64]:
        return mapped(self.affine, corners(np.full(len(self.shape), -0.5), self.shape - 0.5))


@dataclass(frozen=True)
class Halfway:
    """A grid of cubic voxels, with a linear map into the world of each image.

    Velocities, weights and forces lie on *cells*, which are two voxels wide.
    """

    images: tuple[Pyramid, Pyramid]
    to_world: tuple[Matrix, Matrix]
    voxel: float
    """The side of a voxel in world units, before any scaling that has been found."""
    cells: tuple[int, ...] = ()

    @classmethod
    def between(cls, first: Pyramid, second: Pyramid) -> "Halfway":
        voxel = float(np.exp(np.log([first.spacing, second.spacing]).mean()))
        left, _, right = np.linalg.svd(first.affine[:-1, :-1] / first.spacing)
        frame = affine_matrix(left @ right * voxel, first.affine[:-1, -1])
        return cls((first, second), (frame, frame), voxel)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(2 * count for count in self.cells)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def linear_map(self) -> Matrix:
        """From the first image's world to the second's."""
        return self.to_world[1] @ np.linalg.inv(self.to_world[0])

    def moved(self, first: Matrix, second: Matrix) -> "Halfway":
        to_world = (self.to_world[0] @ first, self.to_world[1] @ second)
        return Halfway(self.images, to_world, self.voxel, self.cells)

    def regridded(self, voxel: float, margin: float = 6.0) -> "Halfway":
        """Lay voxels of another size over the overlap, less what is flat in both images."""
        scale = voxel / self.voxel
        frames = list(zip(self.images, map(np.linalg.inv, self.to_world), strict=True))
        extents = np.array([mapped(back, image.extent) for image, back in frames])
        content = np.concatenate([mapped(back, image.content) for image, back in frames])
        low = np.maximum(extents.min(axis=1).max(axis=0), content.min(axis=0) - margin * scale)
        high = np.minimum(extents.max(axis=1).min(axis=0), content.max(axis=0) + margin * scale)
        cells = np.maximum(np.ceil((high - low) / (2 * scale) - 1e-3), 2).astype(int)
        step = affine_matrix(np.full(len(low), scale), (low + high) / 2 - scale * (cells - 0.5))
        to_world = (self.to_world[0] @ step, self.to_world[1] @ step)
        return Halfway(self.images, to_world, voxel, tuple(cells.tolist()))

    def levels(self, most_voxels: float, least_voxels: float) -> list[float]:
        """Return voxel sizes from coarse to fine, and prepare the images at each."""
        size, ndim = self.regridded(self.voxel).size, len(self.images[0].shape)
        finest = max(0, math.ceil(math.log2(size / most_voxels) / ndim))
        coarsest = max(finest, math.floor(math.log2(size / least_voxels) / ndim))
        voxels = [self.voxel * 2**level for level in range(finest, coarsest + 1)]
        for voxel, image in itertools.product(voxels, self.images):
            image.level(voxel)
        return voxels[::-1]

    @cached_property
    def cell_to_voxel(self) -> Matrix:
        return affine_matrix(np.full(len(self.cells), 2.0), 0.5)

    def pictures(self, fields: tuple[Floats, Floats] | None = None) -> list[Floats]:
        """Return both images on the voxels, each displaced by its field, which is in cells."""
        pictures = []
        for side, image in enumerate(self.images):
            values, to_index = image.level(self.voxel)
            field = fields[side] if fields else None
            pictures.append(sample(values, self.shape, to_index @ self.to_world[side], field, 2))
        return pictures

    def weights(self, fields: tuple[Floats, Floats] | None = None) -> Floats:
        """Return how far each cell lies inside both images and both masks."""
        product = np.ones((1, *self.cells), np.float32)
        for side, image in enumerate(self.images):
            weights, to_index = image.level(2 * self.voxel, weights=True)
            matrix = to_index @ self.to_world[side] @ self.cell_to_voxel
            inside = sample(weights, self.cells, matrix, fields[side] if fields else None)
            # Blur carries what is masked into the cells around it, so those are dropped too.
            product *= inside * inside if image.mask is None else np.maximum(10 * inside - 9, 0)
        return product
