"""Smooth modes of sparse, noisy or gappy items, by reduced-rank EM on penalised splines.

An item is `B (mean + loadings z) + noise`, with `B` the splines at its places and `z` standard
normal. Each item enters only through its moments `B'B` and `B'y`, so a step costs the same
however many points it has. The mean and each loading have their own roughness penalty, set by
the evidence; their uncertainty enters the E-step, which lets unsupported modes die out.
"""

import numpy as np

from typica.base.errors import InputError
from typica.modes.basis import Basis, quadrature, sparse_rows
from typica.modes.complete import equalised
from typica.modes.curves import Floats
from typica.modes.decomposition import ENOUGH, Decomposition, count_explaining, signs
from typica.modes.sample import Sample, dense, inverted

_WARM_UP = 6  # Steps in which the modes find their shapes before any may die out.
_MOST_STEPS = 80
_TOLERANCE = 1e-3  # Of the change in one step, relative to the variance of the curves.
_DEAD = 1e-4  # A mode's share of the variance.
_LEAST_NOISE = 1e-7
_RIDGE = 1e-2
_MOST_SPLINES = {1: 64, 2: 12}  # Along each axis, by the number of axes.
_MOST_COEFFICIENTS = 1500


def fit_smoothed(
    sample: Sample,
    axes: list[Floats],
    channels: int,
    wanted: float | None = None,
    scale: bool = False,
    smoothing: float = 1.0,
) -> Decomposition:
    """Return modes that are orthonormal on the grid `axes`."""
    fixed = int(wanted or 0)  # A share of the variance gives 0.
    least = max(fixed, 1)
    lengths = np.asarray(sample.seen.sum(axis=1)) / channels
    if (lengths > 0).sum() < 3 or lengths.max() <= 1:
        raise InputError(
            "Smoothing needs at least 3 curves, and some with 2 or more points. Give more data."
        )
    typical = float(np.median(lengths[lengths > 0]))
    basis = _choose_basis(sample, axes, channels, lengths.sum(), typical, least)
    weights = quadrature(axes, channels)
    if least > (most := min(basis.size, len(weights))):
        raise InputError(f"These curves have at most {most} modes. Ask for fewer than {least}.")

    fit = _Fit(sample, basis)
    rank = max(least + 1, min(int(typical * channels) + 1, 20, len(lengths) - 1), 4)
    fit.start(min(rank, basis.size))
    fit.run()
    if smoothing != 1:
        fit.penalties *= smoothing
        fit.run(tune=False)

    units = np.resize(fit.spread, basis.size)
    mean, loadings = fit.theta[0] * units + np.resize(fit.centre, basis.size), fit.theta[1:] * units
    rank = min(max(len(loadings), least), len(weights))
    if len(loadings) < least or fit.variances[-1] < 1e-12:
        # Modes that were asked for but have no support get a smooth shape and next to no variance.
        loadings = np.vstack([loadings, 1e-5 * fit.smoothest[:least] * units])
    design = basis.design(axes)
    shapes = (design @ loadings.T).T
    if scale:
        weights = equalised(weights, (shapes**2).sum(axis=0), channels)
    turn, sizes, _ = np.linalg.svd(shapes * np.sqrt(weights), full_matrices=False)
    coefficients = np.vstack([mean, (turn[:, :rank] / sizes[:rank]).T @ loadings])
    on_grid = (design @ coefficients.T).T
    flips = signs(on_grid[1:], weights)[:, None]
    on_grid[1:] *= flips
    coefficients[1:] *= flips

    variances = sizes[:rank] ** 2
    total = float(variances.sum())
    kept = fixed or min(count_explaining(variances, total, wanted or ENOUGH), rank)
    noise, doubt = fit.noise * fit.spread**2, fit.doubts.sum(axis=0) * np.outer(units, units)
    return Decomposition(
        axes, weights, on_grid, variances, kept, total, noise, basis, coefficients, doubt
    )


