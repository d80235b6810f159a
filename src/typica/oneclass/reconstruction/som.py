"""Prototypes on a grid, where neighbours on the grid are alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from typica.base.kernel import kernel
from typica.base.neighbors import Floats32
from typica.calibration.tail import Floats
from typica.oneclass.base import demand, demand_count
from typica.oneclass.prototypes import PrototypeDetector
from typica.oneclass.tiles import find_closest

_LONGEST_DEFAULT_SIDE = 20
_ORDERING_ROWS = 10  # For each unit: enough while the neighbourhood is wide.


class SOM(PrototypeDetector):
    """Kohonen's self-organising map ([1]_), trained in batches from the two main axes.

    The score is minus the distance to the closest unit that has won a good row: the others may
    lie in the empty space between clusters.

    Parameters
    ----------
    shape : (int, int), optional
        Rows and columns of the grid. By default a square of about `5 * sqrt(n_samples)` units,
        at most 20 by 20.
    sigma : float, default=0.3
        The width of the Gaussian neighbourhood at the end, in grid steps. Raise it for a smoother
        map, lower it for a closer fit.
    n_epochs : int, default=24
    false_alarms : float, default=0.01
        The share of good rows that `predict` may flag.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=-1

    Attributes
    ----------
    weights_ : array of shape (*shape, n_features)
    hits_ : array of shape `shape`
        The number of training rows that each unit has won.

    References
    ----------
    .. [1] Kohonen, Self-Organizing Maps, 1995.

    Examples
    --------
    >>> som = SOM((4, 6)).fit(np.random.default_rng(0).normal(size=(200, 3)))
    >>> som.weights_.shape, som.predict([[0, 0, 0], [6, 6, 6]])
    ((4, 6, 3), array([ 1, -1]))
    """

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        *,
        sigma: float = 0.3,
        n_epochs: int = 24,
        false_alarms: float = 0.01,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.shape, self.sigma, self.n_epochs = shape, sigma, n_epochs
        self.false_alarms, self.random_state, self.n_jobs = false_alarms, random_state, n_jobs

    @property
    def weights_(self) -> Floats:
        return self.cluster_centers_.reshape(*self.hits_.shape, -1)

    def positions(self, X: ArrayLike) -> NDArray[np.intp]:
        """Return the grid row and column of each row's unit, shape (n_samples, 2)."""
        return np.column_stack(np.unravel_index(self.winners(X), self.hits_.shape))

    def quantization_error(self, X: ArrayLike) -> float:
        """Return the mean distance from the rows to their units."""
        check_is_fitted(self)
        return float(super()._strangeness(self._rows(X, reset=False)).mean())

    def topographic_error(self, X: ArrayLike) -> float:
        """Return the share of rows whose two closest units do not touch on the grid."""
        check_is_fitted(self)
        units = self.cluster_centers_
        found = self._tiles(units).nearest(self._rows(X, reset=False), min(2, len(units)))
        return float((np.ptp(np.unravel_index(found, self.hits_.shape), axis=2) > 1).any(0).mean())

    def u_matrix(self) -> Floats:
        """Return each unit's mean distance to the units beside it; ridges part the clusters."""
        check_is_fitted(self)
        padded = np.pad(self.weights_, [(1, 1), (1, 1), (0, 0)], constant_values=np.nan)
        beside = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
        gaps = np.linalg.norm(np.array(beside) - self.weights_, axis=3)
        return np.nansum(gaps, axis=0) / np.maximum(np.isfinite(gaps).sum(axis=0), 1)

    def plot(self, X: ArrayLike | None = None, *, ax: Any = None) -> Any:
        """Draw the U-matrix, the good rows' hits and any flagged rows of `X`; return the figure."""
        from typica.report.charts import ALARM, USUAL, chart

        ridges = self.u_matrix()
        with chart(5.6, 4.8) as figure:
            axes = ax or figure.subplots()
            image = axes.imshow(ridges, cmap="Greys", origin="lower", alpha=0.8)
            axes.figure.colorbar(image, ax=axes, label="distance between neighbouring units")
            down, across = np.nonzero(self.hits_)
            areas = self.hits_[down, across] / self.hits_.max() * (170 / max(ridges.shape)) ** 2
            axes.scatter(across, down, areas, USUAL, linewidths=0, label="good rows")
            if X is not None:
                down, across = self.positions(X)[self.predict(X) == -1].T
                axes.scatter(across, down, 50, ALARM, marker="x", label="flagged rows")
            axes.locator_params(integer=True)
            axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
        return axes.figure

    def _strangeness(self, rows: Floats) -> Floats:
        return self._distances(rows, self.cluster_centers_[self.hits_.ravel() > 0])

    def _place(self, rows: Floats, random: np.random.Generator) -> Floats:
        demand(self.sigma > 0, "sigma", self.sigma, "above 0")
        height, width = self._grid(len(rows))
        count, epochs = height * width, demand_count("n_epochs", self.n_epochs)
        sample = rows[random.permutation(len(rows))[: _ORDERING_ROWS * count]]
        units = _along_main_axes(sample, height, width)
        widest, narrowing = max(max(height, width) / 4, self.sigma), epochs - epochs // 6
        left = np.maximum(np.arange(narrowing - 1, narrowing - 1 - epochs, -1), 0)
        sigmas = self.sigma * (widest / self.sigma) ** (left / max(narrowing - 1, 1))
        wide = (sigmas > max(0.8, self.sigma)).sum() if len(sample) < len(rows) else epochs
        tiles = self._tiles(sample)
        _organise(units, height, sample, sigmas[:wide], *tiles.for_kernel(), *tiles.results())
        if len(sample) < len(rows):
            tiles = self._tiles(rows)
        for sigma in sigmas[wide:]:
            _pull(units, height, rows, tiles.closest(units)[1], sigma)
        hits = np.bincount(tiles.closest(units)[1], minlength=count)
        self.hits_ = hits.reshape(height, width)
        return units

    def _grid(self, count: int) -> tuple[int, int]:
        if self.shape is None:
            side = min(_LONGEST_DEFAULT_SIDE, round(math.sqrt(5 * math.sqrt(count))))
            return side, side
        demand(np.shape(self.shape) == (2,), "shape", self.shape, "a pair such as (10, 10)")
        return demand_count("shape[0]", self.shape[0]), demand_count("shape[1]", self.shape[1])


