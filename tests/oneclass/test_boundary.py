from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels

from typica.oneclass import SVDD, KCenters, NearestNeighbors, OneClassSVM
from typica.oneclass.tiles import Tiles


@pytest.mark.parametrize(("count", "others", "width"), [(1, 1, 1), (129, 7, 5), (300, 130, 18)])
def test_tiles_match_all_pairs(count, others, width):
    rng = np.random.default_rng(0)
    rows, references = (rng.normal(1e6, size=(n, width)) for n in (count, others))
    tiles, weights = Tiles(rows, np.full(width, 1e6), 1.5), rng.random(others)
    squared = cdist(rows, references, "sqeuclidean") / 1.5**2
    np.testing.assert_allclose(
        tiles.halvings(references, weights), 2**-squared @ weights, rtol=2e-5
    )
    np.testing.assert_allclose(tiles.matrix(references)[:, :count], 2**-squared.T, rtol=2e-5)
    np.testing.assert_array_equal(tiles.closest(references)[1], squared.argmin(axis=1))
    for k in min(count, 3), count:
        found = np.take_along_axis(squared.T, tiles.nearest(references, k), 1)
        np.testing.assert_allclose(found, np.sort(squared.T)[:, :k], rtol=1e-5)


@pytest.mark.parametrize("nu", [0.02, 0.5])
@pytest.mark.parametrize(
    "settings",
    [{}, {"gamma": 3.0}, {"kernel": "linear"}, {"kernel": "poly", "coef0": 1.0}],
    ids=str,
)
def test_one_class_svm_matches_libsvm(settings, nu):
    rng = np.random.default_rng(0)
    good, new = rng.standard_t(5, (1200, 4)) + 2, rng.normal(2, 2, (200, 4))
    ours = OneClassSVM(nu=nu, **settings).fit(good)
    peer = svm.OneClassSVM(nu=nu, tol=1e-5, **settings).fit(good)
    slack = 2e-3 * np.abs(peer.score_samples(new)).max()
    np.testing.assert_allclose(ours.score_samples(new), peer.score_samples(new), atol=slack)
    assert ours.offset_ == pytest.approx(peer.offset_[0], abs=slack)
    assert np.mean(ours.predict(good) == -1) <= nu <= len(ours.support_) / len(good)
    assert ours.dual_coef_.sum() == pytest.approx(nu * len(good))


@pytest.mark.parametrize("bad", [0, 4])
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_svdd_matches_a_general_solver(kernel, bad):
    rng = np.random.default_rng(1)
    rows, new = rng.normal(size=(24 + bad, 2)), rng.normal(size=(10, 2))
    y, cost = np.repeat([1, -1], [24, bad]), 1 / (0.2 * 24)
    settings = {"gamma": 0.5, "degree": 2, "coef0": 1}
    gram = pairwise_kernels(np.vstack([rows, new]), metric=kernel, filter_params=True, **settings)
    known = gram[: len(y), : len(y)]
    weights = minimize(
        lambda a: a @ known @ a - a @ known.diagonal(),
        (y == 1) / 24,
        jac=lambda a: 2 * known @ a - known.diagonal(),
        bounds=[(0, cost)] * 24 + [(-0.5 * cost, 0)] * bad,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        options={"ftol": 1e-13, "maxiter": 1000},
    ).x
    squared = gram.diagonal() - 2 * gram[:, : len(y)] @ weights + weights @ known @ weights
    ours = SVDD(nu=0.2, kernel=kernel, counter_weight=0.5, tol=1e-6, **settings).fit(rows, y)
    np.testing.assert_allclose(-ours.score_samples(new), squared[len(y) :], atol=1e-4)
    free = np.flatnonzero((weights > 1e-5) & (weights < cost - 1e-5))
    assert ours.radius_**2 == pytest.approx(squared[free[0]], abs=1e-4)
    if kernel == "linear":
        np.testing.assert_allclose(ours.center_, weights @ rows, atol=1e-4)


def test_counter_examples_cut_a_hole():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 300)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.7, 1.3, (300, 1))
    rows, y = np.vstack([ring, rng.normal(0, 0.1, (10, 2))]), np.repeat([1, -1], [300, 10])
    assert SVDD(gamma=0.5).fit(ring).decision_function([[0, 0]])[0] > 0
    refined = SVDD(gamma=0.5).fit(rows, y)
    assert refined.predict([[0, 0], [1, 0]]).tolist() == [-1, 1]


@pytest.mark.parametrize("machine", [OneClassSVM(nu=0.1), SVDD(nu=0.1)], ids=repr)
def test_the_approximation_follows_the_exact_machine(machine):
    rng = np.random.default_rng(0)
    good, new = rng.normal(size=(20_000, 3)), rng.normal(size=(2000, 3))
    exact = machine.fit(good).predict(new)
    machine.set_params(n_components=200).fit(good)
    assert len(machine.support_vectors_) <= 200
    assert np.mean(machine.predict(new) == exact) > 0.98


def test_a_quarter_of_a_million_rows_keep_nu():
    good, new = np.random.default_rng(0).normal(size=(2, 250_000, 2))
    machine = SVDD(nu=0.05, gamma=0.1).fit(good)
    assert np.mean(machine.predict(new[:20_000]) == -1) == pytest.approx(0.05, abs=0.006)


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning):
        OneClassSVM(max_iter=2).fit(np.random.default_rng(0).normal(size=(300, 3)))


def test_threads_change_no_score():
    rows = np.random.default_rng(0).normal(size=(4000, 3))
    one, three = (OneClassSVM(n_jobs=n).fit(rows).score_samples(rows) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


@pytest.mark.parametrize("method", ["largest", "mean", "median", "ratio"])
def test_neighbor_scores_match_all_pairs_for_new_and_left_out_rows(method):
    def naive(rows, good):
        apart = np.sort(cdist(rows, good))[:, :3]
        if method == "ratio":
            return apart[:, 2] / np.sort(cdist(good, good))[cdist(rows, good).argsort()[:, 2], 3]
        return {"largest": np.max, "mean": np.mean, "median": np.median}[method](apart, axis=1)

    good, new = np.random.default_rng(0).normal(1e9, size=(2, 60, 4))
    detector = NearestNeighbors(3, method=method).fit(good)
    np.testing.assert_allclose(-detector.score_samples(new), naive(new, good), rtol=1e-9)
    left_out = [naive(good[[i]], np.delete(good, i, 0))[0] for i in range(60)]
    np.testing.assert_allclose(detector.calibration_.scores, np.sort(left_out), rtol=1e-9)
    np.testing.assert_array_equal(detector.kneighbors(new)[1], cdist(new, good).argsort()[:, :3])


@pytest.mark.parametrize("width", [3, 20])
def test_many_rows_with_copies_get_exact_distances(width):
    good, new = np.random.default_rng(0).integers(6, size=(2, 2000, width))
    distances, _ = NearestNeighbors(n_jobs=2).fit(good).kneighbors(new)
    np.testing.assert_allclose(distances, np.sort(cdist(new, good))[:, :5])


@pytest.mark.parametrize("seed", range(5))
def test_k_centers_come_near_the_best_cover(seed):
    rows = np.random.default_rng(seed).normal(size=(18, 2))
    apart = cdist(rows, rows)
    best = min(apart[list(three)].min(axis=0).max() for three in combinations(range(18), 3))
    cover = KCenters(3, n_init=5).fit(rows)
    assert cover.radius_ == pytest.approx(cdist(rows, cover.cluster_centers_).min(axis=1).max())
    assert best - 1e-9 <= cover.radius_ < 1.35 * best
