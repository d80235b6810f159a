import gzip
import json
import math
from collections import Counter

import numpy as np
import polars as pl
import pytest

import typica
from typica.base.errors import InputError
from typica.monitor.documents import claims
from typica.monitor.documents.topics import Topics
from typica.monitor.documents.words import Vocabulary
from typica.monitor.kind import Examples

PRINTING = (
    "printer toner paper tray cartridge driver queue scanner jam duplex page spooler roller ink"
)
NETWORK = (
    "router cable switch firewall gateway packet wireless address proxy latency port modem signal"
)
BAKING = "Knead the dough with flour and butter. The dough rises, and butter browns the crust."


def tickets(count, seed=0, topic=PRINTING):
    rng = np.random.default_rng(seed)
    words = topic.split() + [
        a + b + "x" for a in ("ka", "lo", "mi", "su", "te") for b in "bdfgklmnprstvz"
    ]
    weights = 1 / np.arange(1, len(words) + 1) ** 1.3
    sentence = "The {} and its {} are with our {} on a {}."
    return [
        " ".join(
            sentence.format(*rng.choice(words, 4, p=weights / weights.sum())) for _ in range(size)
        )
        for size in rng.integers(2, 7, count)
    ]


def write_records(path, texts, key="body"):
    path.write_text(
        "".join(json.dumps({"id": f"T{i}", key: t}) + "\n" for i, t in enumerate(texts))
    )
    return path


@pytest.fixture(scope="module")
def monitor():
    return typica.learn(tickets(400) + tickets(30, topic=NETWORK))


def test_flags_what_is_off_topic_and_names_its_words(monitor):
    found = monitor.check([BAKING, *tickets(1000, 1), *tickets(75, 1, NETWORK)], 0.05).table
    assert found["reason"][0].startswith("off topic: 'butter', 'dough',")
    assert found["digest"][0] in (f"{sentence.rstrip('.')}." for sentence in BAKING.split(". "))
    assert found["p_value"][0] < 0.001
    assert 0.02 < found["flagged"][1:].mean() < 0.08
    assert found["flagged"][-75:].mean() < 0.6


def test_findings_are_tallied_by_the_words_that_they_share(monitor):
    offers = [f"Win a {prize} {prize} on our cruise." for prize in ("yacht", "diamond", "villa")]
    offers[0] = offers[0].replace("Win", "Claim")
    assert monitor.check([*offers, BAKING]).drivers == [("cruise", 3)]
    assert "What drives" not in str(monitor.check([offers[0], BAKING]))


def test_scores_match_a_plain_twin():
    rng = np.random.default_rng(0)
    words = [a + b + "x" for a in ("ka", "lo", "mi", "su") for b in "bdfgklmnprstvz"]
    good, new = ([" ".join(rng.choice(words[:n], 14)) for _ in range(30)] for n in (48, 56))
    bags = [Counter(text.split()) for text in good]
    uses = Counter(word for bag in bags for word in bag)

    def unit(bag):
        vector = {w: (1 + math.log(n)) * math.log(32 / (uses[w] + 1)) for w, n in bag.items()}
        return {word: value / math.hypot(*vector.values()) for word, value in vector.items()}

    def plain(bag):
        likeness = [sum(v * unit(other).get(w, 0) for w, v in unit(bag).items()) for other in bags]
        near = np.argsort(likeness)[-10:]
        local = [
            np.average([w in bags[i] for i in near], weights=np.take(likeness, near)) for w in bag
        ]
        chances = (np.array(local) + [(uses[w] + 0.5) / 31 for w in bag]) / 2
        return (
            np.average(-np.log(chances), weights=np.sqrt(list(bag.values()))) - 2 / len(bag) ** 0.5
        )

    vocabulary = Vocabulary("en")
    found = Topics(vocabulary.bags(good)).judge(vocabulary.bags(new)).strangeness
    np.testing.assert_allclose(found, [plain(Counter(text.split())) for text in new], rtol=1e-5)


def test_a_score_depends_on_neither_the_batch_nor_the_model_file(monitor, tmp_path):
    new = [*tickets(20, 1), BAKING]
    together = monitor.check(new).table
    monitor.save(tmp_path / "m")
    alone = typica.load(tmp_path / "m").check(new[-1:]).table
    assert alone.drop("item").equals(together[-1].drop("item"))


