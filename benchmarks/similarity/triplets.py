"""The share of held-out triplets in the right order, beside cosine and Euclidean distance."""

import json

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks.harness import options, print_table, timed
from benchmarks.similarity._protocol import split
from typica import similarity


def passages(data, size=100):
    """Cut 30 papers into passages, as TF-IDF over 100,000 hashed words; the paper is the class."""
    texts, labels = [], []
    with open(data / "summaries" / "papers.jsonl", encoding="utf-8") as lines:
        for label, line in zip(range(30), lines, strict=False):
            words = json.loads(line)["text"].split()
            texts += [" ".join(words[i : i + size]) for i in range(0, len(words) - size, size)]
            labels += [label] * (len(texts) - len(labels))
    counts = HashingVectorizer(n_features=100_000, alternate_sign=False, norm=None).transform(texts)
    labels, held = np.array(labels), np.random.default_rng(0).random(len(texts)) < 0.3
    rows = sparse.csr_array(TfidfTransformer().fit(counts[~held]).transform(counts))
    return rows[~held], labels[~held], rows[held], labels[held]


def compare(name, learners, train, known, test, truth):
    triplets = similarity.sample_triplets(truth, 10_000)
    row = [name]
    for rows in normalize(test), test:
        anchor, alike, unlike = (rows[part] for part in triplets.T)
        margins = ((anchor - unlike) ** 2).sum(axis=1) - ((anchor - alike) ** 2).sum(axis=1)
        row.append(50 + 50 * np.mean(np.sign(margins.round(12))))
    for learner in learners:
        seconds, model = timed(lambda: getattr(similarity, learner)().fit(train, known), 1)  # noqa: B023
        row.append(f"{100 * model.score(triplets, points=test):.1f} ({seconds:.2f} s)")
    return row


if __name__ == "__main__":
    given = options(__doc__, learners="TripletMetric,Bilinear,HDSL,COMET,Siamese")
    dense = given.learners.split(",")
    compare("warming up", dense, *(part[:40] for part in split(given.data, "ionosphere", 0)))
    names = "ionosphere", "vehicle", "segment", "letter5k"
    rows = [compare(name, dense, *split(given.data, name, 0)) for name in names]
    print_table(["% right", "cosine", "Euclidean", *dense], rows)
    row = compare("passages", ["HDSL", "COMET"], *passages(given.data))
    print_table(["% right", "cosine", "Euclidean", "HDSL", "COMET"], [row])
