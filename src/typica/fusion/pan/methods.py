"""Each method takes a tile and the survey, and yields the sharpened bands one at a time."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from typica.fusion.common import Floats
from typica.fusion.filters import box_mean, opencv
from typica.fusion.pan.scenes import Tile
from typica.fusion.pan.survey import Survey, finest_detail


def sensor(tile: Tile, survey: Survey) -> Iterator[Floats]:
    """Add the detail that the bands' sensor blurred away, and keep what it did record.

    A band's share of the detail is its local slope against the panchromatic image, drawn
    towards the whole scene's slope where the picture is too flat to tell.
    """
    grid, mtf = tile.grid, survey.mtf
    low = grid.down(tile.pan, mtf)
    detail = low - box_mean(low, 1)
    prior = np.float32(survey.detail_variance + 1e-20)
    evidence = box_mean(detail * detail, 2) + prior
    pan = tile.pan - survey.means[-1]
    pan += survey.softness * finest_detail(tile.pan)
    for band, gain in zip(tile.ms, survey.gains, strict=True):
        slope = (box_mean((band - box_mean(band, 1)) * detail, 2) + prior * gain) / evidence
        result = grid.up(slope)
        result *= pan
        result += grid.restored(band - grid.down(result, mtf), mtf)
        yield result


def average(tile: Tile, survey: Survey) -> Iterator[Floats]:
    half = tile.pan / 2
    return (tile.grid.up(band / 2) + half for band in tile.ms)


def brovey(tile: Tile, survey: Survey) -> Iterator[Floats]:
    """Scale all bands so that their weighted mean is the panchromatic value."""
    intensity = _intensity(tile, survey.weights)
    intensity[intensity <= 0] = np.inf
    factor = np.divide(tile.pan, intensity, out=intensity)
    for band in tile.ms:
        result = tile.grid.up(band)
        result *= factor
        yield result


def ihs(tile: Tile, survey: Survey) -> Iterator[Floats]:
    """Replace the intensity with the panchromatic image, matched to its histogram."""
    matched = np.interp(tile.pan, *survey.matching).astype(np.float32)
    return _injected(tile, matched - _intensity(tile, survey.weights), np.ones(len(tile.ms)))


def pca(tile: Tile, survey: Survey) -> Iterator[Floats]:
    """Replace the first principal component, matching its mean and spread."""
    variances, directions = np.linalg.eigh(survey.covariance[:-1, :-1])
    first = directions[:, -1].astype(np.float32)
    first *= 1 if first @ survey.gains >= 0 else -1
    scale = math.sqrt(max(variances[-1], 0) / (survey.covariance[-1, -1] or 1))
    matched = (tile.pan - survey.means[-1]) * scale + first @ survey.means[:-1]
    return _injected(tile, matched - _intensity(tile, first), first)


def high_pass(tile: Tile, survey: Survey) -> Iterator[Floats]:
    return _injected(tile, tile.pan - box_mean(tile.pan, round(tile.grid.ratio)), survey.gains)


def wavelet(tile: Tile, survey: Survey) -> Iterator[Floats]:
    """Add the finest planes of the undecimated B3-spline ("à trous") transform."""
    low, cv2 = tile.pan, opencv()
    for level in range(max(1, round(math.log2(tile.grid.ratio)))):
        taps = np.zeros(4 * 2**level + 1, np.float32)
        taps[:: 2**level] = np.array([1, 4, 6, 4, 1]) / 16
        low = cv2.sepFilter2D(low, -1, taps, taps, borderType=cv2.BORDER_REFLECT)
    return _injected(tile, tile.pan - low, survey.gains)


def _intensity(tile: Tile, weights: Floats) -> Floats:
    return tile.grid.up(np.tensordot(weights, tile.ms, 1))


def _injected(tile: Tile, detail: Floats, gains: np.ndarray) -> Iterator[Floats]:
    for band, gain in zip(tile.ms, gains, strict=True):
        result = tile.grid.up(band)
        result += float(gain) * detail
        yield result


@dataclass(frozen=True)
class Method:
    bands: Callable[[Tile, Survey], Iterator[Floats]]
    reach: int = 4
    """Coarse pixels around a tile that bear on its result."""


METHODS = {
    "sensor": Method(sensor, reach=16),
    "average": Method(average),
    "brovey": Method(brovey),
    "ihs": Method(ihs),
    "pca": Method(pca),
    "hpf": Method(high_pass),
    "wavelet": Method(wavelet),
}
