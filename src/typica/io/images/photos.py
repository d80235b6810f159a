"""PNG, JPEG, TIFF and their like. Pillow does all but 16-bit colour, which it would cut to 8."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, require
from typica.base.files import PathLike
from typica.io.images import rasters
from typica.io.images.image import Image, check_size, decoding, pixel_grid

FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
    ".webp": "WEBP",
}
PHOTO_ENDINGS = frozenset(FORMATS)

_ORIENTATION, _BITS_PER_SAMPLE, _SUBFILE_TYPE = 274, 258, 254
_GEO_TAGS = {33550, 33922, 34264, 34735, 42113}
_SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"lossless": True},
}


def is_photo(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in FORMATS


def read_photo(path: PathLike) -> Image:
    """Read a photo upright and at its own bit depth, as grey `(rows, columns)` or RGB.

    Transparency is set apart in `alpha`. Of several pages, the first is read. A damaged file
    raises `InputError`.
    """
    with decoding(path, "an image"), _opened(path) as file:
        return _photo(path, file, *_page(path, file))


def read_plain_tiff(path: PathLike) -> Image | None:
    """Read a photo, or grey pages as a volume; None if the file needs a raster library."""
    with suppress(_UnknownLayout), _opened(path) as file:
        if not _GEO_TAGS & set(getattr(file, "tag_v2", ())):
            pixels, alpha = _page(path, file)
            if pixels.ndim == 3 or (stack := _stack(path, file)) is None:
                return _photo(path, file, pixels, alpha)
            return Image(stack, pixel_grid(3), None, str(path), (str(path),), "TIFF")
    return None


class _UnknownLayout(InputError):
    pass


@contextmanager
def _opened(path: PathLike) -> Iterator[Any]:
    pillow = require("PIL.Image", "images")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of odd metadata and of large pictures.
        try:
            file = pillow.open(path, formats=sorted(set(FORMATS.values())))
        except pillow.UnidentifiedImageError:
            raise _UnknownLayout(
                f"{path}: this is not a PNG, JPEG, TIFF, BMP or WebP photo, or its header is "
                "damaged. Export it again in one of these formats."
            ) from None
        except pillow.DecompressionBombError:
            raise InputError(
                f"{path}: it is past the limit of {2 * pillow.MAX_IMAGE_PIXELS:,} pixels for a "
                "photo. Crop it or scale it down."
            ) from None
        with file:
            yield file


def _photo(path: PathLike, file: Any, pixels: NDArray[Any], alpha: NDArray[Any] | None) -> Image:
    dpi = file.info.get("dpi")
    return Image(
        pixels,
        pixel_grid(2),
        alpha,
        name=os.fspath(path),
        files=(os.fspath(path),),
        format="JPEG" if file.format == "MPO" else file.format,
        dpi=(float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None,
        colour_profile=None if file.mode in ("CMYK", "LAB") else file.info.get("icc_profile"),
    )


def _page(path: PathLike, file: Any) -> tuple[NDArray[Any], NDArray[Any] | None]:
    if file.mode in ("RGB", "RGBA", "LA") and _is_deep(file):
        pixels = rasters.read_bands(path, file.format)
        has_alpha = file.mode.endswith("A")
        pixels = pixels if has_alpha else pixels[..., :3]
    else:
        file.load()  # This turns a TIFF upright, and clears its tag.
        has_alpha = file.has_transparency_data and not file.mode.startswith("I")
        if file.mode.startswith(("I", "F")):
            pixels = np.asarray(file)
        else:
            mode = ("L" if file.mode in ("1", "L", "LA") else "RGB") + "A" * has_alpha
            pixels = np.asarray(file if file.mode == mode else file.convert(mode))
    pixels = _upright(pixels, file.getexif().get(_ORIENTATION, 1))
    alpha = None
    if has_alpha:
        pixels, alpha = pixels[..., :-1], np.array(pixels[..., -1])
        pixels = pixels[..., 0] if pixels.shape[-1] == 1 else pixels
    return np.array(pixels, pixels.dtype.newbyteorder("="), order="C"), alpha


def _is_deep(file: Any) -> bool:
    if file.format == "TIFF":
        return max(file.tag_v2.get(_BITS_PER_SAMPLE, (8,))) > 8
    return file.format == "PNG" and ";16" in str(file.tile[0].args)


def _upright(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def _stack(path: PathLike, file: Any) -> NDArray[Any] | None:
    if file.format != "TIFF" or file.n_frames == 1:
        return None
    check_size(path, (file.n_frames, *file.size))
    pages = []
    for page in range(file.n_frames):
        file.seek(page)
        if not file.tag_v2.get(_SUBFILE_TYPE, 0) & 1:  # Not a thumbnail.
            pages.append(_page(path, file)[0])
    file.seek(0)
    return np.stack(pages) if len(pages) > 1 else None


def photo_bytes(image: Image, format: str) -> bytes:
    pillow = require("PIL.Image", "images")
    pixels = image.pixels.reshape(image.shape) if image.channels == 1 else image.pixels
    options = _SAVING.get(format, {}) | {"icc_profile": image.colour_profile}
    if image.dpi:
        options["dpi"] = image.dpi
    if image.alpha is not None and image.ndim == 2 and format != "JPEG":
        pixels = np.dstack([pixels, image.alpha])
    is_grey_16 = pixels.dtype == np.uint16 and pixels.ndim == 2
    if image.ndim == 3:
        pixels, *others = pixels
        options |= {"save_all": True, "append_images": list(map(pillow.fromarray, others))}
    elif not (is_grey_16 or (pixels.dtype == np.uint8 and image.channels in (1, 3))):
        return rasters.raster_bytes(image, format)
    pillow.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()
