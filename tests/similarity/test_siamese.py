import pickle

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import check_estimator

from typica import storage
from typica.similarity import Siamese, retrieval_metrics, sample_pairs, sample_triplets, siamese


def rings(count, seed):
    """Classes that no linear map parts, beside noise."""
    rng = np.random.default_rng(seed)
    labels, angles = rng.integers(2, size=count), rng.uniform(0, 7, count)
    circle = (1 + 2 * labels[:, None]) * np.column_stack([np.cos(angles), np.sin(angles)])
    return np.hstack([circle, rng.normal(0, 3, (count, 2))]), labels


@pytest.mark.parametrize("loss", ["triplet", "contrastive"])
@pytest.mark.parametrize("mining", ["semihard", "hard", "all"])
def test_mining_learns_rings(loss, mining):
    model = Siamese(loss=loss, mining=mining, n_epochs=12, batch_size=32).fit(*rings(400, 0))
    assert model.evaluate(*rings(200, 1))["map@r"] > 0.85
    assert retrieval_metrics(*rings(200, 1))["map@r"] < 0.5


def test_pairs_triplets_and_an_own_encoder_of_images():
    (rows, labels), (new, truth) = rings(400, 0), rings(200, 1)
    images, new = rows.reshape(-1, 1, 2, 2), new.reshape(-1, 1, 2, 2)
    torch.manual_seed(0)
    encoder = torch.nn.Sequential(
        torch.nn.Conv2d(1, 32, 2), torch.nn.ReLU(), torch.nn.Conv2d(32, 4, 1)
    )
    before, state = encoder[0].weight.clone(), torch.get_rng_state()
    model = Siamese(encoder, n_epochs=10, learning_rate=0.03, preprocessor=images)
    assert model.fit(sample_triplets(labels, 1500)).score(new, truth) > 0.9
    model.set_params(n_epochs=30)
    assert model.fit_pairs(*sample_pairs(labels, 1500)).score(new, truth) > 0.9
    assert torch.equal(encoder[0].weight, before) and torch.equal(torch.get_rng_state(), state)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_follows_scikit_learn():
    check_estimator(Siamese(n_epochs=1))


@pytest.mark.parametrize("classes", [2, 12], ids=["by sorting", "by the index"])
def test_retrieval_metrics_match_a_naive_twin(classes):
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(100, 2)), np.array([*rng.integers(classes, size=99), 99])
    rows = []
    for query, order in enumerate(np.argsort(cdist(points, points))[:99, 1:]):
        hits = labels[order] == labels[query]
        r = hits.sum()
        precisions = [hits[: i + 1].mean() for i in range(r) if hits[i]]
        rows.append([hits[0], hits[:5].any(), hits[:r].mean(), sum(precisions) / r])
    found = retrieval_metrics(1e-25 * (points + 1e6), labels, (1, 5))
    assert list(found.values()) == pytest.approx(np.mean(rows, axis=0))


def test_semihard_mining_matches_a_naive_twin():
    points, labels = np.random.default_rng(0).normal(size=(20, 2)), np.arange(20) % 3
    apart, same = cdist(points, points), labels[:, None] == labels
    alike, expected = same & ~np.eye(20, dtype=bool), set()
    for anchor, partner in zip(*np.nonzero(alike), strict=True):
        near, others = apart[anchor, partner], apart[anchor, ~same[anchor]]
        expected.add((near, min(others[others > near], default=others.max())))
    near, far = (apart.ravel()[cells] for cells in siamese._mined(apart, same, alike, "semihard"))
    assert set(zip(near, far, strict=True)) == expected


def test_it_says_why_no_model_file_holds_it_and_pickles(tmp_path):
    rows, labels = rings(50, 0)
    model = Siamese(n_epochs=1).fit(rows, labels)
    with pytest.raises(TypeError, match="a Siamese, since its encoder is a torch module"):
        storage.save(model, tmp_path / "m")
    assert (pickle.loads(pickle.dumps(model)).transform(rows) == model.transform(rows)).all()
