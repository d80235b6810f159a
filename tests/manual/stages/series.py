import numpy as np
import polars as pl


def stage():
    rng, minutes = np.random.default_rng(0), np.arange(4 * 1440)
    load = np.convolve(rng.normal(size=len(minutes)), np.ones(20) / 20, "same")
    heat = 60 + 8 * np.sin(2 * np.pi * minutes / 1440) + rng.normal(0, 0.5, len(minutes))
    flow = 200 + 20 * load + rng.normal(0, 0.5, len(minutes))
    heat[-900], flow[-300:-250] = 79.1, flow[-300]
    times = np.datetime64("2024-03-04", "ms") + 60_000 * minutes
    rows = pl.DataFrame({"time": times, "pressure": 5 + load, "flow": flow, "heat": heat})
    parts = {"good.csv": rows[:-1440], "today.csv": rows[-1440:], "live.csv": rows[-1440:]}
    for name, part in parts.items():
        part.write_csv(name, datetime_format="%F %T", float_precision=2)
    yield {"waits": {"typica watch": r"heat 79\.1"}}
