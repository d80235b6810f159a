import pickle
from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep.cases.modes import spectra, write_wide

LEARN = """
import numpy as np, pandas as pd, pickle
from sklearn.neighbors import NearestNeighbors
index = NearestNeighbors(n_neighbors=1).fit(pd.read_csv("good.csv").to_numpy())
pickle.dump((index, np.quantile(index.kneighbors()[0], 0.99)), open("peer.pickle", "wb"))
"""
CHECK = """
import pandas as pd, pickle
index, limit = pickle.load(open("peer.pickle", "rb"))
apart = index.kneighbors(pd.read_csv("new.csv").to_numpy())[0][:, 0]
pd.DataFrame({"distance": apart, "flagged": apart > limit}).to_csv("peer.csv")
"""
POINTS = 151


def faulty(count):
    """Return spectra, of which every 20th has a dent or a ripple, and which those are."""
    (rows, grid), rng = spectra(count, POINTS, 0), np.random.default_rng(0)
    odd = np.arange(count) % 20 == 0
    for row in np.flatnonzero(odd):
        start = rng.integers(POINTS - 30)
        if row % 40:
            rows[row, start : start + 4] -= 0.1
        else:
            rows[row, start : start + 30] += 0.05 * np.sin(np.arange(30))
    return rows, grid, odd


def nearest_good(good):
    from sklearn.neighbors import NearestNeighbors

    index = NearestNeighbors(n_neighbors=1).fit(good)
    return index, np.quantile(index.kneighbors()[0], 0.99)


@case(
    "typica.learn",
    doing="on curves, and a check",
    size="600 good and 600 new, by 151",
    peer="scikit-learn 1-NN",
    quality="AUC",
)
def in_python(scale):
    good, (new, _, odd) = spectra(600 * scale, POINTS, scale)[0], faulty(600 * scale)

    def ours():
        import typica

        return typica.learn(good, kind="curves").check(new).table["strangeness"].to_numpy()

    def peer():
        return nearest_good(good)[0].kneighbors(new)[0][:, 0]

    return Work(ours, peer, lambda scores: np.mean(scores[odd, None] > scores[~odd]))


@case("typica learn", doing="on curves", size="600 curves by 151", peer="pandas and 1-NN")
def learn(scale):
    write_wide("good.csv", *spectra(600 * scale, POINTS, scale))
    return Work(typica("learn good.csv -o spectra.typica"), script(LEARN))


@case("typica check", doing="on curves", size="1,000 curves by 151", peer="pandas and 1-NN")
def check(scale):
    from typica import learn

    good, grid = spectra(600, POINTS, 1)
    write_wide("good.csv", good, grid)
    write_wide("new.csv", *faulty(1000 * scale)[:2])
    learn("good.csv").save("spectra.typica")
    Path("peer.pickle").write_bytes(pickle.dumps(nearest_good(good)))
    return Work(typica("check spectra.typica new.csv -o ours.csv"), script(CHECK))
