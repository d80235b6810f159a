import json
import sqlite3
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from typica import InputError
from typica.report import Text
from typica.storage.records import Records
from typica.web import Choice, Deck, Field, Server, desk_routes

MARKUP = '<img src=x onerror="document.title=1">'


class Fruit(Deck):
    title = f"Fruit {MARKUP}"
    choices = (Choice("ripe", "Ripe", "r"), Choice("green", "Green", "g"))

    def items(self, who):
        return ["a", "b", "c"]

    def show(self, who, item):
        return [Text(f"{item} for {who} {MARKUP}")]

    def ending(self, who):
        return [Text("No more.")]

    def facts(self, who, item):
        return {"secret": item * 9}


@pytest.fixture
def desk(tmp_path):
    deck = Fruit()
    with (
        Records(tmp_path / "fruit.db", "fruit") as records,
        Server(desk_routes(deck, records)) as server,
        httpx.Client(base_url=server.link("ann"), trust_env=False) as ann,
    ):
        yield SimpleNamespace(deck=deck, records=records, server=server, ann=ann)


def said(records):
    return [(record.who, record.item, record.body["choice"]) for record in records.read()]


def test_guards_refuse_and_record_nothing(desk):
    ann, port, answer = desk.ann, desk.server.port, {"item": "a", "choice": "ripe"}
    assert ann.base_url.host == "127.0.0.1"
    for path in "/", "/card", "/" + "0" * 32 + "/card", "/%ff/":
        assert ann.get(f"http://127.0.0.1:{port}{path}").status_code == 403
    for headers in (
        {"Host": "other.invalid"},
        {"Host": f"localhost.other.invalid:{port}"},
        {"Origin": "http://other.invalid"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
    ):
        assert ann.post("verdict", json=answer, headers=headers).status_code == 403
    assert ann.post("verdict", json=answer | {"pad": "x" * 300_000}).status_code == 413
    assert ann.post("verdict", content=iter([json.dumps(answer).encode()])).status_code == 411
    assert ann.post("verdict", json={"item": "a"}).status_code == 422
    assert ann.post("verdict", json=answer | {"choice": "blue"}).status_code == 400
    assert ann.post("verdict", json=answer | {"item": "z"}).status_code == 400
    assert said(desk.records) == []
    assert ann.get("card", headers={"Host": "localhost:9000"}).status_code == 200
    assert ann.get(str(ann.base_url).rstrip("/"), follow_redirects=True).status_code == 200


def test_roles_keep_their_own_verdicts_and_facts_stay_hidden(desk):
    bob = desk.server.link("bob")
    reply = desk.ann.post("verdict", json={"item": "a", "choice": "ripe"})
    assert reply.json()["item"] == "b"
    assert "aaaaaaaaa" not in desk.ann.get("card?position=0").text
    assert desk.records.read()[0].body["secret"] == "aaaaaaaaa"
    assert "a for bob" in desk.ann.get(bob + "card").json()["html"]
    assert desk.ann.post(bob + "undo").status_code == 400


def test_final_verdicts_and_fields(desk):
    desk.deck.revisable, desk.deck.fields = False, [Field("sure", "How sure", (1, 5))]
    answer = {"item": "a", "choice": "ripe"}
    assert "from 1 to 5" in desk.ann.post("verdict", json=answer | {"fields": {"sure": 9}}).text
    for choice in "ripe", "green":
        desk.ann.post("verdict", json=answer | {"choice": choice, "fields": {"sure": 2}})
    assert desk.ann.post("undo").status_code == 400
    assert said(desk.records) == [("ann", "a", "ripe")]


def test_keyboard_undo_and_reload_in_a_browser(desk, browser):
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(str(desk.ann.base_url))
    page.get_by_text(f"a for ann {MARKUP}").wait_for()
    for key in "r", "r", "z", "g", "ArrowLeft", "ArrowLeft", "g":
        page.keyboard.press(key)
    page.get_by_text("Ripe: 0 · Green: 2").wait_for()  # Only the last key gives this tally.
    page.get_by_text("c for ann").wait_for()
    page.reload()
    page.get_by_text("c for ann").wait_for()
    assert said(desk.records) == [
        ("ann", "a", "ripe"),
        ("ann", "b", "green"),
        ("ann", "a", "green"),
    ]
    assert (page.title(), page.locator("img").count(), errors) == (Fruit.title, 0, [])


def test_a_taken_port_is_one_message(desk):
    with pytest.raises(InputError, match="Cannot listen"):
        Server(port=desk.server.port)


def test_records_survive_a_kill(tmp_path):
    script = (
        "import os, sys; from typica.storage.records import Records\n"
        "Records(sys.argv[1], 'fruit').add('verdict', 'a', {'choice': 'ripe'})\n"
        "os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "r.db"]).returncode
    with Records(tmp_path / "r.db", "fruit", create=False) as records:
        assert said(records) == [("", "a", "ripe")]


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "text").write_text("pressure\n2.5\n" * 20)
    for name in "trial", "newer":
        Records(tmp_path / name, name).close()
    for name, statement in ("newer", "PRAGMA user_version = 99"), ("other", "CREATE TABLE t (a)"):
        database = sqlite3.connect(tmp_path / name)
        database.execute(statement)
        database.close()
    causes = {
        "text": "not a database",
        "trial": "no fruit",
        "other": "no fruit",
        "newer": "Upgrade",
    }
    for name, cause in causes.items():
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            Records(tmp_path / name, "fruit")
        assert (tmp_path / name).read_bytes() == before
