"""MinHashIndex beside datasketch and rensa, and CosineIndex beside faiss, on generated data."""

import tracemalloc

import datasketch
import faiss
import numpy as np
import rensa

from benchmarks.harness import options, print_table, timed
from typica.similarity import CosineIndex, MinHashIndex

THRESHOLD, RECALL, QUERIES, K = 0.7, 0.99, 1000, 10


def corpus(count):
    """Texts of 100 words from a long-tailed vocabulary; each query is an edited copy of one."""
    rng = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    vocabulary = np.array(
        ["".join(rng.choice(letters, n)) for n in rng.integers(3, 10, 50_000)], object
    )
    words = (50_000 * rng.random((count, 100)) ** 3).astype(int)
    edited = rng.random((QUERIES, 100)) < rng.uniform(0, 0.25, (QUERIES, 1))
    copies = np.where(edited, rng.integers(50_000, size=edited.shape), words[:QUERIES])
    return ([" ".join(row) for row in vocabulary[part]] for part in (words, copies))


def ours(items, queries):
    index = MinHashIndex(items, threshold=THRESHOLD, recall=RECALL, shingle=1, n_jobs=1)
    return index, [[key for key, _ in hits] for hits in index.query_many(queries)]


def with_datasketch(items, queries, bands, rows):
    def sketches(sets):
        encoded = ([token.encode() for token in tokens] for tokens in sets)
        return datasketch.MinHash.generator(encoded, num_perm=bands * rows)

    index = datasketch.MinHashLSH(num_perm=bands * rows, params=(bands, rows))
    for key, sketch in enumerate(sketches(items)):
        index.insert(key, sketch, check_duplication=False)
    return index, [index.query(sketch) for sketch in sketches(queries)]


def with_rensa(items, queries, bands, rows):
    index = rensa.RMinHashLSH(THRESHOLD, bands * rows, bands)
    index.insert_matrix(rensa.RMinHash.digest_matrix_from_token_sets(items, bands * rows, 0))
    return index, index.query_all(rensa.RMinHash.from_token_sets(queries, bands * rows, 0))


def minhash(count):
    texts = tuple(corpus(count))
    tokenised = lambda: [[text.lower().split() for text in part] for part in texts]  # noqa: E731
    tokens = tokenised()
    pairs = [(set(a), set(b)) for a, b in zip(*tokens, strict=False)]
    true = [i for i, (a, b) in enumerate(pairs) if len(a & b) / len(a | b) >= THRESHOLD]
    index, _ = ours(*tokens)
    shape = index.bands, index.rows
    runs = {
        "typica, token lists": lambda: ours(*tokens),
        "typica, raw text": lambda: ours(*texts),
        "rensa, token lists": lambda: with_rensa(*tokens, *shape),
        "rensa, raw text": lambda: with_rensa(*tokenised(), *shape),
        "datasketch, token lists": lambda: with_datasketch(*tokens, *shape),
    }
    table = []
    for name, run in runs.items():
        seconds, (_, found) = timed(run, 1 if "datasketch" in name else 3)
        megabytes = ""
        if "token" in name and "rensa" not in name:  # Python cannot trace rensa's memory.
            tracemalloc.start()
            kept = run()
            megabytes = tracemalloc.get_traced_memory()[0] / 1e6
            tracemalloc.stop()
            del kept
        table.append([name, seconds, megabytes, np.mean([i in found[i] for i in true])])
    table.append(["typica, all pairs", timed(index.pairs)[0], "", ""])
    print_table([f"{count:,} sets: build and {QUERIES:,} queries", "s", "MB", "recall"], table)


def cosine(count, width):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(count // 100, width)) / np.arange(1, width + 1) ** 0.25
    vectors = centres[rng.integers(len(centres), size=count + QUERIES)]
    vectors = (vectors + rng.normal(size=vectors.shape) * centres.std(axis=0)).astype(np.float32)
    faiss.normalize_L2(vectors)
    stored, queries = vectors[QUERIES:], vectors[:QUERIES]
    exact_seconds, (_, true) = timed(lambda: faiss.knn(queries, stored, K), 1)

    def recall(found):
        return np.mean([len(set(a) & set(b)) / K for a, b in zip(found, true, strict=True)])

    CosineIndex(stored[:99]).query(queries[0], K)
    building, index = timed(lambda: CosineIndex(stored, n_jobs=1), 2)
    asking, hits = timed(lambda: index.query_many(queries, K))
    reached = recall([[key for key, _ in row] for row in hits])
    table = [["typica", building, asking, reached], ["faiss, exact", "", exact_seconds, 1.0]]
    for bits in 256, 512:
        peer = faiss.IndexRefineFlat(faiss.IndexLSH(width, bits))
        building, _ = timed(lambda peer=peer: peer.add(stored), 1)
        for peer.k_factor in 4, 6, 8, 12, 16, 24, 32, 48, 64, 128:
            asking, (_, found) = timed(lambda peer=peer: peer.search(queries, K), 1)
            if recall(found) >= reached - 0.002:
                break
        name = f"faiss IndexLSH, {bits} bits, {K * peer.k_factor:.0f} re-ranked"
        table.append([name, building, asking, recall(found)])
    table.append(["typica, all pairs at 0.9", "", timed(index.pairs, 1)[0], ""])
    print_table([f"{count:,} x {width}", "build s", f"{QUERIES:,} queries s", "recall"], table)


if __name__ == "__main__":
    given = options(__doc__, sets=20_000, vectors=100_000)
    faiss.omp_set_num_threads(1)
    minhash(given.sets)
    for width in 32, 128:
        cosine(given.vectors, width)
