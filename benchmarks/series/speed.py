"""`check` beside PyOD's KNN on windows, and `watch` beside river's HalfSpaceTrees."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from pyod.models.knn import KNN
from river import anomaly
from scipy.signal import lfilter

import typica
from benchmarks.harness import TYPICA, options, print_table, timed, whole_process

GOOD_ROWS, WINDOW = 10_000, 10

PEER = """
import csv, json, sys
from river import anomaly
trees = anomaly.HalfSpaceTrees(seed=0)
for row in csv.DictReader(sys.stdin):
    item, x = row.pop("time"), {name: float(cell) for name, cell in row.items()}
    score = trees.score_one(x)
    trees.learn_one(x)
    print(json.dumps({"item": item, "score": score}), flush=True)
"""


def plant(count):
    """Eight channels between 0 and 1 from three hidden loads, with a fault every 20,000 rows."""
    rng = np.random.default_rng(0)
    loads = lfilter([0.3], [1, -0.95], rng.normal(size=(3, count))).T
    values = 0.5 + loads @ rng.normal(0, 0.04, (3, 8)) + rng.normal(0, 0.01, (count, 8))
    values[np.arange(count) % 20_000 >= 19_800, 3] += 0.1
    times = np.datetime64("2024-01-01", "ms") + np.arange(count) * 1000
    return pl.DataFrame({"time": times} | {f"s{i}": values[:, i].round(5) for i in range(8)})


def windows(rows):
    return sliding_window_view(rows[:, 1:].to_numpy(), WINDOW, axis=0).reshape(-1, 8 * WINDOW)


def line_by_line(command, header, lines):
    """Return rows a second when each line waits for the answer to the last."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdin.write(header)
        for number, line in enumerate(lines):
            if number == 100:
                start = time.perf_counter()
            run.stdin.write(line)
            run.stdin.flush()
            run.stdout.readline()
        seconds = time.perf_counter() - start
        run.stdin.close()
    return (len(lines) - 100) / seconds


def main(count):
    rows = plant(GOOD_ROWS + count)
    good, new = rows[:GOOD_ROWS], rows[GOOD_ROWS:]
    learning, monitor = timed(lambda: typica.learn(good), 2)
    monitor.save("m.typica")
    new.write_csv("new.csv", datetime_format="%F %T")
    ours = timed(lambda: monitor.check(new), 2)[0]
    knn = KNN().fit(windows(good))
    theirs = 10 * timed(lambda: knn.decision_function(windows(new[: count // 10])), 1)[0]
    print_table(
        [f"{count:,} rows by 8 channels", "seconds", "peak MB"],
        [
            [f"learn {GOOD_ROWS:,} rows, in memory", learning, ""],
            ["learn all rows, in memory", timed(lambda: typica.learn(new), 1)[0], ""],
            ["check, in memory", ours, ""],
            [
                f"PyOD KNN, in memory, from a tenth of the rows ({theirs / ours:.0f}x as long)",
                theirs,
                "",
            ],
            ["check, command", *whole_process(*TYPICA, "check", "m.typica", "new.csv")],
            [
                "watch, command",
                *whole_process(*TYPICA, "watch", "m.typica", "new.csv", "--once", "--all"),
            ],
        ],
    )

    records = new[:20_000].to_dicts()
    readings = new[:20_000, 1:].to_dicts()

    def pushing():
        stream = monitor.stream()
        for record in records:
            stream.push(record)

    def growing():
        trees = anomaly.HalfSpaceTrees(seed=0)
        for reading in readings:
            trees.score_one(reading)
            trees.learn_one(reading)

    header, *lines = (
        new[:20_000].write_csv(datetime_format="%F %T").encode().splitlines(keepends=True)
    )
    watch = [*TYPICA, "watch", "m.typica", "-", "--all"]
    pairs = {
        "Python, a dict at a time": [
            len(records) / timed(work, 2)[0] for work in (pushing, growing)
        ],
        "pipe, each line awaited": [
            line_by_line(command, header, lines)
            for command in (watch, [sys.executable, "-c", PEER])
        ],
    }
    print_table(
        ["rows a second", "typica", "HalfSpaceTrees", "ratio"],
        [[name, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.1f}x"] for name, (a, b) in pairs.items()],
    )
    table = typica.learn(good[:, 1:], "table").stream()
    seconds = timed(lambda: [table.push(reading) for reading in readings[:2000]], 2)[0]
    print_table(
        ["for comparison", "rows a second"],
        [
            ["pipe, each line echoed by cat", f"{line_by_line(['cat'], b'', lines):,.0f}"],
            ["Python, a dict at a time to a table's model", f"{2000 / seconds:,.0f}"],
        ],
    )


if __name__ == "__main__":
    given = options(__doc__, rows=1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(given.rows)
