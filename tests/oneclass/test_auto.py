import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.utils.estimator_checks import check_estimator

from typica import storage
from typica.oneclass import AutoDetector
from typica.oneclass.guarded.precision import Precision
from typica.oneclass.guarded.views import _best_blend


def test_follows_scikit_learn():
    check_estimator(AutoDetector())


def test_predict_agrees_with_p_values_and_survives_the_model_file(tmp_path):
    rng = np.random.default_rng(0)
    good, new = rng.normal(size=(300, 4)), rng.normal(size=(2000, 4))
    detector = AutoDetector(false_alarms=0.05).fit(good)
    storage.save(detector, tmp_path / "m")
    flagged = storage.load(tmp_path / "m").predict(new) == -1
    np.testing.assert_array_equal(flagged, detector.p_values(new) <= 0.05)
    assert 0.02 < flagged.mean() < 0.08


def test_codes_of_categories_have_no_order():
    rng = np.random.default_rng(0)
    good = np.column_stack([rng.normal(size=200), rng.choice([0, 2, 4], 200)])
    detector = AutoDetector(categorical_features=[1]).fit(good)
    assert detector.predict([[0, 2], [0, 2.01]]).tolist() == [1, -1]


@pytest.mark.parametrize("shape", [(30, 5), (6, 15)])
def test_precision_matches_refitting_without_each_row(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    count, width = shape
    precision = Precision(rows, 0.3)
    for i, row in enumerate(rows):
        others = np.delete(rows, i, 0)
        inverse = np.linalg.inv(others.T @ others / count + 0.3 * np.eye(width))
        squared, scores = row @ inverse @ row, inverse @ row / np.sqrt(inverse.diagonal())
        assert precision.lengths(rows, own=True)[i] == pytest.approx(np.sqrt(squared))
        expected = scores / np.sqrt(1 + (squared - scores**2) / width)
        np.testing.assert_allclose(precision.misfits(rows, own=True)[i], expected)


def test_gaps_take_the_conditional_mean():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6))
    moments = rows.T @ rows / 200 + 0.1 * np.eye(6)
    expected = moments[:2, 2:] @ np.linalg.solve(moments[2:, 2:], rows[0, 2:])
    filled = Precision(rows, 0.1).fill(np.r_[np.nan, np.nan, rows[0, 2:]][None])
    np.testing.assert_allclose(filled[0], np.r_[expected, rows[0, 2:]])


def test_the_blend_matches_a_general_optimiser():
    rng = np.random.default_rng(0)
    row, points = (rng.normal(size=(n, 5)).astype(np.float32) for n in (1, 4))
    distance, blend = np.empty(1), np.zeros_like(row)
    _best_blend(row, points, np.arange(4, dtype=np.int32)[None], distance, blend)
    offsets = (points - row).astype(float)
    ridge = 0.3 * (offsets**2).sum() / 4
    best = minimize(
        lambda w: ((w @ offsets) ** 2).sum() + ridge * w @ w,
        np.full(4, 0.25),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
    )
    assert distance[0] == pytest.approx(np.sqrt(best.fun), rel=1e-4)
    np.testing.assert_allclose(blend[0], best.x @ points, atol=1e-2)


@pytest.mark.filterwarnings("error")
def test_a_signal_that_has_died_away_to_almost_nothing_is_learned():
    rng = np.random.default_rng(0)
    dying = rng.permutation(np.r_[np.zeros(190), np.full(5, 1e-320), np.full(5, 7.0)])
    detector = AutoDetector().fit(np.column_stack([dying, rng.normal(size=200)]))
    assert detector.predict([[0, 0], [0, 9]]).tolist() == [1, -1]
    assert np.isfinite(detector.score_samples([[1e9, 0]])).all()
