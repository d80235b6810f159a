import numpy as np
import pytest

from typica.oneclass import InformationBottleneck


@pytest.mark.parametrize("share", [None, 0.02])
@pytest.mark.parametrize("width", [3, 30])
def test_finds_a_needle_in_a_haystack(width, share):
    rng = np.random.default_rng(0)
    needle = rng.normal(0.7, 0.05 if width == 3 else 0.4, (300, width))
    model = InformationBottleneck(share, false_alarms=0.05)
    model.fit(np.vstack([needle[:100], rng.normal(size=(4900, width))]))
    assert len(set(model.support_) ^ set(range(100))) < 15
    assert np.mean(model.predict(needle[100:]) == 1) > 0.85
    assert np.mean(model.predict(rng.normal(size=(2000, width))) == 1) < 0.01


def test_the_result_is_a_fixed_point_of_the_rate_distortion_equations():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(2, 0.3, (50, 2)), rng.normal(0, 2, (450, 2))])
    model = InformationBottleneck(0.1).fit(rows)
    weights, halves = model.membership_, ((rows - model.center_) ** 2).sum(axis=1) / 2
    expected = np.minimum(1, weights.sum() * np.exp(-model.beta_ * halves))
    np.testing.assert_allclose(weights, expected, atol=1e-6)
    np.testing.assert_allclose(model.center_, np.average(rows, 0, weights), atol=1e-3)


def test_finds_one_topic_among_word_counts():
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.ones(40), 600)
    topics[:30] = topics[0]
    counts = rng.multinomial(rng.integers(200, 2000, 600), topics)
    assert InformationBottleneck(divergence="kl").fit(counts).support_.tolist() == list(range(30))
