"""Curves as a kind: AUC on four real sets beside 1-NN, false alarms, and speed on large files."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import typica
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process

SETS = ("ecg200", "gunpoint", "coffee", "italypowerdemand")


def quality(folder, seeds=5):
    rows = []
    for name in SETS:
        paths = [folder / name / f"{part}.csv" for part in ("train", "test", "labels")]
        good, new, labels = (np.loadtxt(path, delimiter=",", skiprows=1) for path in paths)
        tables = [typica.learn(paths[0], seed=seed).check(paths[1]).table for seed in range(seeds)]
        auc = np.mean([roc_auc_score(labels, table["strangeness"]) for table in tables])
        p_values = np.array([table["p_value"].to_numpy()[labels == 0] for table in tables])
        nearest = NearestNeighbors(n_neighbors=1).fit(good).kneighbors(new)[0][:, 0]
        alarms = [np.mean(p_values <= rate) for rate in (0.01, 0.05)]
        rows.append([name, auc, roc_auc_score(labels, nearest), *alarms])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(["set", "AUC", "1-NN AUC", "false alarms at 1%", "at 5%"], rows)


def strokes(count, points, seed):
    rng, unit = np.random.default_rng(seed), np.linspace(0, 1, points)
    place = rng.normal(0.6, 0.01, (count, 1))
    peak = rng.normal(10, 0.4, (count, 1)) * np.exp(-(((unit - place) / 0.15) ** 2))
    return (peak + rng.normal(0, 0.05, (count, points))).round(3)


def speed():
    rows = []
    for count, points in (200, 200), (2000, 200), (20_000, 200), (500, 5000):
        good, new = strokes(count, points, 0), strokes(count, points, 1)
        learning, monitor = timed(lambda good=good: typica.learn(good, "curves"), 1)
        checking, findings = timed(lambda new=new, monitor=monitor: monitor.check(new), 1)
        with tempfile.TemporaryDirectory() as folder:
            table, model = Path(folder, "curves.csv"), Path(folder, "model.typica")
            header = [str(i) for i in range(points)]
            pl.DataFrame(good, header, orient="row").write_csv(table)
            learned = whole_process(*TYPICA, "learn", table, "-o", model)
            moded = whole_process(*TYPICA, "modes", table)
            pl.DataFrame(new, header, orient="row").write_csv(table)
            checked = whole_process(*TYPICA, "check", model, table)
        commands = ["{:.2f} s, {:.0f} MB".format(*cost) for cost in (learned, checked, moded)]
        flagged = findings.flagged_count / count
        rows.append([f"{count:,} by {points:,}", learning, checking, *commands, flagged])
    commands = [f"typica {name}" for name in ("learn", "check", "modes")]
    print_table(["curves", "learn, s", "check, s", *commands, "false alarms at 1%"], rows)


if __name__ == "__main__":
    arguments = options(__doc__)
    with threadpool_limits(1):
        quality(arguments.data / "curves")
        speed()
