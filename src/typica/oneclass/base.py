"""Fitting, the threshold and `predict`, shared by every detector."""

import copy
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.calibration import Calibration, check_rate, folds
from typica.calibration.tail import Floats
from typica.oneclass.guarded.fitting import row_hashes

_BLOCK_CELLS = 16_000
_LARGEST = 1e150  # Squares of good values stay finite.
_LEAST_HELD_OUT = 2000
_TAIL_ROWS = 20  # Held-out rows wanted beyond the threshold.


class OneClassDetector(OutlierMixin, BaseEstimator):
    """A detector supplies `_learn` and `_strangeness`; the threshold comes from held-out rows."""

    false_alarms: Any
    _least_rows: ClassVar[int] = 3
    _takes_counter_examples: ClassVar[bool] = False
    _bends_to_odd_rows: ClassVar[bool] = False
    """Whether an odd training row draws the model so near that it would pass."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the good rows `X`, shape (n_samples, n_features).

        `y` is ignored, except by detectors that take counter-examples: there -1 marks one.
        """
        rows = self._rows(X, reset=True)
        if max(rows.max(), -rows.min()) > _LARGEST:
            row, column = np.unravel_index(np.abs(rows).argmax(), rows.shape)
            raise ValueError(
                f"Row {row} holds {rows[row, column]:g} in column {column}, past the limit of "
                f"{_LARGEST:g}. Drop the row, or scale the column."
            )
        if self._takes_counter_examples:
            rows, self.counter_examples_ = _split_counter_examples(rows, y, self._least_rows)
        rate = 1.0 if self.false_alarms is None else check_rate(self.false_alarms)
        wanted = max(_LEAST_HELD_OUT, int(_TAIL_ROWS / rate))
        self._learn(rows)
        held_out = self._held_out(rows, len(rows) if self._vouches_for_itself() else wanted)
        self._calibrate(Calibration(self._backing(held_out)))
        self._remember(rows, held_out)
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """Return one score for each row, shape (n_samples,): lower is more unusual."""
        check_is_fitted(self)
        rows = self._rows(X, reset=False)
        if not len(self.hashes_):
            return -self._strangeness(rows)
        hashes = row_hashes(rows)
        places = np.searchsorted(self.hashes_, hashes) % len(self.hashes_)
        strangeness, new = self.held_out_[places], self.hashes_[places] != hashes
        if new.any():
            strangeness[new] = self._strangeness(rows[new])
        return -strangeness

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return the score less `offset_`: negative for the rows that `predict` flags."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return -1 for flagged rows and 1 for the rest."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None) -> NDArray[Any]:
        """Learn `X`, and return -1 for its own odd rows and 1 for the rest."""
        return self.fit(X, y).predict(X)

    def p_values(self, X: ArrayLike) -> Floats:
        """Return the share of good rows expected to look at least as strange as each row."""
        strangeness = -self.score_samples(X)
        return self.calibration_.p_values(strangeness)

    def _rows(self, X: ArrayLike, *, reset: bool) -> Floats:
        least = self._least_rows if reset else 1
        # scikit-learn's checks take as long as scoring a hundred rows, and clean arrays need none.
        if _is_clean(X) and len(X) >= least and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.n_features_in_:
                return X
        return validate_data(
            self, X, reset=reset, dtype=np.float64, order="C", ensure_min_samples=least
        )

    def _learn(self, rows: Floats) -> None:
        """Set the learned attributes anew; a shallow copy must keep its own."""
        raise NotImplementedError

    def _strangeness(self, rows: Floats) -> Floats:
        raise NotImplementedError

    def _vouches_for_itself(self) -> bool:
        """Whether a training row is part of the model, and so could never look strange to it."""
        return False

    def _held_out(self, rows: Floats, wanted: int) -> Floats:
        """Return the strangeness that at least `wanted` rows would have if new; NaN for the rest."""
        order = some_of(len(rows), len(rows))
        strangeness, done = np.full(len(rows), np.nan), 0
        for held in folds(len(rows)):
            twin = copy.copy(self)
            twin._relearn(rows.take(order[~held], axis=0))
            strangeness[order[held]] = twin._strangeness(rows.take(order[held], axis=0))
            if (done := done + held.sum()) >= wanted:
                break
        return strangeness

    def _relearn(self, rows: Floats) -> None:
        """Learn a fold. Settings that `_learn` chose from all rows may be kept."""
        self._learn(rows)

    def _backing(self, held_out: Floats) -> Floats:
        """Return the held-out scores that set the threshold."""
        return held_out[~np.isnan(held_out)]

    def _remember(self, rows: Floats, held_out: Floats) -> None:
        """Keep the held-out scores of the training rows that the model would flatter."""
        kept = (held_out > -self.offset_) & self._bends_to_odd_rows | self._vouches_for_itself()
        self.hashes_, self.held_out_ = np.empty(0, np.uint64), np.empty(0)
        if kept.any():
            self.hashes_, first = np.unique(row_hashes(rows[kept]), return_index=True)
            self.held_out_ = held_out[kept][first]

    def _calibrate(self, calibration: Calibration) -> None:
        self.calibration_ = calibration
        self.offset_ = -calibration.threshold(check_rate(self.false_alarms))


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):  # A RandomState takes long to make.
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def category_mask(marked: Sequence[int] | None, width: int) -> NDArray[np.bool_]:
    """Return the mask of columns that are given by position or as a mask."""
    mask = np.zeros(width, bool)
    try:
        mask[[] if marked is None else list(marked)] = True
    except (IndexError, TypeError):
        raise ValueError(
            f"categorical_features must list positions below {width}, or be a mask of that "
            f"length, not {marked!r}."
        ) from None
    return mask


def some_of(count: int, wanted: int) -> NDArray[np.intp]:
    """Return `wanted` of `count` positions, or all: always the same, but in no pattern."""
    return np.random.default_rng(0).permutation(count)[:wanted]


def in_blocks(work: Callable[[Floats], Floats], rows: Floats) -> Floats:
    """Join what `work` gives for runs of rows so short that its scratch arrays stay in the cache."""
    step = max(256, _BLOCK_CELLS // rows.shape[1])
    return np.concatenate([work(rows[i : i + step]) for i in range(0, len(rows), step)], axis=-1)


def spread_over(count: int, positions: NDArray[np.intp], values: Floats) -> Floats:
    """Return `count` numbers: `values` at `positions`, and NaN elsewhere."""
    spread = np.full(count, np.nan)
    spread[positions] = values
    return spread


def demand(holds: Any, name: str, value: object, wanted: str) -> None:
    """Refuse a parameter for which the condition does not hold."""
    if not holds:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def demand_count(name: str, value: Any) -> int:
    demand(isinstance(value, Integral) and int(value) > 0, name, value, "a whole number from 1")
    return int(value)


def _is_clean(X: object) -> TypeGuard[Floats]:
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2:
        return False
    return bool(X.size and X.flags.c_contiguous and np.isfinite(X).all())


def _split_counter_examples(rows: Floats, y: ArrayLike | None, least: int) -> tuple[Floats, Floats]:
    bad = np.zeros(len(rows), bool) if y is None else np.ravel(np.asarray(y)) == -1
    if len(bad) != len(rows):
        raise ValueError(f"y has {len(bad)} labels for {len(rows)} rows. Give one for each row.")
    if (~bad).sum() < least:
        raise ValueError(f"y marks all but {(~bad).sum()} rows as -1; {least} must be good.")
    return (rows[~bad] if bad.any() else rows), rows[bad]
