"""Cross-fitting: every good row is scored by a whole model that has not seen it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.calibration import Calibration, folds
from typica.calibration.tail import Floats
from typica.oneclass.guarded.model import GuardedModel, Joint
from typica.oneclass.guarded.views import TwoViews

LEAST_ROWS = 5
SCALE_SAMPLE = 1500
_LEAST_TAIL, _USUAL_TAIL = 0.5, 3.0  # Nats. Models of a handful of rows have long tails.


class Fitted(NamedTuple):
    """A model of all the good rows, and what held-out rows say about its scores."""

    model: GuardedModel
    calibration: Calibration
    used: NDArray[np.intp]
    """Positions of the rows that were learned, in the order that the model holds them."""
    held_out: Floats
    """The strangeness of every input row, from a model that had not seen it."""

    def suspects(self) -> NDArray[np.intp]:
        """Return the good rows that are too strange for a sample of their size, worst first."""
        scores = self.calibration.scores
        fence = max(float(np.quantile(scores, 0.9)) - math.log(10), 0) + math.log(len(scores)) + 4
        found = np.flatnonzero(self.held_out > fence)
        return found[np.argsort(-self.held_out[found], kind="stable")]


def fit_calibrated(
    values: Floats,
    categorical: NDArray[np.bool_],
    *,
    joint: Callable[[], Joint] = TwoViews,
    seed: int | None = 0,
    n_jobs: int | None = -1,
    sampled: NDArray[np.bool_] | None = None,
) -> Fitted:
    """Fit a `GuardedModel` to `values` and calibrate it, encoding and scaling included.

    Where only some rows are `sampled` evenly, the others are learned but calibrate nothing.
    """
    originals = _originals(values, categorical)
    used = np.random.default_rng(seed).permutation(np.unique(originals))
    fair = used if sampled is None or sampled[used].sum() < LEAST_ROWS else used[sampled[used]]
    if len(fair) < len(used):
        used = np.concatenate([fair, np.setdiff1d(used, fair)])
    shuffled, sample = values[used], min(len(fair), SCALE_SAMPLE)
    held_out = np.empty(len(values))
    for held in folds(len(used), "Calibrating"):
        # Folds scale their scores on the final model's own sample, so that its noise cancels.
        model = GuardedModel(shuffled[~held], categorical, joint(), (~held[:sample]).sum(), n_jobs)
        held_out[used[held]] = model.strangeness(shuffled[held], n_jobs)
    model = GuardedModel(shuffled, categorical, joint(), sample, n_jobs)
    return Fitted(model, calibration_of(held_out[fair]), used, held_out[originals])


def calibration_of(held_out: Floats) -> Calibration:
    return Calibration(held_out, _LEAST_TAIL, _USUAL_TAIL)


def row_hashes(values: Floats) -> NDArray[np.uint64]:
    """Return 64 bits for each row that are equal for equal rows, gaps included."""
    mixers = np.arange(1, 2 * values.shape[1], 2, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = np.ascontiguousarray(np.where(np.isnan(values), np.nan, values + 0.0)).view(np.uint64)
    bits = (bits ^ (bits >> 32) ^ mixers) * np.uint64(0xBF58476D1CE4E5B9)
    return ((bits ^ (bits >> 29)) * mixers).sum(axis=1)


def _originals(values: Floats, categorical: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Map each row to itself or, where it is a stray copy, to the row that it copies.

    Copies from overlapping exports would vouch for each other and make every new row look strange.
    They show in measurements too fine to repeat by chance. Repeats in coarse data, and states
    that fill many rows, are real and stay.
    """
    own = np.arange(len(values))
    _, first, group, counts = np.unique(
        row_hashes(values), return_index=True, return_inverse=True, return_counts=True
    )
    stray = (counts > 1) & (counts <= 4 * np.median(counts))
    if len(first) < 20 or not stray.any():
        return own
    for column in values[first].T[~categorical]:
        _, value, uses = np.unique(column, return_inverse=True, return_counts=True)
        if np.mean(uses[value[stray]] == 1) > 0.5:
            return np.where(stray[group], first[group], own)
    return own
