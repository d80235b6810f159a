"""Oja's rule: Hebb's, normalised, so that neurons find the principal components."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.base.kernel import kernel
from typica.hebbian.base import Floats, Layer, for_kernel, unit_rows

_LEAST_CARRIED = 8
_FIRST_BLOCK, _LARGEST_BLOCK = 256, 8192


class Oja(Layer):
    """Principal components in one pass, with memory for a few vectors only. Centres its data.

    By default a block of rows makes one update. It finds the Hebbian term ``y @ x`` for twice the
    wanted neurons, and then takes the step along it that explains the most variance of all rows
    so far, so there is no rate to choose. With a `learning_rate`, each row makes one update by
    Sanger's form of the rule, ``rate * y[j] * (x - sum(y[k] * w[k] for k <= j))``.

    Parameters
    ----------
    n_components : int, default=1
    learning_rate : float, optional
    memory : float, optional
        Forget rows over about so many, to follow components that move. By default all count alike.
    random_state : int, default=0

    Attributes
    ----------
    weights_, components_ : ndarray of shape (n_components, n_features)
        Unit vectors, by falling variance.
    explained_variance_ : ndarray of shape (n_components,)
    mean_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> abs(Oja().fit([[13, 4], [7, -4], [10, 0]]).weights_).round(2)
    array([[0.6, 0.8]])
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        learning_rate: float | None = None,
        memory: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.learning_rate = n_components, learning_rate
        self.memory, self.random_state = memory, random_state

    @property
    def components_(self) -> Floats:
        return self.weights_

    @property
    def explained_variance_(self) -> Floats:
        return self._scatter[: self.n_components] / max(self._mass - 1, 1)

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Return the rows that give the responses `X`."""
        check_is_fitted(self, "weights_")
        return check_array(X, dtype=np.float64) @ self.weights_ + self.mean_

    def _rows(self, X: ArrayLike, reset: bool) -> Floats:
        # A block's mean shows NaN and infinity, which saves a pass over the rows.
        return validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)

    def _inputs(self, rows: Floats) -> Floats:
        assert_all_finite(rows, input_name="X")
        return rows - self.mean_

    def _first_weights(self, rows: Floats, random: np.random.RandomState) -> Floats:
        self._require("n_components", 1, whole=True)
        self._require("learning_rate")
        self._require("memory", 1)
        width, wanted = rows.shape[1], self.n_components
        if wanted > width:
            raise ValueError(f"n_components={wanted} is more than n_features={width}. Lower it.")
        carried = wanted if self.learning_rate else min(max(2 * wanted, _LEAST_CARRIED), width)
        self._basis = _orthonormal(unit_rows(random, carried, width))
        self._scatter, self._mass, self.mean_ = np.zeros(carried), 0.0, np.zeros(width)
        return self._basis[:wanted].copy()

    def _learn(self, rows: Floats, y: Any) -> None:
        if self.learning_rate:
            self._row_by_row(rows, float(self.learning_rate))
            return
        largest = int(min(_LARGEST_BLOCK, max((self.memory or np.inf) / 4, 1)))
        buffer, start = np.empty((min(largest, len(rows)) + 1, rows.shape[1])), 0
        while start < len(rows):
            # Small blocks while the weights are still rough; then few, since each has a fixed cost.
            size = min(max(self.n_samples_seen_ // 2, _FIRST_BLOCK), largest)
            block = rows[start : start + size]
            self._update(block, buffer[: len(block) + 1])
            start += size
            self._record(len(block))

    def _update(self, rows: Floats, centred: Floats) -> None:
        kept = np.exp(-len(rows) / self.memory) if self.memory else 1.0
        earlier, mean = kept * self._mass, np.full(len(rows), 1 / len(rows)) @ rows
        if not np.isfinite(mean).all():
            assert_all_finite(rows, input_name="X")
        self._mass, self._scatter = earlier + len(rows), kept * self._scatter
        np.subtract(rows, mean, out=centred[1:])
        # One more row stands for the scatter between this block's mean and the earlier rows'.
        centred[0] = np.sqrt(earlier * len(rows) / self._mass) * (mean - self.mean_)
        self.mean_ = self.mean_ + len(rows) / self._mass * (mean - self.mean_)
        basis, count = self._basis, len(self._basis)
        past = np.sqrt(self._scatter)[:, None] * basis
        for _ in range(1 if earlier else 4):
            responses = basis @ centred.T
            hebbian = responses @ centred
            fresh = _orthonormal(np.vstack([basis, hebbian]))[count:]
            both = np.vstack([basis, fresh])
            echo, shared, new = both @ past.T, hebbian @ both.T, fresh @ centred.T
            scatter = np.block([[shared], [shared[:, count:].T, new @ new.T]]) + echo @ echo.T
            values, vectors = np.linalg.eigh(scatter)
            basis = vectors[:, : -count - 1 : -1].T @ both
        signs = np.where((basis * self._basis).sum(axis=1) < 0, -1.0, 1.0)
        self._basis, self._scatter = signs[:, None] * basis, values[: -count - 1 : -1].clip(0)
        self.weights_ = self._basis[: self.n_components]

    def _row_by_row(self, rows: Floats, rate: float) -> None:
        assert_all_finite(rows, input_name="X")
        kept = 1 - 1 / self.memory if self.memory else 1.0
        for piece in self._pieces(len(rows)):
            state = self.weights_, self.mean_, self._scatter, self._mass
            self._mass = _sanger(for_kernel(rows[piece]), *state, rate, kept)
        if not np.isfinite(self.weights_).all():
            raise ValueError(
                f"The weights diverged at learning_rate={rate}. Lower it, or leave it out."
            )


def _orthonormal(rows: Floats) -> Floats:
    """Return unit rows at right angles, of which the first k span the first k of `rows`."""
    packed, scales = lapack.dgeqrf(rows.T)[:2]
    return np.ascontiguousarray(lapack.dorgqr(packed[:, : len(scales)], scales)[0].T)


@kernel
def _sanger(
    rows: Floats,
    weights: Floats,
    mean: Floats,
    scatter: Floats,
    mass: float,
    rate: float,
    kept: float,
) -> float:
    x, left = np.empty(len(mean)), np.empty(len(mean))
    for row in rows:
        mass = kept * mass + 1
        for i in range(len(x)):
            mean[i] += (row[i] - mean[i]) / mass
            x[i] = left[i] = row[i] - mean[i]
        for j in range(len(weights)):
            response = 0.0
            for i in range(len(x)):
                response += weights[j, i] * x[i]
            scatter[j] = kept * scatter[j] + response**2
            for i in range(len(x)):
                left[i] -= response * weights[j, i]
                weights[j, i] += rate * response * left[i]
    return mass
