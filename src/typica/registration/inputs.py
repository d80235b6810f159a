"""From the user's images and masks to the two pyramids that the stages compare."""

import zlib

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.io.images import Image, ImageLike, as_image
from typica.io.images.image import pixel_grid, size_in_words
from typica.registration.halfway import Pyramid
from typica.registration.sampling import Floats, Matrix

Mask = NDArray[np.bool_] | None

_LEAST_SIDE = 4
_RANGE_SAMPLE = 100_000


def on_grid_of(image: Image, source: ImageLike, name: str) -> Image:
    """Read a mask or labels, which must lie on the grid of `image`."""
    other = as_image(source, name, ndim=image.ndim)
    if other.shape != image.shape:
        raise InputError(
            f"{other.name}: it is {size_in_words(other.shape)}, but {image.name} is "
            f"{size_in_words(image.shape)}. Give both on one grid."
        )
    if other.placement is not None and image.placement is not None:
        between = np.linalg.solve(image.placement, other.placement)
        if not np.allclose(between, np.eye(4), atol=0.05):
            raise InputError(
                f"{other.name}: its header places it differently from {image.name}. "
                "Give both on one grid, in one orientation."
            )
    return other


def region(image: Image, mask: ImageLike | None, name: str) -> Mask:
    """Return where `image` has data and `mask` is not zero; None stands for everywhere."""
    valid = image.valid()
    if mask is not None:
        marked = on_grid_of(image, mask, name).grey() > 0
        valid = marked if valid is None else marked & valid
    if valid is not None and not valid.any():
        raise InputError(f"{image.name}: it is all masked out or without data. Check the mask.")
    return valid


def pyramids(
    images: tuple[Image, Image], masks: tuple[Mask, Mask], same_units: bool
) -> tuple[Pyramid, Pyramid]:
    check_pair(*images)
    greys = [image.grey() for image in images]
    ranges = [_value_range(*each) for each in zip(images, greys, masks, strict=True)]
    if same_units:
        ranges = [(np.min(ranges), np.max(ranges))] * 2
    first, second = (
        Pyramid(_scaled(grey, *limits), mask, affine)
        for affine, grey, limits, mask in zip(placed(*images), greys, ranges, masks, strict=True)
    )
    return first, second


def placed(*images: Image) -> list[Matrix]:
    """Return the affines. A scan or a map, beside a bare picture, is compared pixel for pixel."""
    worlds = {one.world for one in images}
    return [one.affine if len(worlds) == 1 else pixel_grid(one.ndim) for one in images]


def header_map(fixed: Image, moving: Image) -> Matrix:
    """Return the matrix between indices that the headers alone give."""
    return np.linalg.solve(*placed(moving, fixed))


def fingerprint(image: Pyramid) -> tuple[int, ...]:
    """A key that orders two images the same way whichever is called fixed."""
    parts = (image.values, image.shape, image.affine, image.mask)
    return tuple(
        0 if part is None else zlib.crc32(np.ascontiguousarray(part).data) for part in parts
    )


def check_pair(fixed: Image, moving: Image) -> None:
    if fixed.ndim != moving.ndim:
        raise InputError(
            f"{fixed.name} is {fixed.ndim}-D and {moving.name} is {moving.ndim}-D. "
            "Give two pictures or two volumes."
        )
    if fixed.crs and moving.crs and fixed.crs != moving.crs:
        raise InputError(
            f"{fixed.name} and {moving.name} have different reference systems. "
            "Reproject one to the other's first."
        )
    for image in (fixed, moving):
        if min(image.shape) < _LEAST_SIDE:
            raise InputError(
                f"{image.name}: at {size_in_words(image.shape)} it is too small to register. "
                f"It needs {_LEAST_SIDE} pixels or more along each axis."
            )


def _value_range(image: Image, grey: Floats, mask: Mask) -> tuple[float, float]:
    values = grey.ravel() if mask is None else grey[mask]
    lowest, highest = values.min(), values.max()
    if lowest == highest:
        raise InputError(f"{image.name}: it is one flat value, so there is nothing to match.")
    some = values[:: values.size // _RANGE_SAMPLE | 1]
    some = some[some > lowest]  # However large the background, it does not set the range.
    low, high = np.percentile(some, [0.1, 99.9]) if some.size else (lowest, highest)
    low -= min(low - lowest, 0.25 * (high - low))
    return (float(low), float(high)) if low < high else (float(lowest), float(highest))


def _scaled(grey: Floats, low: float, high: float) -> Floats:
    values = np.subtract(grey, np.float32(low), order="C")
    values *= np.float32(1 / (high - low))
    return np.fmin(np.fmax(values, 0, out=values), 1, out=values)  # Also clears NaN.
