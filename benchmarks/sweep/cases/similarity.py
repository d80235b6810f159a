import numpy as np

from benchmarks.sweep._case import Work, case

METRIC_LEARN = ("metric-learn", "metric-learn==0.7.0", "scikit-learn==1.7.2", "mlpack")
HELD_OUT = 1000


def classes(count, width=14):
    """Return rows and labels to learn, then new ones; six classes differ in five hidden axes."""
    rng = np.random.default_rng(0)
    centres = 1.2 * rng.normal(size=(6, width)) * (np.arange(width) < 5)
    mixing = rng.normal(size=(width, width))
    labels = np.arange(HELD_OUT + count) % 6
    rows = (centres[labels] + rng.normal(size=(len(labels), width))) @ mixing
    rows /= rows.std(axis=0)
    return rows[HELD_OUT:], labels[HELD_OUT:], rows[:HELD_OUT], labels[:HELD_OUT]


def in_order(mapped, labels):
    """Return the share of rows that lie nearer to one of their class than to one of another."""
    alike, unlike = np.roll(mapped, -6, axis=0), np.roll(mapped, -1, axis=0)
    nearer = np.linalg.norm(mapped - alike, axis=1) < np.linalg.norm(mapped - unlike, axis=1)
    return nearer[labels == np.roll(labels, -6)].mean()


def by_neighbors(mapped, labels):
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier

    return cross_val_score(KNeighborsClassifier(3), mapped, labels).mean()


def from_labels(name, count, peer, score=in_order, **settings):
    """`peer` takes rows and labels and returns the function that maps new rows."""
    rows, labels, new, new_labels = classes(count)

    def ours():
        from typica import similarity

        return getattr(similarity, name)(**settings).fit(rows, labels).transform(new)

    theirs = peer and (lambda: peer(rows, labels)(new))
    return Work(ours, theirs, lambda mapped: score(mapped, new_labels))


@case(
    "similarity.LMNN",
    size="500 rows by 14",
    peer="mlpack",
    peer_environment=METRIC_LEARN,
    quality="3-NN right",
)
def lmnn(scale):
    def peer(rows, labels):
        import mlpack

        given = {"input_": rows.copy(), "labels": labels.copy(), "k": 3, "optimizer": "lbfgs"}
        matrix = mlpack.lmnn(**given)["output"]
        return lambda new: new @ matrix

    return from_labels("LMNN", 500 * scale, peer if scale == 1 else None, by_neighbors)


@case(
    "similarity.ITML",
    size="1,000 rows by 14, 200 pairs",
    peer="metric-learn",
    peer_environment=METRIC_LEARN,
    quality="triplets right",
)
def itml(scale):
    def peer(rows, labels):
        from metric_learn import ITML_Supervised

        return ITML_Supervised(n_constraints=100, random_state=0).fit(rows, labels).transform

    return from_labels(
        "ITML", 1000 * scale, peer if scale == 1 else None, n_constraints=100 * scale
    )


@case(
    "similarity.Mahalanobis",
    size="20,000 rows by 14",
    peer="scikit-learn LDA",
    quality="triplets right",
)
def mahalanobis(scale):
    def peer(rows, labels):
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        return LinearDiscriminantAnalysis(solver="eigen").fit(rows, labels).transform

    return from_labels("Mahalanobis", 20_000 * scale, peer, n_components=5)


@case(
    "similarity.TripletMetric",
    "similarity.sample_triplets",
    size="3,000 triplets by 14",
    peer="metric-learn SCML",
    peer_environment=METRIC_LEARN,
    quality="triplets right",
)
def triplets(scale):
    def peer(rows, labels):
        from metric_learn import SCML_Supervised

        model = SCML_Supervised(k_genuine=2, k_impostor=3, random_state=0)
        return model.fit(rows, labels).transform

    return from_labels("TripletMetric", 500 * scale, peer, n_triplets=3000 * scale)


@case(
    "similarity.PairClassifier",
    "similarity.sample_pairs",
    size="2,000 pairs by 14",
    peer="metric-learn MMC",
    peer_environment=METRIC_LEARN,
    quality="triplets right",
)
def pair_classifier(scale):
    rows, labels, new, new_labels = classes(1000 * scale)

    def ours():
        from typica.similarity import PairClassifier, sample_pairs

        return PairClassifier().fit(*sample_pairs(labels, 2000 * scale), rows).transform(new)

    def peer():
        from metric_learn import MMC_Supervised

        return MMC_Supervised(n_constraints=1000, random_state=0).fit(rows, labels).transform(new)

    return Work(ours, peer if scale == 1 else None, lambda mapped: in_order(mapped, new_labels))


@case("similarity.PairRegressor", size="2,000 pairs by 14", quality="R²")
def pair_regressor(scale):
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(HELD_OUT + 2000 * scale, 2, 14))
    apart = np.linalg.norm((pairs[:, 0] - pairs[:, 1]) @ rng.normal(size=(14, 3)), axis=1)
    ratings = 5 * np.exp(-apart / 8) + rng.normal(0, 0.2, len(pairs))

    def ours():
        from typica.similarity import PairRegressor

        model = PairRegressor().fit(pairs[HELD_OUT:], ratings[HELD_OUT:])
        return model.score(pairs[:HELD_OUT], ratings[:HELD_OUT])

    return Work(ours, score=float)


