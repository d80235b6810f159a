"""How grey pictures of one size become one."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.fusion.blending.transforms import Split
from typica.fusion.common import Floats
from typica.fusion.filters import box_mean

_BLOCK_RADIUS = 3
_TIE = 0.05
_CACHED = 2**15


def equal_weights(pictures: Sequence[Floats]) -> Floats:
    return np.full(len(pictures), 1 / len(pictures), np.float32)


def principal_weights(pictures: Sequence[Floats]) -> Floats:
    """Weigh each picture by its loading on the first principal component."""
    covariance = np.atleast_2d(np.cov([picture.ravel() for picture in pictures], bias=True))
    if not covariance.any():
        return equal_weights(pictures)
    loadings = np.abs(np.linalg.eigh(covariance)[1][:, -1])
    return (loadings / loadings.sum()).astype(np.float32)


def by_bands(split: Callable[[Floats], Split], pictures: Sequence[Floats]) -> Floats:
    """Take each band of detail from where it is strongest, and favour the brighter base."""
    splits = [split(picture) for picture in pictures]
    *details, bases = zip(*(bands for bands, _ in splits), strict=True)
    floor = min(base.min() for base in bases)
    fused = [_weighted(bands, [_energy(band) for band in bands]) for bands in details]
    return splits[0][1]([*fused, _weighted(bases, [base - floor for base in bases])])


def _energy(band: NDArray[Any]) -> Floats:
    return box_mean(np.square(np.abs(band) if np.iscomplexobj(band) else band, dtype=np.float32), 1)


def _weighted(bands: Sequence[NDArray[Any]], strengths: list[Floats]) -> NDArray[Any]:
    """Average by the squares of the strengths, some rows at a time so that they stay in the cache."""
    fused = np.empty_like(bands[0])
    step = max(1, _CACHED // fused.shape[1])
    for start in range(0, len(fused), step):
        rows = slice(start, start + step)
        shares = np.maximum([strength[rows] for strength in strengths], np.float32(1e-30))
        shares /= shares.max(axis=0)
        shares *= shares
        parts = (share * band[rows] for share, band in zip(shares, bands, strict=True))
        np.divide(reduce(np.add, parts), shares.sum(axis=0), out=fused[rows])
    return fused


def by_spatial_frequency(pictures: Sequence[Floats]) -> Floats:
    """Match pictures in pairs; the busier block wins (Li, Kwok and Wang, 2001)."""
    return reduce(_busier, pictures)


def _busier(first: Floats, second: Floats) -> Floats:
    one, other = spatial_frequency(first), spatial_frequency(second)
    votes = np.sign(one - other) * (np.abs(one - other) > _TIE * (one + other))
    majority = np.sign(np.round(box_mean(votes, _BLOCK_RADIUS), 4))
    share = box_mean((majority + 1) / 2, 1)
    return share * first + (1 - share) * second


def spatial_frequency(picture: Floats) -> Floats:
    """The RMS of row and column differences in the block around each pixel."""
    down = np.diff(picture, axis=0, prepend=picture[:1])
    across = np.diff(picture, axis=1, prepend=picture[:, :1])
    return np.sqrt(np.maximum(box_mean(down**2 + across**2, _BLOCK_RADIUS), 0))
