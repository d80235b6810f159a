"""The discrete curvelet transform by wrapping (Candès, Demanet, Donoho and Ying, 2006)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from typica.fusion.blending.transforms import Bands, Split, octaves, rising
from typica.fusion.common import Floats

_RIM = 16


@dataclass(frozen=True)
class _Wedge:
    """A window in frequency, and the small rectangle that its support wraps onto without overlap."""

    places: NDArray[np.intp]
    gains: Floats
    wrapped: tuple[NDArray[np.intp], ...]
    shape: tuple[int, ...]


def curvelet(picture: Floats) -> Split:
    from scipy.fft import fft2, ifft2

    height, width = picture.shape
    # Odd sides have no Nyquist term, so half of the directions describe a real picture exactly.
    padded = np.pad(picture, [(_RIM, _RIM + 1 - side % 2) for side in picture.shape], "symmetric")
    wedges = _wedges(padded.shape, octaves(picture.shape))
    spectrum, bands = fft2(padded, norm="forward").ravel(), []
    for wedge in wedges:
        wrapped = np.zeros(wedge.shape, np.complex64)
        wrapped[wedge.wrapped] = spectrum[wedge.places] * wedge.gains
        bands.append(ifft2(wrapped, norm="forward"))

    def joined(bands: Bands) -> Floats:
        total = np.zeros(padded.size, np.complex64)
        for wedge, band in zip(wedges, bands, strict=True):
            twice = 1 if wedge is wedges[-1] else 2
            total[wedge.places] += twice * wedge.gains * fft2(band, norm="forward")[wedge.wrapped]
        whole = ifft2(total.reshape(padded.shape), norm="forward").real
        return whole[_RIM : _RIM + height, _RIM : _RIM + width]

    return [*bands[:-1], np.ascontiguousarray(bands[-1].real)], joined


@lru_cache(maxsize=2)
def _wedges(shape: tuple[int, ...], scales: int) -> list[_Wedge]:
    rows, columns = np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij", sparse=True)
    radius = np.maximum(abs(rows), abs(columns)).ravel()
    turns = np.arctan2(rows, columns).ravel() / (2 * np.pi)
    wedges, remaining = [], np.ones(radius.size)
    for scale in range(scales):
        high = rising(radius * 6 * 2**scale - 1)
        ring, remaining = remaining * high, remaining * np.sqrt(1 - high**2)
        places = np.flatnonzero(ring > 1e-7)
        count = 8 * 2 ** ((scales - scale) // 2)  # Parabolic: twice as many at every other scale.
        angles = turns[places] * count
        for direction in range(count // 2):
            away = abs((angles - direction + count / 2) % count - count / 2)
            if (near := away < 1).any():
                gains = ring[places[near]] * rising(1 - away[near])
                wedges.append(_wrapped(places[near], gains, shape))
    places = np.flatnonzero(remaining > 1e-7)
    return [*wedges, _wrapped(places, remaining[places], shape)]


def _wrapped(
    places: NDArray[np.intp], gains: NDArray[np.float64], shape: tuple[int, ...]
) -> _Wedge:
    indices = np.unravel_index(places, shape)
    waves = [(index + n // 2) % n - n // 2 for index, n in zip(indices, shape, strict=True)]
    options = []
    for along in (0, 1):
        lines, across = waves[along] - waves[along].min(), waves[1 - along]
        low, high = np.full(lines.max() + 1, across.max()), np.full(lines.max() + 1, across.min())
        np.minimum.at(low, lines, across)
        np.maximum.at(high, lines, across)
        options.append((len(low), int((high - low).max()) + 1)[:: 1 - 2 * along])
    small = min(options, key=lambda sides: sides[0] * sides[1])
    wrapped = tuple(wave % side for wave, side in zip(waves, small, strict=True))
    return _Wedge(places, gains.astype(np.float32), wrapped, small)