def on_topics(name, scale, **settings):
    """Learn from bags of 40 words out of 2,000, of which a fifth come from one of six topics."""
    from scipy import sparse

    rng, count = np.random.default_rng(0), HELD_OUT + 300 * scale
    labels, words = np.arange(count) % 6, (2000 * rng.random((count, 40)) ** 2).astype(int)
    words[:, :8] = 1000 + 40 * labels[:, None] + rng.integers(40, size=(count, 8))
    places = np.arange(count).repeat(40), words.ravel()
    rows = sparse.csr_array((np.ones(words.size), places), (count, 2000))

    def ours():
        from typica import similarity

        return getattr(similarity, name)(**settings).fit(rows[HELD_OUT:], labels[HELD_OUT:])

    return Work(ours, score=lambda model: model.score(rows[:HELD_OUT], labels[:HELD_OUT]))


@case("similarity.Bilinear", size="300 texts, 2,000 words", quality="triplets right")
def bilinear(scale):
    return on_topics("Bilinear", scale, n_epochs=1)


@case("similarity.HDSL", size="300 texts, 2,000 words", quality="triplets right")
def hdsl(scale):
    return on_topics("HDSL", scale)


@case("similarity.COMET", size="300 texts, 2,000 words", quality="triplets right")
def comet(scale):
    return on_topics("COMET", scale)


@case(
    "similarity.Siamese",
    size="500 rows by 14, 5 passes",
    peer="pytorch-metric-learning",
    quality="triplets right",
)
def siamese(scale):
    def peer(rows, labels):
        import torch
        from pytorch_metric_learning import losses, miners
        from torch.nn import GELU, Linear, Sequential

        torch.manual_seed(0)
        network = Sequential(Linear(14, 128), GELU(), Linear(128, 128), GELU(), Linear(128, 32))
        optimizer = torch.optim.Adam(network.parameters(), 0.003)
        loss, miner = losses.TripletMarginLoss(0.2), miners.BatchEasyHardMiner()
        rows, labels = torch.tensor(rows).float(), torch.tensor(labels)
        for _ in range(5):
            for batch in torch.randperm(len(rows)).split(128):
                embedded = network(rows[batch])
                optimizer.zero_grad()
                loss(embedded, labels[batch], miner(embedded, labels[batch])).backward()
                optimizer.step()
        unit = torch.nn.functional.normalize
        return lambda new: unit(network(torch.tensor(new).float())).detach().numpy()

    return from_labels("Siamese", 500 * scale, peer, n_epochs=5)


@case(
    "similarity.retrieval_metrics",
    size="1,000 rows by 32, 20 a class",
    peer="pytorch-metric-learning",
    quality="MAP@R",
)
def retrieval(scale):
    rng, labels = np.random.default_rng(0), np.arange(1000 * scale) // 20
    rows = rng.normal(size=(50 * scale, 32))[labels] + rng.normal(size=(len(labels), 32))

    def ours():
        from typica.similarity import retrieval_metrics

        return retrieval_metrics(rows, labels, ks=[1])["map@r"]

    def peer():
        from pytorch_metric_learning.utils.accuracy_calculator import AccuracyCalculator

        wanted = "precision_at_1", "r_precision", "mean_average_precision_at_r"
        return AccuracyCalculator(wanted, k="max_bin_count").get_accuracy(rows, labels)[wanted[2]]

    return Work(ours, peer, float)


@case("similarity.MinHashIndex", size="3,000 texts of 60 words", peer="rensa", quality="recall")
def minhash(scale):
    rng, vocabulary = np.random.default_rng(0), np.array([f"w{i:x}" for i in range(30_000)], object)
    words = (30_000 * rng.random((3000 * scale, 60)) ** 2).astype(int)
    edited = words[: 300 * scale].copy()
    edited[:, :6] = rng.integers(30_000, size=(len(edited), 6))
    texts, queries = ([" ".join(row) for row in vocabulary[part]] for part in (words, edited))

    def ours():
        from typica.similarity import MinHashIndex

        found = MinHashIndex(texts, shingle=1).query_many(queries)
        return [[key for key, _ in hits] for hits in found]

    def peer():
        from rensa import RMinHash, RMinHashLSH

        stored, asked = ([text.lower().split() for text in part] for part in (texts, queries))
        index = RMinHashLSH(0.8, 96, 16)
        index.insert_matrix(RMinHash.digest_matrix_from_token_sets(stored, 96, 0))
        return index.query_all(RMinHash.from_token_sets(asked, 96, 0))

    return Work(ours, peer, lambda found: np.mean([i in hits for i, hits in enumerate(found)]))


@case(
    "similarity.CosineIndex",
    size="10,000 vectors by 48, 500 queries",
    peer="faiss IndexLSH",
    quality="recall",
)
def cosine(scale):
    rng, count = np.random.default_rng(0), 10_000 * scale
    vectors = rng.normal(size=(count // 40, 48))[rng.integers(count // 40, size=count + 500)]
    vectors = (vectors + 0.8 * rng.normal(size=vectors.shape)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    stored, queries = vectors[500:], vectors[:500]

    def ours():
        from typica.similarity import CosineIndex

        return [[key for key, _ in hits] for hits in CosineIndex(stored).query_many(queries, 10)]

    def peer():
        import faiss

        index = faiss.IndexRefineFlat(faiss.IndexLSH(48, 256))
        index.k_factor = 10
        index.add(stored)
        return index.search(queries, 10)[1]

    def recall(found):
        true = np.argpartition(-queries[:100] @ stored.T, 10)[:, :10]
        return np.mean([np.isin(true[i], found[i]) for i in range(100)])

    return Work(ours, peer, recall)
