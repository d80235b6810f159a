import re
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from typica import InputError
from typica.similarity import CosineIndex, MinHashIndex, cosine


def jaccard(a, b):
    return len(set(a) & set(b)) / (len(set(a) | set(b)) or 1)


def as_dict(pairs):
    return dict(zip(zip(pairs.first, pairs.second, strict=True), pairs.similarity, strict=True))


TOKENS = st.sampled_from(["", "a", "a\0b", "b", "é", "1", 1, -1, 2**70, b"a", ("a", 1), 1.5])


@given(st.lists(st.lists(TOKENS, max_size=6), max_size=8), st.integers(0, 8))
def test_pairs_of_any_tokens_match_python_sets(sets, cut):
    index = MinHashIndex(sets[:cut], threshold=0.3, recall=1 - 1e-9)
    for tokens in sets[cut:]:
        index.insert(set(tokens))
    all_pairs = {(i, j): jaccard(sets[i], sets[j]) for i, j in combinations(range(len(sets)), 2)}
    assert as_dict(index.pairs()) == {pair: s for pair, s in all_pairs.items() if s >= 0.3}


@pytest.mark.parametrize("unit", ["word", "char"])
@given(st.text("abÄä ,\n", min_size=1, max_size=20), st.text("aB .", max_size=9))
def test_texts_match_naive_shingles(unit, text, ending):
    def shingles(text):
        units = re.findall(r"\w+", text.lower())
        units = units if unit == "word" else " ".join(units)
        return {tuple(units[i : i + 2]) for i in range(max(len(units) - 1, bool(units)))}

    index = MinHashIndex([text], threshold=0.05, recall=1 - 1e-9, shingle=2, unit=unit)
    expected = jaccard(shingles(text), shingles(text + ending))
    assert index.query(text + ending) == [(0, expected)] * (expected >= 0.05)


def test_spellings_of_one_item_agree():
    index = MinHashIndex([[3, 5], "Straße am Café", "今天天气很好"], threshold=0.4)
    assert index.query(np.array([5, 3], np.uint8)) == [(0, 1.0)]
    assert index.query_many(sparse.csr_array([[0, 0, 0, 2, 0, 1]])) == [[(0, 1.0)]]
    assert index.query("STRASSE, am cafe\u0301!") == [(1, 1.0)]
    assert index.query("今天天气很冷") == [(2, 0.6)]


@pytest.mark.parametrize(("shared", "recall"), [(20, 0.9), (32, 0.99)])
def test_minhash_recall_holds_right_at_the_threshold(shared, recall):
    blocks, own = np.arange(3000 * 40).reshape(3000, 40), (40 - shared) // 2
    index = MinHashIndex(blocks[:, own:], threshold=shared / 40, recall=recall, n_jobs=2)
    found = np.mean([len(hits) for hits in index.query_many(blocks[:, :-own])])
    promised = 1 - (1 - (shared / 40) ** index.rows) ** index.bands
    assert promised >= recall
    assert found == pytest.approx(promised, abs=4 * np.sqrt(promised * (1 - promised) / 3000))


