"""How well rules do on rows that they were not learned from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.progress import report_progress
from typica.rules.conditions import Level
from typica.rules.model import RuleSet

_ENOUGH_ROWS = 50_000  # Held-out rows, past which more folds cost time and tell nothing new.


@dataclass
class Validation:
    """Cross-validated figures.

    Attributes
    ----------
    score : float
        The accuracy, or R² for a number, over all held-out rows.
    rows : int
        How many rows were held out; a large table does without its later folds.
    confusion : ndarray or None
        Rows by true class and predicted class.
    typical_error : float or None
        For a number, the mean absolute error.
    """

    score: float
    folds: int
    rows: int
    confusion: NDArray[np.int64] | None = None
    typical_error: float | None = None


def cross_validate(
    fit: Callable[[NDArray[np.bool_]], RuleSet],
    frame: pl.DataFrame,
    target: NDArray[Any],
    classes: Sequence[Level] | None,
    folds: int,
    seed: int,
) -> Validation:
    """`fit` learns from some rows. With `classes`, `target` holds positions in that list."""
    folds = min(folds, len(target))
    order = np.random.default_rng(seed).permutation(len(target))
    if classes is not None:  # Dealt out class by class, so that every fold has the same mix.
        order = order[np.argsort(target[order], kind="stable")]
    fold_of = np.empty(len(target), np.intp)
    fold_of[order] = np.arange(len(target)) % folds
    used = min(folds, -(-_ENOUGH_ROWS * folds // len(target)))
    truths, guesses = [], []
    for fold in range(used):
        report_progress("Cross-validating", fold, used)
        held = fold_of == fold
        rules, rows = fit(~held), frame.filter(held)
        truths.append(target[held])
        guesses.append(rules.predict(rows) if classes is None else rules.labels(rows))
    report_progress("Cross-validating", used, used)
    truth, guess = np.concatenate(truths), np.concatenate(guesses)
    if classes is None:
        reach = np.abs(target).max() or 1
        misses = truth / reach - guess / reach
        score = 1 - np.mean(misses**2) / np.var(target / reach)
        typical = np.abs(misses).mean() * reach
        return Validation(float(score), folds, len(truth), typical_error=float(typical))
    count = len(classes)
    confusion = np.bincount(truth * count + guess, minlength=count**2).reshape(count, count)
    return Validation(float(np.mean(truth == guess)), folds, len(truth), confusion)
