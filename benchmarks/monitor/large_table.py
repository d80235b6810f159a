"""File to file on a large generated table, beside pandas and PyOD's KNN; and start-up times."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.harness import TYPICA, options, print_table, whole_process

PEER = """
import sys, pandas as pd
from pyod.models.knn import KNN
good, new = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
mean, spread = good.mean(), good.std()
scores = KNN().fit(((good - mean) / spread).values).decision_function(((new - mean) / spread).values)
pd.DataFrame({"strangeness": scores}).to_csv(sys.argv[3])
"""


def write_plant(path, count, fault_share, seed):
    """Six operating modes, 8 hidden factors and noise; a fault moves 3 of the 20 columns."""
    plant, rng = np.random.default_rng(0), np.random.default_rng(seed)
    centres, mixes = 2 * plant.normal(size=(6, 20)), plant.normal(size=(6, 8, 20)) / 3
    modes, rows = rng.integers(6, size=count), 0.3 * rng.normal(size=(count, 20))
    for mode in range(6):
        members = modes == mode
        rows[members] += centres[mode] + rng.normal(size=(members.sum(), 8)) @ mixes[mode]
    faults = rng.random(count) < fault_share
    for _ in range(3):
        rows[faults, rng.integers(20, size=faults.sum())] += rng.normal(0, 1.5, faults.sum())
    pl.DataFrame(rows.round(4), [f"sensor_{i}" for i in range(20)]).write_csv(path)
    return faults


def main(good_rows, new_rows, skip_peer):
    good, new, small = Path("good.csv"), Path("new.csv"), Path("small.csv")
    write_plant(good, good_rows, 0, seed=1)
    write_plant(small, 500, 0, seed=3)
    faults = write_plant(new, new_rows, 0.01, seed=2)
    learn_small = [*TYPICA, "learn", small, "-o", "small.typica"]
    cold = whole_process(*learn_small, env=os.environ | {"NUMBA_CACHE_DIR": "empty"})
    whole_process(*learn_small)
    rows = [
        ["first learn after install, 500 rows", *cold, ""],
        ["learn, 500 rows", *whole_process(*learn_small), ""],
        ["check, 500 rows", *whole_process(*TYPICA, "check", "small.typica", small), ""],
        ["--help", *whole_process(*TYPICA, "--help"), ""],
    ]

    def auc(path):
        return roc_auc_score(faults, pl.read_csv(path, columns=["strangeness"])["strangeness"])

    learning = whole_process(*TYPICA, "learn", good, "-o", "m.typica")
    checking = whole_process(*TYPICA, "check", "m.typica", new, "-o", "ours.csv")
    rows += [[f"learn, {good_rows:,} rows", *learning, ""]]
    rows += [[f"check, {new_rows:,} rows", *checking, auc("ours.csv")]]
    if not skip_peer:
        peer = whole_process(sys.executable, "-c", PEER, good, new, "peer.csv")
        rows += [["pandas + KNN, both steps", *peer, auc("peer.csv")]]
        print(f"file to file: {peer[0] / (learning[0] + checking[0]):.1f}x as fast\n")
    print_table(["whole process", "seconds", "peak MB", "AUC"], rows)


if __name__ == "__main__":
    given = options(__doc__, good_rows=100_000, new_rows=1_000_000, skip_peer=False)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(given.good_rows, given.new_rows, given.skip_peer)
