"""Whatever a file holds, and however full the disk is: a result or one message, and nothing lost."""

import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typica
from typica import InputError
from typica.storage.records import Records, stored_records
from typica.trials import GameBattery, ImitationGame, TranscriptTest
from typica.trials.games import Results
from typica.trials.imitation import ImitationResults
from typica.trials.transcripts import TranscriptResults
from typica.trials.transcripts.reading import read, tidied
from typica.trials.visual import VisualTuringTest, read_scenes
from typica.trials.visual.answers import PURPOSE, recorded
from typica.trials.visual.replay import Replay

STORED = Path(__file__).parents[1] / "stored"
ODD = st.sampled_from([None, True, -1, 0, 10**400, 1e308, float("nan"), "", "x", [], [0, 9], {}])
BOX = {"type": "dog", "box": [1, 2, 30, 40], "attributes": {"wet": True}}
SCENES = [
    {"id": 1, "width": 99, "height": 99, "objects": [BOX, BOX],
     "relations": [{"name": "by", "objects": [0, 1], "ordered": False}]},
    {"images": [{"id": 5, "width": 99, "height": 99}], "categories": [{"id": 1, "name": "dog"}],
     "annotations": [{"image_id": 5, "category_id": 1, "bbox": [1, 2, 3, 4], "iscrowd": 0}]},
]  # fmt: skip


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bad") / "file.csv"


def spoiled(tree, draw):
    """Replace one branch of a JSON tree."""
    if not isinstance(tree, dict | list) or not tree or draw(st.integers(0, 5)) == 5:
        return draw(ODD)
    tree = tree.copy()
    key = draw(st.sampled_from(list(tree) if isinstance(tree, dict) else range(len(tree))))
    tree[key] = spoiled(tree[key], draw)
    return tree


def text_of(*pieces):
    return st.lists(st.sampled_from([*pieces, "\n", "\r", " ", '"', "\0", "é"]), max_size=25).map(
        "".join
    )


@pytest.mark.filterwarnings("error")
@given(st.data())
def test_scenes(path, data):
    path.write_text(json.dumps(spoiled(data.draw(st.sampled_from(SCENES)), data.draw)))
    with suppress(InputError):
        assert np.isfinite(Replay(read_scenes(path)).boxes).all()


@given(text_of("\nQ: ", "\nA: ", "\nBo:", "[10:02] ", "**", ":", "    | ", "\x1b[0m", "i", "."))
def test_transcripts(path, text):
    path.write_text(text)
    with suppress(InputError):
        assert all(tidied(question) and tidied(answer) for question, answer in read(str(path)))


@given(
    text_of("\ntea,al,person,1,", "\ntea,bot,agent,2,", "e308", "lower", "higher", ",", "-", "9")
)
def test_outside_results(path, text):
    path.write_text("task,player,kind,score,better" + text)
    with suppress(InputError):
        assert "Against people" in str(Results.read(None, path))


@pytest.fixture(scope="module")
def monitor():
    return typica.load(STORED / "table.typica")


@given(text_of("\n0,fault,", "\n1,FINE,", "\n7,unsure,", ",", "2", "'", "=", "new.csv"))
def test_tables_of_verdicts(path, monitor, text):
    path.write_text("item,verdict,line" + text)
    with suppress(InputError):
        refined = monitor.refine(path, {"x": [9.0, 0.0], "y": [0.0, 5.0], "site": ["a", "b"]})
        assert refined.normal is not monitor.normal


def test_no_verdict_or_result_is_left_out(path, monitor):
    path.write_text("item,verdict\n" + "0,fault\n" * 9 + "1,fine,x,y,z\n")
    with pytest.raises(InputError, match="line 11.*Mend"):
        monitor.refine(path, {"x": [9.0, 0.0], "y": [0.0, 5.0], "site": ["a", "b"]})
    path.write_text("task,player,kind,score\n" + "tea,al,person,1\n" * 9 + "tea,bo,person,2,5,x\n")
    with pytest.raises(InputError, match="line 11.*Mend"):
        Results.read(None, path)


