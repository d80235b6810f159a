import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from typica.oneclass import Gaussian, Parzen, Poisson, grubbs, hotelling


def test_one_gaussian_matches_scipy():
    rng = np.random.default_rng(0)
    good, new = rng.normal(size=(2, 100, 4)) @ rng.normal(size=(4, 4)) * [1, 1e3, 1, 1]
    law = stats.multivariate_normal(good.mean(axis=0), np.cov(good.T, bias=True))
    model = Gaussian(shrinkage=0).fit(good)
    np.testing.assert_allclose(model.score_samples(new), law.logpdf(new))
    np.testing.assert_allclose(model.covariances_[0], law.cov)


def test_singular_data_gets_a_pseudo_inverse_or_shrinkage():
    free = np.random.default_rng(0).normal(size=(200, 2))
    good = np.column_stack([free, free.sum(axis=1)])
    offsets, inverse = good - good.mean(axis=0), np.linalg.pinv(np.cov(good.T, bias=True))
    expected = np.sqrt(np.einsum("ij,jk,ik->i", offsets, inverse, offsets))
    np.testing.assert_allclose(Gaussian(shrinkage=0).fit(good).mahalanobis(good), expected)
    assert Gaussian().fit(good).predict([[1, 1, 2], [0.5, 0.5, -0.5]]).tolist() == [1, -1]


def test_wide_data_is_scored_by_its_stated_covariance():
    good, new = np.random.default_rng(0).normal(size=(2, 8, 30))
    model = Gaussian(shrinkage=0.3).fit(good)
    shrunk = 0.7 * np.cov(good.T, bias=True) + 0.3 * np.diag(good.var(axis=0))
    law = stats.multivariate_normal(good.mean(axis=0), shrunk)
    np.testing.assert_allclose(model.score_samples(new), law.logpdf(new))


def test_a_mixture_finds_its_size_and_fits_as_well_as_scikit_learn():
    rng = np.random.default_rng(0)
    good = rng.normal(size=(900, 2)) + rng.choice([[0, 0], [8, 0], [0, 9]], 900)
    model = Gaussian("auto").fit(good)
    assert len(model.weights_) == 3
    peer = GaussianMixture(3, random_state=0).fit(good)
    assert model.score_samples(good).mean() == pytest.approx(peer.score(good), abs=0.02)


def test_parzen_matches_the_plain_sum_however_far():
    rng = np.random.default_rng(0)
    good, new = (
        rng.normal(size=(200, 3)),
        rng.normal(size=(30, 3)) * np.geomspace(1, 1e4, 30)[:, None],
    )
    logs = logsumexp(-cdist(new, good, "sqeuclidean") / (2 * 0.4**2), axis=1)
    expected = logs - np.log(200) - 3 * np.log(0.4 * np.sqrt(2 * np.pi))
    np.testing.assert_allclose(Parzen(0.4).fit(good).score_samples(new), expected, rtol=1e-5)


def test_the_parzen_width_is_near_the_known_best_even_with_copies():
    good = np.random.default_rng(0).normal(size=(1000, 2))
    assert Parzen().fit(np.vstack([good, good])).bandwidth_ == pytest.approx(
        1000 ** (-1 / 6), rel=0.4
    )


def test_counts_match_scipy():
    rng = np.random.default_rng(0)
    good = np.column_stack([rng.poisson(4, 2000), rng.negative_binomial(2, 0.2, 2000)])
    model = Poisson().fit(good)
    assert model.dispersions_ == pytest.approx([0, 0.5], abs=0.06)
    size = 1 / model.dispersions_[1]
    expected = stats.poisson.logpmf(good[:, 0], model.rates_[0])
    expected += stats.nbinom.logpmf(good[:, 1], size, size / (size + model.rates_[1]))
    np.testing.assert_allclose(model.score_samples(good), expected)
    assert model.predict([[-1, 5]])[0] == -1


def test_a_count_scores_alike_beside_fractions_and_large_counts():
    model = Poisson().fit(np.random.default_rng(0).poisson(4, (200, 2)))
    for other in [0.5, 1], [1e6, 1]:
        assert model.score_samples([[3, 9], other])[0] == model.score_samples([[3, 9]])[0]


def test_grubbs_meets_the_published_critical_value():
    # With 10 values, the two-sided 5% point is 2.290.
    base = np.linspace(-1, 1, 9)
    found = [grubbs([*base, last]) for last in np.linspace(2, 5, 300)]
    closest = min(found, key=lambda result: abs(result.statistic - 2.290))
    assert closest.p_value == pytest.approx(0.05, abs=0.002)
    assert grubbs([*base, 9], "less").p_value == 1


def test_hotelling_p_values_are_uniform_for_small_samples():
    samples = np.random.default_rng(0).normal(size=(1500, 8, 3))
    p_values = [hotelling(rows[1:], rows[0]).p_value for rows in samples]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01


def test_hotelling_in_one_column_is_a_t_test_and_a_moved_constant_is_impossible():
    good = np.random.default_rng(0).normal(size=12)
    assert hotelling(good, 2.5).p_value == pytest.approx(stats.ttest_ind(good, [2.5]).pvalue)
    found = hotelling(np.column_stack([good, np.full(12, 0.1)]), [[2.5, 0.1], [0, 0.2]])
    assert found.p_value == pytest.approx([hotelling(good, 2.5).p_value, 0])
