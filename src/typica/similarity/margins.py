"""The smoothed hinge loss of triplets under a sparse bilinear form, one row of it at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from typica.base.kernel import kernel
from typica.similarity.base import SparseLearner, row_products
from typica.similarity.tuples import Floats, Positions


class FactorLearner(TransformerMixin, SparseLearner):
    """A learner of `W = components_.T @ components_`, where both are sparse."""

    components_: sparse.csr_array

    def transform(self, X: Any) -> Any:
        """Map rows to the space in which the learned similarity is the dot product."""
        check_is_fitted(self)
        rows = self._rows(X)
        mapped = self._prepared(rows) @ self.components_.T
        return mapped if sparse.issparse(rows) else mapped.toarray()

    def get_bilinear_matrix(self) -> sparse.csr_array:
        check_is_fitted(self)
        return (self.components_.T @ self.components_).tocsr()

    def _scores(self, points: Any, pairs: Positions) -> Floats:
        mapped = self._prepared(points) @ self.components_.T
        return row_products(mapped, mapped, pairs)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if (factor := state.get("components_")) is not None:
            state["components_"] = (factor.data, factor.indices, factor.indptr), factor.shape
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "components_" in state:
            self.components_ = sparse.csr_array(*state["components_"])
            self.components_.check_format()


def hinge(margins: Floats) -> tuple[float, Floats]:
    """Return the summed smoothed hinge loss, and how hard each triplet pulls: minus its slope."""
    pulls = np.clip(1 - margins, 0, 1)
    return float(pulls @ (1 - margins - pulls / 2)), pulls


class Margins:
    """Tracks `a @ W @ (p - n)` for each triplet, over the features that two or more rows have."""

    def __init__(self, rows: sparse.csr_array, triplets: Positions) -> None:
        shared = np.bincount(rows.indices, minlength=rows.shape[1]) > 1
        self.features = np.flatnonzero(shared)
        if not len(self.features):
            raise ValueError(
                "No feature is non-zero in two rows, so there is nothing to learn from."
            )
        self.triplets = np.ascontiguousarray(triplets, np.uint32)
        self.values = np.zeros(len(triplets))
        self.use(rows[:, self.features])

    def use(self, rows: sparse.csr_array) -> None:
        self.rows = rows
        self._by_row, self._by_column = _parts(rows), _parts(rows.tocsc())

    def diagonal_effects(self) -> sparse.csr_array:
        """Return how each margin moves with each diagonal entry, shape (n_triplets, n_features)."""
        blocks = np.array_split(self.triplets, len(self.triplets) // 20_000 + 1)
        rows = self.rows
        return sparse.vstack(
            [rows[a] * (rows[p] - rows[n]) for a, p, n in map(np.transpose, blocks)]
        )

    def project(self, features: Any, weights: Any) -> Floats:
        """Return each row's product with a sparse vector."""
        features, weights = np.asarray(features, np.intp), np.asarray(weights, float)
        return _combine(*self._by_column, features, weights, self.rows.shape[0])

    def descent(self, projected: Floats) -> Floats:
        """Return `-(G + G.T) @ v`: `G` is the loss's gradient, and `projected` is `project(v)`."""
        weights = _spread(self.triplets, self.values, projected)
        active = np.flatnonzero(weights)
        return _combine(*self._by_row, active, weights[active], self.rows.shape[1])

    def effect(self, left: Floats, right: Floats) -> tuple[Positions, Floats]:
        """Return which margins move, and by how much, if `u v.T + v u.T` is added to `W`."""
        return _effect(self.triplets, left, right)

    def best_step(
        self, moved: Positions, by: Floats, low: float, high: float, *penalty: float
    ) -> float:
        """Return the step within bounds that minimises the loss plus a penalty.

        The penalty is `a s + b s^2 / 2 - c log(1 + d s + e s^2)` for the step `s`.
        """
        return _best_step(self.values[moved], by, low, high, np.array(penalty, float))


def _parts(matrix: Any) -> tuple[Positions, NDArray[np.uint32], Floats]:
    return matrix.indptr.astype(np.intp), matrix.indices.astype(np.uint32), matrix.data


@kernel
def _combine(
    starts: Positions,
    places: NDArray[np.uint32],
    values: Floats,
    lines: Positions,
    weights: Floats,
    size: int,
) -> Floats:
    total = np.zeros(size)
    for i in range(len(lines)):
        weight = weights[i]
        for entry in range(np.uint64(starts[lines[i]]), np.uint64(starts[lines[i] + 1])):
            total[places[entry]] += weight * values[entry]
    return total


@kernel
def _spread(triplets: NDArray[np.uint32], margins: Floats, projected: Floats) -> Floats:
    weights = np.zeros(len(projected))
    for t in range(len(triplets)):
        a, p, n = triplets[t, 0], triplets[t, 1], triplets[t, 2]
        pull = min(max(1 - margins[t], 0.0), 1.0)
        weights[a] += pull * (projected[p] - projected[n])
        weights[p] += pull * projected[a]
        weights[n] -= pull * projected[a]
    return weights


@kernel
def _effect(triplets: NDArray[np.uint32], left: Floats, right: Floats) -> tuple[Positions, Floats]:
    moved, by, count = np.empty(len(triplets), np.intp), np.empty(len(triplets)), np.uint64(0)
    for t in range(len(triplets)):
        a, p, n = triplets[t, 0], triplets[t, 1], triplets[t, 2]
        change = left[a] * (right[p] - right[n]) + right[a] * (left[p] - left[n])
        moved[count], by[count] = t, change
        count += np.uint64(change != 0)
    return moved[:count], by[:count]


@kernel(fastmath={"contract", "reassoc"})
def _best_step(margins: Floats, by: Floats, low: float, high: float, penalty: Floats) -> float:
    linear, square, barrier, first, second = penalty
    step = 0.0
    for _ in range(25):  # Newton's method, kept inside a shrinking bracket.
        volume = 1 + first * step + second * step * step
        growth = (first + 2 * second * step) / volume
        slope = linear + square * step - barrier * growth
        bend = square + barrier * (growth * growth - 2 * second / volume)
        for t in range(len(by)):
            short = 1 - margins[t] - step * by[t]
            slope -= min(max(short, 0.0), 1.0) * by[t]
            bend += by[t] * by[t] * ((short > 0) & (short <= 1))
        low, high = (step, high) if slope < 0 else (low, step)
        ahead = step - slope / (bend + 1e-300)
        if not low <= ahead <= high:
            ahead = (low + high) / 2 if np.isfinite(high) else 2 * step + 1
        if abs(ahead - step) <= 1e-3 * abs(ahead):
            return ahead
        step = ahead
    return step
