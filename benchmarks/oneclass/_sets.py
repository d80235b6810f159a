"""The one-class table sets, standardised on their good rows."""

import numpy as np


def table_sets(data, least_rows=0):
    """Yield the name, good rows, test rows and test labels of each set."""
    for path in sorted((data / "tables").glob("*.npz")):
        train, test, labels = (np.load(path)[part] for part in ("train", "test", "y"))
        if len(train) >= least_rows:
            mean, deviation = train.mean(axis=0), train.std(axis=0)
            deviation[deviation < 1e-12] = 1
            yield path.stem, (train - mean) / deviation, (test - mean) / deviation, labels