def _choose_basis(
    sample: Sample, axes: list[Floats], channels: int, points: float, typical: float, least: int
) -> Basis:
    """Take splines enough that the penalty, not their number, sets the smoothness."""
    if len(axes) not in _MOST_SPLINES:
        raise InputError(
            f"Smoothing takes curves and surfaces, not {len(axes)} axes. Fill the gaps."
        )
    ample = (2 * points**0.25 + typical / 2) ** (1 / len(axes)) + 2 * (len(axes) - 1)
    size = max(min(round(ample), _MOST_SPLINES[len(axes)]), 6, least + 2 if len(axes) == 1 else 0)
    breaks, degrees = [], []
    for places, grid in zip(sample.axes, axes, strict=True):
        distinct = np.unique(places)
        if len(distinct) < 2:
            raise InputError("All values are at one time. A curve needs at least 2 times.")
        degrees.append(min(3, len(distinct) - 1))
        ranks = np.linspace(0, len(distinct) - 1, min(size, len(distinct)) - degrees[-1] + 1)
        edges = np.interp(ranks, np.arange(len(distinct)), distinct)
        # Drawn towards even spacing, since knots that crowd together make the penalty singular.
        even = np.linspace(min(distinct[0], grid.min()), max(distinct[-1], grid.max()), len(edges))
        edges += 0.2 * (even - edges)
        edges[[0, -1]] = even[[0, -1]]
        breaks.append(edges)
    basis = Basis(breaks, degrees, channels)
    if basis.size > _MOST_COEFFICIENTS:
        raise InputError(
            f"Smoothing {channels} channels takes {basis.size:,} splines, past the limit of "
            f"{_MOST_COEFFICIENTS:,}. Keep fewer channels, or fill the gaps."
        )
    return basis


