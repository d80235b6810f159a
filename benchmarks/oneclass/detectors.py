"""Every detector with its default settings on every table set: quality, false alarms and time."""

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.harness import options, print_table, timed
from benchmarks.oneclass._sets import table_sets
from typica import oneclass
from typica.oneclass.guarded.joints import DETECTORS


def measure(detector, train, test, labels):
    fitting, _ = timed(lambda: detector.fit(train), 1)
    scoring, scores = timed(lambda: -detector.score_samples(test), 1)
    flagged = detector.calibration_.p_values(scores[labels == 0]) <= 0.01
    quality = roc_auc_score(labels, scores), average_precision_score(labels, scores)
    return *quality, flagged.mean(), fitting, scoring


if __name__ == "__main__":
    sets, rows = list(table_sets(options(__doc__).data)), []
    for name, (title, settings) in {"auto": ("AutoDetector", {}), **DETECTORS}.items():
        if name not in ("poisson", "bottleneck"):  # These sets hold neither counts nor needles.
            detector = getattr(oneclass, title)(**settings)
            measure(detector, *sets[1][1:])  # Loads the compiled loops.
            numbers = np.array([measure(detector, *parts[1:]) for parts in sets])
            rows.append(
                [
                    name,
                    *numbers[:, :3].mean(axis=0),
                    numbers[:, 2].max(),
                    *numbers[:, 3:].sum(axis=0),
                ]
            )
    print_table(["detector", "AUC", "AP", "false alarms at 1%", "most", "fit s", "score s"], rows)
