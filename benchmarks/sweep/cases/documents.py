import importlib
from pathlib import Path

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._texts import grouped, sentences

PEER = "scikit-learn tf-idf neighbours"
READ = """
import pickle, sys
from pathlib import Path
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors
def read(folder):
    return [path.read_text() for path in sorted(Path(folder).iterdir())]
"""
LEARN = f"""{READ}
words = TfidfVectorizer(stop_words="english", sublinear_tf=True)
index = NearestNeighbors(n_neighbors=10, metric="cosine").fit(words.fit_transform(read("good")))
limit = np.quantile(index.kneighbors()[0].mean(axis=1), 0.99)
Path("peer.pickle").write_bytes(pickle.dumps((words, index, limit)))
"""
CHECK = f"""{READ}
words, index, limit = pickle.loads(Path("peer.pickle").read_bytes())
scores = index.kneighbors(words.transform(read("new")))[0].mean(axis=1)
np.savetxt("peer.csv", np.c_[scores, scores > limit], delimiter=",")
"""


def texts(scale):
    """Return good texts and new ones, of which the last 2% are on another topic."""
    good, like = (grouped(sentences(n * 6 * scale, seed), 6) for seed, n in enumerate((500, 490)))
    return good, like + grouped(sentences(60 * scale, 2, topic=3), 6)


def write_folders(scale):
    for folder, own in zip(("good", "new"), texts(scale), strict=True):
        Path(folder).mkdir()
        for number, text in enumerate(own):
            Path(folder, f"{number}.txt").write_text(text)


@case(
    "learn",
    doing="on documents",
    size="500 and 500 texts of 100 words",
    peer=PEER,
    quality="AUC",
)
def python(scale):
    good, new = texts(scale)

    def ours():
        import typica

        return typica.learn(good).check(new).table["strangeness"].to_numpy()

    def peer():
        from benchmarks.monitor.documents import peer_scores

        return peer_scores(good, new)

    return Work(ours, peer, lambda s: (s[490 * scale :, None] > s[: 490 * scale]).mean())


@case("typica learn", doing="on documents", size="500 files of 100 words", peer=PEER)
def learn(scale):
    write_folders(scale)
    return Work(typica("learn good -o texts.typica"), script(LEARN))


@case("typica check", doing="on documents", size="500 files of 100 words", peer=PEER)
def check(scale):
    write_folders(scale)
    importlib.import_module("typica").learn("good").save("texts.typica")
    exec(LEARN, {})
    return Work(typica("check texts.typica new -o findings.csv"), script(CHECK))
