"""What `register` returns: both maps, and what can be done with them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import typica.report as pages
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.io.images import Image, ImageLike
from typica.registration import fields, inputs
from typica.registration.halfway import mapped
from typica.registration.quality import Quality, assess
from typica.registration.sampling import Floats, Matrix


@dataclass(frozen=True, eq=False, repr=False)
class Registration:
    """Two maps that undo each other, as displacements in voxels, in array axis order."""

    fixed: Image
    moving: Image
    forward: Floats
    """Shape `(*fixed.shape, ndim)`: `warped[x] = moving[x + forward[x]]`."""
    inverse: Floats
    """Shape `(*moving.shape, ndim)`: `warped_back[y] = fixed[y + inverse[y]]`."""
    matrix: Matrix
    """The linear stages alone, from an index of the fixed image to one of the moving image."""
    stages: tuple[str, ...]
    metric: str
    fixed_mask: inputs.Mask = None

    @cached_property
    def warped(self) -> NDArray[Any]:
        """The moving image on the fixed grid, in its own type."""
        return self.warp(self.moving)

    @cached_property
    def warped_back(self) -> NDArray[Any]:
        """The fixed image on the moving grid."""
        return self.warp_back(self.fixed)

    @cached_property
    def quality(self) -> Quality:
        return assess(self)

    def warp(self, image: ImageLike, *, labels: bool = False) -> NDArray[Any]:
        """Carry an image or labels from the moving grid to the fixed one."""
        image = inputs.on_grid_of(self.moving, image, "the image to warp")
        return carried(image, self.forward, self.fixed, labels).pixels

    def warp_back(self, image: ImageLike, *, labels: bool = False) -> NDArray[Any]:
        """Carry an image or labels from the fixed grid to the moving one."""
        image = inputs.on_grid_of(self.fixed, image, "the image to warp")
        return carried(image, self.inverse, self.moving, labels).pixels

    def points_to_fixed(self, points: ArrayLike, *, world: bool = False) -> NDArray[np.float64]:
        """Map points `(..., ndim)` of the moving image: array indices, or `world` coordinates."""
        images = (self.moving, self.fixed) if world else None
        return _moved(points, self.inverse, np.linalg.inv(self.matrix), images)

    def points_to_moving(self, points: ArrayLike, *, world: bool = False) -> NDArray[np.float64]:
        """Map points of the fixed image to the moving one."""
        return _moved(
            points, self.forward, self.matrix, (self.fixed, self.moving) if world else None
        )

    def save(self, folder: PathLike) -> None:
        """Write both warped images, both maps in ITK's form, and the report."""
        from typica.registration.folder import Folder

        Folder(folder, self.fixed, self.moving).write(self)

    def page(self, pictures: bool = True) -> pages.Page:
        from typica.registration.page import registration_page

        return registration_page(self, pictures)

    def report(self, path: PathLike) -> None:
        """Write match, folding and consistency, with pictures, as one HTML file."""
        pages.write_page(self.page(), path, [*self.fixed.files, *self.moving.files])

    def __repr__(self) -> str:
        return pages.page_text(self.page(pictures=False))

    def _repr_html_(self) -> str:
        return pages.notebook_html(self.page())


def carried(image: Image, field: Floats, target: Image, labels: bool = False) -> Image:
    """Warp `image` onto the grid of `target`. No-data stays so, and does not bleed into data."""
    lowest = np.min(image.pixels, where=np.isfinite(image.pixels), initial=0)
    fill = image.nodata if image.nodata is not None else 0 if labels else lowest
    pixels = fields.warp(image.pixels, field, labels=labels, fill=fill)
    if image.nodata is not None and not labels and (valid := image.valid()) is not None:
        pixels[fields.warp((~valid).astype(np.float32), field) > 1e-3] = fill
    alpha = None if image.alpha is None else fields.warp(image.alpha, field)
    return replace(target.holding(pixels, image), alpha=alpha)


def _moved(
    points: ArrayLike, field: Floats, matrix: Matrix, images: tuple[Image, Image] | None
) -> NDArray[np.float64]:
    from scipy.ndimage import map_coordinates

    points, ndim = np.asarray(points, float), field.shape[-1]
    if points.shape[-1:] != (ndim,):
        raise InputError(f"The points have shape {points.shape}. Give {ndim} coordinates for each.")
    places = points.reshape(-1, ndim)
    if images:
        places = mapped(np.linalg.inv(images[0].affine), places)
    nearest = places.clip(0, np.array(field.shape[:-1]) - 1)
    moves = [map_coordinates(field[..., k], np.nan_to_num(nearest.T), order=1) for k in range(ndim)]
    # Past the edge of the field, the linear map carries on.
    places = nearest + np.transpose(moves) + (places - nearest) @ matrix[:-1, :-1].T
    return (mapped(images[1].affine, places) if images else places).reshape(points.shape)
