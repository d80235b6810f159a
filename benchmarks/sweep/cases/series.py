from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica

SIZE, GOOD = "20,000 rows by 5", 10_000
PEER = """
import pickle, pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from pyod.models.iforest import IForest
def windows(path):
    values = pd.read_csv(path, index_col="time").to_numpy()
    return sliding_window_view(values, 10, axis=0).reshape(-1, 50)
"""
PEER_LEARNS = (
    PEER + "pickle.dump(IForest(random_state=0).fit(windows('good.csv')), open('p', 'wb'))"
)


def boiler(count, first=0):
    """Five channels every 20 s, with a daily cycle; after `first` rows, some small lasting shifts."""
    import polars as pl
    from scipy.signal import lfilter

    rng, steps = np.random.default_rng(3), np.arange(first + count)
    loads = lfilter([0.4], [1, -0.9], rng.normal(size=(2, len(steps)))).T
    values = loads @ rng.normal(size=(2, 5)) + rng.normal(0, 0.3, (len(steps), 5))
    values[:, 0] += 3 * np.sin(2 * np.pi * steps / 4320)
    faulty = (steps >= first) & (steps % 2000 >= 1900) & bool(first)
    values[faulty, 2] += 2
    times = np.datetime64("2025-05-01", "ms") + 20_000 * steps
    channels = {name: values[:, i].round(3) for i, name in enumerate(["t1", "t2", "p", "q", "rpm"])}
    return pl.DataFrame({"time": times} | channels), faulty[first:]


def write(rows, path):
    rows.write_csv(path, datetime_format="%F %T")


def windows(rows):
    view = np.lib.stride_tricks.sliding_window_view(rows[:, 1:].to_numpy(), 10, axis=0)
    return view.reshape(-1, 50)


@case(
    "typica.learn",
    "typica.Monitor",
    doing="on series",
    size=f"10,000 good, then {SIZE}",
    peer="PyOD IForest on windows",
    quality="AUC",
)
def in_memory(scale):
    from sklearn.metrics import roc_auc_score

    rows, faulty = boiler(20_000 * scale, GOOD * scale)
    good, new = rows[: GOOD * scale], rows[GOOD * scale :]

    def ours():
        import typica

        return typica.learn(good).check(new).table["strangeness"].to_numpy()[9:]

    def peer():
        from pyod.models.iforest import IForest

        return IForest(random_state=0).fit(windows(good)).decision_function(windows(new))

    return Work(ours, peer, lambda scores: roc_auc_score(faulty[9:], scores))


@case("typica learn", doing="on series", size=SIZE, peer="pandas, PyOD IForest")
def learn(scale):
    write(boiler(20_000 * scale)[0], "good.csv")
    return Work(typica("learn good.csv -o m"), script(PEER_LEARNS))


@case("typica check", doing="on series", size=SIZE, peer="pandas, PyOD IForest")
def check(scale):
    import typica as package

    rows = boiler(20_000 * scale, GOOD)[0]
    write(rows[:GOOD], "good.csv")
    write(rows[GOOD:], "new.csv")
    package.learn(Path("good.csv")).save("m")
    exec(PEER_LEARNS, {})
    scores = "pickle.load(open('p', 'rb')).decision_function(windows('new.csv'))"
    return Work(
        typica("check m new.csv -o f.csv"), script(PEER + f"pd.Series({scores}).to_csv('f.csv')")
    )
