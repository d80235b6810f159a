"""Between the coarse grid and the fine one, at any ratio and offset, by banded matrices."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.fusion.common import Floats
from typica.registration.banded import Banded

PAN_MTF = 0.15  # A usual panchromatic sensor's gain at its Nyquist frequency.
_BACK_PROJECTIONS = 5


@dataclass(frozen=True)
class Axis:
    """The centre of coarse pixel `i` lies at fine index `offset + ratio * i`."""

    ratio: float
    offset: float

    def coarse_places(self, count: int) -> NDArray[np.float64]:
        return (np.arange(count) - self.offset) / self.ratio

    def covered(self, fine: int, coarse: int) -> slice:
        """The fine pixels over the coarse ones; a rim narrower than one of those counts too."""
        first, last = self.offset - self.ratio / 2, self.offset + self.ratio * (coarse - 0.5)
        start = 0 if first < self.ratio - 1 else math.ceil(first)
        return slice(start, fine if last > fine - self.ratio else math.ceil(last))

    def under(self, window: slice, coarse: int) -> tuple[slice, "Axis"]:
        """The coarse pixels under a fine window, and the axis between the two windows."""
        first, last = (
            (edge - self.offset) / self.ratio for edge in (window.start, window.stop - 1)
        )
        start = min(max(round(first), 0), coarse - 1)
        stop = max(min(round(last) + 1, coarse), start + 1)
        offset = round(self.offset + self.ratio * start - window.start, 6)
        return slice(start, stop), Axis(self.ratio, offset)


@dataclass(frozen=True)
class Resampler:
    axes: tuple[Axis, Axis]
    fine: tuple[int, ...]
    coarse: tuple[int, ...]

    @classmethod
    def nested(cls, coarse: tuple[int, ...], fine: tuple[int, ...]) -> "Resampler":
        """Two grids with the same extent."""
        rows, columns = (Axis(f / c, (f / c - 1) / 2) for f, c in zip(fine, coarse, strict=True))
        return cls((rows, columns), fine, coarse)

    @property
    def ratio(self) -> float:
        return math.sqrt(self.axes[0].ratio * self.axes[1].ratio)

    def up(self, values: Floats) -> Floats:
        """Interpolate the last two axes by cubic convolution."""
        rows, columns = map(_cubic, self.axes, self.fine, self.coarse)
        return rows.along(columns.along(values, -1), -2)

    def down(self, values: Floats, mtf: float) -> Floats:
        """Look as a sensor does whose Gaussian blur has gain `mtf` at its Nyquist frequency."""
        rows, columns = map(_sensor, self.axes, self.fine, self.coarse, [mtf] * 2)
        return columns.along(rows.along(values, -2), -1)

    def restored(self, values: Floats, mtf: float) -> Floats:
        """Go up so that going down gives `values` again, as back-projection does."""
        rows, columns = map(_back_projection, self.axes, self.fine, self.coarse, [mtf] * 2)
        return self.up(rows @ values @ columns.T)

    def nearest(self, values: NDArray[Any]) -> NDArray[Any]:
        rows, columns = (
            np.floor(axis.coarse_places(fine) + 0.5).clip(0, coarse - 1).astype(int)
            for axis, fine, coarse in zip(self.axes, self.fine, self.coarse, strict=True)
        )
        return values[rows][:, columns]


@lru_cache(maxsize=256)
def _cubic(axis: Axis, fine: int, coarse: int) -> Banded:
    places = axis.coarse_places(fine)[:, None]
    taps = np.floor(places).astype(int) + np.arange(-1, 3)
    gap = np.abs(taps - places)
    near, far = (1.5 * gap - 2.5) * gap**2 + 1, ((2.5 - 0.5 * gap) * gap - 4) * gap + 2
    return Banded(taps, np.where(gap < 1, near, far), coarse)


@lru_cache(maxsize=256)
def _sensor(axis: Axis, fine: int, coarse: int, mtf: float) -> Banded:
    sigma = axis.ratio / math.pi * math.sqrt(-2 * math.log(mtf))
    return Banded.gaussian(axis.offset + axis.ratio * np.arange(coarse), sigma, fine, block=16)


@lru_cache(maxsize=64)
def _back_projection(axis: Axis, fine: int, coarse: int, mtf: float) -> Floats:
    """The sum of the rounds is one small matrix, so none is run at full resolution."""
    identity = np.eye(coarse, dtype=np.float32)
    spread = _cubic(axis, fine, coarse).along(identity, 0)
    lost = identity - _sensor(axis, fine, coarse, mtf).along(spread, 0)
    total = identity
    for _ in range(_BACK_PROJECTIONS):
        total = identity + lost @ total
        total[np.abs(total) < 1e-9] = 0  # Denormal numbers would slow every product.
    return total
