"""Match, folding and consistency together: each alone can be perfect for a useless map."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from typica.registration.consistency import ConsistencyError, inverse_consistency_error
from typica.registration.fields import components, jacobian_determinant, lands_inside
from typica.registration.information import shared_information
from typica.registration.inputs import header_map
from typica.registration.sampling import Floats, sample

if TYPE_CHECKING:
    from typica.registration.result import Registration

_FOREGROUND = 0.04  # Of the range of values, above the lowest.
_BINS = 32


@dataclass(frozen=True)
class Quality:
    """Figures over the fixed image's foreground. Pairs hold the value before and after."""

    correlation: tuple[float, float]
    information: tuple[float, float]
    """Mutual information in bits, which also suits images of different contrast."""
    overlap: float
    """The share of the foreground that the moving image covers."""
    folded: float
    log_jacobian_sd: float
    round_trip: ConsistencyError
    volume_change: Floats = field(repr=False)
    """The Jacobian determinant of the deformation, without the linear map."""
    unregistered: Floats = field(repr=False)
    """The moving image's brightness on the fixed grid, placed by the headers alone."""


def assess(result: "Registration") -> Quality:
    fixed = np.nan_to_num(result.fixed.grey(), posinf=0, neginf=0)
    moving = np.nan_to_num(result.moving.grey(), posinf=0, neginf=0)[None]
    counted = np.ones(fixed.shape, bool) if result.fixed_mask is None else result.fixed_mask
    values = fixed[counted]
    region = counted & (fixed > values.min() + _FOREGROUND * np.ptp(values))
    moves = components(result.forward)
    before = sample(moving, fixed.shape, header_map(result.fixed, result.moving))[0]
    after = sample(moving, fixed.shape, field=moves)[0]
    covered = lands_inside(moves, result.moving.shape)
    compared = counted & covered if (counted & covered).any() else counted
    volume_change = jacobian_determinant(result.forward) / np.float32(np.linalg.det(result.matrix))
    volumes = volume_change[region]
    pairs = [(fixed[compared], other[compared]) for other in (before, after)]
    return Quality(
        correlation=(_correlation(*pairs[0]), _correlation(*pairs[1])),
        information=(shared_information(*pairs[0], _BINS), shared_information(*pairs[1], _BINS)),
        overlap=float(covered[region].mean()),
        folded=float((volumes <= 0).mean()),
        log_jacobian_sd=float(np.log(volumes.clip(1e-3)).std()),
        round_trip=inverse_consistency_error(result.forward, result.inverse, region),
        volume_change=volume_change,
        unregistered=before,
    )


def _correlation(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0
