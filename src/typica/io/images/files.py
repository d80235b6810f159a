"""Choose the reader or the writer for a name."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.io.images import dicom, nifti, photos, rasters
from typica.io.images.image import Image, decoding, pixel_grid
from typica.io.sources import ending

ImageLike = Image | PathLike | ArrayLike


def read_image(path: PathLike) -> Image:
    """Read a photo, a TIFF stack, a GeoTIFF, a NIfTI file, or a DICOM file or folder."""
    path = os.path.expanduser(path)
    with decoding(path, "an image"):
        if os.path.isdir(path) or dicom.is_dicom(path):
            return dicom.read_dicom(path)
        if ending(path) == ".nii":
            return nifti.read_nifti(path)
        if photos.FORMATS.get(ending(path)) == "TIFF":
            return photos.read_plain_tiff(path) or rasters.read_raster(path)
        return photos.read_photo(path)


def files_among(sources: Iterable[Any]) -> list[PathLike]:
    return [source for source in sources if isinstance(source, str | os.PathLike)]


def as_image(
    source: ImageLike,
    name: str = "the image",
    spacing: Sequence[float] | float | None = None,
    ndim: int | None = None,
) -> Image:
    """Read a file or wrap an array, in which a last axis of at most 4 holds channels.

    `spacing`, in array axis order, replaces that of the source.
    """
    if isinstance(source, str | os.PathLike):
        source = read_image(source)
    image = source if isinstance(source, Image) else _wrapped(np.asarray(source), name, ndim)
    if image.pixels.dtype.kind not in "biuf":
        raise InputError(f"{image.name}: it holds {image.pixels.dtype}. Give real numbers.")
    if spacing is None:
        return image
    sizes = np.asarray(spacing, float)
    if sizes.shape not in ((), (image.ndim,)) or not np.all(np.isfinite(sizes) & (sizes > 0)):
        raise InputError(
            f"{image.name}: a spacing of {spacing} does not fit. Give {image.ndim} positive numbers."
        )
    return replace(image, affine=image.affine * [*sizes / image.spacing, 1], placement=None)


def _wrapped(pixels: Any, name: str, ndim: int | None) -> Image:
    ndim = ndim or pixels.ndim - (pixels.ndim > 2 and pixels.shape[-1] <= 4)
    if ndim not in (2, 3) or pixels.ndim - ndim not in (0, 1) or not pixels.size:
        raise InputError(
            f"{name}: an array of shape {pixels.shape} is not an image. "
            "Give a picture or a volume, with any channels last."
        )
    return Image(pixels, pixel_grid(ndim), name=name)


def lossless_ending(image: Image) -> str:
    """Return the ending of a format that keeps the image's values and geometry."""
    if image.placement is not None or (image.ndim == 3 and image.format != "TIFF"):
        return ".nii.gz"
    if image.format not in ("TIFF", "GeoTIFF") and _objection(image, "PNG") is None:
        return ".png"
    return ".tif" if _objection(image, "TIFF") is None else ".nii.gz"


def check_image_name(path: PathLike) -> str:
    """Return the format that a name asks for."""
    name = os.fspath(path).lower()
    if name.endswith((".nii", ".nii.gz")):
        return "NIfTI"
    if format := photos.FORMATS.get(os.path.splitext(name)[1]):
        return format
    raise InputError(f"{path}: end the name of an image in .png, .jpg, .tif, .nii or .nii.gz.")


def check_format(image: Image, path: PathLike) -> str:
    """Return the format that a name asks for, unless it would lose bit depth or geometry."""
    format = check_image_name(path)
    if lost := _objection(image, format):
        raise InputError(
            f"{path}: {format} cannot hold {lost}. End the name in {lossless_ending(image)}."
        )
    return format


def write_image(image: Image, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Write atomically, and never over an input."""
    if image.pixels.dtype == bool:
        image = replace(image, pixels=image.pixels.astype(np.uint8))
    format = check_format(image, path)
    # Pillow and GDAL encode into memory, since both can miss that a write to disk was cut short.
    with atomic_output(path, [*inputs, *image.files]) as scratch:
        if format == "NIfTI":
            nifti.write_nifti(image, scratch)
        elif format == "TIFF" and (image.format == "GeoTIFF" or image.nodata is not None):
            scratch.write_bytes(rasters.raster_bytes(image))
        else:
            scratch.write_bytes(photos.photo_bytes(image, format))


def _objection(image: Image, format: str) -> str | None:
    dtype = image.pixels.dtype.name
    if image.format == "GeoTIFF" and format != "TIFF":
        return "a map's reference system"
    if format == "NIfTI":
        return None
    if image.ndim == 3:
        is_stack = image.placement is None and image.channels == 1
        fits = format == "TIFF" and is_stack and dtype in ("uint8", "uint16", "int32", "float32")
        return None if fits else "this volume"
    if format == "TIFF":
        return None
    if image.channels not in (1, 3):
        return f"{image.channels} bands"
    fits = dtype in ("bool", "uint8") or (dtype, format) == ("uint16", "PNG")
    return None if fits else f"{dtype} values"
