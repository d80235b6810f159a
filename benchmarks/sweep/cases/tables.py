"""The main job, and the foundations under it."""

import pickle
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep.cases._tables import plant

PEER_LEARNS = """
import joblib, pandas
from pyod.models.knn import KNN
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
joblib.dump(make_pipeline(StandardScaler(), KNN()).fit(pandas.read_csv("good.csv")), "peer")
"""
PEER_CHECKS = """
import joblib, pandas
scores = joblib.load("peer").decision_function(pandas.read_csv("new.csv"))
pandas.DataFrame({"score": scores}).to_csv("findings.csv")
"""


def frame(count, seed=1):
    import polars as pl

    return pl.DataFrame(plant(count, seed, faults=0.02 * (seed > 1))[0])


def learned(count):
    frame(count).write_csv("good.csv")
    subprocess.run(typica("learn good.csv -o model"), check=True)


@case("typica learn", doing="on a table", size="10,000 rows by 12", peer="pandas, PyOD KNN")
def learn(scale):
    frame(10_000 * scale).write_csv("good.csv")
    return Work(typica("learn good.csv -o model"), script(PEER_LEARNS))


@case("typica check", doing="on a table", size="10,000 rows by 12", peer="pandas, PyOD KNN")
def check(scale):
    learned(10_000)
    subprocess.run(script(PEER_LEARNS), check=True)
    frame(10_000 * scale, 2).write_csv("new.csv")
    return Work(typica("check model new.csv -o findings.csv"), script(PEER_CHECKS))


@case("typica check", doing="with a report", size="10,000 rows by 12")
def report(scale):
    learned(10_000)
    frame(10_000 * scale, 2).write_csv("new.csv")
    return Work(typica("check model new.csv -o findings.parquet --report r.html"))


@case("typica check", doing="on a new local cluster", size="4 files of 10,000 rows")
def cluster(scale):
    learned(10_000)
    for part in range(4):
        frame(10_000 * scale, 2 + part).write_parquet(f"{part}.parquet")
    return Work(typica("check model *.parquet --scheduler local -o findings"))


@case("typica show", doing="with a report", size="10,000 rows by 12")
def show(scale):
    learned(10_000 * scale)
    return Work(typica("show model --report r.html"))


@case("typica demo", size="fixed")
def demo(scale):
    return Work(typica("demo --report r.html"))


@case(
    "learn",
    "Monitor",
    "Findings",
    size="5,000 good and 5,000 new rows",
    peer="PyOD KNN",
    quality="ROC-AUC",
)
def main_job(scale):
    good, (new, faulty) = plant(5000 * scale, 1)[0], plant(5000 * scale, 2, faults=0.05)

    def ours():
        import typica

        return typica.learn(good).check(new).table["strangeness"].to_numpy()

    def peer():
        from pyod.models.knn import KNN

        return KNN().fit(good / good.std(0)).decision_function(new / good.std(0))

    def auc(scores):
        return np.searchsorted(np.sort(scores[~faulty]), scores[faulty]).mean() / (~faulty).sum()

    return Work(ours, peer, auc)


@case(
    "storage.save",
    "storage.load",
    "load",
    size="a model of 20,000 rows",
    peer="pickle, unchecked",
)
def model_file(scale):
    import typica

    monitor = typica.learn(plant(20_000 * scale, 1)[0])

    def ours():
        typica.storage.save(monitor, "model")
        return typica.load("model")

    def peer():
        Path("model").write_bytes(pickle.dumps(monitor))
        return pickle.loads(Path("model").read_bytes())

    return Work(ours, peer)


@case(
    *("io.read_table", "io.Table", "io.ReadOptions", "io.read_chunks", "io.Chunk"),
    size="50,000 rows, decimal commas",
    peer="pandas, told the format",
)
def read(scale):
    frame(50_000 * scale).write_csv("table.csv", separator=";", decimal_comma=True)

    def ours():
        from typica.io import ReadOptions, read_table

        return read_table("table.csv", ReadOptions()).typed()

    def peer():
        import pandas

        return pandas.read_csv("table.csv", sep=";", decimal=",")

    return Work(ours, peer)


def writing(name, count):
    table = frame(count).with_columns(site=np.random.default_rng(0).choice(["a", "b"], count))
    theirs = table.to_pandas()

    def ours():
        from typica.io import write_table

        write_table(table, name)

    return Work(ours, lambda: (theirs.to_csv if name.endswith("csv") else theirs.to_excel)(name))


@case("io.write_table", doing="as CSV", size="20,000 rows", peer="pandas")
def write_csv(scale):
    return writing("table.csv", 20_000 * scale)


@case("io.write_table", doing="as Excel", size="1,000 rows", peer="pandas")
def write_excel(scale):
    return writing("table.xlsx", 1000 * scale)


@case("io.list_files", "io.read_text", size="500 files of 3 KB", peer="pathlib, told the encoding")
def texts(scale):
    for number in range(500 * scale):
        Path(f"{number}.txt").write_text(f"Pumpe {number} läuft wie üblich. " * 100, "utf-8")

    def ours():
        from typica.io import list_files, read_text

        return [read_text(name) for name in list_files(".")]

    return Work(ours, lambda: [path.read_text("utf-8") for path in sorted(Path().rglob("*.txt"))])


@case(
    *("calibration.Calibration", "calibration.check_rate", "calibration.items_needed"),
    *("calibration.folds", "calibration.discovery_cutoff", "calibration.most_by_chance"),
    size="100,000 scores",
)
def calibrate(scale):
    good, new = np.random.default_rng(0).normal(size=(2, 100_000 * scale))

    def ours():
        from typica import calibration

        rate = calibration.check_rate(0.01)
        held_out = np.concatenate([good[held] for held in calibration.folds(len(good))])
        p_values = calibration.Calibration(held_out).p_values(new)
        cutoff = calibration.discovery_cutoff(p_values[p_values <= rate], len(new), rate)
        most = calibration.most_by_chance(len(new), rate, len(good))
        return cutoff, most, calibration.items_needed(rate)

    return Work(ours)
