"""Exact modes of items that are known at every place of one grid."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from typica.base.errors import InputError
from typica.modes.basis import Basis
from typica.modes.curves import Floats
from typica.modes.decomposition import ENOUGH, Decomposition, count_explaining, signs

_FIRST_TRY = 8
_TOLERANCE = 1e-10
_FEWEST_STEPS = 4  # For a weak mode to rise out of the noise.
_PASSES = 85  # With more places than this for each mode, iterating beats squaring the data.
_NEAR_ZERO = 1e4  # The largest squared mean, in variances.
_CACHED_CELLS = 2_000_000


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
    solver.roots = roots

    fixed = int(wanted or 0)  # A share of the variance gives 0.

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

    functions, variances = solver.directions(vectors[:rank]) / roots, variances[:rank]
    functions *= signs(functions, weights)[:, None]
    left = np.maximum(spread - variances @ functions**2, 1e-9 * spread)
    noise = np.maximum(left.reshape(-1, channels).mean(axis=0), 1e-100)
    on_grid = np.vstack([mean, functions])
    basis = Basis(axes, [1] * len(axes), channels)
    modes = Decomposition(axes, weights, on_grid, variances, rank, total, noise, basis, on_grid)
    return modes, solver.project(functions * weights).T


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
    """Leading eigenpairs of the weighted covariance, or of the smaller matrix of inner products.

    Vectors are rows throughout.
    """

    roots: Floats
    """Of the weights; they may depend on `spread`, so the caller sets them."""

    def __init__(self, values: Floats, mean: Floats) -> None:
        count, width = values.shape
        self.by_items, self.size = count < width, min(count, width)
        # A centred copy costs more than the whole iteration, and few digits are lost without one.
        near = (mean**2 <= _NEAR_ZERO * values[:32].var(axis=0)).all()
        self.rows, self.offset = (values, mean) if near else (values - mean, np.zeros(width))
        squares = np.einsum("ij,ij->j", self.rows, self.rows)
        self.spread = (squares - count * self.offset**2) / (count - 1)

    def leading(self, rank: int, needed: Callable[[Floats], int]) -> tuple[Floats, Floats]:
        """Return `rank` variances and vectors, of which the `needed` ones are exact."""
        found, freedom = None, len(self.rows) - 1

        def enough(values: Floats) -> int:
            return needed(values / freedom)

        if self.size > _PASSES * rank:
            found = _block_lanczos(
                self._times, self.size, rank, enough, max(14, self.size // (30 * rank))
            )
        if found is None and self.size > 20 * rank:
            steps = min(self.size // (4 * rank), 60)
            found = _block_lanczos(self._square.__rmatmul__, self.size, rank, enough, steps)
        if found is None:
            values, vectors = self._everything
            found = values[::-1][:rank], vectors.T[::-1][:rank]
        return np.maximum(found[0], 0) / freedom, found[1]

    def directions(self, vectors: Floats) -> Floats:
        return np.linalg.qr((self._mix(vectors) * self.roots).T)[0].T if self.by_items else vectors

    def project(self, functions: Floats) -> Floats:
        """Return the products of each function with the centred items."""
        return _product(functions, self.rows.T) - (functions @ self.offset)[:, None]

    def _mix(self, amounts: Floats) -> Floats:
        """Return sums of the centred items."""
        return _product(amounts, self.rows) - np.outer(amounts.sum(axis=1), self.offset)

    def _times(self, block: Floats) -> Floats:
        if self.by_items:
            return self.project(self._mix(block) * self.roots**2)
        return self._mix(self.project(block * self.roots)) * self.roots

    @cached_property
    def _square(self) -> Floats:
        if self.by_items:
            weighted = self.rows - self.offset
            weighted *= self.roots
            return weighted @ weighted.T
        square = self.rows.T @ self.rows - np.outer(len(self.rows) * self.offset, self.offset)
        return square * np.outer(self.roots, self.roots)

    @cached_property
    def _everything(self) -> tuple[Floats, Floats]:
        return np.linalg.eigh(self._square)


def _product(vectors: Floats, matrix: Floats) -> Floats:
    # For a few vectors, BLAS spends longer on packing the matrix than on multiplying.
    if len(vectors) <= 4 and matrix.size <= _CACHED_CELLS:
        return np.array([vector @ matrix for vector in vectors])
    return vectors @ matrix


def _block_lanczos(
    times: Callable[[Floats], Floats],
    size: int,
    rank: int,
    needed: Callable[[Floats], int],
    steps: int,
) -> tuple[Floats, Floats] | None:
    """Return the leading eigenpairs, or `None` where the spectrum is too flat for `steps`.

    The block is as wide as `rank`, so that no repeated eigenvalue is missed.
    """
    block = np.random.default_rng(0).standard_normal((rank, size))
    basis = images = np.empty((0, size))
    for step in range(steps):
        for _ in range(2):  # Twice, since what is left the first time may be rounding alone.
            block = np.linalg.qr((block - block @ basis.T @ basis).T)[0].T.copy()
        basis, block = np.vstack([basis, block]), times(block)
        images = np.vstack([images, block])
        if step < _FEWEST_STEPS:
            continue
        values, turn = np.linalg.eigh(images @ basis.T)
        values, turn = np.maximum(values[::-1][:rank], 0), turn.T[::-1][:rank]
        vectors, exact = turn @ basis, needed(values)
        if exact > rank:  # The caller will come back for more.
            return values, vectors
        errors = np.linalg.norm(turn @ images - values[:, None] * vectors, axis=1)
        if (errors <= _TOLERANCE * values + 1e-13 * values[0])[:exact].all():
            return values, vectors
    return None
