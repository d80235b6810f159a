import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster

from typica.oneclass import LVQ, SOM, KMeans


@pytest.fixture(scope="module")
def square():
    return np.random.default_rng(0).random((1500, 2))


@pytest.mark.parametrize("detector", [KMeans(16), LVQ(16), SOM((4, 4))], ids=repr)
def test_prototypes_fit_about_as_well_as_scikit_learns(detector, square):
    apart = cdist(square + 1e-9, detector.fit(square).cluster_centers_)
    np.testing.assert_allclose(-detector.score_samples(square + 1e-9), apart.min(axis=1), atol=1e-6)
    peer = cluster.KMeans(16, n_init=1, random_state=0).fit(square)
    assert (apart.min(axis=1) ** 2).sum() < 1.1 * peer.inertia_


def test_counter_examples_push_prototypes_away(square):
    bad = np.random.default_rng(1).normal(0.5, 0.02, (100, 2))
    plain = LVQ(25).fit(square)
    warned = LVQ(25).fit(np.vstack([square, bad]), np.repeat([1, -1], [1500, 100]))
    assert warned.score_samples(bad).mean() < 1.3 * plain.score_samples(bad).mean()


def test_the_map_unfolds_over_a_square(square):
    som = SOM((6, 9)).fit(square * [1, 2])
    assert som.topographic_error(square * [1, 2]) < 0.05
    assert abs(np.corrcoef(som.positions(square * [1, 2])[:, 1], square[:, 1])[0, 1]) > 0.95
    assert som.hits_.sum() == 1500


def test_the_map_plot_shows_the_ridge_and_the_flagged_rows(square):
    som = SOM((5, 8)).fit(square + 5 * (np.arange(1500) % 2)[:, None])
    assert som.u_matrix().mean(axis=0).argmax() in (3, 4)
    assert (som.predict(som.weights_[som.hits_ == 0] + 1e-9) == -1).any()
    axes = som.plot([[0.5, 0.5], [9, 0]]).axes[0]
    np.testing.assert_array_equal(axes.images[0].get_array(), som.u_matrix())
    assert len(axes.collections[-1].get_offsets()) == 1
