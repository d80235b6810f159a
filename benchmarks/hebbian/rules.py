"""All rules on one task: telling digits apart from 16 learned neurons."""

import time

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import options, print_table
from typica.hebbian import BCM, Backprop, Hebb, Oja, RBFNetwork


def with_readout(rule):
    return make_pipeline(rule, StandardScaler(), RidgeCV())


if __name__ == "__main__":
    options(__doc__)
    pixels, digits = load_digits(return_X_y=True)
    train, test, taught, truth = train_test_split(pixels / 16, digits, random_state=0)
    models = {
        "Hebb with decay": with_readout(Hebb(16, decay=1, epochs=5)),
        "Oja": with_readout(Oja(16)),
        "BCM": with_readout(BCM(16)),
        "RBFNetwork": RBFNetwork(16),
        "Backprop": Backprop(16),
    }
    rows = []
    for name, model in models.items():
        for _ in range(2):  # The first round loads the kernels.
            start = time.perf_counter()
            model.fit(train, np.eye(10)[taught])
        seconds = time.perf_counter() - start
        rows.append([name, f"{np.mean(model.predict(test).argmax(axis=1) == truth):.1%}", seconds])
    print_table(["rule", "accuracy", "seconds"], rows)
