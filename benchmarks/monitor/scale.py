"""Many rows on one machine: memory of `learn` and `check`, and two workers against one."""

import tempfile
from pathlib import Path

import distributed
import numpy as np
import polars as pl

import typica
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process

FILE_ROWS, COLUMNS = 500_000, 8


def on_workers(count, monitor, files, output):
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=count, **settings) as cluster:
        return timed(lambda: monitor.check(files, scheduler=cluster, output=output), 1)[0]


if __name__ == "__main__":
    rows = options(__doc__, rows=20_000_000).rows
    rng = np.random.default_rng(0)
    mix = rng.normal(size=(COLUMNS, COLUMNS))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / f"{part}.parquet" for part in range(rows // FILE_ROWS)]
        for file in files:
            values = rng.normal(size=(FILE_ROWS, COLUMNS)) @ mix
            pl.DataFrame(values).write_parquet(file, compression="lz4")
        model, small = folder / "all.typica", folder / "small.typica"
        typica.learn(pl.read_parquet(files[0], n_rows=10_000)).save(small)
        learning = whole_process(*TYPICA, "learn", *files, "-o", model)
        checking = whole_process(*TYPICA, "check", small, *files, "-o", folder / "f.parquet")
        table = [[f"learn {rows:,} rows", *learning], ["check them against 10,000", *checking]]
        print_table(["one process", "seconds", "peak MB"], table)
        some = files[:12]
        one, two = (on_workers(n, typica.load(small), some, folder / f"by{n}") for n in (1, 2))
        print_table(
            ["rows", "1 worker, s", "2 workers, s", "speed-up"],
            [[len(some) * FILE_ROWS, one, two, one / two]],
        )
