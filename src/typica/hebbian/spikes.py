"""Spike-timing-dependent plasticity."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import validate_data

from typica.base.kernel import kernel
from typica.hebbian.base import Floats, Layer, for_kernel


class SpikeTiming(Layer):
    """Strengthen a synapse whose spike comes before its neuron's, and weaken one that comes after.

    Each row of `X` is one time step, and a value above zero is a spike of that input. `y`, of shape
    (n_steps,) or (n_steps, n_outputs), holds the neurons' spikes in the same way. Without it, one
    leaky integrate-and-fire neuron answers the inputs. Every pair of spikes counts, by `window`,
    and weights stay between 0 and `max_weight`.

    Parameters
    ----------
    potentiation, depression : float, default=0.01 and 0.0105
        The change for a pair of spikes that nearly coincide.
    tau_potentiation, tau_depression : float, default=20
        How fast it falls off with the time between them, in the unit of `dt`.
    dt : float, default=1
        The length of a row, such as milliseconds.
    max_weight : float, default=1
        Weights start at half of it.
    threshold, tau_membrane : float, default=None and 10
        The built-in neuron fires when its leaky sum of weighted spikes reaches the threshold, by
        default a tenth of the inputs at `max_weight`.

    Examples
    --------
    >>> inputs, neuron = [[1, 0], [0, 0], [0, 1]], [0, 1, 0]
    >>> SpikeTiming().fit(inputs, neuron).weights_.round(3)
    array([[0.51, 0.49]])
    """

    random_state = 0

    def __init__(
        self,
        *,
        potentiation: float = 0.01,
        depression: float = 0.0105,
        tau_potentiation: float = 20.0,
        tau_depression: float = 20.0,
        dt: float = 1.0,
        max_weight: float = 1.0,
        threshold: float | None = None,
        tau_membrane: float = 10.0,
    ) -> None:
        self.potentiation, self.depression = potentiation, depression
        self.tau_potentiation, self.tau_depression, self.dt = tau_potentiation, tau_depression, dt
        self.max_weight, self.threshold, self.tau_membrane = max_weight, threshold, tau_membrane

    def window(self, lag: ArrayLike) -> Floats:
        """Return the change for one pair in which the neuron fires `lag` after the input."""
        lag = np.asarray(lag, np.float64)
        gain = self.potentiation * np.exp(-np.abs(lag) / self.tau_potentiation)
        loss = self.depression * np.exp(-np.abs(lag) / self.tau_depression)
        return np.where(lag >= 0, gain, -loss)

    def _rows(self, X: ArrayLike, reset: bool) -> Floats:
        # Spikes come as bytes, and floats would take eight times the room.
        return validate_data(self, X, reset=reset, dtype=[np.float64, np.bool_, np.uint8, np.int8])

    def _first_weights(self, rows: Floats, random: np.random.RandomState) -> Floats:
        for name in self.get_params():
            self._require(name, zero=name in ("potentiation", "depression"))
        return np.full((1, rows.shape[1]), self.max_weight / 2)

    def _learn(self, rows: Floats, y: Any) -> None:
        fired = np.empty((len(rows), 0))
        if y is not None:
            fired = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
            check_consistent_length(rows, fired)
            fired = fired.reshape(len(rows), -1)
        if not self.n_samples_seen_:
            self._start(self.weights_.repeat(fired.shape[1] or 1, axis=0))
            self._input_traces = np.zeros(rows.shape[1])
            self._neurons = np.zeros((len(self.weights_), 2))
        if fired.shape[1] not in (0, len(self.weights_)):
            raise ValueError(f"y has {fired.shape[1]} neurons, not {len(self.weights_)} as before.")
        taus = np.array([self.tau_potentiation, self.tau_depression, self.tau_membrane])
        threshold = self.threshold or 0.1 * self.max_weight * rows.shape[1]
        sizes = map(float, (self.potentiation, self.depression, self.max_weight, threshold))
        rule = (self.weights_, self._input_traces, self._neurons, np.exp(-self.dt / taus), *sizes)
        for piece in self._pieces(len(rows)):
            _pair_spikes(for_kernel(rows[piece]), for_kernel(fired[piece]), *rule)


@kernel
def _pair_spikes(
    rows: Floats,
    fired: Floats,
    weights: Floats,
    input_traces: Floats,
    neurons: Floats,
    kept: Floats,
    gain: float,
    loss: float,
    most: float,
    threshold: float,
) -> None:
    """Each row of `neurons` holds the trace of a neuron's spikes, and its potential."""
    for t in range(len(rows)):
        for i in range(rows.shape[1]):
            input_traces[i] = input_traces[i] * kept[0] + (rows[t, i] > 0)
        for n in range(len(weights)):
            trace, potential = neurons[n, 0] * kept[1], neurons[n, 1] * kept[2]
            for i in range(rows.shape[1]):
                if rows[t, i] > 0:
                    potential += weights[n, i]
                    weights[n, i] = max(weights[n, i] - loss * trace, 0.0)
            fires = fired[t, n] > 0 if fired.shape[1] else potential >= threshold
            if fires:
                trace, potential = trace + 1, 0.0
                for i in range(rows.shape[1]):
                    weights[n, i] = min(weights[n, i] + gain * input_traces[i], most)
            neurons[n, 0], neurons[n, 1] = trace, potential
