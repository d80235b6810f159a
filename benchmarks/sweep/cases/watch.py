import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep.cases.logs import miner, service
from benchmarks.sweep.cases.series import GOOD, boiler, write

TREES = "river HalfSpaceTrees"
PEER = """
import csv, json
from river import anomaly
trees = anomaly.HalfSpaceTrees(limits=dict.fromkeys("t1 t2 p q rpm".split(), (-8, 8)), seed=0)
for row in csv.DictReader(open("new.csv")):
    item, x = row.pop("time"), {name: float(cell) for name, cell in row.items()}
    if (score := trees.score_one(x)) > 0.95:
        print(json.dumps({"item": item, "score": score}), flush=True)
    trees.learn_one(x)
"""


def pushing(monitor, items):
    def work():
        stream = monitor.stream()
        return [found["strangeness"] for item in items for found in stream.push(item)]

    return work


def one_by_one(good, new, faulty):
    """Both sides learn from `good` beforehand, and then score each row of `new` alone."""
    from river.anomaly import HalfSpaceTrees
    from sklearn.metrics import roc_auc_score

    import typica

    known, readings = (rows.drop("time", strict=False) for rows in (good, new))
    trees = HalfSpaceTrees(limits={c.name: (c.min(), c.max()) for c in known}, seed=0)
    for reading in known.tail(1000).to_dicts():
        trees.learn_one(reading)
    readings = readings.to_dicts()
    return Work(
        pushing(typica.learn(good), new.to_dicts()),
        lambda: [trees.score_one(reading) for reading in readings],
        lambda scores: roc_auc_score(faulty, scores),
    )


@case("typica watch", size="20,000 rows by 5", peer=TREES)
def command(scale):
    import typica as package

    rows = boiler(20_000 * scale, GOOD)[0]
    package.learn(rows[:GOOD]).save("m")
    write(rows[GOOD:], "new.csv")
    return Work(typica("watch m new.csv --once"), script(PEER))


@case(
    "typica.Monitor",
    doing="stream of a series",
    size="3,000 single rows",
    peer=TREES,
    quality="AUC",
)
def series(scale):
    rows, faulty = boiler(3000 * scale, GOOD)
    return one_by_one(rows[:GOOD], rows[GOOD:], faulty)


@case(
    "typica.Monitor", doing="stream of a table", size="300 single rows", peer=TREES, quality="AUC"
)
def table(scale):
    import polars as pl

    rng, count = np.random.default_rng(0), 300 * scale
    values = rng.normal(size=(3000 + count, 3)) @ rng.normal(size=(3, 6))
    values += rng.normal(0, 0.2, values.shape)
    faulty = np.arange(count) % 50 == 0
    values[3000:][faulty, 1] += 2
    rows = pl.DataFrame(values, list("abcdef"))
    return one_by_one(rows[:3000], rows[3000:], faulty)


@case(
    "typica.Monitor", doing="stream of a log", size="300 single lines", peer="drain3, parsing only"
)
def log(scale):
    import typica

    good, new, drain = service(4000), service(300 * scale, 1), miner()
    for line in good:
        drain.add_log_message(line[20:])
    return Work(
        pushing(typica.learn(iter(good), "logs"), new),
        lambda: [drain.match(line[20:]) for line in new],
    )
