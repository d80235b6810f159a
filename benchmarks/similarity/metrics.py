"""3-NN error and CPU time of the metrics learned from labels, beside metric-learn and mlpack."""

import json
import subprocess
import tracemalloc

import numpy as np

from benchmarks.harness import options, peer_python, print_table, timed
from benchmarks.similarity import _protocol
from typica.similarity import ITML, LMNN, Mahalanobis

OURS = {
    "Euclidean": lambda X, y: np.eye(X.shape[1]),
    "Mahalanobis": lambda X, y: Mahalanobis().fit(X, y).components_,
    "LMNN": lambda X, y: LMNN(n_jobs=1).fit(X, y).components_,
    "ITML": lambda X, y: ITML().fit(X, y).components_,
}


def peer(method, data, name, splits):
    python = peer_python("metric-learn", "metric-learn==0.7.0", "scikit-learn==1.7.2", "mlpack")
    command = [
        python,
        "-Wignore::FutureWarning",
        _protocol.__file__,
        method,
        data,
        name,
        str(splits),
    ]
    return json.loads(subprocess.check_output(command).splitlines()[-1])


def growth(count):
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=count)
    rows = rng.normal(size=(10, 16))[labels] + rng.normal(size=(count, 16))
    tracemalloc.start()
    seconds, _ = timed(lambda: LMNN(n_jobs=1).fit(rows, labels), 1)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return count, seconds, megabytes


if __name__ == "__main__":
    given = options(
        __doc__,
        sets="ionosphere,vehicle,segment,letter5k",
        peers="metric-learn LMNN,mlpack LMNN,metric-learn ITML",
        splits=5,
        no_growth=False,
    )
    _protocol.measure(OURS["LMNN"], given.data, "ionosphere", 1)  # Loads the kernels.
    for name in given.sets.split(","):
        rows = [
            [n, *_protocol.measure(fit, given.data, name, given.splits)] for n, fit in OURS.items()
        ]
        rows += [[n, *peer(n, given.data, name, given.splits)] for n in given.peers.split(",") if n]
        print_table([name, "fit s", "error %"], rows)
    if not given.no_growth:
        print_table(["LMNN rows", "fit s", "peak MB"], map(growth, (10_000, 100_000)))
