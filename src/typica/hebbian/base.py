"""What all rules share: a matrix of weights, its history, and the plot of that history."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.base.kernel import kernel

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]

_MOST_SNAPSHOTS, _MOST_KEPT_WEIGHTS, _MOST_LINES = 256, 4_000_000, 60


class Synapses(BaseEstimator):
    """Weights that learn.

    Attributes
    ----------
    weights_ : ndarray of shape (n_outputs, n_inputs)
    history_ : ndarray of shape (n_snapshots, n_outputs, n_inputs)
        The weights over time, thinned evenly so that memory stays bounded.
    history_steps_ : ndarray of shape (n_snapshots,)
        How many rows had been shown at each snapshot.
    n_samples_seen_ : int
    """

    weights_: Floats

    def _start(self, weights: Floats) -> None:
        self.weights_, self.n_samples_seen_ = weights, 0
        self._snapshots, self._spacing = [(0, weights.copy())], 1

    def _record(self, rows: int) -> None:
        """Count `rows` more as shown, and keep the weights if a snapshot is due."""
        self.n_samples_seen_ += rows
        if self.n_samples_seen_ >= self._snapshots[-1][0] + self._spacing:
            self._snapshots.append((self.n_samples_seen_, self.weights_.copy()))
        most = np.clip(_MOST_KEPT_WEIGHTS // self.weights_.size, 8, _MOST_SNAPSHOTS)
        if len(self._snapshots) > most:
            self._snapshots = self._snapshots[::2]
            self._spacing = max(self._spacing, self.n_samples_seen_ // len(self._snapshots))

    def _pieces(self, count: int) -> Iterator[slice]:
        """Cut `count` rows at the snapshots, and take these as the caller works through them."""
        size = max(self._spacing, count // (_MOST_SNAPSHOTS // 2))
        for start in range(0, count, size):
            yield slice(start, start + size)
            self._record(min(size, count - start))

    def _timeline(self) -> list[tuple[int, Floats]]:
        check_is_fitted(self, "weights_")
        earlier = [pair for pair in self._snapshots if pair[0] < self.n_samples_seen_]
        return [*earlier, (self.n_samples_seen_, self.weights_)]

    @property
    def history_(self) -> Floats:
        return np.array([weights for _, weights in self._timeline()])

    @property
    def history_steps_(self) -> NDArray[np.int64]:
        return np.array([step for step, _ in self._timeline()])

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of the largest weights, and of each output's norm, over time."""
        from typica.report import chart

        history, steps = self.history_, self.history_steps_
        largest = np.argsort(-np.abs(history[-1]), axis=None)[:_MOST_LINES]
        norms = np.linalg.norm(history, axis=2)
        with chart(8, 2.8) as figure:
            left, right = figure.subplots(1, 2, sharex=True, width_ratios=(2, 1))
            for output, synapse in zip(*np.unravel_index(largest, history.shape[1:]), strict=True):
                left.plot(steps, history[:, output, synapse], f"C{output % 6}", linewidth=0.8)
            right.plot(steps, norms, linewidth=1)
            if norms.max() > 1000 * norms[0].max() > 0:
                left.set_yscale("symlog", linthresh=norms[0].max())
                left.locator_params(axis="y", numticks=7)
                right.set_yscale("log")
                left.yaxis.set_major_formatter("{x:.0e}")
                right.yaxis.set_major_formatter("{x:.0e}")
            else:
                right.set_ylim(0, 1.1 * norms.max() or 1)
            left.set(title=f"{type(self).__name__}: weights", xlabel="rows shown")
            right.set(title="norm of each output's weights", xlabel="rows shown")
            right.locator_params(axis="x", nbins=3)
        return figure

    def _require(
        self, name: str, least: float = 0, whole: bool = False, zero: bool = False
    ) -> None:
        """Refuse a parameter below `least`, or at a `least` of 0 unless `zero`; `None` passes."""
        if (value := getattr(self, name)) is not None:
            ends = "left" if least or zero else "neither"
            kind = Integral if whole else Real
            check_scalar(value, name, kind, min_val=least, max_val=np.inf, include_boundaries=ends)


class Layer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Synapses):
    """Linear neurons under a rule that needs no teacher."""

    random_state: Any

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Start from fresh weights and show the rows of `X`, shape (n_samples, n_inputs)."""
        rows, random = self._rows(X, reset=True), check_random_state(self.random_state)
        self._start(self._first_weights(rows, random))
        self._train(rows, y, random)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Show the rows of `X` once, in order, going on from the present weights."""
        fresh = not hasattr(self, "weights_")
        rows = self._rows(X, reset=fresh)
        if fresh:
            self._start(self._first_weights(rows, check_random_state(self.random_state)))
        self._learn(rows, y)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Return each neuron's response, shape (n_samples, n_outputs)."""
        check_is_fitted(self, "weights_")
        return self._inputs(self._rows(X, reset=False)) @ self.weights_.T

    @property
    def _n_features_out(self) -> int:
        return len(self.weights_)

    def _rows(self, X: ArrayLike, reset: bool) -> Floats:
        return validate_data(self, X, reset=reset, dtype=np.float64)

    def _inputs(self, rows: Floats) -> Floats:
        return rows

    def _first_weights(self, rows: Floats, random: np.random.RandomState) -> Floats:
        """Check the parameters, set up the rule's own state, and return the starting weights."""
        raise NotImplementedError

    def _train(self, rows: Floats, y: Any, random: np.random.RandomState) -> None:
        self._learn(rows, y)

    def _learn(self, rows: Floats, y: Any) -> None:
        raise NotImplementedError


def unit_rows(random: np.random.RandomState, outputs: int, inputs: int) -> Floats:
    weights = random.normal(size=(outputs, inputs))
    return weights / np.linalg.norm(weights, axis=1, keepdims=True)


@kernel(forceinline=True)
def default_rate(x: Floats, energy: Floats, share: float) -> float:
    """Count `x` into `energy` (rows seen, mean squared norm) and return `share` over that mean."""
    squared = 0.0
    for i in range(len(x)):
        squared += x[i] * x[i]
    energy[0] += 1
    energy[1] += (squared - energy[1]) / energy[0]
    return share / energy[1] if energy[1] else 0.0


def for_kernel(rows: Floats) -> Floats:
    """Return rows of the one array type that the kernels are compiled for."""
    return np.require(rows, np.float64, ["C", "W"])
