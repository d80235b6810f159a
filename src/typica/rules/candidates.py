"""Implicants worth trying, grown on a sample. They are judged and corrected on all rows later."""

import numpy as np

from typica.rules.binning import Coded, Floats, Integers, pack
from typica.rules.scoring import refine
from typica.rules.shadow import shadow_clustering

_SAMPLE_ROWS = 512  # Of each side.
_FROM_NOTHING = 2
_PRICE = 0.02  # Of a condition, as a share of the wanted rows.


def candidates(coded: Coded, gain: Floats, seeds: int, turn: int = 0) -> Integers:
    """Return implicants, one in each row, for rows of positive `gain` against those of negative.

    Each `turn` draws other rows of a large table.
    """
    offset = (0.5 + 0.618034 * turn) % 1
    wanted, each_wanted = _drawn(gain, offset)
    unwanted, each_unwanted = _drawn(-gain, offset)
    if not len(wanted):
        return np.zeros((0, len(coded.ordered)), np.int64)
    sample = pack(coded.codes[np.concatenate([wanted, unwanted])], coded.starts, coded.ordered)
    odds = each_unwanted / each_wanted
    grown = shadow_clustering(sample, len(wanted), odds, seeds)
    found, left = [grown], np.ones(len(wanted))
    # Under noise an implicant without errors is too small to show which columns matter, so more
    # candidates are worked out from no condition down, and from the short stages outwards.
    for _ in range(_FROM_NOTHING):
        found += _refined(sample, np.zeros(len(coded.ordered), np.int64), left, odds)
        left *= ~sample.covers(found[-1])[: len(wanted)]
    if len(wanted) == _SAMPLE_ROWS:
        for stage in grown[np.count_nonzero(grown, axis=1) == 2]:
            found += _refined(sample, stage, np.ones(len(wanted)), odds)
    return np.vstack(found)


def _refined(sample: Coded, start: Integers, wanted: Floats, odds: float) -> list[Integers]:
    """Let both sides weigh the same at first, so that a condition pays before the whole rule does."""
    others, total, found = len(sample.codes) - len(wanted), wanted.sum(), [start]
    even = total / max(others, 1)
    for weight in even, (even * odds) ** 0.5:
        found.append(found[-1].copy())
        gain = np.concatenate([wanted, np.full(others, -weight)])
        refine(*sample, found[-1], gain, max(1.0, _PRICE * total))
    return found[1:]


def _drawn(gain: Floats, offset: float) -> tuple[Integers, float]:
    """Draw rows in proportion to their positive gain; also return the gain that each stands for."""
    rows = np.flatnonzero(gain > 0)
    if not len(rows):
        return rows, 1.0
    ends = np.cumsum(gain[rows])
    count = int(min(_SAMPLE_ROWS, ends[-1] / gain[rows].min() + 0.5))
    step = ends[-1] / count
    return rows[np.searchsorted(ends, (np.arange(count) + offset) * step)], step
