"""What 30 verdicts on the top findings, simulated from the labels, do for the unseen rows."""

import numpy as np
from sklearn.metrics import average_precision_score

import typica
from benchmarks.harness import options, print_table, timed


def review(path, count):
    train, test, labels = (np.load(path)[part] for part in ("train", "test", "y"))
    monitor = typica.learn(train)
    before = monitor.check(test).table
    top, unseen = np.split(np.argsort(-before["strangeness"].to_numpy(), kind="stable"), [count])
    seconds, refined = timed(lambda: monitor.refine(labels[top] == 1, test[top]), 1)
    found, truth = [before[unseen], refined.check(test[unseen]).table], labels[unseen] == 1
    precision = [
        average_precision_score(truth, f["strangeness"]) if truth.any() else np.nan for f in found
    ]
    alarms = [100 * f["flagged"].to_numpy()[~truth].mean() for f in found]
    return [path.stem, len(train), int(labels[top].sum()), *precision, *alarms, seconds]


if __name__ == "__main__":
    given = options(__doc__, verdicts=30)
    rows = [review(path, given.verdicts) for path in sorted((given.data / "tables").glob("*.npz"))]
    columns = ["set", "good rows", "faults", "AP", "refined AP", "false alarms %", "refined %", "s"]
    print_table(columns, rows)
    numbers = np.array([row[1:] for row in rows])
    before, after = 1 - np.nanmean(numbers[:, 2:4], axis=0)
    large = numbers[numbers[:, 0] >= 1000, 5]
    print(f"mean of 1 - AP: {before:.3f} to {after:.3f}, a cut of {1 - after / before:.1%}")
    print(f"false alarms, refined: mean {numbers[:, 5].mean():.2f}%")
    print(f"with 1,000+ good rows: mean {large.mean():.2f}%, most {large.max():.2f}%")
