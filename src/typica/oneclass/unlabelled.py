"""Learning from positive and unlabelled rows."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from typica.calibration.tail import Floats
from typica.oneclass.base import demand, demand_count, seed_of

Mask = NDArray[np.bool_]

_FOLDS = 5
_SPY_NOISE = 0.1  # The share of spies that may lie among the reliable negatives.
_SETTLED = 2e-3
_NEGLIGIBLE = 1e-3
_DOUBT = math.sqrt(math.log(40) / 2)  # Dvoretzky, Kiefer and Wolfowitz's bound at 5%.


class PUClassifier(ClassifierMixin, BaseEstimator):
    """Tell positives from negatives, given some labelled positives and unlabelled rows of both.

    In `fit(X, y)` the greater of two labels marks the labelled positives, as in 1 and 0 or 1 and
    -1. They must be a random draw from all the positives.

    Parameters
    ----------
    estimator : classifier, optional
        Any scikit-learn classifier or pipeline with `predict_proba` or `decision_function`. By
        default, logistic regression on standardised columns.
    method : {"elkan-noto", "spy-em"}, default="elkan-noto"
        "elkan-noto" ([1]_) learns to tell labelled rows from unlabelled ones, then learns again with
        each unlabelled row weighted as part positive and part negative. "spy-em" ([2]_) hides some
        positives among the unlabelled rows to find reliable negatives, and refines the weights by
        expectation maximisation.
    spy_share : float, default=0.15
        The share of the labelled positives that act as spies.
    max_iter : int, default=10
        The most rounds of expectation maximisation.
    random_state : int, RandomState or None, default=0

    Attributes
    ----------
    class_share_ : float
        The estimated share of positives among all training rows. It is read from the rows that
        look most positive when held out ([3]_), and is too high where the classes overlap there.
    unlabelled_share_ : float
        The same among the unlabelled rows.
    label_frequency_ : float
        The estimated share of the positives that are labelled.
    estimator_ : classifier

    References
    ----------
    .. [1] Elkan and Noto, KDD 2008.
    .. [2] Liu, Lee, Yu and Li, ICML 2002.
    .. [3] Garg, Wu, Smola, Balakrishnan and Lipton, NeurIPS 2021.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> positive = random.random(2000) < 0.4
    >>> rows = random.normal(size=(2000, 2)) + 4 * positive[:, None]
    >>> model = PUClassifier().fit(rows, positive & (random.random(2000) < 0.3))
    >>> round(model.class_share_, 1), model.predict([[4, 4], [0, 0]])
    (0.4, array([ True, False]))
    """

    _why_unstorable = (
        "a PUClassifier, since it wraps a scikit-learn classifier. Keep it with pickle or joblib."
    )

    def __init__(
        self,
        estimator: Any = None,
        *,
        method: str = "elkan-noto",
        spy_share: float = 0.15,
        max_iter: int = 10,
        random_state: Any = 0,
    ) -> None:
        self.estimator, self.method, self.spy_share = estimator, method, spy_share
        self.max_iter, self.random_state = max_iter, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from rows `X` and labels `y`, of which the greater marks a known positive."""
        methods = ("elkan-noto", "spy-em")
        demand(self.method in methods, "method", self.method, "'elkan-noto' or 'spy-em'")
        rows, labels = self._rows(X, reset=True), validate_data(self, y=y, reset=False)
        check_classification_targets(labels)
        if len(labels) != rows.shape[0]:
            raise ValueError(f"y has {len(labels)} labels for {rows.shape[0]} rows.")
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported, and y has {len(self.classes_)} class(es). "
                "Mark the known positives with 1 and all other rows with 0."
            )
        labelled = labels == self.classes_[1]
        random = np.random.default_rng(seed_of(self.random_state))
        scores = self._held_out(rows, labelled, random)
        self.unlabelled_share_ = _hidden_share(scores, labelled)
        hidden = self.unlabelled_share_ * (~labelled).sum()
        self.class_share_ = float((labelled.sum() + hidden) / len(labels))
        self.label_frequency_ = float(labelled.mean() / self.class_share_)
        if self.method == "spy-em":
            self._learn_with_spies(rows, labelled, random)
        else:
            chance = IsotonicRegression().fit_transform(scores, labelled)
            if self.estimator is None or hasattr(self.estimator, "predict_proba"):
                chance = (chance + scores) / 2  # Steps alone tie rows that can still be ranked.
            odds = chance / np.maximum(1 - chance, 1e-12) * hidden / labelled.sum()
            weights = np.where(labelled, 1, np.minimum(odds, 1))
            self.estimator_, self.n_iter_ = self._taught(rows, weights, random), 1
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probabilities of negative and positive, shape (n_samples, 2)."""
        check_is_fitted(self)
        positive = _probability(self.estimator_, self._rows(X, reset=False))
        return np.column_stack([1 - positive, positive])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the positives' label, or the other one."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def _rows(self, X: Any, *, reset: bool) -> Any:
        # A given estimator gets its input as it came: it may take text, gaps or named columns.
        if self.estimator is not None and (hasattr(X, "columns") or _is_text(X)):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X if hasattr(X, "shape") else np.array(X, object)
        tags = get_tags(self).input_tags
        sparse, finite = tags.sparse and "csr", not tags.allow_nan
        return validate_data(self, X, reset=reset, accept_sparse=sparse, ensure_all_finite=finite)

    def _fresh(self, random: np.random.Generator) -> Any:
        if self.estimator is None:
            return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model = clone(self.estimator)
        unset = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        return model.set_params(**dict.fromkeys(unset, int(random.integers(2**31))))

    def _held_out(self, rows: Any, labelled: Mask, random: np.random.Generator) -> Floats:
        parts, scores = min(_FOLDS, labelled.sum(), (~labelled).sum()), np.empty(len(labelled))
        splits: Any = [[np.arange(len(labelled))] * 2]
        if parts > 1:
            folds = StratifiedKFold(parts, shuffle=True, random_state=int(random.integers(2**31)))
            splits = folds.split(labelled, labelled)
        for kept, held in splits:
            model = self._fresh(random).fit(_safe_indexing(rows, kept), labelled[kept].astype(int))
            scores[held] = _probability(model, _safe_indexing(rows, held))
        return scores

    def _learn_with_spies(self, rows: Any, labelled: Mask, random: np.random.Generator) -> None:
        demand(0 < self.spy_share < 1, "spy_share", self.spy_share, "between 0 and 1")
        positives = random.permutation(np.flatnonzero(labelled))
        spies, overt = positives[: math.ceil(self.spy_share * len(positives))], labelled.astype(int)
        overt[spies[: len(positives) - 1]] = 0
        scores = _probability(self._fresh(random).fit(rows, overt), rows)
        bar = max(np.quantile(scores[spies], _SPY_NOISE), scores[~labelled].min())
        weights = np.where(labelled, 1, np.where(scores <= bar, 0, np.nan))
        for done in range(demand_count("max_iter", self.max_iter)):
            self.estimator_, self.n_iter_ = self._taught(rows, weights, random), done + 1
            earlier, weights = weights, np.ones(len(weights))
            found = _probability(self.estimator_, rows)[~labelled]
            weights[~labelled] = _with_mean(found, self.unlabelled_share_)
            if np.abs(weights - earlier).mean() < _SETTLED:
                break

    def _taught(self, rows: Any, weights: Floats, random: np.random.Generator) -> Any:
        """Fit to rows that are each positive by their weight and else negative; NaN is left out."""
        model, weights = self._fresh(random), weights.copy()
        weights[np.nanargmin(weights)] = 0  # There must be a negative to learn from.
        last, keyword = model, "sample_weight"
        if isinstance(model, Pipeline):
            last, keyword = model[-1], f"{model.steps[-1][0]}__sample_weight"
        if not has_fit_parameter(last, "sample_weight"):
            used = np.flatnonzero(~np.isnan(weights))
            drawn = random.random(len(used)) < weights[used]
            return model.fit(_safe_indexing(rows, used), drawn.astype(int))
        yes, no = np.flatnonzero(weights > _NEGLIGIBLE), np.flatnonzero(weights < 1 - _NEGLIGIBLE)
        return model.fit(
            _safe_indexing(rows, np.concatenate([yes, no])),
            np.repeat([1, 0], [len(yes), len(no)]),
            **{keyword: np.concatenate([weights[yes], 1 - weights[no]])},
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        if self.estimator is not None:
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags


def _is_text(X: Any) -> bool:
    sequence = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    return sequence and isinstance(next(iter(X), None), str)


def _probability(model: Any, rows: Any) -> Floats:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)[:, 1].astype(np.float64)
    return expit(model.decision_function(rows))


def _hidden_share(scores: Floats, labelled: Mask) -> float:
    """Return the share of positives among the unlabelled rows.

    Above a score that no negative reaches, the unlabelled rows' share over the labelled rows' share
    is that number. The score is chosen for the lowest upper bound on the ratio.
    """
    known, others = np.sort(scores[labelled]), np.sort(scores[~labelled])
    bars = np.unique(known)
    known_above = 1 - np.searchsorted(known, bars) / len(known)
    others_above = 1 - np.searchsorted(others, bars) / len(others)
    doubt = _DOUBT * (len(known) ** -0.5 + len(others) ** -0.5)
    best = np.argmin((others_above + doubt) / known_above)
    return float(min(others_above[best] / known_above[best], 1))


def _with_mean(probabilities: Floats, mean: float) -> Floats:
    """Multiply all odds by the one factor that gives the probabilities this mean."""
    logits, low, high = logit(np.clip(probabilities, 1e-6, 1 - 1e-6)), -30.0, 30.0
    for _ in range(25):
        middle = (low + high) / 2
        low, high = (middle, high) if expit(logits + middle).mean() < mean else (low, middle)
    return expit(logits + low)
