"""What the methods need to know of the whole scene, measured once so that tiles agree."""

from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.errors import InputError
from typica.fusion.common import Floats
from typica.fusion.filters import box_mean, opencv
from typica.fusion.pan.scenes import Pair, Tile

USUAL_MTF = 0.3

_PATCH = 96  # Coarse pixels along the side of a surveyed patch.
_MOST_PATCHES = 12
_MOST_RESTORED = 0.5
_MTFS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7)


def finest_detail(picture: Floats) -> Floats:
    return picture - opencv().GaussianBlur(picture, (3, 3), 0)


class Survey:
    """Statistics at the bands' resolution, from patches spread over the scene."""

    def __init__(
        self, pair: Pair, weights: ArrayLike | None, mtf: float | None, deblur: bool
    ) -> None:
        given = np.ones(pair.ms.count) if weights is None else np.asarray(weights, float)
        if given.shape != (pair.ms.count,) or not (given.min() >= 0 and 0 < given.sum() < np.inf):
            raise InputError(
                f"{pair.ms.name}: it has {pair.ms.count} bands. Give as many weights, none negative."
            )
        if mtf is not None and not 0.05 <= mtf <= 0.9:
            raise InputError(f"An MTF gain of {mtf} is out of range. Choose from 0.05 to 0.9.")
        self.pair, self._mtf, self._deblur = pair, mtf, deblur
        self.weights = (given / given.sum()).astype(np.float32)

    @cached_property
    def _patches(self) -> list[tuple[Tile, NDArray[np.bool_]]]:
        side = round(_PATCH * self.pair.ratio)
        starts = [
            np.linspace(
                p.start, max(p.stop - side, p.start), -((p.start - p.stop) // side), dtype=int
            )
            for p in self.pair.covered
        ]
        places, patches = list(product(*starts)), []
        for place in np.random.default_rng(0).permutation(places).tolist():
            if tile := self.pair.patch(place, side):
                usable = np.ones(tile.grid.coarse, bool)
                if tile.valid is not None:
                    share = tile.grid.down(tile.valid.astype(np.float32), USUAL_MTF)
                    usable = share >= 0.95 * share.max()
                patches.append((tile, usable))
            if len(patches) == _MOST_PATCHES:
                break
        return patches

    def _samples(self, mtf: float, detail: bool = False) -> NDArray[np.float64]:
        """Rows of the bands and, last, of the panchromatic image seen at their resolution."""
        parts = []
        for tile, usable in self._patches:
            layers = [*tile.ms, tile.grid.down(tile.pan, mtf)]
            parts.append([(x - box_mean(x, 2) if detail else x)[usable] for x in layers])
        return np.concatenate(parts, axis=1, dtype=float)

    @cached_property
    def mtf(self) -> float:
        """The blur under which the bands best explain the panchromatic image's detail."""
        if self._mtf is not None:
            return self._mtf
        unexplained = []
        for mtf in _MTFS:
            samples = self._samples(mtf, detail=True)
            products = samples @ samples.T
            slopes = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0]
            unexplained.append(1 - slopes @ products[:-1, -1] / (products[-1, -1] or 1))
        is_clear = min(unexplained) < 0.5 and samples.shape[1] > 20 * len(samples)
        return _MTFS[int(np.argmin(unexplained))] if is_clear else USUAL_MTF

    @cached_property
    def samples(self) -> NDArray[np.float64]:
        return self._samples(self.mtf)

    @cached_property
    def means(self) -> Floats:
        return self.samples.mean(axis=1).astype(np.float32)

    @cached_property
    def covariance(self) -> NDArray[np.float64]:
        return np.cov(self.samples, bias=True)

    @cached_property
    def gains(self) -> Floats:
        """Each band's slope against the panchromatic image."""
        return (self.covariance[-1, :-1] / (self.covariance[-1, -1] or 1)).astype(np.float32)

    @cached_property
    def detail_variance(self) -> float:
        return float(self._samples(self.mtf, detail=True)[-1].var())

    @cached_property
    def softness(self) -> float:
        """How much of its finest detail the panchromatic image lacks, up to a limit.

        Its optics blur more for each pixel than the bands' do. Scenes look alike at both scales,
        so it is restored until it is as crisp as its own view through the bands' sensor.
        """
        if not self._deblur:
            return 0.0
        amounts = np.linspace(0, _MOST_RESTORED, 3)
        energies = np.zeros((len(amounts) + 1, 2))
        for tile, _ in self._patches:
            extra = finest_detail(tile.pan)
            views = [tile.pan + float(amount) * extra for amount in amounts]
            for row, view in zip(
                energies, [*views, tile.grid.down(tile.pan, self.mtf)], strict=True
            ):
                fine = finest_detail(view)
                row += np.abs(finest_detail(fine)).mean(), np.abs(fine).mean()
        *crispness, wanted = energies[:, 0] / (energies[:, 1] + 1e-20)
        return float(np.interp(wanted, crispness, amounts))

    @cached_property
    def matching(self) -> tuple[Floats, Floats]:
        """Knots of the map that gives the panchromatic image the intensity's histogram."""
        shares = np.linspace(0.002, 0.998, 33)
        pan = np.quantile(self.samples[-1], shares)
        intensity = np.quantile(self.weights @ self.samples[:-1], shares)
        pan_span, span = np.ptp(pan) or 1, np.ptp(intensity)
        return (
            np.r_[pan[0] - 100 * pan_span, pan, pan[-1] + 100 * pan_span],
            np.r_[intensity[0] - 100 * span, intensity, intensity[-1] + 100 * span],
        )
