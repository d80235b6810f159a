"""The logic learning machine as scikit-learn estimators."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from typica.base.errors import InputError, did_you_mean
from typica.base.wording import counted, quoted
from typica.rules.binning import Floats
from typica.rules.fitting import (
    Settings,
    balancing_factors,
    effective_weights,
    fit_classes,
    fit_numbers,
)
from typica.rules.frames import Column, as_given, columns_of, is_frame, typed
from typica.rules.model import Rule, RuleSet


class _LogicLearning(BaseEstimator):
    penalty: float
    max_rules: int | None
    categorical: Sequence[str | int] | None
    random_state: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def explain(self, row: Any) -> list[Rule]:
        """Return the rules that fire for one row: a dict, a series, a sequence or a one-row frame.

        For classes the first of them decides. For a number their outcomes add up to the prediction.
        """
        return self._fitted().explain(row)

    def to_text(self) -> str:
        """Return the whole model, one rule to a line."""
        return self._fitted().to_text()

    def to_json(self) -> str:
        """Return the rules, with their conditions as fields and their measures."""
        return self._fitted().to_json()

    def to_polars(self) -> pl.Expr:
        """Return an expression, named `prediction`, for `with_columns`."""
        return self._fitted().to_polars()

    def to_sql(self, table: str | None = None) -> str:
        """Return a standard SQL expression or, for a `table`, a query that adds `prediction` to it."""
        return self._fitted().to_sql(table)

    def _fitted(self) -> RuleSet:
        check_is_fitted(self)
        return self.rule_set_

    def _settings(self) -> Settings:
        return Settings(self.penalty, self.max_rules, self.random_state)

    def _table(self, X: Any, reset: bool = False) -> Any:
        if is_frame(X):
            return X
        dtype = object if isinstance(X, list | tuple) else None
        X = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
        if not reset and X.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return X

    def _training(
        self, X: Any, y: Any, sample_weight: ArrayLike | None
    ) -> tuple[list[Column], list[pl.Series], NDArray[Any], Floats]:
        given = as_given(self._table(X, reset=True))
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        y = np.asarray(y)
        y = y if y.ndim == 1 and y.dtype.kind != "c" else column_or_1d(y, warn=True)
        if not len(given) or len(y) != len(given):
            raise InputError(
                f"X has {counted(len(given), 'row')} and y has {len(y):,}. Give one target for each "
                "row, and at least one row."
            )
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != y.shape or not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("sample_weight needs one finite number, 0 or more, for each row.")
        if not weights.any():
            raise InputError("Every sample weight is zero. Give some row a weight above zero.")
        columns = columns_of(given, () if self.categorical is None else self.categorical)
        names = [column.name for column in columns]
        self.n_features_in_ = len(names)
        if given.named:
            self.feature_names_in_ = np.array(names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return columns, typed(given, columns, set(names)), y, weights

    def _keep(self, rule_set: RuleSet) -> Self:
        self.rule_set_, self.rules_, self.default_ = rule_set, rule_set.rules, rule_set.default
        self.relevance_ = rule_set.relevance
        shares = np.array([rule_set.relevance[column.name] for column in rule_set.columns])
        self.feature_importances_ = shares / (shares.sum() or 1)
        return self


class LogicLearningClassifier(ClassifierMixin, _LogicLearning):
    """A short list of if-then rules, of which the first that fires decides.

    It takes raw frames: numbers, dates, categories and gaps need no preparing.

    Parameters
    ----------
    penalty : float, default=1.0
        Scales what a condition must earn. Higher gives fewer conditions.
    max_rules : int, optional
        The most rules, the default aside; unless given, 200 or three for each class.
    class_weight : "balanced" or dict, optional
        What a mistake on each class weighs.
    categorical : sequence of str or int, optional
        Columns of numbers that are only codes, by name or position.
    random_state : int or None, default=0
        Draws the rows that the search works on, in tables too large to search whole.

    Attributes
    ----------
    rules_ : list of Rule
    default_ : Rule
        Decides where no rule fires.
    relevance_ : dict
        Each column's relevance, from 0 to 1; the most relevant comes first.
    feature_importances_ : ndarray
        The same in the columns' order, scaled to a sum of 1.
    rule_set_ : RuleSet
        All of the model; it works without scikit-learn.

    Examples
    --------
    >>> table = {"age": [23, 31, 38, 47, 55, 62] * 2, "region": ["north"] * 6 + ["south"] * 6}
    >>> outcome = ["responds"] * 3 + ["does not"] * 9
    >>> print(LogicLearningClassifier().fit(table, outcome).to_text())
    if age <= 40 and region = north then responds
    else does not
    """

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_rules: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.penalty = penalty
        self.max_rules = max_rules
        self.class_weight = class_weight
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn rules. Whole weights whose least is 1 count as repeats; others are relative."""
        settings = self._settings()
        columns, cells, y, weights = self._training(X, y, sample_weight)
        self.classes_, labels = _classes(y)
        names = [
            name if isinstance(name, str | int | float) else str(name)
            for name in (n.item() if isinstance(n, np.generic) else n for n in self.classes_)
        ]
        weights = effective_weights(weights, self._class_factors(labels, weights))
        return self._keep(fit_classes(columns, cells, labels, names, weights, settings))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the outcome of the first rule that fires. Frames are matched by column name."""
        labels = self._fitted().labels(self._table(X))
        return self.classes_[labels]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the smoothed shares of `classes_` among the training rows of the deciding rule."""
        return self._fitted().predict_proba(self._table(X))

    def _class_factors(self, labels: NDArray[np.int64], weights: Floats) -> Floats | None:
        wishes, names = self.class_weight, self.classes_.tolist()
        if wishes is None:
            return None
        if wishes == "balanced":
            return balancing_factors(labels, weights)
        if not isinstance(wishes, Mapping) or not all(0 <= w < np.inf for w in wishes.values()):
            raise InputError(
                "class_weight takes 'balanced', or a dict of numbers that are 0 or more."
            )
        # A fold may lack a rare class, so a spare key is an error only beside a missing one.
        if (unknown := set(wishes) - set(names)) and set(names) - set(wishes):
            name = str(unknown.pop())
            hint = did_you_mean(name, map(str, names))
            raise InputError(f"class_weight names {quoted(name)}, which is not a class.{hint}")
        return np.array([float(wishes.get(name, 1)) for name in names])[labels]


