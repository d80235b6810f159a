from pathlib import Path

import numpy as np
import polars as pl
from distributed import LocalCluster

import typica


def stage():
    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), ["pressure", "flow"])
    typica.learn(rows).save("pump.typica")
    Path("data").mkdir()
    rows.write_parquet("data/monday.parquet")
    rows.write_csv("data/monday.csv")
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        places = {"tcp://HOST:8786": cluster.scheduler_address}
        yield {"replace": places | {"s3://bucket/runs": Path("data").absolute().as_uri()}}
