"""Gaussian smoothing and shrinking."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from typica.registration.banded import Banded
from typica.registration.sampling import Floats


def smooth(stack: Floats, sigma: float) -> Floats:
    """Blur `(channels, *grid)`; the grid is mirrored at its edges."""
    return shrink(stack, stack.shape[1:], [sigma] * (stack.ndim - 1))


def shrink(stack: Floats, shape: Sequence[int], sigmas: Sequence[float]) -> Floats:
    """Blur, and sample on a grid of `shape` cells that covers the same extent."""
    for axis, (size, sigma) in enumerate(zip(shape, sigmas, strict=True), 1):
        if sigma > 0:
            stack = _gaussian(stack.shape[axis], size, sigma).along(stack, axis)
    return stack


@lru_cache(maxsize=256)
def _gaussian(length: int, size: int, sigma: float) -> Banded:
    return Banded.gaussian((np.arange(size) + 0.5) * length / size - 0.5, sigma, length)