class LogicLearningRegressor(RegressorMixin, _LogicLearning):
    """A base value, and a few if-then rules that each add an amount to it or subtract one.

    The parameters and attributes are those of `LogicLearningClassifier`, without classes.
    `max_rules` is 20 unless given, and `default_` holds the base value.

    Examples
    --------
    >>> table = {"load": [1, 2, 3, 7, 8, 9] * 2, "oil": ["new"] * 6 + ["old"] * 6}
    >>> wear = [10, 10, 10, 30, 30, 30, 15, 15, 15, 35, 35, 35]
    >>> LogicLearningRegressor().fit(table, wear).predict({"load": 8, "oil": "old"})
    array([35.])
    """

    def __init__(
        self,
        *,
        penalty: float = 1.0,
        max_rules: int | None = None,
        categorical: Sequence[str | int] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.penalty = penalty
        self.max_rules = max_rules
        self.categorical = categorical
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn rules. Whole weights whose least is 1 count as repeats; others are relative."""
        settings = self._settings()
        columns, cells, y, weights = self._training(X, y, sample_weight)
        values = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        return self._keep(fit_numbers(columns, cells, values, effective_weights(weights), settings))

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Return the base value plus the amounts of the rules that fire."""
        return self._fitted().predict(self._table(X))


def _classes(y: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    if y.dtype != object:
        if y.dtype.kind == "f":
            check_classification_targets(check_array(y, ensure_2d=False, input_name="y"))
        return np.unique(y, return_inverse=True)
    # Sorting a million Python strings takes far longer than looking them up.
    distinct = set(y.tolist())
    if not all(isinstance(name, str) for name in distinct):
        if not all(isinstance(name, int | np.integer | np.bool_) for name in distinct):
            raise InputError(
                "Unknown label type: y has gaps, or mixes text and numbers. Leave out the rows "
                "that have no class, and give all classes as text or as whole numbers."
            )
        return np.unique(np.array(y.tolist()), return_inverse=True)
    places = {name: place for place, name in enumerate(sorted(distinct))}
    return np.array(list(places), object), np.fromiter(map(places.get, y), np.int64, len(y))
