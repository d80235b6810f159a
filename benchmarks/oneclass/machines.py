"""OneClassSVM and RBF SVDD beside scikit-learn at 10,000 rows, and the approximation beyond."""

import numpy as np
from sklearn import svm

from benchmarks.harness import options, print_table, timed
from benchmarks.oneclass._sets import table_sets
from typica.oneclass import SVDD, OneClassSVM


def compare(name, train, test, nu):
    gamma = 1 / (train.shape[1] * train.var())
    peer_fit, peer = timed(lambda: svm.OneClassSVM(nu=nu, gamma=gamma).fit(train), 1)
    peer_scoring, expected = timed(lambda: peer.decision_function(test), 1)
    row = [name, nu, peer_fit, peer_scoring]
    # The sphere's margin is the plane's, times 2 / (nu * n).
    for make, factor in (OneClassSVM, 1), (SVDD, nu * len(train) / 2):
        fitting, model = timed(lambda make=make: make(nu=nu, gamma=gamma, n_jobs=1).fit(train))
        scoring, found = timed(lambda model=model: model.decision_function(test))
        gap = np.abs(factor * found - expected).max() / (expected + peer.offset_).max()
        row += [peer_fit / fitting, peer_scoring / scoring, gap]
    return row


def approximated(count, exact):
    rng = np.random.default_rng(0)
    rows = (
        rng.normal(size=(count + 10_000, 16))
        + rng.normal(0, 2, (5, 16))[rng.integers(5, size=count + 10_000)]
    )
    train, test = rows[:count], rows[count:]
    seconds, model = timed(lambda: OneClassSVM(nu=0.1, n_jobs=1).fit(train), 2)
    row = [count, seconds, np.mean(model.predict(test) == -1)]
    if not exact:
        return [*row, "", ""]
    seconds, whole = timed(lambda: OneClassSVM(nu=0.1, n_components=None, n_jobs=1).fit(train), 1)
    return [*row, seconds, np.mean(model.predict(test) == whole.predict(test))]


if __name__ == "__main__":
    sets = list(table_sets(options(__doc__).data, 10_000))
    ours = [f"{name} {what}" for name in ("SVM", "SVDD") for what in ("fit x", "score x", "gap")]
    print_table(
        ["set", "nu", "peer fit s", "peer score s", *ours],
        [
            compare(name, train, test[:5000], nu)
            for nu in (0.5, 0.05)
            for name, train, test, _ in sets
        ],
    )
    columns = ["rows", "fit s", "new rows outside (nu 0.1)", "exact fit s", "same verdict"]
    print_table(columns, [approximated(100_000, True), approximated(1_000_000, False)])
