"""Multi-scale transforms. Each splits a picture into detail bands and, last, a coarse base.

Each returns the bands and the function that puts bands of those shapes together again.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import require
from typica.fusion.common import Floats
from typica.fusion.filters import opencv

Bands = list[NDArray[Any]]
Split = tuple[Bands, Callable[[Bands], Floats]]

_DILATION = 3 / 2


def octaves(shape: tuple[int, ...]) -> int:
    """Halve until the base is about 16 pixels across."""
    return max(1, round(math.log2(min(shape) / 16)))


def rising(share: NDArray[Any]) -> NDArray[Any]:
    """A smooth step from 0 to 1 whose square and its mirror image's add up to 1 (Meyer)."""
    share = np.clip(share, 0, 1)
    return np.sin(np.pi / 2 * share**2 * (3 - 2 * share))


def laplacian(picture: Floats) -> Split:
    """The pyramid of Burt and Adelson (1983)."""
    cv2, levels = opencv(), [picture]
    for _ in range(octaves(picture.shape)):
        levels.append(cv2.pyrDown(levels[-1]))

    def expanded(coarse: Floats, like: Floats) -> Floats:
        return cv2.pyrUp(coarse, dstsize=like.shape[::-1])

    def joined(bands: Bands) -> Floats:
        total = bands[-1]
        for band in bands[-2::-1]:
            total = band + expanded(total, band)
        return total

    details = [fine - expanded(coarse, fine) for fine, coarse in pairwise(levels)]
    return [*details, levels[-1]], joined


def wavelet(picture: Floats) -> Split:
    """The stationary transform, which does not ring at edges as a decimated one does."""
    pywt, depth = require("pywt", "images"), min(octaves(picture.shape), 4)
    (height, width), rim = picture.shape, 2**depth
    padded = np.pad(picture, [(rim, rim + -side % rim) for side in picture.shape], "symmetric")
    base, *levels = pywt.swt2(padded, "haar", depth, trim_approx=True, norm=True)

    def joined(bands: Bands) -> Floats:
        details = [tuple(bands[k : k + 3]) for k in range(0, 3 * depth, 3)]
        whole = pywt.iswt2([bands[-1], *details], "haar", norm=True)
        return whole[rim : rim + height, rim : rim + width]

    return [*(band for level in levels for band in level), base], joined


def rational(picture: Floats) -> Split:
    """A filter bank whose low-pass is resampled by 2/3, so its scales lie closer than octaves.

    It is a tight frame designed in frequency, as in Bayram and Selesnick (2009); the cosine
    transform mirrors the picture at its edges.
    """
    from scipy.fft import dctn, idctn

    spectrum, bands, filters = dctn(picture, norm="forward"), [], []
    for _ in range(round(octaves(picture.shape) / math.log2(_DILATION))):
        high = [rising(np.arange(n, dtype=np.float32) / n * _DILATION) for n in spectrum.shape]
        rows, columns = ((np.sqrt(1 - gain**2), gain) for gain in high)
        low, *details = (np.outer(row, column) for row in rows for column in columns)
        bands += [idctn(spectrum * gain, norm="forward") for gain in details]
        height, width = (math.ceil(side / _DILATION) for side in spectrum.shape)
        spectrum = (spectrum * low)[:height, :width]
        filters.append((low, details))

    def joined(bands: Bands) -> Floats:
        *remaining, base = bands
        total = dctn(base, norm="forward")
        for low, details in filters[::-1]:
            total = low * np.pad(total, [(0, n) for n in np.subtract(low.shape, total.shape)])
            for gain in details[::-1]:
                total += gain * dctn(remaining.pop(), norm="forward")
        return idctn(total, norm="forward")

    return [*bands, idctn(spectrum, norm="forward")], joined
