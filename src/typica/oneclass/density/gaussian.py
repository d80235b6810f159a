"""One Gaussian, or a mixture of them.

The work is done on `columns`, the standardised rows transposed: NumPy is slow along a short axis.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand, demand_count, in_blocks, seed_of, some_of
from typica.oneclass.prototypes import lloyd, spread_seeds
from typica.oneclass.tiles import Tiles

_LEAST_SHRINKAGE = 1e-6
_MIXTURE_FLOOR = 1e-3  # Of a column's variance: no component collapses on repeated values.
_CANDIDATES = (1, 2, 3, 4, 6, 8, 12, 16)
_CHOICE_ROWS = 3000
_MOST_STEPS, _SETTLED = 50, 1e-3


@dataclass
class Bell:
    """A Gaussian as its main axes, with one variance for all directions that they leave out."""

    mean: Floats
    axes: Floats
    variances: Floats
    rest: float
    """Zero where the directions left out are ignored, as by a pseudo-inverse."""

    def squared(self, columns: Floats) -> Floats:
        offsets = columns - self.mean[:, None]
        along, outside = self.axes.T @ offsets, 0.0
        if self.rest and self.axes.shape[1] < len(self.axes):
            offsets -= self.axes @ along
            outside = np.einsum("ij,ij->j", offsets, offsets) / self.rest
        along *= along
        return (1 / self.variances) @ along + outside

    def log_density(self, columns: Floats) -> Floats:
        volume = np.log(2 * math.pi * self.variances).sum()
        if self.rest:
            volume += (len(self.axes) - len(self.variances)) * math.log(2 * math.pi * self.rest)
        return (self.squared(columns) + volume) / -2

    def covariance(self) -> Floats:
        within = (self.axes * (self.variances - self.rest)) @ self.axes.T
        return within + self.rest * np.eye(len(self.axes))


class Gaussian(OneClassDetector):
    """Score a row by its log density under a Gaussian or a mixture. Columns need no scaling.

    Parameters
    ----------
    n_components : int or "auto", default=1
        The number of Gaussians; "auto" chooses up to 16 by the Bayesian information criterion.
    shrinkage : float or "auto", default="auto"
        How far the covariance of the standardised columns moves towards a sphere, from 0 to 1.
        "auto" is the OAS rule ([1]_). With 0, a singular covariance gets its pseudo-inverse, which
        ignores the directions in which the good rows never vary.
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    random_state : int, RandomState or None, default=0
        Decides where a mixture starts.

    Attributes
    ----------
    weights_ : array of shape (n_components,)
    means_ : array of shape (n_components, n_features)
    covariances_ : array of shape (n_components, n_features, n_features)

    References
    ----------
    .. [1] Chen, Wiesel, Eldar and Hero, IEEE Transactions on Signal Processing 58, 2010.

    Examples
    --------
    >>> Gaussian(shrinkage=0).fit([[-1, 5], [1, 5], [-1, 5], [1, 5]]).mahalanobis([[3, 5]])
    array([3.])
    """

    def __init__(
        self,
        n_components: int | str = 1,
        *,
        shrinkage: float | str = "auto",
        false_alarms: float = 0.01,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.shrinkage = n_components, shrinkage
        self.false_alarms, self.random_state = false_alarms, random_state

    @property
    def means_(self) -> Floats:
        return self.origin_ + self.scale_ * np.array([bell.mean for bell in self.bells_])

    @property
    def covariances_(self) -> Floats:
        return np.array([bell.covariance() for bell in self.bells_]) * np.outer(*[self.scale_] * 2)

    def mahalanobis(self, X: ArrayLike) -> Floats:
        """Return each row's Mahalanobis distance, not squared, to the closest component."""
        check_is_fitted(self)
        columns = self._columns(self._rows(X, reset=False))
        return np.sqrt(np.min([bell.squared(columns) for bell in self.bells_], axis=0))

    def _learn(self, rows: Floats) -> None:
        amount: Any = self.shrinkage
        valid = amount == "auto" or (isinstance(amount, Real) and 0 <= float(amount) <= 1)
        demand(valid, "shrinkage", amount, "'auto' or from 0 to 1")
        if self.n_components == "auto":
            self._start(rows, self._best_count(rows[some_of(len(rows), _CHOICE_ROWS)]))
        else:
            self._start(rows, demand_count("n_components", self.n_components))

    def _best_count(self, rows: Floats) -> int:
        costs: dict[int, float] = {}
        numbers = (rows.shape[1] + 1) * (rows.shape[1] + 2) / 2
        for count in _CANDIDATES:
            self._start(rows, count)
            penalty = len(self.bells_) * numbers * math.log(len(rows)) / 2
            costs[count] = self._strangeness(rows).sum() + penalty
            best = min(costs, key=costs.__getitem__)
            if best not in list(costs)[-2:]:
                break
        return best

    def _start(self, rows: Floats, count: int) -> None:
        columns, count = self._learn_scale(rows), min(count, len(rows) // 2)
        if count <= 1:
            return self._settle_alone(columns)
        rows = np.ascontiguousarray(columns.T)
        random = np.random.default_rng(seed_of(self.random_state))
        tiles = Tiles(rows, 0 * rows[0], 1)
        starts = (lloyd(rows, tiles, spread_seeds(rows, count, random), 20, 1e-2) for _ in range(3))
        self._settle(columns, np.eye(count)[:, min(starts, key=lambda start: start[2])[1]])

    def _relearn(self, rows: Floats) -> None:
        if len(self.bells_) == 1:
            return self._settle_alone(self._learn_scale(rows))
        # A fresh start could end in another optimum, whose densities say nothing about this one's.
        shares = self._blend(self._columns(rows))[1]
        self._settle(self._learn_scale(rows), shares)

    def _learn_scale(self, rows: Floats) -> Floats:
        columns = np.subtract(rows.T, rows[0][:, None], order="C")  # A constant stays exact.
        shift = columns.mean(axis=1)
        columns -= shift[:, None]
        deviation = np.sqrt(np.einsum("ij,ij->i", columns, columns) / len(rows))
        self.origin_, self.scale_ = rows[0] + shift, np.where(deviation > 0, deviation, 1.0)
        columns *= 1 / self.scale_[:, None]
        return columns

    def _settle_alone(self, columns: Floats) -> None:
        self.weights_ = np.ones(1)
        self.bells_ = [self._bell(np.zeros(len(columns)), columns, columns.shape[1], 0)]

    def _settle(self, columns: Floats, shares: Floats) -> None:
        """Run expectation maximisation from each component's share in each row."""
        likelihood = -math.inf
        for _ in range(_MOST_STEPS):
            masses = shares.sum(axis=1)
            alive = (masses > 1.5) | (masses == masses.max())
            self.weights_ = masses[alive] / masses[alive].sum()
            self.bells_ = [self._component(columns, share) for share in shares[alive]]
            density, shares = self._blend(columns)
            earlier, likelihood = likelihood, density.mean()
            if likelihood - earlier < _SETTLED:
                break

    def _component(self, columns: Floats, shares: Floats) -> Bell:
        mass, counted = shares.sum(), np.flatnonzero(shares > 1e-8)
        offsets, shares = columns.take(counted, axis=1), shares[counted]
        mean = offsets @ shares / mass
        offsets -= mean[:, None]
        offsets *= np.sqrt(shares)
        return self._bell(mean, offsets, mass, _MIXTURE_FLOOR)

    def _bell(self, mean: Floats, offsets: Floats, mass: float, floor: float) -> Bell:
        width, count = offsets.shape
        if count < width:
            axes, roots, _ = np.linalg.svd(offsets, full_matrices=False)
            variances = roots**2 / mass
        else:
            variances, axes = np.linalg.eigh(offsets @ offsets.T / mass)
        real = variances > 1e-12 * max(variances.max(), 1e-12)
        variances, axes = variances[real], axes[:, real]
        trace, square = variances.sum(), (variances**2).sum()
        amount: Any = self.shrinkage
        if amount == "auto":
            excess = (mass + 1 - 2 / width) * (square - trace**2 / width)
            amount = ((1 - 2 / width) * square + trace**2) / excess if excess > 0 else 1.0
            amount = min(max(amount, _LEAST_SHRINKAGE), 1.0)
        rest = max(amount * (trace / width or _LEAST_SHRINKAGE), floor)
        return Bell(mean, axes, (1 - amount) * variances + rest, float(rest))

    def _blend(self, columns: Floats) -> tuple[Floats, Floats]:
        """Return the log density of each row, and each component's share in it."""

        def densities(block: Floats) -> Floats:
            return np.array([bell.log_density(block.T) for bell in self.bells_])

        shares = in_blocks(densities, columns.T)
        shares += np.log(self.weights_)[:, None]
        top = shares.max(axis=0)
        shares -= top
        total = np.exp(shares, out=shares).sum(axis=0)
        shares /= total
        return top + np.log(total), shares

    def _columns(self, rows: Floats) -> Floats:
        columns = np.subtract(rows.T, self.origin_[:, None], order="C")
        columns *= 1 / self.scale_[:, None]
        return columns.clip(-1e100, 1e100, out=columns)

    def _strangeness(self, rows: Floats) -> Floats:
        def density(block: Floats) -> Floats:
            if len(self.bells_) == 1:
                return self.bells_[0].log_density(self._columns(block))
            return self._blend(self._columns(block))[0]

        return np.log(self.scale_).sum() - in_blocks(density, rows)