def clustered(count, width=24):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(count // 5, width))
    vectors = centres[rng.integers(len(centres), size=count)] + rng.normal(0, 0.33, (count, width))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("n_bits", [256, 512])
def test_cosine_hits_are_exact_and_recall_holds(n_bits):
    vectors = clustered(1500)
    stored, queries = vectors[:1300], vectors[1300:]
    index = (
        CosineIndex(7 * stored[:1000], n_bits=n_bits, n_jobs=2)
        .add(stored[1000:-1])
        .insert(stored[-1])
    )
    exact, found = queries @ stored.T, []
    for row, hits in zip(exact, index.query_many(queries, k=10), strict=True):
        keys, values = zip(*hits, strict=True)
        assert values == pytest.approx(sorted(row[list(keys)], reverse=True), abs=1e-5)
        found.append(len(set(keys) & set(np.argsort(-row)[:10])) / 10)
    assert np.mean(found) >= 0.95
    assert 0.95 <= sum(map(len, index.query_many(queries))) / np.sum(exact >= 0.9) <= 1
    assert len(index.query(queries[0], k=5000)) == 1300


@pytest.mark.parametrize("banded", [False, True])
def test_cosine_pairs_match_the_full_matrix(banded):
    vectors = clustered(2500)
    index = CosineIndex(vectors[:2000], threshold=0.96 if banded else 0.9).add(vectors[2000:])
    index.recall = 0.7 if banded else 0.95
    found = set(as_dict(index._pairs(index._banded_pairs()) if banded else index.pairs()))
    true = set(
        zip(*np.nonzero(np.triu(vectors @ vectors.T, 1) >= index.threshold - 2e-6), strict=True)
    )
    assert found <= true and len(found) >= index.recall * len(true) > 10


def test_radii_are_binomial_quantiles():
    from scipy.stats import binom

    assert cosine._radii(256, 0.95)[384] == binom.ppf(0.95, 256, 1 / 3)


@pytest.mark.parametrize("mmap", [True, False])
@pytest.mark.parametrize("make", [MinHashIndex, CosineIndex])
def test_saved_index_answers_grows_and_notices_damage(make, mmap, tmp_path):
    items, path = np.random.default_rng(0).integers(-999, 999, size=(300, 20)), tmp_path / "index"
    make(items[:299], keys=[f"k{i}" for i in range(299)]).save(path)
    before, index = path.read_bytes(), make.load(path, mmap=mmap)
    assert all(array.flags.owndata != mmap for array in index._segments[0].values())
    index.insert(items[299], ("new", 1))
    assert [hits[0][0] for hits in index.query_many(items[298:])] == ["k298", ("new", 1)]
    assert path.read_bytes() == before
    index.save(path)
    assert len(make.load(path)) == 300 and index.query(items[0])[0][0] == "k0"
    middle = len(before) // 2
    (tmp_path / "bad").write_bytes(
        before[:middle] + bytes([before[middle] ^ 1]) + before[middle + 1 :]
    )
    with pytest.raises(InputError, match="damaged"):
        make.load(tmp_path / "bad", mmap=mmap)


@pytest.mark.parametrize("make", [MinHashIndex, CosineIndex])
def test_ctrl_c_while_adding_and_a_full_disk_lose_nothing(make, monkeypatch, full_disk, tmp_path):
    items = np.random.default_rng(0).integers(-999, 999, size=(40, 20))
    index = make(items[:20], keys=range(100, 120))
    index.save(tmp_path / "index")

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(make, "_merged", interrupted)
        index.add(items[20:], keys=range(200, 220))
    index.add(items[20:], keys=range(300, 320))
    assert [hits[0][0] for hits in index.query_many(items[[0, 39]])] == [100, 319]
    with full_disk(), pytest.raises(InputError, match="cannot be written"):
        index.save(tmp_path / "index")
    assert [len(make.load(path)) for path in tmp_path.iterdir()] == [20]


ANY_TOKEN = st.recursive(
    st.none()
    | st.integers()
    | st.floats()
    | st.binary()
    | st.text(st.characters(exclude_categories=[])),
    lambda inner: st.tuples(inner, inner),
    max_leaves=3,
)


@given(
    st.lists(st.text(st.characters(exclude_categories=[])) | st.lists(ANY_TOKEN), max_size=5),
    st.sampled_from(["word", "char"]),
)
def test_any_item_finds_itself_alone_as_in_a_batch(items, unit):
    index = MinHashIndex(items, unit=unit)
    for position, (item, hits) in enumerate(zip(items, index.query_many(items), strict=True)):
        assert index.query(item) == hits
        empty = not item or (isinstance(item, str) and not any(map(str.isalnum, item)))
        assert empty or (position, 1.0) in hits


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: MinHashIndex("one text"), "many items"),
        (lambda: MinHashIndex(["a", None]), "NoneType"),
        (lambda: MinHashIndex(["a"], keys=[1, 2]), "2 keys"),
        (lambda: MinHashIndex(threshold=80), "threshold"),
        (lambda: MinHashIndex(threshold=1e-20), "too low"),
        (lambda: MinHashIndex(pl.DataFrame({"text": ["a", "b"]})), "not a DataFrame"),
        (lambda: MinHashIndex({"T-1": "a leak"}), "not a dict"),
        (lambda: CosineIndex([[1, 0], [np.nan, 1]]), "Vector 1"),
        (lambda: CosineIndex([[1, 0]]).query([1, 0, 0]), r"\(n, 2\)"),
        (lambda: CosineIndex([[1, 0]]).query([1, 0], k=0), "k must"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()
