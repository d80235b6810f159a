import numpy as np


def plant(count, seed, faults=0.0):
    """Return rows of 12 columns that 4 hidden causes drive, and which rows have one displaced."""
    mixing, rng = np.random.default_rng(0).normal(size=(4, 12)), np.random.default_rng(seed)
    rows = np.tanh(rng.normal(size=(count, 4))) @ mixing + rng.normal(0, 0.2, (count, 12))
    faulty = rng.random(count) < faults
    rows[faulty, rng.integers(12, size=faulty.sum())] += 1.2
    return rows.round(4), faulty
