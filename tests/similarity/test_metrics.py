import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist, mahalanobis
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from typica import similarity as sim
from typica import storage
from typica.similarity import lmnn
from typica.similarity.thresholds import best_threshold


def classes(count, seed=0, noise=6):
    """Three classes that differ in two columns, beside loud noise."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=count)
    signal = np.array([[0, 0], [4, 0], [0, 4]])[labels] + rng.normal(size=(count, 2))
    return np.hstack([signal, rng.normal(0, 8, (count, noise))]), labels


def knn_error(transform):
    (rows, labels), (new, truth) = classes(300), classes(300, seed=1)
    return 1 - KNeighborsClassifier(3).fit(transform(rows), labels).score(transform(new), truth)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "learner",
    [
        sim.Mahalanobis(),
        sim.LMNN(n_passes=1, max_iter=4),
        sim.ITML(n_constraints=30, max_iter=5),
        sim.TripletMetric(n_triplets=50, max_iter=5),
        sim.PairRegressor(),
        sim.PairClassifier(),
        sim.Bilinear(n_triplets=50),
        sim.HDSL(n_triplets=50, max_iter=10),
        sim.COMET(n_triplets=50, n_epochs=1),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_follows_scikit_learn(learner):
    check_estimator(learner)


@pytest.mark.parametrize("rank", [None, 2])
@pytest.mark.parametrize("make", [sim.Mahalanobis, sim.LMNN, sim.ITML, sim.TripletMetric])
def test_labels_teach_a_metric_that_ignores_noise(make, rank, tmp_path):
    rows, labels = classes(300)
    metric = make(n_components=rank).fit(rows, labels)
    assert metric.components_.shape == (rank or 8, 8)
    assert knn_error(metric.transform) < 0.5 * knn_error(np.asarray)
    expected = mahalanobis(rows[0], rows[1], metric.get_mahalanobis_matrix())
    assert pickle.loads(pickle.dumps(metric.get_metric()))(*rows[:2]) == pytest.approx(expected)
    storage.save(metric, tmp_path / "metric")
    loaded = storage.load(tmp_path / "metric")
    assert loaded.pair_score([rows[:2]]) == pytest.approx([-expected])
    assert metric.pair_distance([[0, 1]], points=pd.DataFrame(rows)) == pytest.approx([expected])


def test_covariance_metric_matches_the_closed_form():
    rows, labels = classes(100)
    found = sim.Mahalanobis().fit(rows).get_mahalanobis_matrix()
    np.testing.assert_allclose(found, np.linalg.inv(np.cov(rows.T)), atol=1e-10)
    pooled = sum(np.cov(rows[labels == c].T) * ((labels == c).sum() - 1) for c in range(3)) / 97
    constant = np.column_stack([rows, np.full(100, 0.1)])
    found = sim.Mahalanobis().fit(constant, labels).get_mahalanobis_matrix()
    np.testing.assert_allclose(found, np.pad(np.linalg.inv(pooled), (0, 1)), atol=1e-10)


@pytest.mark.parametrize("gamma", [0.3, 1.0])
def test_itml_reaches_the_optimum_of_cyclic_projections(gamma):
    rows, labels = classes(40, noise=1)
    pairs, signs = sim.sample_pairs(labels, 30)
    matrix, duals, slack = np.eye(3), np.zeros(30), np.where(signs == 1, 5.0, 60.0)
    for _ in range(300):
        for c, step in enumerate(rows[pairs[:, 0]] - rows[pairs[:, 1]]):
            length, sign = step @ matrix @ step, signs[c]
            alpha = min(duals[c], sign * gamma / (gamma + 1) * (1 / length - 1 / slack[c]))
            duals[c] -= alpha
            slack[c] = 1 / (1 / slack[c] + sign * alpha / gamma)
            beta = sign * alpha / (1 - sign * alpha * length)
            matrix = matrix + beta * np.outer(matrix @ step, matrix @ step)
    metric = sim.ITML(gamma=gamma, tol=1e-13, preprocessor=rows).fit(pairs, signs, bounds=(5, 60))
    np.testing.assert_allclose(metric.get_mahalanobis_matrix(), matrix, rtol=2e-3, atol=1e-4)
    assert metric.score(pairs, signs) == np.mean(metric.predict(rows[pairs]) == signs) > 0.8


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize(("count", "k"), [(7, 3), (700, 5), (700, 40)])
def test_lmnn_search_matches_sorting(own, count, k):
    rng = np.random.default_rng(0)
    points, codes = rng.normal(size=(count, 3)), np.sort(rng.integers(3, size=count))
    spans = np.column_stack([np.searchsorted(codes, codes, side) for side in ("left", "right")])
    found = lmnn._Search(np.arange(count), spans, 2).nearest(points, k, own=own)
    apart = cdist(points, points)
    apart[((codes[:, None] == codes) != own) | np.eye(count, dtype=bool)] = np.inf
    measured = np.where(found < 0, np.inf, np.take_along_axis(apart, found, axis=1))
    np.testing.assert_allclose(measured, np.sort(apart)[:, :k], atol=1e-4)


def test_lmnn_loss_and_slopes_match_a_naive_twin():
    mapped = np.random.default_rng(0).normal(0, 0.4, (6, 8))
    lists = np.array([[0, 1, 2, 3, 4, 5], [3, 4, -1, 0, 1, -1]], np.int32)
    pushes = np.float32([0, 0, 0, 0.7, 0.7, 2])

    def naive(flat):
        squared, total = cdist(*[flat.reshape(6, 8)] * 2, "sqeuclidean"), 0
        for anchor, *rest in lists:
            for target in (t for t in rest[:2] if t >= 0):
                total += 0.3 * squared[anchor, target]
                for impostor, push in zip(rest[2:], pushes[3:].tolist(), strict=True):
                    excess = max(1 + squared[anchor, target] - squared[anchor, impostor], 0)
                    total += (impostor >= 0) * push * (excess**2 if excess < 0.5 else excess - 0.25)
        return total

    loss, forces = lmnn._loss(mapped.astype(np.float32), lists, 2, np.float32(0.3), pushes)
    assert loss == pytest.approx(naive(mapped), rel=1e-5)
    np.testing.assert_allclose(forces.ravel(), approx_fprime(mapped.ravel(), naive), atol=1e-4)


def test_lmnn_does_not_collapse_where_many_classes_overlap():
    rng, labels = np.random.default_rng(7), np.arange(2000) % 25
    centres = rng.normal(0, 1.4, (25, 40)) * (np.arange(40) < 6)
    rows = centres[labels] + rng.normal(size=(2000, 40))
    plain, learned = (
        KNeighborsClassifier(3)
        .fit(points[:1000], labels[:1000])
        .score(points[1000:], labels[1000:])
        for points in (rows, sim.LMNN().fit(rows[:1000], labels[:1000]).transform(rows))
    )
    assert learned > plain + 0.05


def test_lmnn_copes_with_offsets_copies_tiny_classes_and_sampling():
    rows, labels = classes(300)
    rows, labels = np.vstack([rows, rows[:53]]) * 1e-3 + 1e6, [*labels, *labels[:50], 7, 8, 8]
    metric = sim.LMNN(max_anchors=150).fit(rows, labels)
    assert knn_error(metric.transform) < 0.1


@pytest.mark.parametrize("link", [np.sqrt, lambda s: s, lambda s: 5 * np.exp(-s / 4)])
def test_regressor_recovers_the_metric_behind_ratings(link):
    rng = np.random.default_rng(0)
    pairs, truth = rng.normal(size=(900, 2, 5)), rng.normal(size=(2, 5)) / 2
    ratings = link(np.sum(((pairs[:, 0] - pairs[:, 1]) @ truth.T) ** 2, axis=1))
    model = sim.PairRegressor().fit(pairs[:600], ratings[:600] + rng.normal(0, 0.05, 600))
    assert model.score(pairs[600:], ratings[600:]) > 0.98
    assert np.corrcoef(model.get_mahalanobis_matrix().flat, (truth.T @ truth).flat)[0, 1] > 0.99


def test_classifier_is_calibrated_on_new_pairs():
    (rows, labels), (new, truth) = classes(2000), classes(2000, seed=1)
    (pairs, signs), (new_pairs, new_signs) = (
        sim.sample_pairs(labels, 1500),
        sim.sample_pairs(truth, 4000),
    )
    model = sim.PairClassifier(strategy="max_tpr", min_rate=0.95, preprocessor=rows).fit(
        pairs, signs > 0
    )
    assert model.predict(new_pairs, points=new)[new_signs < 0].mean() == pytest.approx(
        0.05, abs=0.025
    )
    chance = model.predict_proba(new[new_pairs])[:, 1]
    for low in 0, 0.33, 0.67:
        band = (low <= chance) & (chance < low + 0.33)
        assert np.mean(new_signs[band] > 0) == pytest.approx(chance[band].mean(), abs=0.07)
    plain = clone(model).set_params(strategy="accuracy")
    assert cross_val_score(plain, pairs, signs, cv=2, scoring="roc_auc").min() > 0.9


def test_thresholds_match_trying_every_cut():
    rng = np.random.default_rng(0)
    alike = rng.random(80) < 0.4
    distances = (rng.normal(size=80) - alike).round(1)
    merits = {
        "accuracy": lambda said: np.mean(said == alike),
        "f_beta": lambda said: 2 * np.sum(said & alike) / (said.sum() + alike.sum()),
        "max_tpr": lambda said: said[alike].mean() * (np.mean(~said[~alike]) >= 0.8),
        "max_tnr": lambda said: np.mean(~said[~alike]) * (said[alike].mean() >= 0.8),
    }
    for strategy, merit in merits.items():
        cut = best_threshold(distances, alike, strategy, 0.8)
        assert merit(distances <= cut) == max(merit(distances <= other) for other in distances)


def test_drawn_tuples_respect_the_labels():
    labels = np.array([*"aabbbcccc", "alone"])
    triplets = sim.sample_triplets(labels, 2000)
    anchor, alike, unlike = labels[triplets].T
    assert (anchor == alike).all() and (anchor != unlike).all()
    assert (triplets[:, 0] != triplets[:, 1]).all() and set(triplets[:, 2]) == set(range(10))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda X: sim.PairClassifier().fit([[0, 1], [1, 2]], [1, -1]), "points=X"),
        (lambda X: sim.PairClassifier().fit([[0, 1], [1, -2]], [1, -1], X), "Indices run"),
        (lambda X: sim.PairClassifier().fit([[0, 1], [1, 2]], [1, 1], X), "both labels"),
        (lambda X: sim.TripletMetric().fit([[0, 1]], points=X), "Expected triplets"),
        (lambda X: sim.LMNN().fit(X, np.zeros(9)), "1 class"),
        (lambda X: sim.LMNN().fit(X, np.arange(9)), "Every label is different"),
        (lambda X: sim.Mahalanobis(20).fit(X), "n_components=20"),
        (lambda X: sim.Mahalanobis().fit(X).pair_score(np.ones((1, 2, 3))), "3 features"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call(classes(9)[0])
