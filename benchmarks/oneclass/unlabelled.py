"""PUClassifier beside pulearn, around the same classifier.

Of each set's test rows, two thirds train, with 30% of their normal rows labelled as positives.
The classes count as separate where the same classifier, given all labels, reaches an AUC of 0.99.
"""

import numpy as np
from pulearn import ElkanotoPuClassifier, WeightedElkanotoPuClassifier
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.harness import options, print_table, timed
from benchmarks.oneclass._sets import table_sets
from typica.oneclass import PUClassifier

INNER = {
    "logistic": LogisticRegression(max_iter=1000),
    "forest": RandomForestClassifier(30, min_samples_leaf=5, random_state=0),
}


def compare(inner, rows, labels):
    rng = np.random.default_rng(0)
    # At most three normal rows for each anomaly, so that the share is worth estimating.
    good, bad = np.flatnonzero(labels == 0), np.flatnonzero(labels == 1)
    kept = rng.permutation(np.r_[good[: 3 * len(bad)], bad])[:2400]
    cut, rows, positive = 2 * len(kept) // 3, rows[kept], labels[kept] == 0
    train, marked = rows[:cut], (positive[:cut] & (rng.random(cut) < 0.3)).astype(int)
    models = [
        ElkanotoPuClassifier(clone(inner), hold_out_ratio=0.2, random_state=0),
        WeightedElkanotoPuClassifier(
            clone(inner), marked.sum(), cut - marked.sum(), 0.2, random_state=0
        ),
        PUClassifier(inner),
        PUClassifier(inner, method="spy-em"),
    ]
    seconds = [timed(lambda model=model: model.fit(train, marked), 1)[0] for model in models]
    models.append(clone(inner).fit(train, positive[:cut]))
    aucs = [roc_auc_score(positive[cut:], m.predict_proba(rows[cut:])[:, 1]) for m in models]
    shares = np.array([min(marked.mean() / models[0].c, 1), models[2].class_share_])
    return [*aucs, *(shares - positive[:cut].mean()), *seconds]


if __name__ == "__main__":
    sets = [parts for parts in table_sets(options(__doc__).data) if parts[3].sum() >= 100]
    methods = ["pulearn", "pulearn weighted", "elkan-noto", "spy-em"]
    columns = [*methods, "all labels", "pulearn share error", "share error"]
    for title, inner in INNER.items():
        numbers = np.array([compare(inner, test, labels) for _, _, test, labels in sets])
        rows = [[parts[0], *row[:7]] for parts, row in zip(sets, numbers, strict=True)]
        errors = np.abs(numbers[numbers[:, 4] >= 0.99, 5:7])
        rows.append(
            ["mean AUC; mean error where separate", *numbers[:, :5].mean(0), *errors.mean(0)]
        )
        print_table([title, *columns], rows)
        print(f"share within 0.05 on {(errors <= 0.05).sum(axis=0)} of {len(errors)} separate sets")
        print(
            "seconds:",
            dict(zip(methods, numbers[:, 7:].sum(axis=0).round(2).tolist(), strict=True)),
            "\n",
        )
