"""Accuracy, size and fit time on public tables, beside c50py and wittgenstein's RIPPER."""

import time
import warnings

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.harness import options, print_table
from typica.rules import LogicLearningClassifier, LogicLearningRegressor


def fit_c50(table, target):
    from c50py import C5RulesClassifier

    return C5RulesClassifier().fit(table, target).predict


def fit_ripper(table, target):
    """RIPPER knows two classes and no gaps: fill them, and learn the rarest class first."""
    from wittgenstein import RIPPER

    fills = dict.fromkeys(table, "missing") | table.median(numeric_only=True).to_dict()
    texts = dict.fromkeys(table.select_dtypes(exclude="number"), object)
    table, models = table.fillna(fills).astype(texts), []
    *rare, default = pd.Series(target).value_counts(ascending=True).index
    for name in rare:
        models.append(RIPPER(random_state=0))
        models[-1].fit(table, target == name, pos_class=True)
        table, target = table[target != name], target[target != name]

    def predict(new):
        fired = [np.array(model.predict(new.fillna(fills).astype(texts))) for model in models]
        return np.select(fired, rare, default)

    return predict


def timed_fit(fit, table, target):
    start = time.perf_counter()
    return fit(table, target), 1000 * (time.perf_counter() - start)


def measure(path, seed, peers):
    """Return the means over the folds: score, rules, conditions, ms; then each peer's score and ms."""
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    table, target = frame.iloc[:, :-1], frame.iloc[:, -1].to_numpy()
    is_number = path.stem.startswith("reg_")
    fit = (LogicLearningRegressor if is_number else LogicLearningClassifier)().fit
    fit(table[:100], target[:100])  # Loading the compiled loops is no part of a fit.
    folds = (KFold if is_number else StratifiedKFold)(5, shuffle=True, random_state=seed)
    rows = []
    for train, test in folds.split(table, target):
        model, took = timed_fit(fit, table.iloc[train], target[train])
        score = model.score(table.iloc[test], target[test])
        rows.append([score, len(model.rules_), model.rule_set_.size, took])
        for peer in peers:
            predict, took = timed_fit(peer, table.iloc[train], target[train])
            rows[-1] += [np.mean(predict(table.iloc[test]) == target[test]), took]
    return np.mean(rows, axis=0)


def main(folder, shuffles, skip_peers):
    recorded = pd.read_csv(folder / "peers.csv").set_index(["peer", "dataset"])
    paths = sorted(set(folder.glob("*.csv")) - {folder / "peers.csv"})
    numbers = [path for path in paths if path.stem.startswith("reg_")]
    classes = [path for path in paths if path not in numbers]
    peers = {} if skip_peers else {"c50py": fit_c50, "RIPPER": fit_ripper}
    if peers:
        import c50py  # noqa: F401
        import wittgenstein  # noqa: F401

    found = np.array([measure(path, 0, peers.values()) for path in classes])
    columns = ["accuracy", "rules", "conditions", "ms"]
    columns += [f"{name} {what}" for name in peers for what in ("accuracy", "ms")]
    means = [(np.mean if "accuracy" in c else gmean)(found[:, i]) for i, c in enumerate(columns)]
    rows = [[path.stem, *row] for path, row in zip(classes, found, strict=True)]
    print_table(["table", *columns], [*rows, ["mean (geometric but for accuracy)", *means]])
    for name in peers:
        ratios = found[:, columns.index(f"{name} ms")] / found[:, 3]
        print(
            f"{gmean(ratios):.1f}x as fast as {name}, from {min(ratios):.1f}x to {max(ratios):.1f}x"
        )
    print(f"c50py's recorded conditions: {gmean(recorded.loc['c50_rules', 'conditions']):.1f}\n")

    rows = [
        [path.stem, *measure(path, 0, ()), recorded.loc[("cart_pruned", path.stem), "score"]]
        for path in numbers
    ]
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    print_table(["table", "R²", "rules", "conditions", "ms", "pruned CART R², recorded"], rows)

    rows = []
    for seed in range(10, 10 + shuffles):
        found = np.array([measure(path, seed, ()) for path in classes])
        score = np.mean([measure(path, seed, ())[0] for path in numbers])
        rows.append([seed, found[:, 0].mean(), gmean(found[:, 2]), score])
    if rows:
        print_table(["other folds: seed", "accuracy", "conditions", "R²"], rows)


if __name__ == "__main__":
    given = options(__doc__, shuffles=4, skip_peers=False)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(given.data / "rules", given.shuffles, given.skip_peers)
