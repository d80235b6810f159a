"""Seeded cases for the files under `methods`. `python methods.py` makes any that is missing.

A case is a function that learns, and one that gives numbers or words from what was learned.
"""

import json
from pathlib import Path

import numpy as np

import typica
from typica import hebbian, induction, modes, oneclass, rules, similarity, storage

HERE = Path(__file__).with_name("methods")


def random():
    return np.random.default_rng(0)


ROWS = random().normal(size=(64, 3)) * [1, 2, 3]
GOOD, NEW = ROWS[:60], 2 * ROWS[60:]
LABELS = (GOOD[:, 0] > 0).astype(int)
PAIRS = GOOD.reshape(30, 2, 3)
NEW_PAIRS = NEW.reshape(2, 2, 3)
ALIKE = np.where(LABELS[::2] == LABELS[1::2], 1, -1)
TIMES = np.linspace(0, 1, 16)
WAVES = ROWS[:, :1] * np.sin(6 * TIMES) + ROWS[:, 1:2] * TIMES + random().normal(0, 0.1, (64, 16))
TEXTS = [f"Shift {i} began on time. All came in. Verdict: valve {i} is worn." for i in range(12)]
CASES = {}

DETECTORS = (
    "AutoDetector Gaussian InformationBottleneck KCenters KMeans LVQ NearestNeighbors OneClassSVM "
    "Parzen Poisson SOM SVDD Typicality"
)
for name in DETECTORS.split():
    CASES[name] = (
        lambda name=name: getattr(oneclass, name)().fit(abs(GOOD).round(name != "Poisson")),
        lambda model: [*model.score_samples(abs(NEW).round()), *model.predict(abs(NEW).round())],
    )
for name in "BCM", "Hebb", "Oja":
    CASES[name] = (
        lambda name=name: getattr(hebbian, name)().fit(GOOD),
        lambda model: [model.transform(NEW), model.partial_fit(NEW).transform(NEW)],
    )
for name in "Bilinear", "COMET", "HDSL", "ITML", "LMNN", "Mahalanobis", "TripletMetric":
    CASES[name] = (
        lambda name=name: getattr(similarity, name)().fit(GOOD, LABELS),
        lambda model: model.pair_score(NEW_PAIRS),
    )


def mixed(count):
    rng = np.random.default_rng(count)
    return {
        "x": rng.normal(size=count),
        "site": rng.choice(["a", "b"], count),
        "seen": np.datetime64("2023-01-01") + rng.integers(400, size=count),
        "note": [" ".join(rng.choice(TEXTS[0].split(), 5)) for _ in range(count)],
    }


def visits(count):
    ids = np.repeat(np.arange(count), 4)
    times = np.random.default_rng(count).uniform(0, 1, len(ids))
    return {"id": ids, "t": times, "value": ROWS[ids, 0] + ROWS[ids, 1] * times}


def peaks(count):
    places = np.random.default_rng(count).normal(0.5, 0.08, (count, 1))
    return np.exp(-(((np.linspace(0, 1, 40) - places) / 0.06) ** 2))


def requests(count):
    return np.array(
        [
            f"2025-03-01 10:{i // 60:02}:{i % 60:02} INFO request={i // 3} {what} in {i * 7 % 50} ms"
            for i, what in enumerate(["opened", "read", "closed"] * count)
        ]
    )


def checked(new):
    return lambda monitor: monitor.check(new).table["strangeness", "p_value"].head(8).to_numpy()


def surrogate():
    from typica.monitor.surrogate import Surrogate
    from typica.operators import OperatorRegressor

    regressor = OperatorRegressor(epochs=2, hidden_channels=4, n_layers=1, n_modes=4)
    return Surrogate.train(regressor, WAVES[:20], WAVES[:20].cumsum(axis=1))[0]


def table_rules():
    table = {"x": GOOD[:, 0], "site": mixed(60)["site"]}
    return rules.learn(table | {"y": (table["site"] == "a") & (table["x"] > 0)}, "y")


def letters():
    known = typica.phonetics.Dictionary()
    words = [word for word in list(known)[::400] if len(word) < 7 and word.isalpha()]
    model = typica.phonetics.LetterToSound(order=2, units=8, epochs=1)
    return model.fit(words, [known[word][0] for word in words])


def tiger():
    from typica.trials.games import make_game

    return make_game("tiger")


