"""A model of counts."""

import warnings

import numpy as np
from scipy.special import gammaln

from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector

_BELOW_ZERO = 1000.0  # Nats for each unit of a count that cannot be.


class Poisson(OneClassDetector):
    """Score a row of counts by its log probability, with an independent rate for each column.

    Parameters
    ----------
    overdispersion : bool, default=True
        Where a column varies clearly more than a Poisson count can, use a negative binomial law
        with the same mean and variance.
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.

    Attributes
    ----------
    rates_ : array of shape (n_features,)
        The mean counts. Half an event is added to each total, so a first event is not impossible.
    dispersions_ : array of shape (n_features,)
        The variance is `rate + dispersion * rate**2`; zero for a Poisson column.

    Examples
    --------
    >>> good = np.random.default_rng(0).poisson([2, 30], size=(500, 2))
    >>> Poisson().fit(good).predict([[2, 28], [12, 28], [2, 5]])
    array([ 1, -1, -1])
    """

    def __init__(self, *, overdispersion: bool = True, false_alarms: float = 0.01) -> None:
        self.overdispersion, self.false_alarms = overdispersion, false_alarms

    def _learn(self, rows: Floats) -> None:
        if (negative := (rows < 0).any(axis=0)).any():
            # Not an error, because scikit-learn's own checks fit every detector to such data.
            words = f"Column {negative.argmax()} has negative values, so it does not hold counts."
            warnings.warn(f"{words} Use Gaussian for measurements.", stacklevel=3)
        self._relearn(rows)

    def _relearn(self, rows: Floats) -> None:
        counts = np.maximum(rows, 0)
        self.rates_ = (counts.sum(axis=0) + 0.5) / len(rows)
        excess = counts.var(axis=0) / self.rates_ - 1
        clear = self.overdispersion & (excess > 3 * np.sqrt(2 / len(rows)))
        self.dispersions_ = np.where(clear, excess / self.rates_, 0)

    def _strangeness(self, rows: Floats) -> Floats:
        counts, wide = np.clip(rows, 0, 1e100), self.dispersions_ > 0
        logs = counts * np.log(self.rates_) - self.rates_
        size, rates, some = 1 / self.dispersions_[wide], self.rates_[wide], counts[:, wide]
        logs[:, wide] = gammaln(some + size) - gammaln(size) - size * np.log1p(rates / size)
        logs[:, wide] -= some * np.log1p(size / rates)
        return (gammaln(counts + 1) - logs + _BELOW_ZERO * np.maximum(-rows, 0)).sum(axis=1)
