"""Stress digits, as the model reads them off phones."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


def digits(phones: Iterable[str]) -> str:
    return "".join([phone[-1] for phone in phones if phone[-1] in "012" and len(phone) > 1])


def code(pattern: str) -> int:
    """Write a pattern in base 4, its first syllable in the lowest place and no syllable as 0."""
    return sum((int(digit) + 1) << 2 * place for place, digit in enumerate(pattern))


def primary_costs(primaries: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return the cost of no, one and several primary stresses, from each word's number of them.

    It is learned, not forced, so that a lexicon without stress digits works as well.
    """
    counts = np.bincount(np.minimum(primaries, 2), minlength=3) + 0.5
    return np.log(counts.max() / counts)
