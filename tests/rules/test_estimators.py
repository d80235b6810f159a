import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_wine, make_friedman1
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from typica import InputError, storage
from typica.rules import Among, LogicLearningClassifier, LogicLearningRegressor, Range


@parametrize_with_checks([LogicLearningClassifier(), LogicLearningRegressor()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_finds_the_planted_rule(trial, noise):
    model = LogicLearningClassifier().fit(*trial(6000, noise=noise))
    (rule,) = model.rules_
    assert set(rule.conditions) == {
        Among("region", ("east", "north")),
        Range("age", high=41),
        Range("dose", 2.5, 7),
    }
    assert (rule.outcome, model.default_.outcome) == ("responds", "does not")
    assert model.relevance_["weight"] == 0 < model.relevance_["age"]


def test_measures_follow_their_definitions(trial):
    table, outcome = trial(noise=0.04)
    model = LogicLearningClassifier(max_rules=1).fit(table, outcome)
    (rule,), own = model.rules_, outcome == "responds"
    met = {c.column: table.select(c.to_polars()).to_series().to_numpy() for c in rule.conditions}
    fired = np.all(list(met.values()), axis=0)
    covering, error = fired[own].mean(), fired[~own].mean()
    assert (rule.covering, rule.error) == pytest.approx((covering, error)) and error > 0
    assert rule.relevance == pytest.approx(covering * (1 - error))
    assert (rule.rows, rule.precision) == pytest.approx((fired.sum(), own[fired].mean()))
    without = (met["region"] & met["dose"])[~own].mean()
    assert model.relevance_["age"] == pytest.approx((without - error) * covering)
    assert model.predict_proba(table)[fired, 1] == pytest.approx(own[fired].mean(), abs=0.01)


def test_learns_logic_that_no_single_column_shows():
    bits = np.random.default_rng(0).integers(2, size=(1500, 11))
    chosen = bits[np.arange(1500), 3 + bits[:, :3] @ [4, 2, 1]]
    model = LogicLearningClassifier().fit(bits[:1000], chosen[:1000])
    assert model.score(bits[1000:], chosen[1000:]) == 1 and model.rule_set_.size <= 36
    table = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert LogicLearningClassifier().fit(table, [0, 1, 1, 0]).predict(table).tolist() == [
        0,
        1,
        1,
        0,
    ]


def test_three_classes_of_a_real_table():
    assert cross_val_score(LogicLearningClassifier(), *load_wine(return_X_y=True)).mean() > 0.87


def test_many_small_classes():
    table = np.random.default_rng(0).random((2500, 3))
    cell = (table[:, :2] * 8).astype(int) @ [8, 1]
    model = LogicLearningClassifier().fit(table[:2000], cell[:2000])
    assert model.score(table[2000:], cell[2000:]) > 0.9


def test_a_pair_of_columns_that_only_matter_together_is_found_despite_wild_tails():
    table = np.random.default_rng(0).normal(size=(30_000, 10))
    model = LogicLearningRegressor().fit(table, table[:, 0] * table[:, 1])
    assert model.score(table, table[:, 0] * table[:, 1]) > 0.8


def test_noise_gets_few_conditions():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 8))).assign(name=[f"n{i}" for i in range(2000)])
    assert not LogicLearningClassifier().fit(table, rng.random(2000) < 0.25).rules_
    assert len(LogicLearningRegressor().fit(table, rng.normal(size=2000)).rules_) <= 2


def test_gaps_and_unseen_values_follow_the_printed_rule():
    rng = np.random.default_rng(0)
    level = np.where(rng.random(600) < 0.2, np.nan, rng.integers(10, size=600))
    table = pd.DataFrame({"level": level, "part": rng.choice(list("abcde"), 600)})
    bad = ~(level <= 7) & (table["part"] != "c")
    model = LogicLearningClassifier().fit(table, bad)
    assert set(map(str, model.rules_[0].conditions)) == {"(level > 7 or empty)", "part != c"}
    new = {"part": ["z", None, "c", "a"], "level": [None, 9, 9, 7], "extra": [1] * 4}
    assert model.predict(new).tolist() == [True, False, False, False]


def test_every_kind_of_frame_gives_the_same_rules(trial):
    table, outcome = trial(noise=0.05)
    frame = table.to_pandas()
    text = LogicLearningClassifier().fit(table, outcome).to_text()
    for same in (
        frame,
        frame.convert_dtypes(),
        frame.astype({"region": "category"}),
        table.to_dicts(),
    ):
        assert LogicLearningClassifier().fit(same, pd.Series(outcome)).to_text() == text
    assert LogicLearningClassifier().fit(table.reverse(), outcome[::-1]).to_text() == text


def test_codes_and_the_telling_few_of_many_levels():
    rng = np.random.default_rng(0)
    codes = rng.integers(400, size=6000)
    bad = np.isin(codes, [17, 230, 391])
    for model, table in [
        (LogicLearningClassifier(categorical=["zip"]), {"zip": codes}),
        (LogicLearningClassifier(), pd.DataFrame({"zip": pd.Categorical(codes)})),
    ]:
        assert str(model.fit(table, bad).rules_[0]) == "if zip in {17, 230, 391} then true"


