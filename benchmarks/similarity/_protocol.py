"""The splits of the labelled sets. Run by a peer's interpreter, it times that peer on them."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler


def split(data, name, seed):
    path = Path(data) / "similarity" / f"{name.removesuffix('5k')}.csv"
    cells = np.loadtxt(path, str, delimiter=",", skiprows=1)[: 5000 if "5k" in name else None]
    rows, labels = cells[:, :-1].astype(float), np.unique(cells[:, -1], return_inverse=True)[1]
    train, test, known, truth = train_test_split(
        rows, labels, test_size=0.3, stratify=labels, random_state=seed
    )
    scaler = StandardScaler().fit(train)
    return scaler.transform(train), known, scaler.transform(test), truth


def measure(fit, data, name, splits):
    """Return the mean CPU seconds of `fit`, which gives a linear map, and the 3-NN error in %."""
    results = []
    for seed in range(splits):
        train, known, test, truth = split(data, name, seed)
        start = time.process_time()
        matrix = fit(train, known)
        seconds = time.process_time() - start
        neighbors = KNeighborsClassifier(3).fit(train @ matrix.T, known)
        results.append([seconds, 100 - 100 * neighbors.score(test @ matrix.T, truth)])
    return np.mean(results, axis=0).tolist()


if __name__ == "__main__":
    import metric_learn
    import mlpack

    peers = {
        "metric-learn LMNN": lambda X, y: metric_learn.LMNN(n_neighbors=3).fit(X, y).components_,
        # Its default optimiser is many times slower.
        "mlpack LMNN": lambda X, y: mlpack.lmnn(
            input_=X.copy(), labels=y.copy(), k=3, optimizer="lbfgs"
        )["output"],
        "metric-learn ITML": lambda X, y: (
            metric_learn.ITML_Supervised(random_state=0).fit(X, y).components_
        ),
    }
    peer, data, name, splits = sys.argv[1:]
    print(json.dumps(measure(peers[peer], data, name, int(splits))))
