"""Entropy and mutual information of plain histograms, in bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def entropy(*images: NDArray[Any], bins: int = 256) -> float:
    """Return the joint entropy; 8-bit values span 0 to 255, and others their own range."""
    codes = np.zeros(images[0].size, np.intp)
    for image in images:
        low, high = (
            (0, 256) if image.dtype == np.uint8 else (float(image.min()), float(image.max()))
        )
        levels = (image.ravel().astype(np.float32) - low) * (bins / (high - low or 1))
        codes = codes * bins + np.minimum(levels.astype(np.intp), bins - 1)
    counts = np.bincount(codes)
    shares = counts[counts > 0] / len(codes)
    return float(shares @ np.log2(1 / shares))


def shared_information(first: NDArray[Any], second: NDArray[Any], bins: int = 256) -> float:
    apart = entropy(first, bins=bins) + entropy(second, bins=bins)
    return apart - entropy(first, second, bins=bins)