def answers(path):
    with stored_records(path, PURPOSE) as records:
        return str(VisualTuringTest.score({"yes": lambda *_: True}, recorded(records)))


READERS = {
    "imitation.trial": lambda path: str(ImitationResults(path)),
    "table.verdicts": lambda path: str(typica.load(STORED / "table.typica").refine(path)),
    "trials/transcripts.trial": lambda path: str(TranscriptResults(path)),
    "trials/games.runs": lambda path: str(Results.read(path)),
    "trials/visual.answers": answers,
}


@pytest.mark.parametrize("name", READERS)
def test_damaged_records(name, path, rounds=40):
    whole, chance, refused = (STORED / name).read_bytes(), random.Random(0), 0
    used = [place for place, byte in enumerate(whole) if byte]
    for _ in range(rounds):
        damaged = bytearray(whole)
        damaged[chance.choice(used)] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        try:
            READERS[name](path)
        except InputError:
            refused += 1
    assert refused


def test_an_edited_record_is_named(tmp_path):
    path = shutil.copy(STORED / "imitation.trial", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE records SET body = '{}' WHERE topic = 'answer'")
    for open_it in ImitationResults, lambda path: ImitationGame("eliza", path, beat=0):
        with pytest.raises(InputError, match="imitation.trial: a record is damaged"):
            open_it(path)


def test_scenes_need_their_own_ids(path):
    again = SCENES[0] | {"id": 1.0, "width": "99"}
    path.write_text(f"{json.dumps(SCENES[0])}\r{json.dumps(again)}")
    with pytest.raises(InputError, match="2 scenes to ask about have the id '1'"):
        VisualTuringTest(read_scenes(path) * 25).ask_all(read_scenes(path))


def test_a_full_disk_leaves_no_new_records(tmp_path, full_disk):
    with full_disk(), pytest.raises(InputError, match="disk has room"):
        Records(tmp_path / "new", "games")
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_leaves_no_new_records(tmp_path, monkeypatch):
    def interrupted():
        yield "CREATE TABLE about (purpose)"
        raise KeyboardInterrupt

    monkeypatch.setattr("typica.storage.records._SCHEMA", interrupted())
    with pytest.raises(KeyboardInterrupt):
        Records(tmp_path / "new", "games")
    assert list(tmp_path.iterdir()) == []


def test_a_trial_goes_on_after_a_full_disk(tmp_path, full_disk):
    with ImitationGame("eliza", tmp_path / "t", beat=0) as trial:
        trial.join("judge 1"), trial.join("person 1")
        with full_disk():
            with pytest.raises(InputError, match="disk has room"):
                trial.ask("judge 1", "lost")
            trial.close()
    with ImitationGame("eliza", tmp_path / "t", beat=0) as trial:
        assert trial.ask("judge 1", "kept")["chats"]["A"] == [["kept", None]]
    assert [file.name for file in tmp_path.iterdir()] == ["t"]


def test_a_full_disk_leaves_no_half_written_output(tmp_path, full_disk):
    judged = TranscriptResults(STORED / "trials/transcripts.trial")
    played = Results.read(STORED / "trials/games.runs")
    seen = VisualTuringTest.score({}, {})
    for write in judged.export, judged.report, played.save, played.report, seen.report:
        write(tmp_path / "out.jsonl")
        before = (tmp_path / "out.jsonl").read_bytes()
        with full_disk(), pytest.raises(InputError, match="cannot be written"):
            write(tmp_path / "out.jsonl")
        assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_numpy_numbers_are_stored_as_numbers(tmp_path):
    GameBattery(["maze"], sampled=0, cycles=np.int64(20)).run("random", records=tmp_path / "g")
    assert Results.read(tmp_path / "g").table["cycles"][0] == 20
    talks = [[("Well?", "Yes.")]]
    with TranscriptTest(talks, {"bot": talks}, tmp_path / "t", judges=np.int64(1)) as test:
        test.decide("judge 1", 1, "A", dict.fromkeys(test.qualities, np.array([4, 4])), "\ud83d")
        test.results().report(tmp_path / "t.html")
        assert test.results().comparisons[0].means == (4, 4)
