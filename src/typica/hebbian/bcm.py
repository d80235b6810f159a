"""The Bienenstock-Cooper-Munro rule: Hebb's, with a threshold that slides with activity."""

from typing import Any

import numpy as np

from typica.base.kernel import kernel
from typica.hebbian.base import Floats, Layer, default_rate, for_kernel

_LEAST_UPDATES = 100_000


class BCM(Layer):
    """Change the weights by ``rate * y * (y - threshold) / threshold * x``.

    The threshold is the running mean of ``y**2``. A response above it strengthens the synapses
    and one below weakens them, so among K equally common, independent patterns a neuron comes to
    answer one with K and the others with 0.

    Parameters
    ----------
    n_components : int, default=1
        Neurons. They do not interact; each starts from other weights.
    learning_rate : float, optional
        By default ``0.2 / memory`` over the inputs' mean squared norm. The weights must move more
        slowly than the threshold, or they swing.
    memory : float, default=200
        Rows over which the threshold averages.
    epochs : int, optional
        Shuffled passes that `fit` makes; by default enough for 100,000 updates.
    random_state : int, default=0

    Attributes
    ----------
    threshold_ : ndarray of shape (n_components,)

    Examples
    --------
    >>> np.sort(abs(BCM().fit_transform(np.eye(3))).round().ravel())
    array([0., 0., 3.])
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        learning_rate: float | None = None,
        memory: float = 200.0,
        epochs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.learning_rate, self.memory = n_components, learning_rate, memory
        self.epochs, self.random_state = epochs, random_state

    def _first_weights(self, rows: Floats, random: np.random.RandomState) -> Floats:
        self._require("n_components", 1, whole=True)
        self._require("epochs", 1, whole=True)
        self._require("learning_rate")
        self._require("memory", 1)
        self.threshold_, self._energy = np.ones(self.n_components), np.zeros(2)
        size = np.sqrt(np.einsum("ij,ij", rows, rows) / rows.size) * rows.shape[1] or 1.0
        return random.uniform(0.2, 1, (self.n_components, rows.shape[1])) / size

    def _train(self, rows: Floats, y: Any, random: np.random.RandomState) -> None:
        epochs = self.epochs or -(-_LEAST_UPDATES // len(rows))
        self._show(rows, random.random_sample((epochs, len(rows))).argsort().ravel())

    def _learn(self, rows: Floats, y: Any) -> None:
        self._show(rows, np.arange(len(rows)))

    def _show(self, rows: Floats, order: Any) -> None:
        rate, memory = float(self.learning_rate or 0), float(self.memory)
        for piece in self._pieces(len(order)):
            shown = for_kernel(rows.take(order[piece], axis=0))
            _bcm(shown, self.weights_, self.threshold_, self._energy, rate, memory)


@kernel
def _bcm(
    rows: Floats, weights: Floats, thresholds: Floats, energy: Floats, rate: float, memory: float
) -> None:
    for x in rows:
        step = default_rate(x, energy, 0.2 / memory)
        step = rate or step
        for neuron in range(len(weights)):
            response = 0.0
            for i in range(len(x)):
                response += weights[neuron, i] * x[i]
            thresholds[neuron] += (response**2 - thresholds[neuron]) / memory
            change = step * response * (response / max(thresholds[neuron], 1e-300) - 1)
            for i in range(len(x)):
                weights[neuron, i] += change * x[i]
