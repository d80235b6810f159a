"""The chance of yes given a history, from scenes that agree with it more or less.

`agreement` has a row for each scene and a column for each past question: 1 where the scene gives
the true answer, -1 where it gives the other, 0 where it gives none. The image in hand is all ones.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from typica.trials.visual.replay import Answers

Floats = NDArray[np.float64]

LEAST_SCENES = 30
_RIDGE = 2.0


def scene_weights(agreement: Floats) -> NDArray[np.float32]:
    """Return weights under which a mean is a ridge regression's estimate, for screening."""
    mean = agreement.mean(axis=0)
    centred = agreement - mean
    gram = centred.T @ centred + 5 * _RIDGE * np.eye(len(mean))
    return (1 / len(agreement) + centred @ np.linalg.solve(gram, 1 - mean)).astype(np.float32)


def by_counting(agreement: Floats, answers: Answers) -> float:
    """Count among scenes that agree with the most related questions, as many as leave enough."""
    yes = answers > 0
    for _ in range(agreement.shape[1]):
        agrees = agreement > 0
        kept, hits = agrees.sum(axis=0), yes @ agrees.astype(float)
        usable = (kept >= LEAST_SCENES) & (kept < len(yes))
        if not usable.any():
            break
        shift = (hits - kept * yes.mean()) ** 2 / np.maximum(kept * (len(yes) - kept), 1)
        chosen = agrees[:, np.where(usable, shift, -1).argmax()]
        agreement, yes = agreement[chosen], yes[chosen]
    return float(yes.sum() + 1) / (len(yes) + 2)


def by_regression(agreement: Floats, answers: Answers) -> float:
    """Fit a ridge logistic regression, which hears the whole history, if only additively."""
    design = np.column_stack([np.ones(len(answers)), agreement - 1, agreement == 0])
    penalty = np.r_[1e-3, np.full(design.shape[1] - 1, _RIDGE)]
    weights = np.zeros(design.shape[1])
    for _ in range(4):
        chances = expit(design @ weights)
        curvature = (design.T * (chances * (1 - chances))) @ design + np.diag(penalty)
        weights += np.linalg.solve(
            curvature, ((answers > 0) - chances) @ design - penalty * weights
        )
    return float(expit(weights[0]))
