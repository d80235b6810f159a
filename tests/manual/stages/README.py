import numpy as np
import polars as pl


def stage():
    rng = np.random.default_rng(0)
    for name, rows in ("good.csv", 300), ("new.csv", 40):
        pl.DataFrame(rng.normal(size=(rows, 3)), ["pressure", "flow", "heat"]).write_csv(name)
    yield {}
