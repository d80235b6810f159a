"""Whether a whole batch has moved, as opposed to holding a few odd rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats
from typica.oneclass.drift.betting import Watch
from typica.oneclass.drift.channels import CHANGES, RELATION

_LEAST_MOVED = 0.1  # Odd rows shift no channel by more than their share of the batch.
_CLEAR_SPLIT = 5.0  # Standard errors.


class Movement(NamedTuple):
    change: str
    columns: list[int]
    tail: float | None
    """Where only the end of the batch has moved, that end's share of the rows."""


def movement(
    good: Floats, new: Floats, places: Floats, categorical: NDArray[np.bool_], doubt: float
) -> Movement | None:
    """Compare shuffled `good` and `new` rows; `places` has each new row's place in its batch.

    The verdict rests on the shuffled rows, so that a batch which is merely sorted has not moved.
    """
    watch = Watch(good, categorical, seed=0)
    if watch.advance(new, doubt, patience=1) is None:
        return None
    channels = watch.channels
    before, after = (below / below[:, -1:] for below in (watch.good, watch.tally(new)))
    moved = np.abs(before - after).max(axis=1)
    if moved.max() < _LEAST_MOVED:
        return None
    # A column that moves by itself also upsets its relations, so it is named first.
    width = len(channels.mean)
    plain = np.r_[:width, channels.sizes.argmax() + np.arange(width)]
    noise = 1.7 * np.sqrt(1 / len(new) + 1 / watch.good[0, -1])
    favoured = np.where(channels.columns[:, 0] >= 0, moved, 0)
    own = moved[plain].max() > max(noise, favoured.max() / 3)
    top = plain[moved[plain].argmax()] if own else favoured.argmax()
    columns = [column for column in dict.fromkeys(channels.columns[top].tolist()) if column >= 0]
    change = channels.changes[top] if own or len(columns) > 1 else RELATION
    grades = channels.grades(new[np.argsort(places)])[:, moved.argmax()].astype(np.intp)
    ranks = (before[moved.argmax(), grades] + before[moved.argmax(), grades + 1]) / 2
    return Movement(CHANGES[change], columns, _moved_tail(ranks - 0.5))


def _moved_tail(offsets: Floats) -> float | None:
    """Return the share of the rows after a clear step away from zero, if there is one."""
    count, sums = len(offsets), np.cumsum(offsets)
    heads = np.arange(1, count)
    early, late = sums[:-1] / heads, (sums[-1] - sums[:-1]) / (count - heads)
    steps = np.abs(late - early) * np.sqrt(12 * heads * (count - heads) / count)
    best = steps.argmax()
    clear = steps[best] > _CLEAR_SPLIT and abs(early[best]) < abs(late[best]) / 3
    return 1 - heads[best] / count if clear else None
