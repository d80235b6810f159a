"""Wald's protocol, with SciPy alone: degrade both inputs, fuse, and compare with the real bands."""

import numpy as np
import rasterio
from scipy.ndimage import gaussian_filter

from typica.fusion import metrics


def scene(data):
    with (
        rasterio.open(data / "fusion/pansharpen/pan.tif") as pan,
        rasterio.open(data / "fusion/pansharpen/ms.tif") as ms,
    ):
        return pan.read(1), np.moveaxis(ms.read(), 0, -1)


def degraded(image, gain):
    blurred = gaussian_filter(
        image.astype(float), 4 / np.pi * np.sqrt(-2 * np.log(gain)), axes=(0, 1)
    )
    return sum(blurred[row::4, column::4] for row in (1, 2) for column in (1, 2)) / 4


def errors(fused, truth):
    inner = np.s_[4:-4, 4:-4]
    return metrics.ergas(fused[inner], truth[inner]), metrics.sam(fused[inner], truth[inner])
