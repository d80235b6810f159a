"""A model of counts."""

import warnings

import numpy as np
from scipy.special import gammaln

from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, in_blocks

_BELOW_ZERO = 1000.0  # Nats for each unit of a count that cannot be.
_LOG_FACTORIALS = gammaln(np.arange(1, 4097))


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
        if rows.min() < 0:
            negative = (rows < 0).any(axis=0)
            # Not an error, because scikit-learn's own checks fit every detector to such data.
            words = f"Column {negative.argmax()} has negative values, so it does not hold counts."
            warnings.warn(f"{words} Use Gaussian for measurements.", stacklevel=3)
        self._relearn(rows)

    def _relearn(self, rows: Floats) -> None:
        counts = np.maximum(rows, 0)
        totals = np.ones(len(rows)) @ counts
        self.rates_ = (totals + 0.5) / len(rows)
        counts -= totals / len(rows)
        excess = np.einsum("ij,ij->j", counts, counts) / len(rows) / self.rates_ - 1
        clear = self.overdispersion & (excess > 3 * np.sqrt(2 / len(rows)))
        self.dispersions_ = np.where(clear, excess / self.rates_, 0)

    def _strangeness(self, rows: Floats) -> Floats:
        wide = np.flatnonzero(self.dispersions_)
        size, rates = 1 / self.dispersions_[wide], self.rates_[wide]
        # Apart from factorials, both laws' logs are linear in the counts.
        slopes, starts = -np.log(self.rates_), self.rates_.copy()
        slopes[wide] = np.log1p(size / rates)
        starts[wide] = gammaln(size) + size * np.log1p(rates / size)

        def surprise(block: Floats) -> Floats:
            counts = block.clip(0, 1e100)
            terms = _log_factorials(counts) + _BELOW_ZERO * np.maximum(-block, 0)
            terms[:, wide] -= gammaln(counts[:, wide] + size)
            return np.einsum("ij->i", terms) + np.einsum("ij,j->i", counts, slopes)

        return in_blocks(surprise, rows) + starts.sum()


def _log_factorials(counts: Floats) -> Floats:
    if counts.max() < len(_LOG_FACTORIALS) and ((whole := counts.astype(np.intp)) == counts).all():
        return _LOG_FACTORIALS.take(whole)
    return gammaln(counts + 1)
