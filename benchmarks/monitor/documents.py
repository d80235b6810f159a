"""Documents: learn 200 abstracts, then tell the other 100 from other texts, beside scikit-learn."""

import json

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import typica
from benchmarks.harness import options, print_table, timed


def read(data, name):
    lines = (data / "summaries" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def cut(texts, words):
    return [" ".join(text.split()[:words]) for text in texts]


def peer_scores(good, new):
    """Mean tf-idf cosine distance to 10 neighbours; the good texts are scored too, for a threshold."""
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True)
    index = NearestNeighbors(n_neighbors=10, metric="cosine").fit(words.fit_transform(good))
    index.kneighbors()
    return index.kneighbors(words.transform(new))[0].mean(axis=1)


def compare(title, good, like, unlike):
    found = typica.learn(good).check(like + unlike).table
    labels, flagged = np.repeat([0, 1], [len(like), len(unlike)]), found["flagged"].to_numpy()
    aucs = [
        roc_auc_score(labels, s) for s in (found["strangeness"], peer_scores(good, like + unlike))
    ]
    return [title, *aucs, flagged[labels == 1].mean(), flagged[labels == 0].mean()]


def speed(sentences, count):
    rng = np.random.default_rng(0)
    good, new = ([" ".join(rng.choice(sentences, 6)) for _ in range(count)] for _ in range(2))
    ours, _ = timed(lambda: typica.learn(good).check(new).table, 1)
    return [count, ours, timed(lambda: peer_scores(good, new), 1)[0]]


if __name__ == "__main__":
    data = options(__doc__).data
    abstracts, articles, papers = (read(data, name) for name in ("abstracts", "articles", "papers"))
    rows = [
        compare(
            f"{name}, {size}", *(cut(t, words) for t in (abstracts[:200], abstracts[200:], others))
        )
        for name, others in (("articles", articles), ("papers", papers))
        for size, words in (("100 words", 100), ("20 words", 20), ("whole", None))
    ]
    print_table(["other texts", "AUC", "tf-idf AUC", "found at 1%", "false alarms"], rows)
    sentences = np.array([line for paper in papers for line in paper.splitlines() if line], object)
    speeds = [speed(sentences, count) for count in (1000, 10_000)]
    print_table(["good and new documents, each", "learn + check s", "tf-idf s"], speeds)
