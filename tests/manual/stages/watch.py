import numpy as np
import polars as pl

import typica


def stage():
    rows = pl.DataFrame({"t": np.arange(600), "hum": np.random.default_rng(0).normal(3, 0.1, 600)})
    rows[550, "hum"] = 9.0
    typica.learn(rows[:500], "series").save("pump.typica")
    rows[500:].write_csv("pump.csv")
    yield {"replace": {"/var/log/pump.csv": "pump.csv --once", "read-sensors": "cat pump.csv"}}
