import numpy as np
import polars as pl


def stage():
    rng, waves = np.random.default_rng(0), np.arange(400, 701, 5)
    peaks = np.exp(-(((waves - rng.normal(550, 8, (60, 1))) / 40) ** 2))
    spectra = rng.normal(1, 0.1, (60, 1)) * peaks + rng.normal(0, 0.01, peaks.shape)
    pl.DataFrame(spectra.round(4), [f"{wave} nm" for wave in waves]).write_csv("spectra.csv")
    child, age = np.repeat(np.arange(80), 5), rng.uniform(1, 18, 400).round(1)
    height = 55 + rng.normal(28, 1.5, 80)[child] * np.sqrt(age) + rng.normal(0, 1, 400)
    pl.DataFrame({"child": child, "age": age, "height": height.round(1)}).write_csv("visits.csv")
    yield {}
