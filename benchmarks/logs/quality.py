"""Grouping of raw lines against drain3, and detection on HDFS blocks and on BGL."""

import re

import numpy as np
import polars as pl
from drain3.drain import Drain

import typica
from benchmarks.harness import options, print_table
from typica.monitor.logs import templates


def grouping_accuracy(groups, truth):
    """The share of lines whose group holds exactly the lines of their true event."""
    frame, size = pl.DataFrame({"group": groups, "truth": truth}), pl.len().over("group", "truth")
    right = (size == pl.len().over("group")) & (size == pl.len().over("truth"))
    return frame.select(right.mean()).item()


def detection(flagged, faulty):
    hits = (flagged & faulty).sum()
    return [2 * hits / (flagged.sum() + faulty.sum()), hits / faulty.sum(), flagged[~faulty].mean()]


def main():
    home, rows = options(__doc__).data / "logs", []
    for folder in sorted((home / "raw").iterdir()):
        lines = (folder / "lines.log").read_text().splitlines()
        masked, drain = [re.sub(r"\S*\d\S*", "<*>", line) for line in lines], Drain()
        groups = [
            templates(folder / "lines.log")["template_id"],
            [drain.add_log_message(line)[0].cluster_id for line in masked],
            [" ".join(line.replace("<*>", "").split()) for line in masked],
        ]
        truth = pl.read_csv(folder / "events.csv")["event_id"]
        rows.append([folder.name, *(grouping_accuracy(group, truth) for group in groups)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(["grouping", "typica", "drain3, digits masked", "words without digits"], rows)

    blocks, bgl, rows = home / "hdfs_blocks", home / "raw" / "BGL", []
    monitor = typica.learn(blocks / "train.txt", "sessions")
    faulty = pl.read_csv(blocks / "labels.csv")["anomaly"].to_numpy() > 0
    for rate in (0.001, 0.01):
        flagged = monitor.check(blocks / "test.txt", rate).table["flagged"].to_numpy()
        rows.append(["hdfs_blocks", rate, *detection(flagged, faulty)])
    lines = np.array((bgl / "lines.log").read_text().splitlines())
    faulty = pl.read_csv(bgl / "labels.csv")["anomaly"].to_numpy() > 0
    monitor = typica.learn(lines[:500][~faulty[:500]], "logs")
    for rate in (0.01, 0.05):
        flagged = monitor.check(lines[500:], rate).table["flagged"].to_numpy()
        rows.append(["BGL", rate, *detection(flagged, faulty[500:])])
    print_table(["detection", "wish", "F1", "recall", "false alarms"], rows)


if __name__ == "__main__":
    main()
