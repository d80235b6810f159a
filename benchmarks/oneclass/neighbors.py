"""NearestNeighbors beside PyOD's KNN on every table set."""

import numpy as np
from pyod.models.knn import KNN

from benchmarks.harness import options, print_table, timed
from benchmarks.oneclass._sets import table_sets
from typica.oneclass import NearestNeighbors


def compare(name, train, test, _):
    repeats = 5 if len(train) < 2000 else 2
    peer_fit, peer = timed(lambda: KNN().fit(train), repeats)
    peer_scoring, expected = timed(lambda: peer.decision_function(test), repeats)
    fitting, model = timed(lambda: NearestNeighbors(n_jobs=1).fit(train), repeats)
    scoring, found = timed(lambda: -model.score_samples(test), repeats)
    # Equally distant neighbours are interchangeable, so the distances are compared.
    same = np.isclose(found, expected, rtol=1e-5, atol=1e-6).mean()
    return [name, peer_fit, peer_scoring, fitting, scoring, same]


if __name__ == "__main__":
    rows = [compare(*parts) for parts in table_sets(options(__doc__).data)]
    numbers = np.array([row[1:] for row in rows])
    rows.append(["total", *numbers[:, :4].sum(axis=0), numbers[:, 4].min()])
    columns = ["set", "KNN fit s", "KNN score s", "fit s", "score s", "same distance", "speed-up"]
    print_table(columns, [[*row, (row[1] + row[2]) / (row[3] + row[4])] for row in rows])
