"""Measures of a fused image. Each takes it first, then what it is judged against.

Colour is judged by its BT.601 grey, except by the spectral measures, which take bands last.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from typica.base.errors import InputError
from typica.fusion.pan.resampling import PAN_MTF, Resampler
from typica.io.images import ImageLike, as_image, cast
from typica.io.images.image import size_in_words
from typica.registration import information

__all__ = ["entropy", "ergas", "mutual_information", "qabf", "qnr", "sam", "ssim", "vif"]

Doubles = NDArray[np.float64]
Sources = Sequence[ImageLike] | ImageLike


def entropy(image: ImageLike) -> float:
    """Return the entropy in bits of 256 grey levels.

    >>> entropy([[0, 1], [2, 3]])
    2.0
    """
    return information.entropy(_levels(image))


def mutual_information(fused: ImageLike, sources: Sources) -> float:
    """Return the bits that the fused image shares with each source, added up."""
    result, *others = _alike([_levels(image) for image in (fused, *_listed(sources))])
    return sum(information.shared_information(result, other) for other in others)


def ssim(fused: ImageLike, sources: Sources, data_range: float | None = None) -> float:
    """Return the mean structural similarity to the sources (Wang et al., 2004); 1 is the same.

    `data_range` is 255 for 8 bits, and otherwise the range of the sources.
    """
    result, *others = _greys(fused, sources, data_range)
    scores = []
    for other in others:
        mean, other_mean, variance, other_variance, covariance = _moments(result, other, 1.5, 5)
        light = (2 * mean * other_mean + 2.55**2) / (mean**2 + other_mean**2 + 2.55**2)
        scores.append(
            np.mean(light * (2 * covariance + 7.65**2) / (variance + other_variance + 7.65**2))
        )
    return float(np.mean(scores))


def qabf(fused: ImageLike, sources: Sources) -> float:
    """Return Q_AB/F, the share of the sources' edges that is kept (Xydeas and Petrović, 2000)."""
    (strength, angle), *others = map(_edges, _greys(fused, sources))
    kept, total = 0.0, 0.0
    for own_strength, own_angle in others:
        weaker, stronger = np.minimum(strength, own_strength), np.maximum(strength, own_strength)
        likeness = weaker / np.maximum(stronger, 1e-12)
        agreement = 1 - np.abs(angle - own_angle) / (np.pi / 2)
        quality = 0.9994 / (1 + np.exp(-15 * (likeness - 0.5)))
        quality *= 0.9879 / (1 + np.exp(-22 * (agreement - 0.8)))
        kept, total = kept + np.vdot(quality, own_strength), total + own_strength.sum()
    return float(kept / total) if total else np.nan


def vif(fused: ImageLike, sources: Sources, data_range: float | None = None) -> float:
    """Return the share of the sources' visual information that is kept (Sheikh and Bovik, 2006).

    This is the pixel-domain form on four scales, with a visual noise variance of 2 in 255 levels.
    """
    pictures, kept, total = _greys(fused, sources, data_range), 0.0, 0.0
    for scale, radius in enumerate([8, 4, 2, 1]):
        sigma = (2 * radius + 1) / 5
        if scale:
            halve = (slice(None, None, 2),) * pictures[0].ndim
            pictures = [_windowed(picture, sigma, radius)[halve] for picture in pictures]
        for source in pictures[1:]:
            *_, variance, source_variance, covariance = _moments(pictures[0], source, sigma, radius)
            gain = np.maximum(covariance, 0) / (source_variance + 1e-10)
            noise = np.maximum(variance - gain * covariance, 0)
            kept += np.log1p(gain**2 * source_variance / (noise + 2)).sum()
            total += np.log1p(source_variance / 2).sum()
    return float(kept / total) if total else np.nan


def ergas(fused: ImageLike, reference: ImageLike, ratio: float = 4) -> float:
    """Return the bands' RMS relative error in percent, over the ratio of pixel sizes; 0 is best."""
    result, truth = _spectra(fused, reference)
    relative = ((result - truth) ** 2).mean(axis=0) / truth.mean(axis=0) ** 2
    return float(100 / ratio * np.sqrt(relative.mean()))


def sam(fused: ImageLike, reference: ImageLike) -> float:
    """Return the mean angle in degrees between the pixels' spectra; 0 is best."""
    result, truth = _spectra(fused, reference)
    lengths = np.linalg.norm(result, axis=1) * np.linalg.norm(truth, axis=1)
    cosines = (result * truth).sum(axis=1)[lengths > 0] / lengths[lengths > 0]
    return float(np.degrees(np.arccos(cosines.clip(-1, 1))).mean())


