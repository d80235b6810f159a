"""Exact modes of items that are known at every place of one grid."""

from collections.abc import Callable

import numpy as np

from typica.base.errors import InputError
from typica.modes.basis import Basis
from typica.modes.curves import Floats
from typica.modes.decomposition import ENOUGH, Decomposition, count_explaining, signs

_FIRST_TRY = 8
_SPARE = 8  # Extra vectors that speed up the iteration for the wanted ones.
_TOLERANCE = 1e-10
_MOST_STEPS = 14
_NEAR_ZERO = 1e4  # The largest squared mean, in variances.
_LARGEST_PRODUCT = 1500  # Beyond this size, iterating on the data beats forming its square.


def fit_complete(
    values: Floats,
    axes: list[Floats],
    weights: Floats,
    channels: int,
    wanted: float | None = None,
    scale: bool = False,
) -> tuple[Decomposition, Floats]:
    """Return the modes of the rows of `values`, and their scores.

    `wanted` is a number of modes, a share of the variance, or `None` to choose.
    """
    count, width = values.shape
    most = min(count, width)
    if wanted is not None and wanted > most:
        raise InputError(
            f"{count} items of {width} values have at most {most} modes. Ask for fewer than {wanted}."
        )
    mean = np.full(count, 1 / count) @ values
    if not (np.abs(mean) < 1e150).all():
        raise InputError("Some values are infinite or too large to square. Mark gaps with NaN.")
    # Otherwise rounding in the mean would give a constant column a variance.
    mean = np.where(np.abs(mean - values[0]) <= 1e-13 * np.abs(mean), values[0], mean)
    solver = _Solver(values, mean)
    spread = solver.spread
    if scale:
        weights = equalised(weights, spread, channels)
    roots, total = np.sqrt(weights), float(spread @ weights)
    solver.roots = roots[:, None]

    fixed = int(wanted) if wanted is not None and wanted >= 1 else 0

    def needed(variances: Floats) -> int:
        """How many modes to keep; more than are given if these do not settle it."""
        if fixed:
            return fixed
        enough = count_explaining(variances, total, wanted or ENOUGH)
        clear = enough if wanted else _count_above_noise(variances, total, count, weights)
        return max(1, min(enough, clear + (clear == len(variances))))

    rank = fixed or min(_FIRST_TRY, most)
    variances, vectors = solver.leading(rank, needed)
    while needed(variances) > rank and rank < most:
        rank = min(3 * rank, most)
        variances, vectors = solver.leading(rank, needed)
    rank = min(needed(variances), rank)

    functions, variances = solver.directions(vectors[:, :rank]).T / roots, variances[:rank]
    functions *= signs(functions, weights)[:, None]
    left = np.maximum(spread - variances @ functions**2, 1e-9 * spread)
    noise = np.maximum(left.reshape(-1, channels).mean(axis=0), 1e-100)
    on_grid = np.vstack([mean, functions])
    basis = Basis(axes, [1] * len(axes), channels)
    modes = Decomposition(axes, weights, on_grid, variances, rank, total, noise, basis, on_grid)
    return modes, solver.project(functions * weights)


def equalised(weights: Floats, spread: Floats, channels: int) -> Floats:
    """Reweigh the channels so that each has a total variance of one."""
    totals = (weights * spread).reshape(-1, channels).sum(axis=0)
    return (weights.reshape(-1, channels) / np.where(totals > 0, totals, 1)).ravel()


def _count_above_noise(variances: Floats, total: float, count: int, weights: Floats) -> int:
    """Count up to the last mode that white noise with the remaining variance would not give.

    The bound is three Tracy-Widom scales above the edge of the Marchenko-Pastur law.
    """
    taken = np.arange(1, len(variances) + 1)
    rows, columns = np.maximum(count - 1 - taken, 1), np.maximum(len(weights) - taken, 1)
    level = np.maximum(total - np.cumsum(variances), 0) / (rows * columns)
    reach = np.sqrt(rows) + np.sqrt(columns)
    edge = reach**2 + 3 * reach * np.cbrt(rows**-0.5 + columns**-0.5)
    # The last mode that the sample allows leaves nothing to compare it with.
    judged = (taken < count - 1) | (count <= 3)
    clear = (variances > level * edge) & judged
    if len(variances) == len(weights) > 1:
        clear[-1] &= clear[-2] or not clear[:-1].any()
    return int(taken[clear].max(initial=0))


