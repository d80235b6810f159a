"""Choosing between the exact fit and the smoothed one."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from typica.base.errors import InputError
from typica.modes.basis import quadrature
from typica.modes.complete import fit_complete
from typica.modes.curves import Curves, Floats
from typica.modes.decomposition import Decomposition
from typica.modes.sample import Sample
from typica.modes.smoothed import fit_smoothed

_GRID_POINTS = 101


@dataclass(frozen=True)
class Wishes:
    """The parameters of `FunctionalModes` that shape a fit."""

    n_components: float | None = None
    smoothing: float | str = "auto"
    scale: bool = False

    def __post_init__(self) -> None:
        wanted, smoothing = self.n_components, self.smoothing
        whole = isinstance(wanted, Integral) and wanted >= 1
        if not (wanted is None or whole or (isinstance(wanted, Real) and 0 < wanted < 1)):
            raise InputError(
                "The number of modes must be a whole number from 1, or a share of the variance "
                f"between 0 and 1, not {wanted!r}."
            )
        if smoothing != "auto" and not (isinstance(smoothing, Real) and 0 < smoothing < np.inf):
            raise InputError(
                f"The smoothing must be 'auto' or a factor above 0, not {smoothing!r}."
            )


def fit_grid(
    values: Floats, axes: list[Floats], channels: int, wishes: Wishes
) -> tuple[Decomposition, Floats]:
    """Return the modes and scores of items on one grid, where NaN is a gap."""
    flat = values.reshape(len(values), -1)
    if wishes.smoothing == "auto" and not np.isnan(np.ones(len(flat)) @ flat).any():
        weights = quadrature(axes, channels)
        return fit_complete(flat, axes, weights, channels, wishes.n_components, wishes.scale)
    return _fit_sample(Sample.on_grid(axes, flat), axes, channels, wishes)


def fit_curves(
    curves: Curves, wishes: Wishes, grid: Floats | None = None
) -> tuple[Decomposition, Floats]:
    """Return the modes on `grid`, by default the curves' own or an even one, and the scores."""
    if len(curves) < 2 or len(curves.times) < 2 or not np.ptp(curves.times):
        raise InputError("Modes need at least 2 curves and 2 different times. Give more data.")
    if curves.shared and (grid is None or np.array_equal(grid, curves.times)):
        return fit_grid(curves.values, [curves.times], curves.channels, wishes)
    if grid is None:
        grid = np.linspace(curves.times.min(), curves.times.max(), _GRID_POINTS)
    return _fit_sample(Sample.of(curves), [grid], curves.channels, wishes)


def _fit_sample(
    sample: Sample, axes: list[Floats], channels: int, wishes: Wishes
) -> tuple[Decomposition, Floats]:
    factor = 1.0 if wishes.smoothing == "auto" else float(wishes.smoothing)
    modes = fit_smoothed(sample, axes, channels, wishes.n_components, wishes.scale, factor)
    return modes, modes.expected_scores(sample)
