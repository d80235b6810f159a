"""The one-class support vector machine and the support vector data description."""

import math
import warnings
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from typica.calibration import Calibration
from typica.calibration.tail import Floats
from typica.oneclass.base import OneClassDetector, demand, demand_count, some_of, spread_over
from typica.oneclass.boundary.kernels import Kernel
from typica.oneclass.boundary.solver import Solution, solve
from typica.oneclass.tiles import frame_of

_MOST_EXACT = 50_000
_LANDMARKS = 1024
_SHARD_ROWS, _SHARD_SUPPORT = 10_000, 500
_LEVEL_ROWS = 200_000


class _SupportVectorMachine(OneClassDetector):
    """Both machines minimise `a.K.a / 2 + linear.a` over weights up to 1 that sum to `nu * n`."""

    nu: float
    kernel: str
    gamma: float | str
    degree: int
    coef0: float
    tol: float
    max_iter: int
    n_components: int | str | None
    n_jobs: int | None
    _is_sphere: bool

    def _counter_examples(self, rows: Floats) -> tuple[Floats, float]:
        """Return the rows to keep outside, and the most weight that each may have."""
        return rows[:0], 0.0

    def _learn(self, rows: Floats) -> None:
        demand(isinstance(self.nu, Real) and 0 < self.nu <= 1, "nu", self.nu, "above 0, at most 1")
        demand(self.tol > 0, "tol", self.tol, "above 0")
        self.kernel_ = self._kernel_for(rows)
        self.total_ = self.nu * len(rows)
        bad, cost = self._counter_examples(rows)
        everything = np.vstack([rows, bad]) if len(bad) else rows
        if (landmarks := self._landmark_count(len(rows))) is None:
            solution = self._solve(rows, bad, cost)
            self._keep(everything, np.flatnonzero(solution.weights), solution.weights)
            sums = solution.gradient - self._linear(everything, self.total_)
            self.level_, self.n_iter_ = solution.level, solution.steps
            self.norm_ = float(solution.weights @ sums)
            # Each row's own term, taken out: a cautious stand-in for fitting without the row.
            own = np.minimum(solution.weights[: len(rows)], self.total_ / 2)
            self.left_out_ = self._left_out(rows, sums[: len(rows)], own)
        else:
            self._learn_in_shards(rows, bad, cost, everything, landmarks)

    def _learn_in_shards(
        self, rows: Floats, bad: Floats, cost: float, everything: Floats, landmarks: int
    ) -> None:
        """Solve shards exactly, add their solutions, and project the sum on a few landmarks."""
        shards = max(1, int(len(rows) // max(_SHARD_ROWS, _SHARD_SUPPORT / self.nu)))
        weights, self.n_iter_ = np.zeros(len(everything)), 0
        for shard in np.array_split(some_of(len(rows), len(rows)), shards):
            solution = self._solve(rows[shard], bad, cost / shards)
            weights[shard] = solution.weights[: len(shard)]
            weights[len(rows) :] += solution.weights[len(shard) :]
            self.n_iter_ += solution.steps
        support = np.flatnonzero(weights)
        if len(support) > landmarks:
            chosen, factor = self._landmarks(everything, support, landmarks)
            sums = self.kernel_.summer(everything[chosen])(everything[support], weights[support])
            weights[chosen] = np.linalg.solve(factor.T, np.linalg.solve(factor, sums))
            support = np.sort(chosen)
        self._keep(everything, support, weights)
        self.norm_ = float(self._sums(self.support_vectors_) @ weights[support])
        drawn = some_of(len(rows), _LEVEL_ROWS)
        sample = rows[drawn]
        sums = self._sums(sample)
        self.level_ = float(np.quantile(sums + self._linear(sample, self.total_), self.nu))
        left_out = self._left_out(sample, sums, np.zeros(len(sample)))
        self.left_out_ = spread_over(len(rows), drawn, left_out)

    def _landmarks(
        self, rows: Floats, support: NDArray[np.intp], count: int
    ) -> tuple[NDArray[np.intp], Floats]:
        """Return the support vectors that span the others best, and their Cholesky factor."""
        from scipy.linalg.lapack import dpstrf

        pool = support[some_of(len(support), 2 * count)]
        matrix = self.kernel_.matrix(rows[pool])[:, : len(pool)]
        noise = (1e-4 if self.kernel == "rbf" else 1e-10) * np.median(matrix.diagonal())
        factor, order, rank, _ = dpstrf(matrix, tol=noise, lower=True)
        rank = max(1, min(rank, count))
        return pool[order[:rank] - 1], np.tril(factor[:rank, :rank]) + 1e-300 * np.eye(rank)

    def _solve(self, rows: Floats, bad: Floats, cost: float) -> Solution:
        total, counts = self.nu * len(rows), [len(rows), len(bad)]
        everything = np.vstack([rows, bad]) if len(bad) else rows
        diagonal = np.abs(self.kernel_.diagonal(everything))
        if not np.isfinite(diagonal.sum()):
            raise ValueError("The kernel overflows. Scale the columns, or lower the degree.")
        size = float(np.median(diagonal)) or float(diagonal.max()) or 1.0
        solution = solve(
            self.kernel_,
            everything,
            self._linear(everything, total),
            np.repeat([0.0, -cost], counts),
            np.repeat([1.0, 0.0], counts),
            total,
            self.tol * size,
            self.max_iter if self.max_iter > 0 else max(10**6, 200 * len(rows)),
        )
        if not solution.converged:
            words = "The solver stopped early. Scale the columns, or raise max_iter or tol."
            warnings.warn(words, ConvergenceWarning, stacklevel=2)
        return solution

    def _kernel_for(self, rows: Floats) -> Kernel:
        names = ("rbf", "linear", "poly")
        demand(self.kernel in names, "kernel", self.kernel, "'rbf', 'linear' or 'poly'")
        gamma: Any = self.gamma
        if gamma in ("scale", "auto"):
            variance = float(self._variance(rows)) if gamma == "scale" else 1.0
            gamma = 1 / (rows.shape[1] * variance) if 1e-300 < variance < math.inf else 1.0
        demand(
            isinstance(gamma, Real) and float(gamma) > 0,
            "gamma",
            gamma,
            "'scale', 'auto' or above 0",
        )
        # Moving the origin saves digits, where it does not change the model.
        movable = self.kernel == "rbf" or (self.kernel == "linear" and self._is_sphere)
        origin = frame_of(rows)[0] if movable else np.zeros(rows.shape[1])
        degree = demand_count("degree", self.degree)
        return Kernel(self.kernel, float(gamma), degree, self.coef0, origin, self.n_jobs)

    def _variance(self, rows: Floats) -> float:
        return rows.var()

    def _landmark_count(self, count: int) -> int | None:
        if self.n_components is None or self.n_components == "auto":
            return _LANDMARKS if self.n_components and count > _MOST_EXACT else None
        return demand_count("n_components", self.n_components)

    def _linear(self, rows: Floats, total: float) -> Floats:
        return -total / 2 * self.kernel_.diagonal(rows) * self._is_sphere

    def _keep(self, rows: Floats, support: NDArray[np.intp], weights: Floats) -> None:
        self.support_, self.support_vectors_ = support, rows[support]
        self.weights_ = weights[support]

    def _sums(self, rows: Floats) -> Floats:
        return self.kernel_.summer(rows)(self.support_vectors_, self.weights_)

    def _strangeness(self, rows: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            strangeness = self._of_sums(rows, self._sums(rows))
        # A polynomial overflows only far outside, and NaN would pass for a good row.
        return np.where(np.isfinite(strangeness), strangeness, np.inf)

    def _of_sums(self, rows: Floats, sums: Floats) -> Floats:
        """Return the strangeness of rows that have these weighted sums of kernels."""
        raise NotImplementedError

    def _left_out(self, rows: Floats, sums: Floats, own: Floats) -> Floats:
        raise NotImplementedError

    def _boundary(self) -> float:
        """Return the score on the boundary."""
        raise NotImplementedError

    def _held_out(self, rows: Floats, wanted: int) -> Floats:
        left_out = self.__dict__.pop("left_out_")
        exact = self._landmark_count(len(rows)) is None
        return super()._held_out(rows, wanted) if exact and self.false_alarms else left_out

    def _calibrate(self, calibration: Calibration) -> None:
        if self.false_alarms is None:
            self.calibration_, self.offset_ = calibration, self._boundary()
        else:
            super()._calibrate(calibration)


class OneClassSVM(_SupportVectorMachine):
    """The plane in kernel space that parts the good rows from the origin ([1]_).

    Parameters, scores and fitted attributes mean what they do in `sklearn.svm.OneClassSVM`.

    Parameters
    ----------
    kernel : {"rbf", "linear", "poly"}, default="rbf"
    degree, gamma, coef0
        The kernels are `exp(-gamma * |x - z|**2)`, `x.z` and `(gamma * x.z + coef0) ** degree`.
    tol : float, default=1e-3
        The solver's tolerance, in units of the kernel of a typical row with itself.
    nu : float, default=0.5
        At most this share of the training rows lies outside, and at least this share supports.
    max_iter : int, default=-1
        The most steps of the solver; -1 allows a million, or 200 a row if that is more.
    n_components : int, "auto" or None, default="auto"
        Approximate the kernel with this many landmarks. "auto" takes 1,024 above 50,000 rows,
        and None is always exact.
    false_alarms : float, optional
        Flag this share of new good rows, by cross-fitting, rather than all beyond the plane.
    n_jobs : int, default=-1
        Threads, -1 for all cores. Scores do not depend on it.

    References
    ----------
    .. [1] Schölkopf, Platt, Shawe-Taylor, Smola and Williamson, Neural Computation 13, 2001.

    Examples
    --------
    >>> good = np.random.default_rng(0).normal(size=(200, 2))
    >>> OneClassSVM().fit(good).predict([[0, 0], [4, 4]])
    array([ 1, -1])
    """

    _is_sphere = False

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        max_iter: int = -1,
        n_components: int | str | None = "auto",
        false_alarms: float | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.nu, self.max_iter, self.n_components = tol, nu, max_iter, n_components
        self.false_alarms, self.n_jobs = false_alarms, n_jobs

    @property
    def dual_coef_(self) -> Floats:
        """The weight of each support vector, shape (1, n_support)."""
        return self.weights_[None]

    @property
    def intercept_(self) -> Floats:
        return np.array([-self.offset_])

    def _of_sums(self, rows: Floats, sums: Floats) -> Floats:
        return -sums

    def _left_out(self, rows: Floats, sums: Floats, own: Floats) -> Floats:
        return (own * self.kernel_.diagonal(rows) - sums) / (1 - own / self.total_)

    def _boundary(self) -> float:
        return self.level_

    def _relearn(self, rows: Floats) -> None:
        total = self.total_
        self._learn(rows)
        self.weights_ = self.weights_ * (total / self.total_)  # Scores grow with the row count.


class SVDD(_SupportVectorMachine):
    """The smallest sphere in kernel space that holds most good rows ([1]_).

    The score is minus the squared distance to the centre. In `fit(X, y)`, the rows whose `y` is -1
    are counter-examples, which the boundary is bent to keep outside.

    Parameters
    ----------
    nu : float, default=0.05
        The soft margin: about this share of the good rows may lie outside. The paper's cost `C`
        is `1 / (nu * n_samples)`.
    counter_weight : float, default=10
        A counter-example inside costs as much as this many good rows outside.
    kernel, degree, gamma, coef0, tol, max_iter, n_components, false_alarms, n_jobs
        As in `OneClassSVM`, except that "scale" takes each column's variance about its own mean.

    Attributes
    ----------
    radius_ : float
    support_vectors_ : array of shape (n_support, n_features)
    support_ : array of shape (n_support,)
        Their positions among the good rows, which the counter-examples follow.
    dual_coef_ : array of shape (1, n_support)
        The centre is this blend of the support vectors; counter-examples have negative weights.
    center_ : array of shape (n_features,)
        The same blend in the input space: the centre itself where the kernel is linear.

    References
    ----------
    .. [1] Tax and Duin, Machine Learning 54, 2004.

    Examples
    --------
    >>> ball = SVDD(kernel="linear", nu=0.01).fit([[0, 0], [6, 8], [3, 3], [2, 5]])
    >>> ball.center_.round(2), round(ball.radius_, 2)
    (array([3., 4.]), 5.0)
    """

    _is_sphere = True
    _takes_counter_examples = True

    def __init__(
        self,
        *,
        nu: float = 0.05,
        counter_weight: float = 10.0,
        kernel: str = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 1.0,
        tol: float = 1e-3,
        max_iter: int = -1,
        n_components: int | str | None = "auto",
        false_alarms: float | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.nu, self.counter_weight, self.n_components = nu, counter_weight, n_components
        self.kernel, self.degree, self.gamma, self.coef0 = kernel, degree, gamma, coef0
        self.tol, self.max_iter = tol, max_iter
        self.false_alarms, self.n_jobs = false_alarms, n_jobs

    @property
    def dual_coef_(self) -> Floats:
        return self.weights_[None] / self.total_

    @property
    def center_(self) -> Floats:
        origin = self.kernel_.origin
        return origin + self.dual_coef_[0] @ (self.support_vectors_ - origin)

    @property
    def radius_(self) -> float:
        return math.sqrt(max(-self._boundary(), 0))

    def _counter_examples(self, rows: Floats) -> tuple[Floats, float]:
        demand(self.counter_weight >= 0, "counter_weight", self.counter_weight, "0 or more")
        return getattr(self, "counter_examples_", rows[:0]), self.counter_weight

    def _variance(self, rows: Floats) -> float:
        return rows.var(axis=0).mean()

    def _left_out(self, rows: Floats, sums: Floats, own: Floats) -> Floats:
        return self._of_sums(rows, sums) / (1 - own / self.total_) ** 2

    def _of_sums(self, rows: Floats, sums: Floats) -> Floats:
        return self.kernel_.diagonal(rows) + (self.norm_ / self.total_ - 2 * sums) / self.total_

    def _boundary(self) -> float:
        return (2 * self.level_ - self.norm_ / self.total_) / self.total_