def qnr(fused: ImageLike, pan: ImageLike, ms: ImageLike, block: int = 32) -> float:
    """Return the quality with no reference (Alparone et al., 2008); 1 is best.

    It asks that bands relate to each other, and to `pan`, as they did before sharpening.
    """
    sharp, coarse, (fine, *more) = (np.moveaxis(_bands(one), -1, 0) for one in (fused, ms, pan))
    if more or sharp.shape != (len(coarse), *fine.shape):
        raise InputError(
            "Give a pan of one band, and a fused image of its size with the bands of ms."
        )
    grid = Resampler.nested(coarse.shape[1:], fine.shape)
    low, small = grid.down(fine.astype(np.float32), PAN_MTF), max(2, round(block / grid.ratio))

    def change(after: Sequence[Doubles], before: Sequence[Any]) -> float:
        return abs(_quality_index(after, block) - _quality_index(before, small))

    spectral = list(map(change, combinations(sharp, 2), combinations(coarse, 2))) or [0.0]
    spatial = [change((a, fine), (b, low)) for a, b in zip(sharp, coarse, strict=True)]
    return float((1 - np.mean(spectral)) * (1 - np.mean(spatial)))


def _quality_index(pair: Sequence[Doubles], side: int) -> float:
    """Wang and Bovik's universal index, averaged over blocks that have data and contrast."""
    side = min(side, *pair[0].shape)
    rows, columns = (length // side for length in pair[0].shape)
    one, other = (
        image[: rows * side, : columns * side].reshape(rows, side, columns, side).astype(float)
        for image in pair
    )
    a, b, ab = (values.mean(axis=(1, 3)) for values in (one, other, one * other))
    scale = (one.var(axis=(1, 3)) + other.var(axis=(1, 3))) * (a**2 + b**2)
    scores = (4 * (ab - a * b) * a * b)[scale > 0] / scale[scale > 0]
    return float(scores.mean()) if scores.size else 1.0


def _listed(sources: Any) -> Sequence[ImageLike]:
    if isinstance(sources, list | tuple) and not sources:
        raise InputError("There are no sources to judge by. Give at least one.")
    is_list = isinstance(sources, list | tuple) and np.ndim(sources[0]) != 1
    return sources if is_list else [sources]


def _alike(arrays: list[NDArray[Any]]) -> list[NDArray[Any]]:
    for array in arrays:
        if array.shape != arrays[0].shape:
            sizes = " and ".join(size_in_words(one.shape) for one in (arrays[0], array))
            raise InputError(f"Images of {sizes} cannot be compared. Give them on one grid.")
    return arrays


def _levels(source: ImageLike) -> NDArray[Any]:
    image = as_image(source)
    return cast(image.grey(), np.uint8) if image.pixels.dtype == np.uint8 else image.grey()


def _greys(fused: ImageLike, sources: Sources, data_range: float | None = None) -> list[Doubles]:
    """Return the brightness of each, in units of 1/255 of the range."""
    images = [as_image(image) for image in (fused, *_listed(sources))]
    greys = _alike([image.grey().astype(float) for image in images])
    if data_range is None:
        is_8_bit = all(image.pixels.dtype == np.uint8 for image in images[1:])
        data_range = 255 if is_8_bit else float(np.ptp(greys[1:])) or 1
    return [grey * (255 / data_range) for grey in greys]


def _bands(source: ImageLike) -> Doubles:
    image = as_image(source, ndim=2)
    bands = np.atleast_3d(image.pixels).astype(float)
    if (valid := image.valid()) is not None:
        bands[~valid] = np.nan
    return bands


def _spectra(*images: ImageLike) -> NDArray[np.float64]:
    both = np.array(
        [bands.reshape(-1, bands.shape[-1]) for bands in _alike(list(map(_bands, images)))]
    )
    return both[:, np.isfinite(both).all(axis=(0, 2))]


def _windowed(values: Doubles, sigma: float, radius: int) -> Doubles:
    """Gaussian means, at the places where the whole window fits if there are any."""
    inner = tuple(slice(radius, -radius) if n > 2 * radius else slice(None) for n in values.shape)
    return ndimage.gaussian_filter(values, sigma, radius=radius)[inner]


def _moments(first: Doubles, second: Doubles, sigma: float, radius: int) -> tuple[Doubles, ...]:
    products = (first, second, first * first, second * second, first * second)
    a, b, aa, bb, ab = (_windowed(values, sigma, radius) for values in products)
    return a, b, np.maximum(aa - a * a, 0), np.maximum(bb - b * b, 0), ab - a * b


def _edges(grey: Doubles) -> tuple[Doubles, Doubles]:
    if grey.ndim != 2:
        raise InputError("Q_AB/F is defined for pictures. Give one slice of each volume.")
    down, across = (ndimage.sobel(grey, axis, mode="constant") for axis in (0, 1))
    slope = np.divide(-down, across, out=np.full(grey.shape, np.inf), where=across != 0)
    return np.sqrt(down**2 + across**2), np.arctan(slope)