def test_a_folder_of_pages_from_the_command_line(typica_cli, tmp_path):
    for folder, texts in ("good", tickets(60)), ("new", [tickets(1)[0], BAKING, ""]):
        (tmp_path / folder).mkdir()
        for i, text in enumerate(texts):
            menu = "<nav>zebra giraffe lion</nav><script>var zebra</script>" * (folder == "new")
            (tmp_path / folder / f"{i}.html").write_text(f"<html>{menu}<p>{text}</p></html>")
    (tmp_path / "new" / "3.txt").write_bytes(b"%PDF-1.7")
    (tmp_path / "new" / "logo.png").write_bytes(b"\x89PNG")
    status, output, _ = typica_cli("learn", "good", "-o", "m")
    assert (status, "60 good documents (kind: documents)" in output) == (0, True)
    status, output, _ = typica_cli(
        "check", "m", "new", "-o", "out.csv", "--report", "r.html", "--fail"
    )
    found = pl.read_csv("out.csv")
    assert (status, found["flagged"].to_list()) == (1, [False, True, True, True])
    assert found["item"].to_list() == ["0.html", "1.html", "2.html", "3.txt"]
    assert "no words" in found["reason"][2]
    assert "not plain text" in found["reason"][3]
    assert "zebra" not in output
    assert "logo.png" in output
    assert "dough</mark>" in (tmp_path / "r.html").read_text()


def test_records_keep_their_ids_and_lines_and_stream_alike(tmp_path):
    monitor = typica.learn(write_records(tmp_path / "good.jsonl", tickets(100)))
    path = write_records(
        tmp_path / "new.jsonl", [tickets(1)[0], f"<b>x</b><script>1</script> {BAKING}"]
    )
    path.write_text(path.read_text() + "{broken\n")
    found = monitor.check(path).table
    assert found.select("item", "line", "flagged").rows() == [
        ("T0", 1, False),
        ("T1", 2, True),
        ("3", 3, True),
    ]
    assert "not a valid JSON" in found["reason"][2]
    streamed = monitor.stream().push(path.read_text().splitlines())
    assert [f["p_value"] for f in streamed] == found["p_value"].to_list()
    renamed = monitor.check(write_records(tmp_path / "other.jsonl", [BAKING, BAKING], "text"))
    assert renamed.flagged_count == 2
    assert "Took the text" in str(renamed)


def test_a_table_of_texts_when_asked_for():
    frame = pl.DataFrame({"nr": range(60), "body": tickets(60), "log": [BAKING * 9] * 60})
    for options in {"ignore": "LOG"}, {"type": {"body": "text"}}:
        monitor = typica.learn(frame, "documents", id="nr", **options)
        found = monitor.check(frame[5:7].with_columns(body=pl.lit(BAKING)), with_columns=True).table
        assert found.select("item", "flagged", "nr").rows() == [("5", True, 5), ("6", True, 6)]


def test_copies_count_once_and_suspects_can_be_left_out():
    texts = [" ".join(tickets(8, seed)) + f" {NETWORK}" for seed in range(80)]
    monitor = typica.learn([*texts, *texts, BAKING], drop_suspects=True)
    assert monitor.normal.good_count() <= 80
    assert [name for name, _ in monitor.normal.suspects] == ["160"]
    assert monitor.check([BAKING]).flagged_count == 1


def test_other_scripts():
    rng = np.random.default_rng(0)
    good = ["".join(rng.choice(list("水泵压力流量温度密封阀门电机"), 30)) for _ in range(40)]
    found = typica.learn(pl.Series(good)).check(pl.Series([good[0], "今天的午饭很好吃"])).table
    assert found["flagged"].to_list() == [False, True]


def test_tables_are_not_claimed(tmp_path, pumps):
    table = pumps(30).with_columns(remark=pl.Series(tickets(30)).str.head(80))
    table.write_ndjson(tmp_path / "a.jsonl")
    table.write_json(tmp_path / "a.json")
    table.write_csv(tmp_path / "a.csv")
    table.write_csv(tmp_path / "tabs.txt", separator="\t")
    np.savetxt(tmp_path / "numbers.txt", np.eye(9))
    (tmp_path / "README.md").write_text(BAKING)
    files = [path for path in tmp_path.iterdir() if path.suffix != ".md"]
    for source in table, table["site"], np.ones(9), np.ones((9, 2)), [[1, 2]], tmp_path, *files:
        assert claims(Examples(source)) is None, source
    packed = gzip.compress(write_records(tmp_path / "b", tickets(9)).read_bytes())
    (tmp_path / "b.jsonl.gz").write_bytes(packed)
    assert claims(Examples(tmp_path / "b.jsonl.gz"))


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (tickets(3), {}, "3 documents to learn from"),
        (tickets(9), {"detector": "svdd"}, "--detector does not apply"),
        (np.eye(9), {}, "no column holds text"),
        ({"body": tickets(9)}, {"id": "name"}, "no column 'name'"),
    ],
)
def test_bad_input_gets_its_cause(source, options, words):
    with pytest.raises(InputError, match=words):
        typica.learn(source, "documents", **options)
