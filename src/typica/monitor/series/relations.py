"""Channels that follow from a few others."""

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.monitor.series.layout import MOST_TERMS

_MOST_LEFT = 0.4  # The share of a channel's variance that its partners may leave unexplained.
_GAIN = 0.75  # Each further partner must cut what is left to this share.
_SAMPLE_ROWS = 10_000


def find_relations(values: Floats) -> list[tuple[list[int], list[float]]]:
    """Return channels and weights, the first of them 1, whose weighted sum stays small.

    Partners are chosen on changes over some rows, since any two levels that drift look related.
    """
    lag = min(64, max(1, len(values) // 50))
    rows = np.arange(lag, len(values), -(-len(values) // _SAMPLE_ROWS))
    if values.shape[1] < 2 or len(rows) < 30:
        return []
    changes = np.nan_to_num(values[rows] - values[rows - lag])
    spreads = np.sqrt((changes**2).mean(axis=0))
    changes /= np.where(spreads > 0, spreads, 1)
    moments = changes.T @ changes / len(rows)
    # What rests on a few large steps, as when a machine starts, is no law of its running.
    moving = (changes != 0).mean(axis=0) > 0.2
    found: dict[frozenset[int], tuple[list[int], list[float]]] = {}
    for channel in np.flatnonzero(moving).tolist():
        partners, left = _partners(moments, channel, moving)
        if left > _MOST_LEFT or frozenset([channel, *partners]) in found:
            continue
        terms = [channel, *partners]
        slopes = np.linalg.solve(moments[np.ix_(partners, partners)], moments[partners, channel])
        levels = values[rows[:, None], terms] / spreads[terms]
        levels = levels[np.isfinite(levels).all(axis=1)]
        if len(levels) < 30:
            continue
        # Levels give sharper slopes, unless drift has bent them.
        levels -= levels.mean(axis=0)
        sharper = np.linalg.lstsq(levels[:, 1:], levels[:, 0])[0]
        if np.mean((changes[:, channel] - changes[:, partners] @ sharper) ** 2) < 1.2 * left:
            slopes = sharper
        weights = -slopes * spreads[channel] / spreads[partners]
        found[frozenset(terms)] = terms, [1.0, *weights.tolist()]
    return list(found.values())


def _partners(moments: Floats, channel: int, allowed: NDArray[np.bool_]) -> tuple[list[int], float]:
    """Choose partners one by one; return them and the share of variance that they leave."""
    shared, own = moments[channel].copy(), moments.diagonal().copy()
    partners: list[int] = []
    directions: list[Floats] = []
    left = 1.0
    while len(partners) < MOST_TERMS - 1 and left > 1e-9:
        gains = np.where(allowed & (own > 1e-6), shared**2 / np.maximum(own, 1e-6), 0)
        gains[channel] = 0
        best = int(gains.argmax())
        if left - gains[best] > _GAIN * left:
            break
        direction = (moments[best] - sum(d * d[best] for d in directions)) / np.sqrt(own[best])
        shared, own = shared - direction * direction[channel], own - direction**2
        left -= gains[best]
        partners.append(best)
        directions.append(direction)
    return partners, max(left, 0.0)
