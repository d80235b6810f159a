"""Fitted modes, and what they say about an item that is known at only some places."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from typica.modes.basis import Basis
from typica.modes.curves import Floats
from typica.modes.sample import Sample, inverted

ENOUGH = 0.99
"""The share of the variance past which no more modes are kept by default."""


class Posterior(NamedTuple):
    """What is known of items' scores on all fitted modes, in standard deviations of each mode."""

    means: Floats
    covariances: Floats
    distances: Floats
    """Squared Mahalanobis distances of the items' values from the mean."""


@dataclass
class Decomposition:
    """A mean and eigenfunctions, flat over the product of `axes` and the channels."""

    axes: list[Floats]
    weights: Floats
    """The inner product in which the eigenfunctions are orthonormal."""
    on_grid: Floats
    """The mean, then every fitted eigenfunction; more may be fitted than are kept."""
    variances: Floats
    kept: int
    total_variance: float
    noise: Floats
    """For each channel, the variance that the fitted modes leave in one measurement."""
    basis: Basis
    coefficients: Floats
    """The rows of `on_grid` in the `basis`."""
    doubt: Floats | None = None
    """For a smoothed fit: the covariance that estimation adds to a curve's coefficients."""

    @property
    def mean(self) -> Floats:
        return self.on_grid[0]

    @property
    def functions(self) -> Floats:
        return self.on_grid[1 : self.kept + 1]

    @property
    def eigenvalues(self) -> Floats:
        return self.variances[: self.kept]

    @property
    def shares(self) -> Floats:
        return self.eigenvalues / (self.total_variance or 1)

    @property
    def smoothed(self) -> bool:
        return self.doubt is not None

    def mode(self, k: int, alpha: float | Floats) -> Floats:
        reach = np.sqrt(self.eigenvalues[k]) * self.functions[k]
        return self.mean + np.multiply.outer(alpha, reach)

    def project(self, complete: Floats) -> Floats:
        return (complete - self.mean) @ (self.functions * self.weights).T

    def at(self, axes: list[Floats]) -> Floats:
        """Return the mean and the fitted eigenfunctions on the product of `axes`."""
        if all(map(np.array_equal, axes, self.axes)):
            return self.on_grid
        return (self.basis.design(axes) @ self.coefficients.T).T

    def doubt_at(self, axes: list[Floats]) -> Floats | float:
        if self.doubt is None:
            return 0.0
        columns, heights = self.basis.support(axes)
        blocks = self.doubt[columns[:, :, None], columns[:, None]]
        return np.einsum("pa,pab,pb->p", heights, blocks, heights)

    def posterior(self, sample: Sample) -> Posterior:
        """Condition on the values that each item has, as a Gaussian process with white noise."""
        count, rank = sample.seen.shape[0], len(self.variances)
        if not sample.seen.shape[1]:
            prior = np.tile(np.eye(rank), (count, 1, 1))
            return Posterior(np.zeros((count, rank)), prior, np.zeros(count))
        functions = self.at(sample.axes)
        noise = np.tile(np.sqrt(self.noise), functions.shape[1] // len(self.noise))
        loadings = functions[1:].T * np.sqrt(self.variances) / noise[:, None]
        residuals = sample.standardised(functions[0], noise)
        precisions = np.empty((rank, rank, count))
        for k in range(rank):
            precisions[k] = (sample.seen @ (loadings * loadings[:, k, None])).T
            precisions[k, k] += 1
        covariances, pulls = inverted(precisions).transpose(2, 0, 1), residuals @ loadings
        means = np.einsum("nkl,nl->nk", covariances, pulls)
        distances = (residuals * residuals).sum(axis=1) - np.einsum("nk,nk->n", means, pulls)
        return Posterior(means, covariances, np.maximum(distances, 0))

    def expected_scores(self, sample: Sample) -> Floats:
        return (self.posterior(sample).means * np.sqrt(self.variances))[:, : self.kept]


def signs(functions: Floats, weights: Floats) -> Floats:
    """Return the sign that makes each function's integral positive.

    Where it is small beside the function's size, and so would flip with the sample, the first
    lobe of at least half the largest height is made positive instead.
    """
    sizes = np.abs(functions)
    integrals = functions @ weights
    lobes = (sizes >= 0.501 * sizes.max(axis=1, keepdims=True)).argmax(axis=1)
    first = functions[np.arange(len(functions)), lobes]
    clear = np.abs(integrals) > 0.501 * (sizes @ weights)
    return np.where(np.where(clear, integrals, first) < 0, -1.0, 1.0)


def count_explaining(variances: Floats, total: float, share: float) -> int:
    """Return how many modes explain `share` of `total`; one more than given if these do not."""
    return int(np.searchsorted(np.cumsum(variances), share * total * (1 - 1e-12))) + 1
