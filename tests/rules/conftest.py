import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def trial():
    """Make a table whose outcome follows one known rule, but for a share of `noise`."""

    def make(count=1500, seed=0, noise=0.0):
        rng = np.random.default_rng(seed)
        table = pl.DataFrame(
            {
                "region": rng.choice(["north", "east", "south", "west", "centre"], count),
                "age": rng.integers(18, 65, count),
                "dose": rng.integers(0, 20, count) / 2,
                "weight": rng.normal(70, 9, count),
            }
        )
        rule = (
            pl.col("region").is_in(["north", "east"])
            & (pl.col("age") <= 41)
            & pl.col("dose").is_between(2.5, 7, closed="right")
        )
        responds = table.select(rule).to_series().to_numpy() ^ (rng.random(count) < noise)
        return table, np.where(responds, "responds", "does not")

    return make
