from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica

LINES, KEY = "30,000 lines", r"job=(\w+)"
MESSAGES = [
    "INFO scheduler job={job} queued by {user} at priority {small}",
    "DEBUG pool job={job} took a worker on 10.2.{small}.{byte}:8443 after {byte} ms",
    "INFO store job={job} fetched /data/{user}/part-{big}.bin, {big} bytes",
    "INFO runner job={job} finished with status 0 in {small}.{byte} s",
]
DRAIN = """
from drain3 import TemplateMiner
from drain3.file_persistence import FilePersistence
from drain3.template_miner_config import TemplateMinerConfig
"""
PEER_LEARNS = f"""{DRAIN}
miner = TemplateMiner(config=TemplateMinerConfig())
for line in open("good.log"):
    miner.add_log_message(line[20:])
miner.persistence_handler = FilePersistence("p")
miner.save_state("")
"""
PEER_CHECKS = f"""{DRAIN}
miner = TemplateMiner(FilePersistence("p"), TemplateMinerConfig())
with open("f.csv", "w") as findings:
    for number, line in enumerate(open("new.log")):
        findings.write(f"{{number}},{{miner.match(line[20:]) is None}}\\n")
"""


def service(count, seed=0):
    """Jobs of four steps each, two lines a second."""
    rng, start = np.random.default_rng(seed), np.datetime64("2025-05-01T00:00:00")
    users = rng.choice(["ada", "boris", "chen", "dana", "emre", "farah"], count).tolist()
    numbers = rng.integers([10, 256, 10**6], size=(count, 3)).tolist()
    times = (start + np.arange(count) // 2).astype(str).tolist()
    return [
        f"{time} " + MESSAGES[i % 4].format(job=f"j{i // 4:07}", user=user, small=a, byte=b, big=c)
        for i, (time, user, (a, b, c)) in enumerate(zip(times, users, numbers, strict=True))
    ]


def write(path, count, seed=0):
    Path(path).write_text("\n".join(service(count, seed)) + "\n")


def miner():
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    return TemplateMiner(config=TemplateMinerConfig())


def counts_by_key(path, drain):
    """Each job's count of each of drain3's templates."""
    import re
    from collections import Counter, defaultdict

    jobs, key = defaultdict(Counter), re.compile(KEY)
    for line in Path(path).read_text().splitlines():
        jobs[key.search(line)[1]][drain.add_log_message(line[20:])["cluster_id"]] += 1
    return list(jobs.values())


def distances(good, new):
    """The nearest neighbour among the distinct good counts."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.neighbors import NearestNeighbors

    counts = DictVectorizer(sparse=False).fit_transform(good + new)
    nearest = NearestNeighbors(n_neighbors=1).fit(np.unique(counts[: len(good)], axis=0))
    return nearest.kneighbors(counts[len(good) :])[0][:, 0]


@case(
    "typica.learn",
    "typica.Monitor",
    doing="on logs",
    size=f"10,000 good, then {LINES}",
    peer="drain3, parsing only",
)
def lines(scale):
    write("good.log", 10_000 * scale)
    write("new.log", 30_000 * scale, 1)

    def ours():
        import typica

        return typica.learn("good.log").check("new.log").table

    def peer():
        drain = miner()
        for line in Path("good.log").read_text().splitlines():
            drain.add_log_message(line[20:])
        return [drain.match(line[20:]) for line in Path("new.log").read_text().splitlines()]

    return Work(ours, peer)


@case(
    "typica.learn",
    "typica.Monitor",
    doing="on a log's sessions",
    size="5,000 good, then 15,000 lines",
    peer="drain3, nearest counts",
)
def keyed(scale):
    write("good.log", 5000 * scale)
    write("new.log", 15_000 * scale, 1)

    def ours():
        import typica

        return typica.learn("good.log", session=KEY).check("new.log").table

    def peer():
        drain = miner()
        return distances(counts_by_key("good.log", drain), counts_by_key("new.log", drain))

    return Work(ours, peer)


@case(
    "typica.learn",
    "typica.Monitor",
    doing="on sessions",
    size="2,000 good, then 10,000",
    peer="scikit-learn, nearest counts",
    quality="AUC",
)
def sessions(scale):
    from sklearn.metrics import roc_auc_score

    rng, count = np.random.default_rng(0), 2000 * scale
    visits = [
        ["open", *["get", "put"] * a, *["scan"] * b, "sync", "close"]
        for a, b in rng.integers(1, 6, (6 * count, 2)).tolist()
    ]
    faulty = np.arange(5 * count) % 50 == 0
    for number, place in enumerate(count + np.flatnonzero(faulty)):  # Skipped or swapped steps.
        visits[place][-2:] = ["close", "sync"][: 1 + number % 2]
    for name, part in ("good.txt", visits[:count]), ("new.txt", visits[count:]):
        Path(name).write_text("\n".join(map(" ".join, part)))

    def ours():
        import typica

        return typica.learn("good.txt", "sessions").check("new.txt").table["strangeness"]

    def peer():
        from collections import Counter

        texts = (Path(name).read_text().splitlines() for name in ("good.txt", "new.txt"))
        return distances(*([Counter(line.split()) for line in text] for text in texts))

    return Work(ours, peer, lambda scores: roc_auc_score(faulty, scores))


@case("typica learn", doing="on logs", size=LINES, peer="drain3, parsing only")
def learn(scale):
    write("good.log", 30_000 * scale)
    return Work(typica("learn good.log -o m"), script(PEER_LEARNS))


@case("typica check", doing="on logs", size=LINES, peer="drain3, parsing only")
def check(scale):
    import typica as package

    write("good.log", 10_000)
    write("new.log", 30_000 * scale, 1)
    package.learn("good.log").save("m")
    exec(PEER_LEARNS, {})
    return Work(typica("check m new.log -o f.csv"), script(PEER_CHECKS))
