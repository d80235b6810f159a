"""A detector's job is to learn, set a threshold and score as many new rows as it has learned.

Ours set the threshold on held-out rows. No peer does, so ours fit several times where they fit once.
"""

import importlib

import numpy as np

from benchmarks.sweep._case import Work, case


def clouds(count, width=12, seed=0):
    """Return good rows from seven slanted clouds, and new rows whose first tenth has slipped."""
    rng = np.random.default_rng(seed)
    centres, slants = rng.normal(size=(7, width)), rng.normal(size=(7, 4, width)) / 3
    which = rng.integers(7, size=2 * count)
    rows = centres[which] + np.einsum("ij,ijk->ik", rng.normal(size=(2 * count, 4)), slants[which])
    rows += rng.normal(0, 0.2, rows.shape)
    rows[count : count + count // 10] += rng.normal(0, 0.4, (count // 10, width))
    return rows[:count], rows[count:]


def auc(strangeness):
    ranks, odd = np.argsort(np.argsort(strangeness)), len(strangeness) // 10
    return (ranks[:odd].mean() - (odd - 1) / 2) / (len(ranks) - odd)


def made(place, settings):
    module, _, name = place.rpartition(".")
    return getattr(importlib.import_module(module), name)(**settings)


def ours(name, good, new, **settings):
    return lambda: -made(f"typica.oneclass.{name}", settings).fit(good).score_samples(new)


def pyod(place, good, new, **settings):
    return lambda: made(f"pyod.models.{place}", settings).fit(good).decision_function(new)


def sklearn(place, good, new, **settings):
    return lambda: -made(f"sklearn.{place}", settings).fit(good).score_samples(new)


def to_closest(rows, centres):
    from sklearn.metrics import pairwise_distances_argmin_min

    return pairwise_distances_argmin_min(rows, centres)[1]


@case(
    "oneclass.AutoDetector",
    "oneclass.OneClassDetector",
    size="1,500 rows by 12",
    peer="PyOD KNN",
    quality="AUC",
)
def auto(scale):
    rows = clouds(1500 * scale)
    return Work(ours("AutoDetector", *rows), pyod("knn.KNN", *rows), auc)


@case("oneclass.NearestNeighbors", size="1,600 rows by 12", peer="PyOD KNN", quality="AUC")
def neighbors(scale):
    rows = clouds(1600 * scale)
    return Work(ours("NearestNeighbors", *rows), pyod("knn.KNN", *rows), auc)


@case("oneclass.OneClassSVM", size="400 rows by 12", peer="scikit-learn", quality="AUC")
def ocsvm(scale):
    rows = clouds(400 * scale)
    return Work(ours("OneClassSVM", *rows), sklearn("svm.OneClassSVM", *rows), auc)


@case("oneclass.SVDD", size="1,000 rows by 12", peer="scikit-learn OneClassSVM", quality="AUC")
def svdd(scale):
    rows, same = clouds(1000 * scale), {"nu": 0.05, "gamma": 0.1}
    return Work(ours("SVDD", *rows, **same), sklearn("svm.OneClassSVM", *rows, **same), auc)


@case("oneclass.Gaussian", size="10,000 rows by 12", peer="scikit-learn OAS", quality="AUC")
def gaussian(scale):
    good, new = clouds(10_000 * scale)

    def peer():
        from sklearn.covariance import OAS

        return OAS().fit(good).mahalanobis(new)

    return Work(ours("Gaussian", good, new), peer, auc)


@case(
    "oneclass.Gaussian",
    doing="as a mixture of 7",
    size="3,000 rows by 12",
    peer="scikit-learn GaussianMixture",
    quality="AUC",
)
def mixture(scale):
    rows, same = clouds(3000 * scale), {"n_components": 7, "random_state": 0}
    peer = sklearn("mixture.GaussianMixture", *rows, **same)
    return Work(ours("Gaussian", *rows, **same), peer, auc)


@case("oneclass.Parzen", size="400 rows by 12", peer="scikit-learn KernelDensity", quality="AUC")
def parzen(scale):
    rows = clouds(400 * scale)
    peer = sklearn("neighbors.KernelDensity", *rows, bandwidth="scott")
    return Work(ours("Parzen", *rows), peer, auc)


@case("oneclass.Poisson", size="10,000 rows by 12", peer="SciPy poisson", quality="AUC")
def poisson(scale):
    rng = np.random.default_rng(0)
    rates = np.tile(rng.uniform(0.5, 30, 12), (2, 10_000 * scale, 1))
    rates[1, : 1000 * scale] *= rng.lognormal(0, 0.3, (1000 * scale, 12))
    good, new = rng.poisson(rates)

    def peer():
        from scipy.stats import poisson

        return -poisson.logpmf(new, good.mean(axis=0)).sum(axis=1)

    return Work(ours("Poisson", good, new), peer, auc)


@case("oneclass.KMeans", size="3,000 rows by 12, 50 centres", peer="scikit-learn", quality="AUC")
def kmeans(scale):
    good, new = clouds(3000 * scale)

    def peer():
        from sklearn.cluster import KMeans

        return to_closest(new, KMeans(50, random_state=0).fit(good).cluster_centers_)

    return Work(ours("KMeans", good, new, n_clusters=50), peer, auc)


@case(
    "oneclass.LVQ",
    size="3,000 rows by 12, 50 centres",
    peer="scikit-learn MiniBatchKMeans",
    quality="AUC",
)
def lvq(scale):
    good, new = clouds(3000 * scale)

    def peer():
        from sklearn.cluster import MiniBatchKMeans

        return to_closest(new, MiniBatchKMeans(50, random_state=0).fit(good).cluster_centers_)

    return Work(ours("LVQ", good, new, n_clusters=50), peer, auc)


@case("oneclass.KCenters", size="3,000 rows by 12, 50 centres", peer="fpsample", quality="radius")
def kcenters(scale):
    good, new = clouds(3000 * scale)

    def own():
        from typica.oneclass import KCenters

        model = KCenters(50).fit(good)
        return model.cluster_centers_, model.score_samples(new)

    def peer():
        from fpsample import fps_sampling

        centres = good[fps_sampling(good, 50, start_idx=0)]
        return centres, to_closest(new, centres)

    return Work(own, peer, lambda found: to_closest(good, found[0]).max())


@case("oneclass.SOM", size="300 rows by 12, 10 by 10 units", peer="MiniSom", quality="AUC")
def som(scale):
    good, new = clouds(300 * scale)

    def peer():
        from minisom import MiniSom

        grid = MiniSom(10, 10, 12, random_seed=0)
        grid.pca_weights_init(good)
        grid.train(good, 5, random_order=True, use_epochs=True)
        return np.linalg.norm(new - grid.quantization(new), axis=1)

    return Work(ours("SOM", good, new, shape=(10, 10)), peer, auc)


@case("oneclass.Typicality", size="300 rows by 12, 3 of text", peer="gower", quality="AUC")
def typicality(scale):
    good, new = (rows.astype(object) for rows in clouds(300 * scale))
    for rows in good, new:
        rows[:, :3] = np.array(list("abcd"))[np.digitize(rows[:, :3].astype(float), [-1, 0, 1])]

    def peer():
        from gower import gower_matrix

        apart = gower_matrix(new, good, cat_features=np.arange(12) < 3)
        return np.partition(apart, 10)[:, :10].mean(axis=1)

    return Work(ours("Typicality", good, new), peer if scale == 1 else None, auc)


@case("oneclass.InformationBottleneck", size="2,000 rows by 12", quality="members found")
def bottleneck(scale):
    rng = np.random.default_rng(0)
    rows = rng.standard_t(5, (2000 * scale, 12))
    rows[: 100 * scale] = rng.normal(0.5, 0.2, (100 * scale, 12))

    def own():
        from typica.oneclass import InformationBottleneck

        return InformationBottleneck().fit(rows).support_

    return Work(own, score=lambda found: (found < 100 * scale).sum() / max(len(found), 100 * scale))


@case("oneclass.PUClassifier", size="5,000 rows by 12", peer="pulearn", quality="accuracy")
def unlabelled(scale):
    rng = np.random.default_rng(0)
    positive = rng.random(5000 * scale) < 0.3
    rows = clouds(len(positive))[0] + 0.6 * positive[:, None]
    labels = (positive & (rng.random(len(rows)) < 0.3)).astype(int)

    def own():
        from typica.oneclass import PUClassifier

        return PUClassifier().fit(rows, labels).predict(rows)

    def peer():
        from pulearn import ElkanotoPuClassifier
        from sklearn.linear_model import LogisticRegression

        model = ElkanotoPuClassifier(LogisticRegression(), random_state=0)
        return model.fit(rows, 2 * labels - 1).predict(rows)

    return Work(own, peer, lambda found: np.mean((found == 1) == positive))


@case(
    "oneclass.DriftDetector",
    "oneclass.Drift",
    size="3,000 rows by 12",
    peer="river ADWIN",
    quality="delay in rows",
)
def drift(scale):
    rows = clouds(1000 + 3000 * scale)[0]
    good, stream, start = rows[:1000], rows[1000:], 3000 * scale - 300
    stream[start:, 5] += stream[:, 5].std()

    def own():
        from typica.oneclass import DriftDetector

        alarm = DriftDetector().fit(good).detect(stream)
        return alarm.row if alarm else len(stream)

    def peer():
        from river.drift import ADWIN

        watches = [ADWIN(1e-5) for _ in range(12)]
        for place, row in enumerate(((rows - good.mean(axis=0)) / good.std(axis=0)).tolist()):
            for watch, value in zip(watches, row, strict=True):
                watch.update(value)
                if watch.drift_detected:
                    return place - len(good)
        return len(stream)

    return Work(own, peer, lambda row: row - start)


@case("oneclass.grubbs", size="100,000 values", peer="outlier-utils")
def grubbs(scale):
    values = np.random.default_rng(0).normal(size=100_000 * scale)

    def own():
        from typica.oneclass import grubbs

        return grubbs(values)

    def peer():
        from outliers import smirnov_grubbs

        return smirnov_grubbs.two_sided_test_indices(values, alpha=0.001)

    return Work(own, peer)


@case("oneclass.hotelling", size="10,000 rows by 12", peer="scikit-learn with SciPy", quality="AUC")
def hotelling(scale):
    good, new = clouds(10_000 * scale)
    count, width = good.shape

    def own():
        from typica.oneclass import hotelling

        return -hotelling(good, new).p_value

    def peer():
        from scipy.stats import f
        from sklearn.covariance import EmpiricalCovariance

        squared = EmpiricalCovariance().fit(good).mahalanobis(new)
        return -f.sf(squared * (count - width) / width / (count + 1), width, count - width)

    return Work(own, peer, auc)