class _Solver:
    """Leading eigenpairs of the weighted covariance, or of the smaller matrix of inner products."""

    roots: Floats
    """Of the weights, as a column; they may depend on `spread`, so the caller sets them."""

    def __init__(self, values: Floats, mean: Floats) -> None:
        count, width = values.shape
        self.by_items, self.size = count < width, min(count, width)
        self.square: Floats | None = None
        self.everything: tuple[Floats, Floats] | None = None
        self.products: Floats | None = None
        direct = not self.by_items and width <= _LARGEST_PRODUCT
        # A centred copy costs as much as the products, and few digits are lost without one.
        near = direct and (mean**2 <= _NEAR_ZERO * values[:32].var(axis=0)).all()
        self.rows, self.offset = (values, mean) if near else (values - mean, np.zeros(width))
        if direct:
            self.products = self.rows.T @ self.rows
            self.products -= np.outer(count * self.offset, self.offset)
            self.spread = self.products.diagonal() / (count - 1)
        else:
            self.spread = np.einsum("ij,ij->j", self.rows, self.rows) / (count - 1)

    def project(self, functions: Floats) -> Floats:
        return (functions @ self.rows.T).T - functions @ self.offset

    def leading(self, rank: int, needed: Callable[[Floats], int]) -> tuple[Floats, Floats]:
        """Return `rank` variances and vectors, of which the `needed` ones are exact."""
        found, freedom = None, len(self.rows) - 1
        if self.everything is None and 5 * (rank + _SPARE) <= self.size:
            small = self.size <= _LARGEST_PRODUCT
            times = self._square().__matmul__ if small else self._times
            found = _iterate(times, self.size, rank, lambda values: needed(values / freedom))
        if found is None:
            self.everything = self.everything or np.linalg.eigh(self._square())
            found = self.everything[0][::-1][:rank], self.everything[1][:, ::-1][:, :rank]
        return np.maximum(found[0], 0) / freedom, found[1]

    def directions(self, vectors: Floats) -> Floats:
        if not self.by_items:
            return vectors
        return np.linalg.qr((vectors.T @ self.rows).T * self.roots)[0]

    def _times(self, block: Floats) -> Floats:
        if self.by_items:
            return self.rows @ ((block.T @ self.rows).T * self.roots**2)
        return ((self.rows @ (block * self.roots)).T @ self.rows).T * self.roots

    def _square(self) -> Floats:
        if self.square is None and self.by_items:
            weighted = self.rows * self.roots.T
            self.square = weighted @ weighted.T
        elif self.square is None:
            self.square = self.rows.T @ self.rows if self.products is None else self.products
            self.square *= self.roots
            self.square *= self.roots.T
        return self.square


def _iterate(
    times: Callable[[Floats], Floats], size: int, rank: int, needed: Callable[[Floats], int]
) -> tuple[Floats, Floats] | None:
    """Run subspace iteration; give up early where the spectrum is too flat for it."""
    block = times(np.random.default_rng(0).standard_normal((size, rank + _SPARE)))
    for step in range(_MOST_STEPS):
        basis = np.linalg.qr(block)[0]
        block = times(basis)
        values, turn = np.linalg.eigh(basis.T @ block)
        values, turn = np.maximum(values[::-1], 0), turn[:, ::-1]
        vectors, block = basis @ turn[:, :rank], block @ turn
        exact = needed(values[:rank])
        if exact > rank and step > 1:  # The caller will come back for more.
            return values[:rank], vectors
        last = values[min(exact, rank) - 1]
        allowed = _TOLERANCE * last + 1e-14 * values[0]
        errors = np.linalg.norm(block[:, :rank] - vectors * values[:rank], axis=0)
        # A few steps at least, for a weak mode to rise out of the noise.
        if errors[:exact].max() <= allowed and (exact == rank or step > 1):
            return values[:rank], vectors
        extra = 2 if values[0] < 1e3 * last else 0  # Products that need no orthogonalising.
        gain = (values[-1] / (last or 1)) ** ((_MOST_STEPS - step) * (1 + extra))
        if step > 1 and errors[:exact].max() * gain > allowed:
            break
        for _ in range(extra):
            block = times(block / values[0])
    return None
