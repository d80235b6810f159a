"""Pixels with their place in the world, whatever file they came from."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from typica.base.errors import InputError, MissingExtraError
from typica.base.files import PathLike

MOST_PIXELS = 1_000_000_000  # Of an image that is held in memory.
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601
_CACHED = 2**15  # Pixels converted at a time, so that their floats stay in the cache.


@dataclass(frozen=True, eq=False)
class Image:
    """A picture or a volume. Channels, if there are several, form the last axis of `pixels`."""

    pixels: NDArray[Any]
    affine: NDArray[np.float64]
    """From an array index to the world: LPS millimetres, map units, or a photo's (x, y)."""
    alpha: NDArray[Any] | None = None
    name: str = "the image"
    files: tuple[str, ...] = ()
    format: str = "array"
    """'PNG', 'JPEG', 'TIFF', 'GeoTIFF', 'NIfTI', 'DICOM', ..."""
    crs: Any = None
    dpi: tuple[float, float] | None = None
    placement: NDArray[np.float64] | None = None
    """For medical images, the 4 x 4 matrix to LPS millimetres, which a lone slice has too."""
    nodata: float | None = None
    colour_profile: bytes | None = None
    modality: str = ""
    stored_as: np.dtype[Any] | None = None
    """The file's whole-number type, where its header scales that to other values."""

    @property
    def ndim(self) -> int:
        return len(self.affine) - 1

    @property
    def shape(self) -> tuple[int, ...]:
        """The grid, without channels."""
        return self.pixels.shape[: self.ndim]

    @property
    def channels(self) -> int:
        return math.prod(self.pixels.shape[self.ndim :])

    @property
    def spacing(self) -> NDArray[np.float64]:
        return np.linalg.norm(self.affine[:-1, :-1], axis=0)

    @property
    def world(self) -> str | None:
        """What `affine` refers to, if the file says: 'body' for a scan, 'earth' for a map."""
        return {"NIfTI": "body", "DICOM": "body", "GeoTIFF": "earth"}.get(self.format)

    def valid(self) -> NDArray[np.bool_] | None:
        """Return where there is data (finite, not no-data, not transparent); None for everywhere."""
        bands = self.pixels.reshape(*self.shape, -1)
        tests = [] if self.alpha is None else [self.alpha > 0]
        if bands.dtype.kind == "f" and not np.isfinite(bands).all():
            tests.append(np.isfinite(bands).all(axis=-1))
        if self.nodata is not None:
            tests.append((bands != self.nodata).any(axis=-1))
        valid = np.logical_and.reduce(tests) if tests else None
        return None if valid is None or valid.all() else valid

    def grey(self) -> NDArray[np.float32]:
        """Return the brightness, in the pixels' own units."""
        return luminance(self.pixels, self.ndim)

    def rgb(self, background: float = 1.0) -> NDArray[np.float32]:
        """Return three channels from 0 to 1, laid over a grey `background` where transparent."""
        colours = self.pixels if self.channels == 3 else self.grey()[..., None].repeat(3, axis=-1)
        colours = np.nan_to_num(colours.astype(np.float32) / _white(self.pixels)).clip(0, 1)
        if self.alpha is None:
            return colours
        opacity = self.alpha[..., None].astype(np.float32) / _white(self.alpha)
        return background + opacity * (colours - background)

    def holding(self, pixels: NDArray[Any], source: "Image | None" = None) -> "Image":
        """Return `pixels` on this grid; what their values mean is taken from `source`."""
        meaning = ("nodata", "colour_profile", "modality", "stored_as")
        source = source or Image(pixels, self.affine)
        kept = {field: getattr(source, field) for field in meaning}
        return replace(self, pixels=pixels, alpha=None, **kept)


def _white(pixels: NDArray[Any]) -> float:
    if pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        return float(np.iinfo(pixels.dtype).max)
    return float(np.max(pixels, where=np.isfinite(pixels), initial=1))


def pixel_grid(ndim: int, spacing: Sequence[float] | float = 1.0) -> NDArray[np.float64]:
    """Return the affine of a bare array, whose last axis is x."""
    affine = np.eye(ndim + 1)
    affine[:-1, :-1] = np.eye(ndim)[::-1] * spacing
    return affine


def luminance(pixels: NDArray[Any], ndim: int = 2) -> NDArray[np.float32]:
    """Return BT.601 grey for three channels, and the mean for any other number."""
    if pixels.ndim == ndim:
        return pixels.astype(np.float32, copy=False)
    count = pixels.shape[-1]
    weights = LUMA if count == 3 else np.full(count, 1 / count, np.float32)
    colours = pixels.reshape(-1, count)
    grey = np.empty(len(colours), np.float32)
    for start in range(0, len(grey), _CACHED):
        part = slice(start, start + _CACHED)
        np.matmul(colours[part].astype(np.float32), weights, out=grey[part])
    return grey.reshape(pixels.shape[:-1])


def cast(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Convert to `dtype`, rounding and saturating where that holds whole numbers.

    >>> cast(np.array([-3.0, 1.6, 300.0]), np.uint8).tolist()
    [0, 2, 255]
    """
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return values > 0.5
    if dtype.kind == "f" or values.dtype == dtype:
        return values.astype(dtype, copy=False)
    limits = np.iinfo(dtype.name)
    rounded = np.rint(values, dtype=np.float64 if dtype.itemsize > 2 else np.float32)
    highest = min(limits.max, np.nextafter(float(limits.max + 1), 0))
    return rounded.clip(limits.min, highest, out=rounded).astype(dtype)


def check_size(name: PathLike, shape: Sequence[int]) -> None:
    if min(shape) < 1:
        raise InputError(f"{name}: its header gives it no pixels. Export it again.")
    if math.prod(map(int, shape)) > MOST_PIXELS:
        raise InputError(
            f"{name}: at {size_in_words(shape)} it is past the limit of {MOST_PIXELS:,} pixels. "
            "Crop it or scale it down."
        )


def size_in_words(shape: Sequence[int]) -> str:
    return " x ".join(map(str, shape))


@contextmanager
def decoding(path: PathLike, what: str) -> Iterator[None]:
    """Turn the many errors that decoders raise on a damaged file into one message."""
    try:
        yield
    except (InputError, MissingExtraError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the spelling.") from None
    except Exception as error:
        cause = " ".join(str(error.__cause__ or error).split())[:200]
        raise InputError(
            f"{path}: cannot be read as {what} ({cause}). Copy or export it again."
        ) from error
