"""From strangeness to p-values, and from p-values to statements about a batch."""

from typica.calibration.batch import discovery_cutoff, most_by_chance
from typica.calibration.conformal import Calibration, check_rate, folds, items_needed

__all__ = [
    "Calibration",
    "check_rate",
    "discovery_cutoff",
    "folds",
    "items_needed",
    "most_by_chance",
]
