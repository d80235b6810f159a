"""Fit time against the number of rows, and whole processes, on a generated table of 20 columns."""

import os
import tempfile

import numpy as np
import polars as pl

import typica
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process
from typica.rules import LogicLearningClassifier, LogicLearningRegressor


def generated(count, seed):
    """16 numbers, one with gaps, and 4 categories. Three rules and 5% noise make the class."""
    rng = np.random.default_rng(seed)
    x, kinds = rng.normal(size=(16, count)).round(4), rng.integers(6, size=(4, count))
    rules = [
        (x[0] > 0.5) & (x[1] <= 0),
        (kinds[0] < 2) & (x[2] > 1),
        (abs(x[3]) < 0.3) & (x[4] > 0),
    ]
    targets = {
        "three rules": np.any(rules, axis=0) ^ (rng.random(count) < 0.05),
        "a smooth boundary": x[:4].sum(axis=0) + rng.normal(size=count) > 0,
        "a number": x[0] * x[1] + np.sin(x[2]) + 2 * rules[1] + rng.normal(0, 0.5, count),
    }
    x[15, rng.random(count) < 0.1] = np.nan
    words = pl.Series(list("abcdef"))
    table = pl.DataFrame({f"x{i}": column for i, column in enumerate(x)})
    return table.with_columns(words[k].alias(f"kind{i}") for i, k in enumerate(kinds)), targets


def fits(most):
    new, truths = generated(50_000, seed=1)
    rows = []
    for count in 1000, most // 100, most // 10, most:
        table, targets = generated(count, seed=0)
        for name, target in targets.items():
            model = LogicLearningClassifier() if target.dtype == bool else LogicLearningRegressor()
            seconds, _ = timed(lambda: model.fit(table, target), 1)  # noqa: B023
            score = model.score(new, truths[name])
            rows += [[name, f"{count:,}", seconds, score, model.rule_set_.size]] * (count > 1000)
    print_table(
        ["target", "rows", "seconds", "accuracy or R²", "conditions"],
        sorted(rows, key=lambda r: r[0]),
    )


def processes(most):
    for name, count in ("small.csv", 1000), ("large.csv", most):
        table, targets = generated(count, seed=0)
        table.with_columns(y=targets["three rules"]).write_csv(name)
    typica.learn(generated(500, seed=2)[0]).save("normal.typica")
    hot = pl.when(pl.col("kind0") == "a").then(pl.col("x0") + 12).otherwise("x0")
    generated(500, seed=3)[0].with_columns(x0=hot).write_csv("faulty.csv")
    small = [*TYPICA, "rules", "small.csv", "--target", "y", "-o", "m.typica"]
    jobs = {
        "rules, 1,000 rows": small,
        f"rules, {most:,} rows": [*TYPICA, "rules", "large.csv", "--target", "y"],
        f"predict, {most:,} rows": [
            *TYPICA,
            "rules",
            "large.csv",
            "--model",
            "m.typica",
            "-o",
            "p.csv",
        ],
        "check with a group of findings, 500 rows": [
            *TYPICA,
            "check",
            "normal.typica",
            "faulty.csv",
        ],
    }
    cold = whole_process(*small, env=os.environ | {"NUMBA_CACHE_DIR": "empty"})
    rows = [[name, *whole_process(*command)] for name, command in jobs.items()]
    print_table(
        ["whole process", "seconds", "peak MB"], [["first rules after install", *cold], *rows]
    )


if __name__ == "__main__":
    given = options(__doc__, rows=1_000_000)
    fits(given.rows)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        processes(given.rows)
