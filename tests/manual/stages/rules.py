import numpy as np
import polars as pl


def stage():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "region": rng.choice(["north", "east", "south", "west"], 900),
            "age": rng.integers(18, 65, 900),
            "dose": rng.integers(0, 20, 900) / 2,
        }
    )
    responds = table["region"].is_in(["north", "east"]) & (table["age"] <= 41) & (table["dose"] > 3)
    table.with_columns(outcome=np.where(responds, "responds", "does not")).write_csv("trial.csv")
    table.head(50).write_csv("new.csv")
    yield {}
