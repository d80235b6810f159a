"""SOM beside MiniSom on a 10 by 10 map; MiniSom starts from the main axes and takes 5 epochs."""

import numpy as np
from minisom import MiniSom

from benchmarks.harness import options, print_table, timed
from benchmarks.oneclass._sets import table_sets
from typica.oneclass import SOM


def train_peer(train):
    peer = MiniSom(10, 10, train.shape[1], random_seed=0)
    peer.pca_weights_init(train)
    peer.train(train, 5, random_order=True, use_epochs=True)
    return peer


def compare(name, train, test, labels):
    peer_seconds, peer = timed(lambda: train_peer(train), 1)
    seconds, som = timed(lambda: SOM((10, 10), n_jobs=1).fit(train), 2)
    errors = [
        side.quantization_error(rows) for rows in (train, test[labels == 0]) for side in (peer, som)
    ]
    folds = [side.topographic_error(train) for side in (peer, som)]
    return [name, peer_seconds, seconds, errors[1] / errors[0], errors[3] / errors[2], *folds]


if __name__ == "__main__":
    rows = [compare(*parts) for parts in table_sets(options(__doc__).data)]
    numbers = np.array([row[1:] for row in rows])
    rows.append(["total; mean", *numbers[:, :2].sum(axis=0), *numbers[:, 2:].mean(axis=0)])
    columns = ["set", "MiniSom s", "SOM s", "quantisation error / MiniSom's", "same, new rows"]
    columns += ["MiniSom topographic error", "topographic error", "speed-up"]
    print_table(columns, [[*row, row[1] / row[2]] for row in rows])