CASES |= {
    "DriftDetector": (
        lambda: oneclass.DriftDetector().fit(GOOD),
        lambda model: model.detect(GOOD + 9)[:2],
    ),
    "SpikeTiming": (
        lambda: hebbian.SpikeTiming().fit((GOOD > 0) * 1.0),
        lambda model: model.partial_fit((GOOD > 1) * 1.0).weights_,
    ),
    "RBFNetwork": (
        lambda: hebbian.RBFNetwork(8).fit(GOOD, GOOD[:, 0]),
        lambda model: model.predict(NEW),
    ),
    "PairClassifier": (
        lambda: similarity.PairClassifier().fit(PAIRS, ALIKE),
        lambda model: model.predict_proba(NEW_PAIRS),
    ),
    "PairRegressor": (
        lambda: similarity.PairRegressor().fit(PAIRS, abs(PAIRS[:, 0, 0] - PAIRS[:, 1, 0])),
        lambda model: model.predict(NEW_PAIRS),
    ),
    "CosineIndex": (
        lambda: similarity.CosineIndex(GOOD),
        lambda index: repr(index.query(GOOD[7], 1))[:6],
    ),
    "MinHashIndex": (
        lambda: similarity.MinHashIndex(TEXTS),
        lambda index: repr(index.query(TEXTS[7], 1))[:6],
    ),
    "Modes": (lambda: modes.Modes(2).fit(GOOD), lambda model: model.transform(NEW)),
    "FunctionalModes": (
        lambda: modes.FunctionalModes(2).fit(visits(60)),
        lambda model: model.transform(visits(3)),
    ),
    "FunctionalModes with gaps": (
        lambda: modes.FunctionalModes(2).fit(np.where(WAVES > 2, np.nan, WAVES)),
        lambda model: model.transform(WAVES[60:]),
    ),
    "LogicLearningClassifier": (
        lambda: rules.LogicLearningClassifier().fit(GOOD, LABELS),
        lambda model: model.predict_proba(NEW),
    ),
    "LogicLearningRegressor": (
        lambda: rules.LogicLearningRegressor().fit(GOOD, 3.0 * LABELS),
        lambda model: model.predict(GOOD[:8]),
    ),
    "TableRules": (
        table_rules,
        lambda model: model.predict({"x": [2, 2, -2], "site": ["a", "b", "a"]})["probability"],
    ),
    "ContextTree": (
        lambda: (tree := induction.ContextTree(depth=2), tree.update(b"abracadabra" * 3))[0],
        lambda tree: [tree.code_length(b"abracadabra")],
    ),
    "PolynomialMDL": (
        lambda: induction.PolynomialMDL().fit(GOOD[:, :1], GOOD[:, 0] ** 2 + GOOD[:, 1] / 9),
        lambda model: model.predict(NEW[:, :1]),
    ),
    "Summarizer": (
        lambda: (typica.summary.Summarizer(corpus=typica.summary.Corpus(TEXTS))).fit(
            TEXTS, [text[-16:] for text in TEXTS]
        ),
        lambda model: model.summarize("The night began. All came. Verdict: the fan is worn.", 1)[0],
    ),
    "LetterToSound": (letters, lambda model: " ".join(model.predict(["blint"])[0])),
    "AIXI": (
        lambda: typica.agents.AIXI(tiger(), depth=8, memory_mb=1).learn(60),
        lambda agent: agent.learning_curve(5),
    ),
    "Surrogate": (surrogate, lambda model: model.predict(WAVES[60:]).y[:, ::4]),
    "table by groups": (lambda: typica.learn(mixed(60), by="site"), checked(mixed(8))),
    "table with a detector": (lambda: typica.learn(GOOD, detector="svdd"), checked(NEW)),
    "table with verdicts": (
        lambda: typica.learn(GOOD).refine(["fault", "fine", "fault", None], 2 * NEW),
        checked(NEW),
    ),
    "curves with few points": (lambda: typica.learn(visits(60), "curves"), checked(visits(3))),
    "curves that shift": (lambda: typica.learn(peaks(40), "curves"), checked(peaks(4))),
    "curves with a rooted tail": (lambda: typica.learn(visits(40), "curves"), checked(visits(3))),
    "logs by session": (
        lambda: typica.learn(requests(60), "logs", session=r"request=(\d+)"),
        checked(requests(4)[:-1]),
    ),
}


def path_of(name):
    return HERE / f"{name.replace(' ', '_')}.typica"


def results(name):
    path = path_of(name)
    model = typica.agents.AIXI.load(path, tiger()) if name == "AIXI" else storage.load(path)
    found = CASES[name][1](model)
    return found if isinstance(found, str) else np.asarray(found, float).ravel().tolist()


if __name__ == "__main__":
    HERE.mkdir(exist_ok=True)
    answers = HERE / "results.json"
    known = json.loads(answers.read_text()) if answers.exists() else {}
    for name, (learn, _) in CASES.items():
        if name not in known:
            storage.save(learn(), path_of(name))
            known[name] = results(name)
            lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in known.items())
            answers.write_text("{\n" + ",\n".join(lines) + "\n}\n")
