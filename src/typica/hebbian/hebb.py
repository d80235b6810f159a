"""Hebb's rule: a weight grows when its input and its neuron are active together."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from typica.base.kernel import kernel
from typica.hebbian.base import Floats, Layer, default_rate, for_kernel, unit_rows

_MOST_NORM = 1e100


class Hebb(Layer):
    """Change the weights by ``rate * (y * x - decay * |w|**2 * w)``, where ``y = w @ x``.

    Without decay the weights turn to the first eigenvector of the inputs' second moments and grow
    without bound. With it their norm settles at ``sqrt(eigenvalue / decay)``. The decay grows with
    the norm because a constant one only chooses between growing for ever and dying out.

    Parameters
    ----------
    n_components : int, default=1
        Neurons. They do not interact, so all find the same direction.
    learning_rate : float, optional
        By default 0.01 over the inputs' mean squared norm.
    decay : float, default=0
    epochs : int, default=1
        Passes that `fit` makes.
    random_state : int, default=0

    Examples
    --------
    >>> X = np.tile([[2.0, 0.0], [-2.0, 0.0]], (1000, 1))
    >>> abs(Hebb(decay=1).fit(X).weights_).round(2)
    array([[2., 0.]])
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        learning_rate: float | None = None,
        decay: float = 0.0,
        epochs: int = 1,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.learning_rate, self.decay = n_components, learning_rate, decay
        self.epochs, self.random_state = epochs, random_state

    def _first_weights(self, rows: Floats, random: np.random.RandomState) -> Floats:
        self._require("n_components", 1, whole=True)
        self._require("epochs", 1, whole=True)
        self._require("learning_rate")
        self._require("decay", zero=True)
        self._energy = np.zeros(2)
        return unit_rows(random, self.n_components, rows.shape[1])

    def _train(self, rows: Floats, y: Any, random: np.random.RandomState) -> None:
        for _ in range(self.epochs):
            self._learn(rows, y)

    def _learn(self, rows: Floats, y: Any) -> None:
        rate, decay = float(self.learning_rate or 0), float(self.decay)
        for piece in self._pieces(len(rows)):
            _hebb(for_kernel(rows[piece]), self.weights_, self._energy, rate, decay)
        if np.linalg.norm(self.weights_, axis=1).max() > 0.999 * _MOST_NORM:
            warnings.warn(
                f"The weights have diverged, and their norm is held at {_MOST_NORM:g}. "
                "Give Hebb a decay, or use Oja.",
                ConvergenceWarning,
                stacklevel=3,
            )


@kernel
def _hebb(rows: Floats, weights: Floats, energy: Floats, rate: float, decay: float) -> None:
    for x in rows:
        step = default_rate(x, energy, 0.01)
        step = rate or step
        for w in weights:
            response = before = after = 0.0
            for i in range(len(x)):
                response += w[i] * x[i]
                before += w[i] ** 2
            kept = 1 / (1 + step * decay * before)  # Implicit, so that no decay overshoots zero.
            for i in range(len(x)):
                w[i] = (w[i] + step * response * x[i]) * kept
                after += w[i] ** 2
            if after > _MOST_NORM**2:
                for i in range(len(x)):
                    w[i] *= _MOST_NORM / np.sqrt(after)