def _along_main_axes(rows: Floats, height: int, width: int) -> Floats:
    """Lay the grid on the rows' plane of most variance, its longer side along the first axis."""
    mean = rows.mean(axis=0)
    centred = (rows - mean) / math.sqrt(len(rows))
    if len(rows) < rows.shape[1]:
        axes = np.linalg.eigh(centred @ centred.T)[1].T @ centred
    else:
        variances, directions = np.linalg.eigh(centred.T @ centred)
        axes = (directions * np.sqrt(np.maximum(variances, 0))).T
    first, second = axes[-1], axes[-2] if len(axes) > 1 else 0.1 * axes[-1]
    if width > height:
        first, second = second, first
    down, across = (np.arange(n)[:, None] * (2 / max(n - 1, 1)) - 1 for n in (height, width))
    return (mean + down[:, None] * first + across * second).reshape(height * width, -1)


@kernel
def _organise(
    units: Floats,
    height: int,
    rows: Floats,
    sigmas: Floats,
    tiles: Floats32,
    origin: Floats,
    scale: float,
    scratch: Floats32,
    squared: Floats,
    winners: NDArray[np.int32],
) -> None:
    """Run epochs on rows so few that a call from Python would take longer than an epoch."""
    for sigma in sigmas:
        find_closest(units, tiles, origin, scale, scratch, squared, winners)
        _pull(units, height, rows, winners.reshape(-1), sigma)


@kernel
def _pull(
    units: Floats, height: int, rows: Floats, winners: NDArray[np.int32], sigma: float
) -> None:
    """Move each unit to the mean of the rows, weighted by how near on the grid their winners are."""
    size = rows.shape[1]
    sums = np.zeros((len(units), size + 1))
    for row in range(len(rows)):
        winner = np.uint64(winners[row])
        for c in range(size):
            sums[winner, c] += rows[row, c]
        sums[winner, size] += 1
    # The Gaussian neighbourhood is one blur down the grid and one across it.
    sums = _blurred_and_turned(
        _blurred_and_turned(sums, height, sigma), len(units) // height, sigma
    )
    for unit in range(len(units)):
        if sums[unit, size] > 1e-200:
            share = 1 / sums[unit, size]
            for c in range(size):
                units[unit, c] = sums[unit, c] * share


@kernel(fastmath={"contract"})
def _blurred_and_turned(cells: Floats, height: int, sigma: float) -> Floats:
    """Blur a grid of `height` rows downwards, and return it with rows and columns exchanged."""
    width, size = len(cells) // height, cells.shape[1]
    weights = np.empty((height, height))
    for apart in range(height):
        weight = math.exp(apart * apart / (-2 * sigma * sigma))
        for i in range(height - apart):
            weights[i, i + apart] = weights[i + apart, i] = weight
    blurred, turned = weights @ cells.reshape(height, width * size), np.empty(cells.shape)
    for i in range(height):
        for j in range(width):
            for c in range(size):
                turned[j * height + i, c] = blurred[i, np.uint64(j * size + c)]
    return turned
