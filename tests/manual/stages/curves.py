import numpy as np
import polars as pl


def stage():
    rng, bump = np.random.default_rng(0), np.exp(-(((np.arange(100) - 60) / 15) ** 2))
    strokes = rng.normal(10, 0.4, (240, 1)) * bump + rng.normal(0, 0.05, (240, 100))
    strokes[-1, 31:45] += 1.5
    strokes[-2] = np.roll(strokes[-2], 8)
    table = pl.DataFrame(strokes.round(3), [str(place) for place in range(100)])
    table.head(200).write_csv("good_strokes.csv")
    table.tail(40).write_csv("today.csv")
    yield {}
