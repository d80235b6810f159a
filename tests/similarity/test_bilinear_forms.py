import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from typica import similarity as sim
from typica import storage
from typica.similarity.comet import _Arrow
from typica.similarity.margins import Margins, hinge


def documents(count, width, seed):
    """Each has 3 of its topic's 20 words, and 20 from a tail that all topics share."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=count)
    topical = 20 * labels[:, None] + rng.integers(20, size=(count, 3))
    words = np.hstack([topical, 80 + rng.zipf(1.2, (count, 20)) % (width - 80)])
    places = np.repeat(np.arange(count), 23), words.ravel()
    return sparse.csr_array((np.ones(words.size), places), (count, width)).sign(), labels


@pytest.mark.parametrize("density", [0.08, 1.0])
def test_oasis_matches_a_naive_twin_however_it_is_fed(density):
    rng = np.random.default_rng(0)
    rows = rng.integers(-2, 3, size=(30, 40)) * (rng.random((30, 40)) < density) / 4
    triplets, matrix, iterates = rng.integers(30, size=(200, 3)), np.eye(40), []
    for anchor, alike, unlike in rows[triplets]:
        update = np.outer(anchor, alike - unlike)
        if update.any():
            loss = max(0, 1 - np.sum(matrix * update))
            matrix = matrix + min(0.1, loss / np.sum(update**2)) * update
        iterates.append(matrix)
    model = sim.Bilinear(normalize=False).partial_fit(rows[triplets[:70]])
    model.partial_fit(triplets[70:140], points=sparse.csr_matrix(rows))
    model.partial_fit([sparse.csr_array(rows[part]) for part in triplets[140:].T])
    np.testing.assert_allclose(model.last_, matrix, atol=1e-12)
    mean = np.mean(iterates, axis=0)
    assert model.pair_score([[3, 4]], rows) == pytest.approx([rows[3] @ mean @ rows[4]])


@pytest.mark.parametrize(
    ("model", "width"),
    [(sim.Bilinear(), 500), (sim.HDSL(max_iter=300), 100_000), (sim.COMET(n_rows=100), 100_000)],
    ids=["Bilinear", "HDSL", "COMET"],
)
def test_beats_cosine_on_new_triplets_in_little_memory(model, width, tmp_path):
    (rows, labels), (new, truth) = documents(400, width, 0), documents(400, width, 1)
    model.fit(rows[:40], labels[:40])  # Compiling is not to be counted.
    tracemalloc.start()
    model.fit(sim.sample_triplets(labels, 4000), points=rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    triplets, units = sim.sample_triplets(truth, 3000), normalize(new)
    anchor, alike, unlike = (units[part] for part in triplets.T)
    cosine = np.mean((anchor * (alike - unlike)).sum(axis=1) > 0)
    assert model.score(triplets, points=new) > cosine + 0.15
    storage.save(model, tmp_path / "model")
    expected = (units[[0]] @ model.get_bilinear_matrix() @ units[[1]].T).sum()
    assert storage.load(tmp_path / "model").pair_score([[0, 1]], new) == pytest.approx([expected])


def test_comet_steps_keep_the_matrix_definite_and_lower_the_objective():
    rows, labels = documents(150, 120, 0)
    triplets = sim.sample_triplets(labels, 600)
    margins = Margins(normalize(rows), triplets)
    anchor, alike, unlike = margins.rows.toarray()[triplets.T]
    margins.values = np.sum(anchor * (alike - unlike), axis=1)
    arrow, objectives = _Arrow(margins, 8, 15, np.random.RandomState(0)), []
    for row in [*range(8)] * 3:
        arrow.step(row, 0.05, 0.1)
        factor = arrow.factor(120).toarray()[:, margins.features]
        matrix = factor.T @ factor
        direct = np.einsum("ti,ij,tj->t", anchor, matrix, alike - unlike, optimize=True)
        np.testing.assert_allclose(margins.values, direct, atol=1e-9)
        np.testing.assert_allclose(arrow.inverse @ arrow.schur(), np.eye(8), atol=1e-7)
        strayed = np.sum((matrix - np.eye(len(matrix))) ** 2)
        objectives.append(hinge(direct)[0] + 0.05 * (strayed - np.linalg.slogdet(matrix)[1]))
        assert np.linalg.eigvalsh(matrix)[0] > 0
    assert (np.diff(objectives) < 0).all()


def test_a_dense_square_matrix_is_refused():
    with pytest.raises(ValueError, match="HDSL or COMET"):
        sim.Bilinear().fit(*documents(20, 100_000, 0))
