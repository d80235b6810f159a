"""Filters, on OpenCV."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import require
from typica.fusion.common import Floats

_FLAT = 1e-3


def opencv() -> Any:
    return require("cv2", "images")


def box_mean(values: Floats, radius: int) -> Floats:
    return opencv().blur(values, (2 * radius + 1,) * 2, borderType=opencv().BORDER_REFLECT)


def reduced(values: NDArray[Any], factor: int) -> NDArray[Any]:
    """Average blocks of `factor` pixels each way; a partial block at the far edge is dropped."""
    height, width = (side // factor for side in values.shape[:2])
    whole = values[: height * factor, : width * factor]
    return opencv().resize(whole, (width, height), interpolation=opencv().INTER_AREA)


def for_opencv(pixels: NDArray[Any]) -> NDArray[Any]:
    """Return finite values in a type that every OpenCV filter takes."""
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    return np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)


class GuidedFilter:
    """Smooths a map, but not across the edges of `guide` (He, Sun and Tang, 2013)."""

    def __init__(self, guide: Floats, radius: int) -> None:
        self.guide, self.radius = guide, radius
        self.mean = box_mean(guide, radius)
        self.precision = 1 / (box_mean(guide * guide, radius) - self.mean**2 + np.float32(_FLAT))

    def __call__(self, values: Floats) -> Floats:
        mean = box_mean(values, self.radius)
        slope = (box_mean(values * self.guide, self.radius) - mean * self.mean) * self.precision
        offset = box_mean(mean - slope * self.mean, self.radius)
        return box_mean(slope, self.radius) * self.guide + offset
