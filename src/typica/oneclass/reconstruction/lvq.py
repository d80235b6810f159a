"""Prototypes learned one row at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel
from typica.calibration.tail import Floats
from typica.oneclass.base import demand, demand_count
from typica.oneclass.prototypes import PrototypeDetector, prototype_count, spread_seeds, squared_to

_LANES = 16  # Prototypes come in whole vector registers; the spare ones lie at infinity.
_REACH = 4.0  # A counter-example repels within twice the usual distance of a prototype's rows.


class LVQ(PrototypeDetector):
    """Learning vector quantisation ([1]_): each good row pulls its closest prototype nearer.

    In `fit(X, y)`, the rows whose `y` is -1 are counter-examples, which push a near prototype away.

    Parameters
    ----------
    n_clusters : int, optional
        By default the square root of the number of rows, at most 100.
    learning_rate : float, default=0.2
        The share of the way that a prototype moves at first; it falls evenly to zero.
    n_epochs : int, default=5
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=-1

    References
    ----------
    .. [1] Kohonen, Self-Organizing Maps, 1995; for one class, Tax, PhD thesis, Delft, 2001.

    Examples
    --------
    >>> good = np.random.default_rng(0).normal(size=(200, 2))
    >>> LVQ().fit(good).predict([[0, 0], [6, 6]])
    array([ 1, -1])
    """

    _takes_counter_examples = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        learning_rate: float = 0.2,
        n_epochs: int = 5,
        false_alarms: float = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters, self.learning_rate, self.n_epochs = n_clusters, learning_rate, n_epochs
        self.false_alarms, self.random_state, self.n_jobs = false_alarms, random_state, n_jobs

    def _place(self, rows: Floats, random: np.random.Generator) -> Floats:
        rate, epochs = self.learning_rate, demand_count("n_epochs", self.n_epochs)
        demand(0 < rate <= 1, "learning_rate", rate, "above 0, at most 1")
        seeds = spread_seeds(rows, prototype_count(self.n_clusters, rows), random)
        columns = np.full((rows.shape[1], -(-len(seeds) // _LANES) * _LANES), np.inf)
        columns[:, : len(seeds)], errors = seeds.T, np.zeros(columns.shape[1])
        lessons = np.vstack([rows, getattr(self, "counter_examples_", rows[:0])])
        for epoch in range(epochs):
            rates = rate * (1 - (epoch + np.arange(len(lessons)) / len(lessons)) / epochs)
            _compete(lessons, len(rows), random.permutation(len(lessons)), rates, columns, errors)
        return np.ascontiguousarray(columns.T[: len(seeds)])


@kernel(fastmath={"contract"})
def _compete(
    rows: Floats, good: int, order: NDArray[np.intp], rates: Floats, columns: Floats, errors: Floats
) -> None:
    squared = np.empty(columns.shape[1])
    bits, places = squared.view(np.int64), 1
    while places < len(squared):
        places = 2 * places + 1
    for step in range(len(order)):
        row = order[step]
        squared_to(rows[row], columns, squared)
        # The position takes the place of the last bits, so one vectorised minimum finds both.
        key = np.iinfo(np.int64).max
        for j in range(len(squared)):
            key = min(key, bits[j] & ~places | j)
        winner = key & places
        least = squared[winner]
        if row < good:
            pull = rates[step]
            errors[winner] += 0.1 * (least - errors[winner])
        else:
            pull = -rates[step] if least < _REACH * errors[winner] else 0.0
        for c in range(len(columns)):
            columns[c, winner] += pull * (rows[row, c] - columns[c, winner])
