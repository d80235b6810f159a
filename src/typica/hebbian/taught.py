"""What the two networks that learn from targets share: units, shapes and the estimator's frame."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.hebbian.base import Floats, Synapses


class Taught(MultiOutputMixin, RegressorMixin, Synapses):
    """A regressor. For classes, give one column of 0 and 1 for each and take the largest output."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start from fresh weights and learn the targets `y`, shape (n_samples[, n_outputs])."""
        self._train(*self._examples(X, y, fresh=True))
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Show the rows of `X` once, going on from the present weights."""
        self._learn(*self._examples(X, y, fresh=not hasattr(self, "weights_")))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "weights_")
        outputs = self._outputs(validate_data(self, X, reset=False, dtype=np.float64))
        return outputs.reshape(len(outputs), *self._target_shape)

    def _examples(self, X: ArrayLike, y: ArrayLike, fresh: bool) -> tuple[Floats, Floats]:
        rows, targets = validate_data(
            self, X, y, reset=fresh, dtype=np.float64, multi_output=True, y_numeric=True
        )
        if fresh:
            self._target_shape = targets.shape[1:]
        targets = np.asarray(targets, np.float64).reshape(len(rows), -1)
        if targets.shape[1] != np.prod(self._target_shape):
            raise ValueError(f"y has {targets.shape[1]} outputs, unlike the y of earlier calls.")
        if fresh:
            self._prepare(rows, targets)
        return rows, targets

    def _prepare(self, rows: Floats, targets: Floats) -> None:
        raise NotImplementedError

    def _train(self, rows: Floats, targets: Floats) -> None:
        raise NotImplementedError

    def _learn(self, rows: Floats, targets: Floats) -> None:
        raise NotImplementedError

    def _outputs(self, rows: Floats) -> Floats:
        raise NotImplementedError


def units(rows: Floats) -> tuple[Floats, Any]:
    """Return each column's mean and spread; a constant column has the spread 1."""
    spread = rows.std(axis=0)
    return rows.mean(axis=0), np.where(spread > 1e-12 * np.abs(rows[0]), spread, 1.0)
