"""The chance of yes given a history, from scenes that agree with it more or less.

`agreement` has a row for each scene and a column for each past question: 1 where the scene gives
the true answer, -1 where it gives the other, 0 where it gives none. The image in hand is all ones.
"""

import numpy as np
from numpy.typing import NDArray

from typica.trials.visual.replay import Answers

Floats = NDArray[np.float32]

LEAST_SCENES = 30
_RIDGE = 2.0


def scene_weights(agreement: Floats) -> Floats:
    """Return weights under which a mean is a ridge regression's estimate, for screening."""
    mean = agreement.mean(axis=0, dtype=float)
    centred = agreement - mean
    gram = centred.T @ centred + 5 * _RIDGE * np.eye(len(mean))
    return (1 / len(agreement) + centred @ np.linalg.solve(gram, 1 - mean)).astype(np.float32)


def by_counting(agreement: Floats, answers: Answers) -> float:
    """Count among scenes that agree with the most related questions, as many as leave enough."""
    agrees, yes = (agreement > 0).astype(np.float32), answers > 0
    for _ in range(agreement.shape[1]):
        kept, hits = (np.array([np.ones_like(yes), yes], np.float32) @ agrees).astype(float)
        usable = (kept >= LEAST_SCENES) & (kept < len(yes))
        if not usable.any():
            break
        shift = (hits - kept * yes.mean()) ** 2 / np.maximum(kept * (len(yes) - kept), 1)
        chosen = agrees[:, np.where(usable, shift, -1).argmax()] > 0
        agrees, yes = agrees.compress(chosen, axis=0), yes[chosen]
    return float(yes.sum() + 1) / (len(yes) + 2)


def by_regression(agreement: Floats, answers: Answers) -> float:
    """Fit a ridge logistic regression, which hears the whole history, if only additively."""
    silent = agreement.T == 0
    ones = np.ones(len(answers), np.float32)
    design = np.vstack([ones, agreement.T - 1, silent[silent.any(axis=1)]])
    penalty = np.r_[1e-3, np.full(len(design) - 1, _RIDGE)]
    weights = np.zeros(len(design), np.float32)
    for _ in range(4):
        chances = _logistic(weights @ design)
        scaled = design * np.sqrt(chances * (1 - chances))
        slope = design @ ((answers > 0) - chances) - penalty * weights
        weights += np.linalg.solve(scaled @ scaled.T + np.diag(penalty), slope)
    return float(_logistic(weights[0]))


def _logistic(odds: Floats) -> Floats:
    return (1 + np.tanh(odds / 2)) / 2
