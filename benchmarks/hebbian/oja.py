"""Oja beside IncrementalPCA: time, and the share of the best possible variance that each loses."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import IncrementalPCA

from benchmarks.harness import options, print_table, timed
from typica.hebbian import Oja


def generated(count, width, falloff):
    """Variances that fall as a power of their rank, along random axes, away from the origin."""
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(width, width)))[0]
    spreads = np.arange(1, width + 1) ** (-falloff / 2)
    return rng.standard_normal((count, width)) @ (spreads[:, None] * axes) + 3


def compare(name, rows, wanted=10):
    covariance = np.cov(rows.T)
    best = np.linalg.eigvalsh(covariance)[-wanted:].sum()
    ours, oja = timed(lambda: Oja(wanted).fit(rows))
    theirs, pca = timed(lambda: IncrementalPCA(wanted).fit(rows), 1 if rows.shape[1] > 100 else 2)
    lost = [1 - np.trace(w @ covariance @ w.T) / best for w in (oja.weights_, pca.components_)]
    return [name, ours, theirs, f"{theirs / ours:.0f}x", *(f"{100 * share:.4f}%" for share in lost)]


if __name__ == "__main__":
    given = options(__doc__, wide_rows=100_000)
    table = [
        compare("100,000 x 100", generated(100_000, 100, 1)),
        compare("100,000 x 100, flat spectrum", generated(100_000, 100, 0.2)),
        compare(f"{given.wide_rows:,} x 1,000", generated(given.wide_rows, 1000, 1)),
        compare("digits, 1,797 x 64", load_digits().data),
    ]
    print_table(["data", "Oja s", "IncrementalPCA s", "ratio", "Oja loses", "peer loses"], table)
