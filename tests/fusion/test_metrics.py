import math

import numpy as np
import pytest
from scipy import ndimage, signal, stats
from sklearn.metrics import mutual_info_score

from typica import InputError
from typica.fusion import metrics


@pytest.fixture(scope="module")
def pictures(scene):
    a, b = ((scene((48, 56), 1, seed)[..., 0] * 255).astype(np.uint8) for seed in (0, 1))
    return a // 2 + b // 2, a, b


def test_entropy_and_information_match_scipy_and_scikit_learn(pictures):
    fused, *sources = pictures
    assert metrics.entropy(fused) == pytest.approx(
        stats.entropy(np.bincount(fused.ravel()), base=2)
    )
    nats = sum(mutual_info_score(fused.ravel(), source.ravel()) for source in sources)
    assert metrics.mutual_information(fused, sources) == pytest.approx(nats / math.log(2))


def test_ssim_matches_a_naive_twin(pictures):
    x, y = (picture.astype(float) for picture in pictures[:2])
    window = np.outer(*[signal.windows.gaussian(11, 1.5)] * 2).ravel()
    scores = []
    for i, j in np.ndindex(38, 46):
        p, q = x[i : i + 11, j : j + 11].ravel(), y[i : i + 11, j : j + 11].ravel()
        a, b = np.average(p, weights=window), np.average(q, weights=window)
        spread = np.cov(p, q, aweights=window, bias=True)
        light = (2 * a * b + 6.5025) / (a * a + b * b + 6.5025)
        scores.append(light * (2 * spread[0, 1] + 58.5225) / (spread.trace() + 58.5225))
    assert metrics.ssim(*pictures[:2]) == pytest.approx(np.mean(scores))


def test_qabf_matches_a_naive_twin(pictures):
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    slopes = [[signal.convolve2d(p, k, "same").ravel() for k in (sobel, sobel.T)] for p in pictures]
    edges = [
        [
            (math.hypot(x, y), math.atan(-y / x) if x else math.pi / 2)
            for x, y in zip(*pair, strict=True)
        ]
        for pair in slopes
    ]
    kept = total = 0
    for source in edges[1:]:
        for (g, a), (own_g, own_a) in zip(edges[0], source, strict=True):
            strength = min(g, own_g) / max(g, own_g, 1e-9)
            angle = 1 - abs(a - own_a) / (math.pi / 2)
            share = 0.9994 * 0.9879 / (1 + math.exp(7.5 - 15 * strength))
            kept, total = kept + own_g * share / (1 + math.exp(17.6 - 22 * angle)), total + own_g
    assert metrics.qabf(pictures[0], pictures[1:]) == pytest.approx(kept / total)


def test_vif_is_one_for_a_copy_and_falls_with_blur_and_noise(pictures):
    source = pictures[1].astype(float)
    noise = np.random.default_rng(0).normal(size=source.shape)
    for spoil in (lambda s: ndimage.gaussian_filter(source, s), lambda s: source + 5 * s * noise):
        scores = [metrics.vif(spoil(amount), source) for amount in (0, 1, 2, 4)]
        assert scores[0] == pytest.approx(1)
        assert scores == sorted(scores, reverse=True)
        assert scores[-1] < 0.4


def test_spectral_measures_have_their_closed_forms():
    flat = np.ones((8, 8, 2))
    assert metrics.ergas(1.08 * flat, flat, ratio=4) == pytest.approx(2)
    assert metrics.sam(1.08 * flat, flat) == pytest.approx(0, abs=1e-5)
    assert metrics.sam(flat * [1, 0], flat) == pytest.approx(45)


def test_qnr_falls_when_bands_lose_their_relations(scene):
    pan = scene((128, 128), bands=1)[..., 0]
    truth = pan[..., None] * [0.8, 1, 1.3]
    ms = ndimage.gaussian_filter(truth, (2, 2, 0)).reshape(32, 4, 32, 4, 3).mean(axis=(1, 3))
    assert metrics.qnr(truth, pan, ms) > 0.97
    truth[..., 0] = truth[::-1, :, 0]
    assert metrics.qnr(truth, pan, ms) < 0.5


def test_unlike_sizes_are_refused():
    with pytest.raises(InputError, match="8 x 8 and 8 x 9"):
        metrics.qabf(np.ones((8, 8)), [np.ones((8, 9))])
