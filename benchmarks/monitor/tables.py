"""Quality, false alarms and time on the one-class table sets, beside PyOD's KNN."""

import numpy as np
import polars as pl
from pyod.models.knn import KNN
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import typica
from benchmarks.harness import options, print_table, timed


def compare(path):
    train, test, labels = (np.load(path)[part] for part in ("train", "test", "y"))
    learning, monitor = timed(lambda: typica.learn(train))
    checking, found = timed(lambda: monitor.check(test).table)
    fitting, peer = timed(lambda: make_pipeline(StandardScaler(), KNN()).fit(train))
    scoring, scores = timed(lambda: peer[1].decision_function(peer[0].transform(test)))
    quality = [
        metric(labels, side)
        for side in (found["strangeness"], scores)
        for metric in (roc_auc_score, average_precision_score)
    ]
    false_alarms = found["flagged"].to_numpy()[labels == 0].mean()
    row = [path.stem, len(train), *quality, false_alarms, learning, checking, fitting, scoring]
    return row, planted(monitor, train, test[labels == 0][:300])


def planted(monitor, train, good):
    """Move one column of each good row 4 to 10 deviations from its median, up or down.

    Return how many of the rows that this gets flagged name that column first, and their number.
    """
    rng = np.random.default_rng(0)
    rows = good[~monitor.check(good).table["flagged"].to_numpy()].copy()
    columns = rng.integers(train.shape[1], size=len(rows))
    steps = rng.choice([-1, 1], len(rows)) * rng.uniform(4, 10, len(rows))
    spread = np.where(train.std(axis=0) > 0, train.std(axis=0), 1)
    rows[np.arange(len(rows)), columns] = (
        np.median(train, axis=0)[columns] + steps * spread[columns]
    )
    reasons = zip(monitor.check(rows).table["reason"], columns, strict=True)
    right = [reason.startswith(f"column {column + 1} ") for reason, column in reasons if reason]
    return sum(right), len(right)


def raw(folder):
    found = typica.learn(folder / "train.csv").check(folder / "test.csv").table
    labels = pl.read_csv(folder / "labels.csv")["anomaly"].to_numpy() == 1
    flagged = found["flagged"].to_numpy()
    auc = roc_auc_score(labels, found["strangeness"])
    return [folder.name, auc, flagged[labels].mean(), flagged[~labels].mean()]


if __name__ == "__main__":
    data = options(__doc__).data
    rows, plants = zip(*map(compare, sorted((data / "tables").glob("*.npz"))), strict=True)
    numbers = np.array([row[1:] for row in rows])
    total = ["mean; total time", "", *numbers[:, 1:6].mean(axis=0), *numbers[:, 6:].sum(axis=0)]
    columns = ["set", "good rows", "AUC", "AP", "KNN AUC", "KNN AP", "false alarms"]
    print_table([*columns, "learn s", "check s", "KNN fit s", "KNN score s"], [*rows, total])
    learning, checking, fitting, scoring = total[-4:]
    large = numbers[numbers[:, 0] >= 1000, 5]
    right, flagged = np.sum(plants, axis=0)
    print(f"check is {scoring / checking:.2f}x as fast as KNN's scoring")
    print(f"learn + check takes {(learning + checking) / (fitting + scoring):.2f}x KNN's time")
    print(f"false alarms with 1,000+ good rows: mean {large.mean():.2%}, most {large.max():.2%}")
    print(f"planted column named first: {right / flagged:.1%} of {flagged} flagged rows\n")
    folders = sorted(path for path in (data / "raw_tables").iterdir() if path.is_dir())
    print_table(["raw set", "AUC", "recall at 1%", "false alarms"], map(raw, folders))