def test_dates_read_as_dates():
    days = pd.DataFrame({"made": pd.date_range("2024-01-01", periods=200)})
    model = LogicLearningClassifier().fit(days, days["made"] > "2024-06-01")
    assert str(model.rules_[0]) == "if made > 2024-06-01 then true"
    assert model.explain({"made": datetime.date(2024, 6, 2)}) == model.rules_


def test_weights_move_the_boundary_and_their_scale_does_not():
    rng = np.random.default_rng(0)
    table = rng.random((3000, 2))
    rare = rng.random(3000) < np.where(table[:, 0] > 0.8, 0.25, 0.005)
    assert not LogicLearningClassifier().fit(table, rare).rules_
    balanced = LogicLearningClassifier(class_weight="balanced").fit(table, rare)
    assert (balanced.predict(table) == (table[:, 0] > 0.8)).mean() > 0.97
    text = LogicLearningClassifier(class_weight={True: 20}).fit(table, rare).to_text()
    for scale in 1e-6, 1000:
        assert LogicLearningClassifier().fit(table, rare, scale * (1 + 19 * rare)).to_text() == text


def test_a_rare_class_survives_the_sampling_of_a_large_table():
    table = np.random.default_rng(0).random((250_000, 2))
    rare = (table[:, 0] > 0.99) & (table[:, 1] <= 0.03)
    (rule,) = LogicLearningClassifier().fit(table, rare).rules_
    assert set(rule.conditions) == {Range("x0", low=0.99), Range("x1", high=0.03)}
    assert rule.rows == rare.sum()


def test_explain_gives_the_rules_behind_a_prediction():
    table, amount = make_friedman1(400, random_state=0)
    frame = pd.DataFrame(table).add_prefix("c")
    numbers = LogicLearningRegressor().fit(frame, amount)
    classes = LogicLearningClassifier().fit(frame, amount // 8)
    for row in range(5):
        for form in frame.iloc[row], frame.iloc[[row]], table[row], frame.iloc[row].to_dict():
            total = sum(rule.outcome for rule in numbers.explain(form))
            assert total == pytest.approx(numbers.predict(frame)[row])
            assert classes.explain(form)[0].outcome == classes.predict(frame)[row]
    with pytest.raises(InputError, match="one row"):
        classes.explain(frame)


def test_regression_beats_a_tree_of_as_many_leaves():
    table, amount = make_friedman1(2000, noise=1, random_state=0)
    model = LogicLearningRegressor().fit(table[:1000], amount[:1000])
    tree = DecisionTreeRegressor(max_leaf_nodes=20).fit(table[:1000], amount[:1000])
    assert len(model.rules_) <= 20
    assert model.score(table[1000:], amount[1000:]) > tree.score(table[1000:], amount[1000:]) + 0.1


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e12, 0), (1, 1e9)])
def test_regression_recovers_amounts_in_any_unit(trial, scale, offset):
    table, _ = trial()
    amount = offset + scale * table.select(
        10 + 4 * (pl.col("age") > 50) - 1.5 * (pl.col("region") == "west")
    )
    model = LogicLearningRegressor().fit(table, amount.to_series())
    assert {rule.conditions[0].column for rule in model.rules_} == {"age", "region"}
    np.testing.assert_allclose(model.predict(table), amount.to_series(), rtol=0, atol=1e-3 * scale)


def test_degenerate_tables():
    table = {
        "same": [1.0] * 40,
        "empty": [None] * 40,
        "wild": [np.inf, -np.inf, 1e308, -1e308] * 10,
    }
    assert LogicLearningClassifier().fit(table, ["a"] * 40).to_text() == "always a"
    assert LogicLearningRegressor().fit(table, [0.1] * 40).to_text() == "start at 0.1"
    assert LogicLearningClassifier().fit(table, [1, 0] * 20).score(table, [1, 0] * 20) == 1


def test_a_fitted_estimator_can_be_stored(trial, tmp_path):
    table, outcome = trial(noise=0.05)
    model = LogicLearningClassifier().fit(table, outcome)
    storage.save(model, tmp_path / "m.typica")
    for copy in storage.load(tmp_path / "m.typica"), pickle.loads(pickle.dumps(model)):
        assert copy.rules_ == model.rules_
        np.testing.assert_array_equal(copy.predict_proba(table), model.predict_proba(table))


def test_bad_input_is_named(trial):
    table, outcome = trial(400)
    model = LogicLearningClassifier().fit(table, outcome)
    with pytest.raises(InputError, match="need 'age'.*Did you mean 'ages'"):
        model.predict(table.rename({"age": "ages"}))
    with pytest.raises(InputError, match="'age' holds 'old' in row 0"):
        model.predict(table.with_columns(age=pl.lit("old")))
    with pytest.raises(InputError, match="y has gaps"):
        model.fit(table, [None, *outcome[1:]])
    for bad in {"penalty": 0}, {"max_rules": 0}, {"class_weight": "even"}, {"categorical": ["x"]}:
        with pytest.raises(InputError):
            LogicLearningClassifier(**bad).fit(table, outcome)
