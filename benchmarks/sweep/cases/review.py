import os
import pickle

import numpy as np

from benchmarks.sweep._case import Work, case, script, served, typica

FOREST = """
import pickle, pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
good, new, verdicts = map(pd.read_csv, ["good.csv", "new.csv", "verdicts.csv"])
rows = pd.concat([good, new.iloc[verdicts["item"] - 1]]).to_numpy()
faults = [False] * len(good) + list(verdicts["verdict"] == "fault")
pickle.dump(ExtraTreesClassifier(random_state=0).fit(rows, faults), open("forest.pickle", "wb"))
"""


def runs(count, seed, faults=0.0):
    """Return rows of 10 columns that move together, in which faults shift three."""
    import polars as pl

    rng, mixing = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(3, 10))
    rows = rng.normal(size=(count, 3)) @ mixing + rng.normal(size=(count, 10))
    faulty = rng.random(count) < faults
    rows[faulty, :3] += 2
    return pl.DataFrame(rows.round(3), [f"sensor {letter}" for letter in "abcdefghij"]), faulty


def learned(count):
    from typica import learn

    runs(count, 1)[0].write_csv("good.csv")
    monitor = learn("good.csv", "table")
    monitor.save("model.typica")
    return monitor


@case("typica review", doing="to the first page", size="10,000 rows by 10")
def review(scale):
    learned(1000)
    runs(10_000 * scale, 2, 0.02)[0].write_csv("new.csv")
    return Work(served("review model.typica new.csv --no-browser"))


@case(
    "typica refine",
    size="1,000 good rows, 40 verdicts",
    peer="scikit-learn ExtraTrees",
    quality="average precision",
)
def refine(scale):
    import polars as pl

    new, faulty = runs(1000, 2, 0.05)
    new.write_csv("new.csv")
    strangest = np.argsort(-learned(1000 * scale).check(new).table["strangeness"].to_numpy())[:40]
    verdicts = {"item": strangest + 1, "verdict": np.where(faulty[strangest], "fault", "fine")}
    pl.DataFrame(verdicts).write_csv("verdicts.csv")

    def score(_):
        from sklearn.metrics import average_precision_score

        from typica import load

        unseen, truth = runs(3000, 3, 0.05)
        if os.path.exists("refined.typica"):
            found = load("refined.typica").check(unseen).table["strangeness"]
        else:
            with open("forest.pickle", "rb") as file:
                found = pickle.load(file).predict_proba(unseen.to_numpy())[:, 1]
        return average_precision_score(truth, found)

    ours = typica("refine model.typica verdicts.csv new.csv -o refined.typica")
    return Work(ours, script(FOREST), score)
