"""Bringing every photo to the good photos' scale and brightness range and, on request, their pose."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import require
from typica.io.images import Image

_LEAST_PATCHES, _MOST_PATCHES = 16**2, 96**2


class View(NamedTuple):
    pixels: NDArray[np.uint8]
    """RGB, in whole strides of the backbone."""
    shape: tuple[int, ...]
    """Of the photo as it came."""
    undo: Callable[[Any], Any] | None = None
    """Takes a map over `pixels` back to the photo's own pose."""


class Camera:
    """Photos are scaled to the good ones' usual area, so their sizes may differ; shapes are kept."""

    def __init__(self, sample: Sequence[tuple[int, int]], stride: int) -> None:
        """`sample` holds each photo's area and, if it has 16 bits, its brightest value."""
        areas, peaks = zip(*sample, strict=True)
        self.stride = stride
        self.patches = int(np.clip(np.median(areas) / stride**2, _LEAST_PATCHES, _MOST_PATCHES))
        # Cameras put 10, 12 or 14 bits into 16-bit files.
        self.gain = 2.0 ** (16 - max(max(peaks).bit_length(), 10)) if max(peaks) else 1.0
        self.reference: NDArray[np.uint8] | None = None

    @staticmethod
    def measure(image: Image) -> tuple[int, int]:
        deep = image.pixels.dtype == np.uint16
        return math.prod(image.shape), int(image.pixels.max()) if deep else 0

    def view(self, image: Image) -> View:
        rows, columns = image.shape
        if self.reference is None:
            height = int(np.clip(round(math.sqrt(self.patches * rows / columns)), 1, self.patches))
            size = height * self.stride, max(round(self.patches / height), 1) * self.stride
        else:
            size = self.reference.shape[:2]
        pixels = self.picture(image, size)
        if self.reference is None:
            return View(pixels, image.shape)
        from typica.monitor.images.aligning import align

        aligned, undo = align(pixels, self.reference)
        return View(aligned, image.shape, undo)

    def picture(self, image: Image, size: Sequence[int]) -> NDArray[np.uint8]:
        pixels = resized(self._eight_bits(image), size)
        return np.repeat(pixels[..., None], 3, axis=2) if pixels.ndim == 2 else pixels

    def _eight_bits(self, image: Image) -> NDArray[np.uint8]:
        pixels = image.pixels
        if pixels.dtype == np.uint8 and image.alpha is None and pixels.shape[2:] in ((), (3,)):
            return pixels
        gain = self.gain if pixels.dtype == np.uint16 else 1.0
        return np.rint(np.clip(image.rgb() * (255 * gain), 0, 255)).astype(np.uint8)


def resized(pixels: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    """Resize 8-bit pixels, or a float32 map, smoothly."""
    pillow = require("PIL.Image", "vision")
    smoothing = (
        pillow.Resampling.BICUBIC if pixels.dtype == np.uint8 else pillow.Resampling.BILINEAR
    )
    return np.array(pillow.fromarray(pixels).resize((shape[1], shape[0]), smoothing))
