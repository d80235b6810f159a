"""What verdicts have taught one group, and how that changes its scores."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats, surprise_beyond
from typica.monitor.table.likeness import VIEWS, Likeness
from typica.oneclass.guarded.fitting import row_hashes
from typica.oneclass.guarded.model import GuardedModel, bounded

# Nats by which plain strangeness is marked down. A fault of a new sort loses no more than this.
_HANDICAP = 1.5
_TAIL_SHARE, _TAIL_REACH = 20, 10
_CHUNK_CELLS = 400_000


@dataclass
class Reviewed:
    """Rows with a verdict."""

    values: Floats
    guilty: NDArray[np.bool_]
    origins: NDArray[np.intp]
    """As `Group.origins`."""
    places: list[str]
    """What the user calls each row."""


@dataclass
class Lessons:
    reviewed: Reviewed
    joined: NDArray[np.bool_]
    """Which of the group's good rows came from a review, and so must never calibrate."""
    slack: Floats
    """How far each value may differ from a dismissed row's for a row to count as the same."""
    likeness: Likeness | None
    held_out: Floats
    """Each view's sorted scores of held-out good rows, shape (`VIEWS`, n_rows)."""
    stand_ins: list[tuple[int, float, float]]
    """Column, a category known only from dismissed rows, and a good one that it is judged as."""
    ordinary: float = 0.0
    """The strangeness of a middling good row."""

    def strangeness(self, model: GuardedModel, values: Floats) -> Floats:
        scores = self._plain(model, values)
        if self.likeness is not None:
            scores = self.combined(scores, self._views(model, values))
        for dismissed in self.reviewed.values[~self.reviewed.guilty]:
            # Guards take a lone far value among the good rows for a slip, so joining is not enough.
            odd = np.flatnonzero(scores > self.ordinary)
            same = np.isclose(values[odd], dismissed, rtol=0, atol=self.slack, equal_nan=True)
            cleared = odd[same.all(axis=1)]
            scores[cleared[~self._confirmed(values[cleared])]] = self.ordinary
        return scores

    def combined(self, plain: Floats, views: Floats) -> Floats:
        """Return the soft maximum of plain strangeness and of its mean with the views."""
        mixed = np.logaddexp(plain - _HANDICAP, self._mean_surprise(plain, views))
        return mixed.astype(np.float32).astype(np.float64)  # As in `GuardedModel`.

    def resemblances(self, model: GuardedModel, values: Floats) -> list[str | None]:
        """Name the nearest confirmed fault for each row whose likeness counts against it."""
        if self.likeness is None:
            return [None] * len(values)
        places = [p for p, g in zip(self.reviewed.places, self.reviewed.guilty, strict=True) if g]
        plain, views = self._plain(model, values), self._views(model, values)
        nearest = self.likeness.nearest_fault(model.encoding.transform(bounded(values)))
        closer = views[:, :2].mean(axis=1) > 0
        decisive = self._mean_surprise(plain, views) > plain
        return [
            places[i] if alike else None
            for i, alike in zip(nearest, closer | decisive, strict=True)
        ]

    def _plain(self, model: GuardedModel, values: Floats) -> Floats:
        scores = model.strangeness(values)
        if self.stand_ins:
            familiar, changed = values.copy(), np.zeros(len(values), bool)
            for column, code, stand_in in self.stand_ins:
                rows = values[:, column] == code
                familiar[rows, column], changed[rows] = stand_in, True
            scores[changed] = np.minimum(scores[changed], model.strangeness(familiar[changed]))
        return scores

    def _confirmed(self, values: Floats) -> NDArray[np.bool_]:
        return np.isin(row_hashes(values), row_hashes(self.reviewed.values[self.reviewed.guilty]))

    def _views(self, model: GuardedModel, values: Floats) -> Floats:
        assert self.likeness is not None
        step = _CHUNK_CELLS // max(len(model.encoding.owners), 200) + 1
        parts = [
            self.likeness.scores(model.encoding.transform(bounded(values[i : i + step])))
            for i in range(0, len(values), step)
        ]
        return np.vstack([np.empty((0, VIEWS)), *parts])

    def _mean_surprise(self, plain: Floats, views: Floats) -> Floats:
        return sum(map(_surprise, self.held_out, views.T), plain) / (VIEWS + 1)


def _surprise(ordered: Floats, scores: Floats) -> Floats:
    """Minus the log of the share of good rows that score as high; smooth over their top 5%."""
    count = len(ordered)
    size = min(max(8, count // _TAIL_SHARE), count // 2)
    start = ordered[-size - 1]
    scale = max(float(np.mean(ordered[-size:] - start)), 0.05 * float(ordered.std()), 1e-3)
    ranked = np.interp(scores, ordered, np.log((count + 1) / (count + 1 - np.arange(count))))
    beyond = surprise_beyond(np.maximum(scores - start, 0), scale, _TAIL_REACH)
    return np.minimum(ranked, math.log((count + 1) / (size + 2))) + beyond
