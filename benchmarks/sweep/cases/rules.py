import csv
import pickle
from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica

C50 = """
import pandas as pd, pickle
from c50py import C5RulesClassifier
from sklearn.model_selection import cross_val_score
table = pd.read_csv("loans.csv")
late = table.pop("late")
print(cross_val_score(C5RulesClassifier(), table, late, cv=5).mean())
pickle.dump(C5RulesClassifier().fit(table, late), open("c50.pickle", "wb"))
"""
TREE = """
import pandas as pd, pickle
table, tree = pd.read_csv("new.csv"), pickle.load(open("tree.pickle", "rb"))
coded = pd.get_dummies(table.drop(columns="late"))[tree.feature_names_in_]
table.assign(prediction=tree.predict(coded)).to_csv("peer.csv", index=False)
"""


def loans(count, seed):
    """Return 10 skewed numbers and 2 categories, a class with 4% noise, and an amount."""
    rng = np.random.default_rng(seed)
    sizes = rng.lognormal(size=(10, count)).round(2)
    branch, plan = rng.zipf(1.6, count).clip(1, 20), rng.integers(4, size=count)
    table = {f"size{i}": column for i, column in enumerate(sizes)}
    table |= {"branch": np.char.add("b", branch.astype(str)), "plan": np.array(list("wxyz"))[plan]}
    risks = [(sizes[0] > 2) & (plan > 1), (sizes[1] < 0.5) & (branch == 2), sizes[2] > 4 * sizes[3]]
    late = np.where(np.any(risks, axis=0) ^ (rng.random(count) < 0.04), "late", "paid")
    return table, late, np.dot([3, -2, 1], risks) + np.log(sizes[4]) + rng.normal(0, 0.5, count)


def write_loans(path, count, seed):
    table, late, _ = loans(count, seed)
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([[*table, "late"], *zip(*table.values(), late, strict=True)])


@case(
    *("rules.LogicLearningClassifier", "rules.RuleSet", "rules.Rule", "rules.Range", "rules.Among"),
    size="1,500 rows by 12",
    peer="c50py",
    quality="accuracy",
)
def classes(scale):
    import pandas as pd

    (table, late, _), (new, truth, _) = loans(1500 * scale, scale), loans(2000, 0)
    table, new = pd.DataFrame(table), pd.DataFrame(new)

    def ours():
        from typica.rules import LogicLearningClassifier

        return LogicLearningClassifier().fit(table, late).predict(new)

    def peer():
        from c50py import C5RulesClassifier

        return C5RulesClassifier().fit(table, late).predict(new)

    return Work(ours, peer, lambda guesses: np.mean(guesses == truth))


@case(
    "rules.LogicLearningRegressor",
    size="3,000 rows by 12",
    peer="scikit-learn tree, 20 leaves",
    quality="R²",
)
def amounts(scale):
    import pandas as pd

    (table, _, loss), (new, _, truth) = loans(3000 * scale, scale), loans(2000, 0)
    table, new = pd.DataFrame(table), pd.DataFrame(new)

    def ours():
        from typica.rules import LogicLearningRegressor

        return LogicLearningRegressor().fit(table, loss).predict(new)

    def peer():
        from sklearn.tree import DecisionTreeRegressor

        tree = DecisionTreeRegressor(max_leaf_nodes=20).fit(pd.get_dummies(table), loss)
        return tree.predict(pd.get_dummies(new).reindex(columns=tree.feature_names_in_))

    return Work(ours, peer, lambda guesses: 1 - np.mean((guesses - truth) ** 2) / truth.var())


@case(
    *("typica rules", "rules.learn", "rules.TableRules"),
    doing="learning, with 5 folds",
    size="2,000 rows by 12",
    peer="pandas and c50py",
)
def learn(scale):
    write_loans("loans.csv", 2000 * scale, scale)
    ours = typica("rules loans.csv --target late -o rules.typica")
    return Work(ours, script(C50) if scale == 1 else None)


@case(
    *("typica rules", "rules.load"),
    doing="predicting",
    size="20,000 rows by 12",
    peer="pandas and a scikit-learn tree",
)
def predict(scale):
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier

    from typica import rules

    write_loans("new.csv", 20_000 * scale, scale)
    table, late, _ = loans(2000, 0)
    rules.learn(table | {"late": late}, "late", folds=0).save("rules.typica")
    tree = DecisionTreeClassifier(max_leaf_nodes=20).fit(pd.get_dummies(pd.DataFrame(table)), late)
    Path("tree.pickle").write_bytes(pickle.dumps(tree))
    return Work(typica("rules new.csv --model rules.typica -o ours.csv"), script(TREE))
