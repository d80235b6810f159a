"""What every estimator promises: scikit-learn's rules, a rate that holds, and the model file."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from typica import oneclass, storage

DETECTORS = [
    oneclass.SVDD(),
    oneclass.OneClassSVM(),
    oneclass.KCenters(),
    oneclass.NearestNeighbors(),
    oneclass.NearestNeighbors(1, method="ratio"),
    oneclass.Gaussian(),
    oneclass.Gaussian(2),
    oneclass.Parzen(),
    oneclass.KMeans(),
    oneclass.LVQ(),
    oneclass.SOM(),
    oneclass.Typicality(),
    oneclass.Typicality(None),
]
OTHERS = [
    oneclass.Poisson(),
    oneclass.InformationBottleneck(),
    oneclass.SVDD(kernel="poly"),
    oneclass.DriftDetector(),
    oneclass.PUClassifier(),
    oneclass.PUClassifier(LogisticRegression(), method="spy-em"),
]


@pytest.mark.filterwarnings("ignore:Column . has negative values")
@pytest.mark.parametrize("estimator", DETECTORS + OTHERS, ids=repr)
def test_follows_scikit_learn(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("detector", DETECTORS, ids=repr)
def test_the_rate_holds_in_a_pipeline_and_after_the_model_file(detector, tmp_path):
    rng = np.random.default_rng(0)
    good, new = (rng.normal(size=(n, 6)) * [1, 10, 100, 1, 1, 1] for n in (600, 4000))
    pipeline = make_pipeline(StandardScaler(), clone(detector).set_params(false_alarms=0.05))
    flagged = pipeline.fit(good).predict(new) == -1
    assert 0.02 < flagged.mean() < 0.075
    assert (pipeline.predict(new[:20] + np.array([9, 90, 0, 0, 0, 0])) == -1).all()
    storage.save(pipeline[-1], tmp_path / "m")
    p_values = storage.load(tmp_path / "m").p_values(pipeline[0].transform(new))
    np.testing.assert_array_equal(p_values <= 0.05, flagged)


@pytest.mark.parametrize("detector", [*DETECTORS, *OTHERS[:2]], ids=repr)
@pytest.mark.parametrize("shape", [(3, 1), (40, 3), (6, 50)])
def test_rows_that_are_all_alike_still_rank_a_stranger_lower(detector, shape):
    new = np.full((3, shape[1]), 7.0) + np.array([[0], [5], [1e200]])
    same, stranger, wild = clone(detector).fit(np.full(shape, 7.0)).score_samples(new)
    assert np.isfinite(same)
    assert same > stranger >= wild


@pytest.mark.parametrize("detector", DETECTORS, ids=repr)
def test_scores_keep_their_order_far_from_the_origin(detector):
    rng = np.random.default_rng(0)
    good, new = rng.normal(size=(2, 150, 3)).round(3)
    near, far = (clone(detector).fit(good + s).score_samples(2 * new + s) for s in (0, 2.0**30))
    assert np.corrcoef(near, far)[0, 1] > 0.98


@pytest.mark.parametrize("machine", [oneclass.SVDD, oneclass.OneClassSVM])
def test_a_row_that_overflows_a_polynomial_is_flagged(machine):
    model = machine(kernel="poly").fit(np.random.default_rng(0).normal(size=(100, 2)))
    assert model.predict([[1e200, 0], [3, -1e150]]).tolist() == [-1, -1]
    assert (model.p_values([[1e200, 0]]) < 0.01).all()


def test_a_good_value_too_large_to_square_is_named():
    with pytest.raises(ValueError, match=r"Row 2 holds -1e\+308 in column 1"):
        oneclass.KMeans().fit([[0, 1], [1, 1], [2, -1e308], [3, 1]])


def test_a_pu_classifier_says_why_no_model_file_holds_it(tmp_path):
    with pytest.raises(TypeError, match="a PUClassifier, since it wraps"):
        storage.save(oneclass.PUClassifier(), tmp_path / "m")


@pytest.mark.parametrize(
    ("detector", "words"),
    [
        (oneclass.SVDD(nu=0), "nu must be"),
        (oneclass.OneClassSVM(kernel="rfb"), "'rbf', 'linear' or 'poly', not 'rfb'"),
        (oneclass.OneClassSVM(gamma=-1), "gamma must be"),
        (oneclass.NearestNeighbors(0), "n_neighbors must be"),
        (oneclass.Gaussian(shrinkage=2), "shrinkage must be"),
        (oneclass.Parzen(0), "bandwidth must be"),
        (oneclass.SOM(5), "a pair"),
        (oneclass.KMeans(false_alarms=5), "between 0 and 1"),
        (oneclass.AutoDetector(categorical_features=["site"]), "positions below 5"),
        (oneclass.DriftDetector(categorical_features=[7]), "positions below 5"),
        (oneclass.Typicality(nominal=["size"]), "no column 'size'"),
    ],
)
def test_a_bad_parameter_is_named(detector, words):
    with pytest.raises(ValueError, match=words):
        detector.fit(np.eye(5))
