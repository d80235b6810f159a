"""SKAB and NAB, each cut as its protocol says."""

import json

import numpy as np
import polars as pl


def _read(path, separator):
    return pl.read_csv(path, separator=separator, try_parse_dates=True, infer_schema_length=None)


def skab_runs(data):
    """Yield the good rows, the new rows, and which of these are faulty."""
    for path in sorted((data / "series/skab").glob("[ov]*/*.csv")):
        run = _read(path, ";")
        rows = run.drop("anomaly", "changepoint")
        yield rows[:400], rows[400:], run["anomaly"][400:].to_numpy() > 0


def skab_healthy(data):
    rows = _read(data / "series/skab/anomaly-free/anomaly-free.csv", ";")
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def nab_series(data):
    """Yield the good rows, the new rows, and a mask over these for each labelled window."""
    for name, windows in json.loads((data / "series/nab/windows.json").read_text()).items():
        rows = _read(data / "series/nab" / name, ",")
        learned = int(0.15 * len(rows))
        times = rows["timestamp"][learned:].to_numpy()
        masks = [(times >= np.datetime64(a)) & (times <= np.datetime64(b)) for a, b in windows]
        yield rows[:learned], rows[learned:], masks
