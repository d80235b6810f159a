"""Backpropagation, with the interface of the other rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.utils import check_random_state

from typica.hebbian.base import Floats
from typica.hebbian.taught import Taught, units

_PATIENCE, _LEAST_GAIN = 10, 1e-5


class Backprop(Taught):
    """scikit-learn's `MLPRegressor` on standardised inputs and targets, one pass at a time.

    Parameters
    ----------
    hidden : int or sequence of int, default=64
        Neurons in each hidden layer.
    activation : {"relu", "tanh", "logistic", "identity"}, default="relu"
    learning_rate : float, default=0.01
        Of Adam.
    epochs : int, default=200
        The most passes that `fit` makes; it stops once ten in a row gain nothing.
    random_state : int, default=0

    Attributes
    ----------
    weights_ : ndarray of shape (n_hidden, n_features)
        The first layer's, on inputs standardised by the first call's rows.
    network_ : MLPRegressor
    """

    _why_unstorable = (
        "a Backprop, since its network is scikit-learn's. Keep it with pickle or joblib."
    )

    def __init__(
        self,
        hidden: int | Sequence[int] = 64,
        *,
        activation: str = "relu",
        learning_rate: float = 0.01,
        epochs: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.activation, self.learning_rate = hidden, activation, learning_rate
        self.epochs, self.random_state = epochs, random_state

    def _prepare(self, rows: Floats, targets: Floats) -> None:
        self._require("epochs", 1, whole=True)
        self._row_units, self._target_units = units(rows), units(targets)
        self.network_ = MLPRegressor(
            hidden_layer_sizes=self.hidden,
            activation=self.activation,
            learning_rate_init=self.learning_rate,
            random_state=check_random_state(self.random_state),
        )

    def _train(self, rows: Floats, targets: Floats) -> None:
        losses: list[float] = []
        for _ in range(self.epochs):
            self._learn(rows, targets)
            losses.append(self.network_.loss_)
            if min(losses[-_PATIENCE:]) > min(losses[:-_PATIENCE], default=np.inf) - _LEAST_GAIN:
                break

    def _learn(self, rows: Floats, targets: Floats) -> None:
        fresh = not hasattr(self.network_, "coefs_")
        targets = (targets - self._target_units[0]) / self._target_units[1]
        self.network_.partial_fit(
            self._scaled(rows), targets if targets.shape[1] > 1 else targets[:, 0]
        )
        self.weights_ = self.network_.coefs_[0].T
        if fresh:
            self._start(self.weights_)
        self._record(len(rows))

    def _scaled(self, rows: Floats) -> Floats:
        return (rows - self._row_units[0]) / self._row_units[1]

    def _outputs(self, rows: Floats) -> Floats:
        outputs = self.network_.predict(self._scaled(rows)).reshape(len(rows), -1)
        return outputs * self._target_units[1] + self._target_units[0]
