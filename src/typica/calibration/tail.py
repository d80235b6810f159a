"""How far past the largest good value a new one lies, in nats of surprise."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_WILD_GAP = 6.0  # Nats: an exponential tail leaves such a gap about 1 time in 400.


def tail_size(count: int) -> int:
    """How many of `count` values make up their tail."""
    return max(1, min(count // 2, max(8, int(count**0.5))))


def few(count: int) -> int:
    """How many of `count` good values may be wild without being taken as normal."""
    return 0 if count < 8 else min(3, -(-count // 25))


class Tail(NamedTuple):
    """An exponential tail that starts at `end`, the largest value that is not wild."""

    end: Floats
    scale: Floats
    wild: NDArray[np.intp]


def fit_tail(top: Floats, size: int, least_scale: Any) -> Tail:
    """Fit one tail to each column of `top`, which holds the largest values in falling order.

    Rows beyond the first `size + 1` are the allowance for wild values: those that a wide gap
    parts from the rest are left out of the fit.
    """
    allowance = len(top) - size - 1
    sums = np.cumsum(np.concatenate([np.zeros_like(top[:1]), top - top[-1]]), axis=0)
    scales = (sums[size:-1] - sums[: allowance + 1]) / size - (top[size:] - top[-1])
    scales = np.maximum(scales, least_scale)
    parted = np.ones(scales.shape, bool)
    gaps = top[:allowance] - top[1 : allowance + 1]
    parted[1:] = surprise_beyond(gaps, scales[1:], size) > _WILD_GAP
    wild = allowance - parted[::-1].argmax(axis=0)
    columns = np.arange(top.shape[1])
    return Tail(top[wild, columns], scales[wild, columns], wild)


def surprise_beyond(excess: Any, scale: Any, size: Any) -> Floats:
    """Minus the log of the chance to exceed a tail's end by `excess`, given that it is exceeded.

    The scale comes from only `size` values, so the prediction is Lomax rather than exponential.
    """
    return size * np.log1p(excess / (size * scale))
