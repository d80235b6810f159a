"""Reading and typing a clean 1,000,000 by 20 CSV file, beside Polars' own typed read."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import options, print_table, timed
from typica.io import read_table

ROWS = 1_000_000


def compare(name, frame, path):
    frame.write_csv(path)
    ours, table = timed(lambda: read_table(path).typed(), 5)
    theirs, expected = timed(lambda: pl.read_csv(path, try_parse_dates=True), 5)
    assert table["column_5"].equals(expected["column_5"])
    return [name, ours, theirs, ours / theirs]


if __name__ == "__main__":
    options(__doc__)
    rng = np.random.default_rng(0)
    numbers = pl.DataFrame(rng.normal(size=(ROWS, 20)))
    rounded = numbers.select(pl.all().round(4))
    mixed = rounded.with_columns(
        column_0=pl.Series(np.datetime64("2024-01-01", "ms") + 1000 * np.arange(ROWS)),
        column_1=pl.Series(rng.choice(["north", "south", "east", "west"], ROWS)),
        column_2=pl.Series(rng.integers(1000, size=ROWS)),
    )
    frames = {"numbers, 4 decimals": rounded, "numbers, 17 digits": numbers, "mixed": mixed}
    with tempfile.TemporaryDirectory() as folder:
        rows = [compare(*pair, Path(folder, "table.csv")) for pair in frames.items()]
    print_table(["table", "typica s", "Polars s", "ratio"], rows)
