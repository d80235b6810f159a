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
_MOST_STEPS = 30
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
    # Otherwise rounding in the mean would give a constant column a variance.
    mean = np.where(np.abs(mean - values[0]) <= 1e-13 * np.abs(mean), values[0], mean)
    centred = values - mean
    spread = np.einsum("ij,ij->j", centred, centred) / (count - 1)
    if not np.isfinite(spread).all():
        raise InputError("Some values are infinite or too large to square. Mark gaps with NaN.")
    if scale:
        weights = equalised(weights, spread, channels)
    roots, total = np.sqrt(weights), float(spread @ weights)
    solver = _Solver(centred, roots)

    fixed = wanted is not None and wanted >= 1
    rank = kept = int(wanted or 0) if fixed else min(_FIRST_TRY, most)
    while True:
        variances, vectors = solver.leading(rank)
        if fixed:
            break
        kept = count_explaining(variances, total, wanted or ENOUGH)
        if wanted is None:
            clear = _count_above_noise(variances, total, count, weights)
            kept = min(kept, clear + (clear == rank))
        if kept <= rank or rank == most:
            break
        rank = min(3 * rank, most)
    rank = max(1, min(kept, rank))

    functions, variances = solver.directions(vectors[:, :rank]).T / roots, variances[:rank]
    functions *= signs(functions, weights)[:, None]
    left = np.maximum(spread - variances @ functions**2, 1e-9 * spread)
    noise = np.maximum(left.reshape(-1, channels).mean(axis=0), 1e-100)
    on_grid = np.vstack([mean, functions])
    basis = Basis(axes, [1] * len(axes), channels)
    modes = Decomposition(axes, weights, on_grid, variances, rank, total, noise, basis, on_grid)
    return modes, centred @ (functions * weights).T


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

    def __init__(self, centred: Floats, roots: Floats) -> None:
        self.centred, self.roots = centred, roots[:, None]
        self.by_items = len(centred) < len(roots)
        self.size = min(centred.shape)
        self.square: Floats | None = None
        self.everything: tuple[Floats, Floats] | None = None

    def leading(self, rank: int) -> tuple[Floats, Floats]:
        found = None
        if self.everything is None and 5 * (rank + _SPARE) <= self.size:
            if self.size > _LARGEST_PRODUCT and self.square is None:
                found = _iterate(self._times, self.size, rank)
            else:
                found = _iterate(self._square().__matmul__, self.size, rank)
        if found is None:
            self.everything = self.everything or np.linalg.eigh(self._square())
            found = self.everything[0][::-1][:rank], self.everything[1][:, ::-1][:, :rank]
        return np.maximum(found[0], 0) / (len(self.centred) - 1), found[1]

    def directions(self, vectors: Floats) -> Floats:
        if not self.by_items:
            return vectors
        return np.linalg.qr((vectors.T @ self.centred).T * self.roots)[0]

    def _times(self, block: Floats) -> Floats:
        if self.by_items:
            return self.centred @ ((block.T @ self.centred).T * self.roots**2)
        return ((self.centred @ (block * self.roots)).T @ self.centred).T * self.roots

    def _square(self) -> Floats:
        if self.square is None and self.by_items:
            weighted = self.centred * self.roots.T
            self.square = weighted @ weighted.T
        elif self.square is None:
            self.square = self.centred.T @ self.centred
            self.square *= self.roots
            self.square *= self.roots.T
        return self.square


def _iterate(
    times: Callable[[Floats], Floats], size: int, rank: int
) -> tuple[Floats, Floats] | None:
    """Run subspace iteration; give up early where the spectrum is too flat for it."""
    block = times(np.random.default_rng(0).standard_normal((size, rank + _SPARE)))
    for step in range(_MOST_STEPS):
        basis = np.linalg.qr(block)[0]
        block = times(basis)
        values, turn = np.linalg.eigh(basis.T @ block)
        values, turn = values[::-1], turn[:, ::-1]
        vectors, block = basis @ turn[:, :rank], block @ turn
        last = max(values[rank - 1], 0)
        allowed = _TOLERANCE * last + 1e-14 * values[0]
        error = np.linalg.norm(block[:, :rank] - vectors * values[:rank], axis=0).max()
        if error <= allowed:
            return values[:rank], vectors
        if step and error * (values[-1] / (last or 1)) ** (_MOST_STEPS - step) > allowed:
            break
    return None
