import math

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted, validate_data

from typica.base.errors import InputError
from typica.induction import Hypotheses, PolynomialMDL


def test_an_even_prior_over_coins_gives_laplaces_rule():
    coins = [(f"{p}", 10, {1: p, 0: 1 - p}) for p in (np.arange(1000) + 0.5) / 1000]
    mixture = Hypotheses(coins).update([1] * 7 + [0] * 3)
    assert mixture.predict()[1] == pytest.approx(8 / 12, abs=1e-5)
    assert mixture.code_length == pytest.approx(math.log2(11 * math.comb(10, 3)), abs=1e-4)


def test_a_long_theory_wins_in_the_end_and_refuted_ones_are_kept():
    mixture = Hypotheses(
        {
            "coin": (1, {0: 0.5, 1: 0.5}),
            "zeros": (2, {0: 1}),
            "turns": (2001, lambda past: {len(past) % 2: 1}),
        }
    )
    assert mixture.update([0, 1] * 1000).posteriors == {"coin": 0.5, "zeros": 0, "turns": 0.5}
    assert mixture.update([0]).best.name == "turns"
    with pytest.raises(InputError, match="Every theory rules out '7'"):
        mixture.update([7])
    assert len(mixture.history) == 2001


@pytest.mark.parametrize("criterion", ["mdl", "mml"])
@pytest.mark.parametrize("degree", range(6))
def test_the_degree_is_recovered_in_any_units(criterion, degree):
    rng, right = np.random.default_rng(degree), 0
    for _ in range(20):
        x = rng.uniform(-1, 1, 80)
        y = np.polynomial.legendre.legval(x, np.ones(degree + 1)) + rng.normal(0, 0.1, 80)
        model = PolynomialMDL(criterion=criterion).fit(x, y)
        right += model.degree_ == degree
        assert clone(model).fit(1e6 + 50 * x, 1e-9 * (y + 100)).degree_ == model.degree_
    assert right >= 17
    np.testing.assert_allclose(model.coef_, np.polyfit(x, y, model.degree_)[::-1], atol=1e-9)


@pytest.mark.parametrize("factors", [[0], [5], [1, 2], [3, 0, -1, 2]])
def test_exact_data_gets_its_own_degree(factors):
    x = np.arange(12.0)
    model = PolynomialMDL().fit(x, np.polynomial.polynomial.polyval(x, factors))
    np.testing.assert_allclose(model.coef_, factors, atol=1e-8)


def test_it_works_in_scikit_learn_and_plots_its_bits():
    x = np.random.default_rng(0).normal(size=(50, 1))
    y = x[:, 0] ** 2 + 0.01 * np.sin(99 * x[:, 0])
    assert cross_val_score(PolynomialMDL(), x, y).min() > 0.99
    model, data, total = (
        line.get_ydata() for line in PolynomialMDL().fit(x, y).plot().axes[0].lines[:3]
    )
    np.testing.assert_allclose(model + data, total)
    with pytest.raises(InputError, match="one variable"):
        PolynomialMDL().fit(np.hstack([x, x]), y)


class OnFirstColumn(PolynomialMDL):
    """`check_estimator` runs next to nothing on an estimator of one variable."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = False, True
        tags.regressor_tags.poor_score = True
        return tags

    def fit(self, X, y):
        X = validate_data(self, X)
        super().fit(X[:, :1], y).n_features_in_ = X.shape[1]
        return self

    def predict(self, X):
        check_is_fitted(self)
        return super().predict(validate_data(self, X, reset=False)[:, :1])


def test_polynomials_follow_scikit_learn():
    allowed = {"check_supervised_y_2d": "a column of targets is taken without a warning"}
    check_estimator(OnFirstColumn(), expected_failed_checks=allowed, on_skip=None)
