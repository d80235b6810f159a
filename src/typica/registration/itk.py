"""Maps in the form that ITK, SimpleITK and ANTs use: from a fixed point to a moving one, in mm."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.io.images import Image, ImageLike, as_image, read_image, write_image
from typica.io.images.image import pixel_grid, size_in_words
from typica.registration.fields import components, linear_field
from typica.registration.sampling import Floats, Matrix

_MM_PER_INCH = 25.4


def itk_affine(image: Image) -> Matrix:
    """Return where ITK puts an image. It ignores map references, and takes dpi for a spacing."""
    if image.format == "array" or image.placement is not None:
        return image.affine
    if image.dpi and image.format in ("JPEG", "TIFF"):
        return pixel_grid(2, [_MM_PER_INCH / dots for dots in image.dpi[::-1]])
    return pixel_grid(image.ndim)


def save_field(field: ArrayLike, start: Image, end: Image, path: PathLike) -> None:
    """Write the displacement from the voxels of `start` to those of `end` as a vector NIfTI."""
    here, there = itk_affine(start), itk_affine(end)
    beyond_headers = components(field) - linear_field(np.linalg.solve(there, here), start.shape)
    vectors = np.tensordot(beyond_headers, there[:-1, :-1].astype(np.float32), (0, 1))
    image = Image(vectors, here)
    if start.placement is None:  # ITK's first axis is the last one of a photo.
        axes = [*range(start.ndim)[::-1], start.ndim]
        image = replace(image, pixels=vectors.transpose(axes), affine=here[:, axes])
    write_image(image, path)


def load_field(path: PathLike, start: ImageLike, end: ImageLike) -> Floats:
    """Read an ITK or ANTs displacement field as voxels, from the grid of `start` to `end`."""
    stored, start, end = read_image(path), as_image(start), as_image(end)
    here, there = itk_affine(start), itk_affine(end)
    vectors = stored.pixels
    if stored.channels == stored.ndim and start.placement is None:
        vectors = vectors.transpose([*range(stored.ndim)[::-1], stored.ndim])
    if vectors.shape != (*start.shape, start.ndim):
        raise InputError(
            f"{path}: it holds {size_in_words(vectors.shape)} values, not one displacement for "
            f"each voxel of {start.name}. Give the image on whose grid the field was saved."
        )
    to_voxels = np.linalg.inv(there[:-1, :-1]).astype(np.float32)
    moves = np.tensordot(to_voxels, components(vectors, str(path)), 1)
    moves += linear_field(np.linalg.solve(there, here), start.shape)
    return np.moveaxis(moves, 0, -1)


def save_matrix(matrix: Matrix, start: Image, end: Image, path: PathLike) -> None:
    world = itk_affine(end) @ matrix @ np.linalg.inv(itk_affine(start))
    numbers = " ".join(map(str, [*world[:-1, :-1].ravel(), *world[:-1, -1]]))
    lines = [
        "#Insight Transform File V1.0",
        "#Transform 0",
        f"Transform: AffineTransform_double_{start.ndim}_{start.ndim}",
        f"Parameters: {numbers}",
        "FixedParameters:" + " 0" * start.ndim,
    ]
    with atomic_output(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="ascii")
