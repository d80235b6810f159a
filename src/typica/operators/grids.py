"""Even grids on the unit cube, on which point `i` of `n` lies at `i / n`."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@lru_cache(maxsize=32)
def coordinates(grid: tuple[int, ...], periodic: bool) -> Floats:
    """Return `(*grid, 2 * ndim + 1)`: each point's place, wrapping round if `periodic`, and a 1."""
    places = np.stack(np.meshgrid(*(np.arange(n) / n for n in grid), indexing="ij"), axis=-1)
    if periodic:
        forms = np.cos(2 * np.pi * places), np.sin(2 * np.pi * places)
    else:
        forms = 2 * places - 1, np.sin(np.pi * places)
    return np.concatenate([*forms, np.ones((*grid, 1))], axis=-1)


@lru_cache(maxsize=32)
def interpolation(size: int, new_size: int, periodic: bool) -> Floats:
    """Return the `(new_size, size)` matrix of trigonometric or of cubic-spline interpolation."""
    old, new = np.arange(size) / size, np.arange(new_size) / new_size
    if size == 1:
        return np.ones((new_size, 1))
    if not periodic:
        from scipy.interpolate import CubicSpline

        return CubicSpline(old, np.eye(size), bc_type="natural")(new)
    waves = np.exp(2j * np.pi * np.outer(new, np.fft.fftfreq(size, 1 / size)))
    return np.fft.fft(waves, axis=1).real / size