class _Fit:
    """The state of the iteration, on values standardised by channel.

    `theta` holds the mean and then the loadings. `B'B` is kept only at the pairs of splines that
    overlap, `(rows, columns)`, and arrays over items have the items last.
    """

    def __init__(self, sample: Sample, basis: Basis) -> None:
        size, channels = basis.size, basis.channels

        def by_channel(matrix: Floats) -> Floats:
            return matrix.sum(axis=0).reshape(-1, channels).sum(axis=0)

        def by_place(values: Floats) -> Floats:
            return np.tile(values, sample.seen.shape[1] // channels)

        self.counts = by_channel(sample.seen)
        if not self.counts.all():
            raise InputError(f"Channel {self.counts.argmin() + 1} has no values. Leave it out.")
        if not abs(sample.values).max() < 1e150:
            raise InputError("Some values are infinite or too large to square. Mark gaps with NaN.")
        self.centre = by_channel(sample.values) / self.counts
        centred = sample.standardised(by_place(self.centre), by_place(np.ones(channels)))
        self.spread = np.sqrt(by_channel(centred * centred) / self.counts)
        self.spread = np.maximum(self.spread, 1e-10 * np.abs(self.centre) + 1e-100)
        values = sample.standardised(by_place(self.centre), by_place(self.spread))
        self.squares = by_channel(values * values)

        self.gram, self.roughness = basis.integrals()
        self.rows, self.columns = np.nonzero(self.gram)
        entry = np.zeros((size, size), np.intp)
        entry[self.rows, self.columns] = np.arange(len(self.rows))
        splines, heights = basis.support(sample.axes)
        pairs = sparse_rows(
            entry[splines[:, :, None], splines[:, None]].reshape(len(splines), -1),
            (heights[:, :, None] * heights[:, None]).reshape(len(splines), -1),
            len(self.rows),
        )
        self.overlaps = dense(sample.seen @ pairs)
        self.pulls = dense(values @ sparse_rows(splines, heights, size))
        self.channel_of = np.arange(size) % channels
        bends, shapes = np.linalg.eigh(self.roughness)
        self.smoothest, self.bent = shapes.T, int((bends > 1e-13 * bends[-1]).sum())

    def start(self, rank: int) -> None:
        """Begin from a P-spline mean, and the items' moments about it smoothed from both sides."""
        count, size = self.pulls.shape
        pooled = self._matrices(self.overlaps.mean(axis=0))
        gentle = 1e-3 * np.trace(pooled) / (np.trace(self.roughness) or 1)
        smoother = np.linalg.inv(pooled + 100 * gentle * self.roughness + 1e-6 * self.gram)
        mean = smoother @ self.pulls.mean(axis=0)
        onto = np.zeros((len(self.rows), size))
        onto[np.arange(len(self.rows)), self.rows] = mean[self.columns]
        guesses = (self.pulls - self.overlaps @ onto) @ smoother
        root = np.linalg.cholesky(self.gram)
        variances, shapes = np.linalg.eigh(root.T @ (guesses.T @ guesses / count) @ root)
        self.variances = np.maximum(variances[::-1][:rank], 1e-6 * variances[-1] + 1e-20)
        loadings = np.linalg.solve(root.T, shapes[:, ::-1][:, :rank] * np.sqrt(self.variances)).T
        self.theta = np.vstack([mean, loadings])
        self.noise = np.full(len(self.counts), max(0.1 * min(variances.sum(), 1), _LEAST_NOISE))
        self.doubts = np.zeros((rank + 1, size, size))
        self.penalties = np.full(rank + 1, 10 * gentle * count)

    def run(self, tune: bool = True) -> None:
        before, noise = np.zeros_like(self.gram), self.noise
        for step in range(_MOST_STEPS):
            settled = step >= _WARM_UP or not tune
            means, squares = self._expect(settled)
            self._maximise(means, squares)
            if tune:
                self._tune_penalties()
            # Compared by second moments, which turning the loadings leaves alone.
            moments = self.theta.T @ self.theta @ self.gram
            moved, size = moments - before, self.variances.sum() + self.noise.sum()
            steady = np.abs(self.noise / noise - 1).max() < 3 * _TOLERANCE
            if (
                step > _WARM_UP + 2
                and steady
                and np.sum(moved * moved.T) < (_TOLERANCE * size) ** 2
            ):
                break
            before, noise = moments, self.noise

    def _expect(self, settled: bool) -> tuple[Floats, Floats]:
        """Return the first and second moments of `(1, z)`, and turn `theta` to suit them."""
        theta, (terms, count) = self.theta, (len(self.theta), len(self.pulls))
        precision = 1 / self.noise[self.channel_of]
        products = theta[:, None, self.rows] * theta[:, self.columns]
        if settled:
            products[np.arange(terms), np.arange(terms)] += self.doubts[:, self.rows, self.columns]
        products *= precision[self.rows]
        inner = (products[1:].reshape(-1, len(self.rows)) @ self.overlaps.T).reshape(
            -1, terms, count
        )
        pulls = (theta[1:] * precision) @ self.pulls.T - inner[:, 0]
        covariances = inverted(inner[:, 1:] + np.eye(terms - 1)[:, :, None])
        scores = np.einsum("kln,ln->kn", covariances, pulls)

        # Parameter expansion: move the scores' mean and covariance into `theta`, and make the
        # loadings orthogonal. Plain EM takes hundreds of steps to do the same.
        centre = scores.mean(axis=1)
        scores -= centre[:, None]
        root = np.linalg.cholesky(covariances.mean(axis=2) + scores @ scores.T / count)
        loadings = root.T @ theta[1:]
        variances, turn = np.linalg.eigh(loadings @ self.gram @ loadings.T)
        alive = max(1, (variances > (_DEAD if settled else 1e-12) * variances.sum()).sum())
        self.variances, turn = variances[::-1][:alive], turn[:, ::-1][:, :alive].T
        self.theta = np.vstack([theta[0] + centre @ theta[1:], turn @ loadings])
        self.penalties = self.penalties[: alive + 1]
        change = turn @ np.linalg.inv(root)

        means = np.vstack([np.ones(count), change @ scores])
        squares = means[:, None] * means
        half = (change @ covariances.reshape(terms - 1, -1)).reshape(alive, -1, count)
        squares[1:, 1:] += change @ half
        return means, squares

    def _maximise(self, means: Floats, squares: Floats) -> None:
        theta, (terms, size) = self.theta, self.theta.shape
        precision = 1 / self.noise[self.channel_of]
        curvature = (squares.reshape(terms**2, -1) @ self.overlaps).reshape(terms, terms, -1)
        targets = means @ self.pulls
        own = curvature[np.arange(terms), np.arange(terms)]
        prior = self.penalties[:, None, None] * self.roughness + _RIDGE * self.gram
        self.doubts = np.linalg.inv(self._matrices(own * precision[self.rows]) + prior)
        for k in range(terms):
            theta[k] = 0
            others = np.einsum("le,le->e", curvature[k], theta[:, self.columns])
            theta[k] = self.doubts[k] @ (precision * (targets[k] - np.bincount(self.rows, others)))

        fitted = np.einsum("kle,ke,le->e", curvature, theta[:, self.rows], theta[:, self.columns])
        fitted += np.einsum("ke,ke->e", own, self.doubts[:, self.rows, self.columns])
        by_spline = np.bincount(self.rows, fitted, size) - 2 * (targets * theta).sum(axis=0)
        left = self.squares + np.bincount(self.channel_of, by_spline)
        self.noise = np.maximum(left / self.counts, _LEAST_NOISE)

    def _tune_penalties(self) -> None:
        """Take one step of MacKay's update: degrees of freedom in use, over roughness."""
        held = self.doubts.reshape(len(self.theta), -1) @ self.roughness.ravel()
        free = np.maximum(self.bent - self.penalties * held, 0.05)
        rough = np.maximum((self.theta @ self.roughness * self.theta).sum(axis=1), 1e-30)
        self.penalties = np.clip(free / rough, 1e-12, np.minimum(30 * self.penalties, 1e5))

    def _matrices(self, entries: Floats) -> Floats:
        matrices = np.zeros((*entries.shape[:-1], *self.gram.shape))
        matrices[..., self.rows, self.columns] = entries
        return matrices
