"""Small 8-bit pictures for reports."""

import io
from collections.abc import Iterator
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import require
from typica.io.images.image import Image, cast


def to_bytes_range(pixels: NDArray[Any], like: NDArray[Any] | None = None) -> NDArray[np.uint8]:
    """Stretch all but the extremes of `like`, by default the picture itself, over 0 to 255."""
    if pixels.dtype == np.uint8:
        return pixels
    values = np.asarray(pixels if like is None else like, np.float32)
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [0.5, 99.5]) if values.size else (0, 1)
    return cast(np.nan_to_num((pixels - low) * (255 / (high - low or 1))), np.uint8)


def encoded(pixels: NDArray[np.uint8], most_side: int = 900, aspect: float = 1.0) -> bytes:
    """Return a JPEG of grey or RGB `pixels`, each `aspect` times as high as it is wide."""
    pillow = require("PIL.Image", "images")
    size = np.array([pixels.shape[1], pixels.shape[0] * aspect])
    size *= min(most_side, max(size.max(), 400)) / size.max()
    width, height = (max(1, round(side)) for side in size)
    buffer = io.BytesIO()
    pillow.fromarray(pixels).resize((width, height)).save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def middle_slices(
    image: Image, *layers: NDArray[Any]
) -> Iterator[tuple[str, float, list[NDArray[Any]]]]:
    """Yield each view's name, its pixels' aspect, and its cut through layers on the image's grid.

    A picture has one view and a volume three. Scans are turned as radiologists show them.
    """
    directions = image.affine[:-1, :-1] / image.spacing
    order = max(permutations(range(image.ndim)), key=lambda axes: abs(directions[:, axes]).trace())
    backwards = [axis for world, axis in enumerate(order) if directions[world, axis] < 0]
    if image.format == "GeoTIFF":
        order, backwards = (1, 0), []
    is_scan = image.placement is not None
    for across in range(3)[::-1] if image.ndim == 3 else [2]:
        right, down = (axis for world, axis in enumerate(order) if world != across)
        cuts = []
        for layer in layers:
            cut = np.moveaxis(np.flip(layer, tuple(backwards)), [down, right], [0, 1])
            cut = cut[:, :, cut.shape[2] // 2] if image.ndim == 3 else cut
            cuts.append(cut[::-1] if is_scan and across != 2 else cut)
        name = ("Sagittal", "Coronal", "Axial")[across] if is_scan else f"Across {'xyz'[across]}"
        yield name * (image.ndim == 3), image.spacing[down] / image.spacing[right], cuts
