import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect

from typica.trials import ImitationGame, TranscriptTest
from typica.web import Server
from typica.web.imitation import serving

MARKUP = '<img src=x onerror="document.title=1">'

expect.set_options(timeout=20_000)


@contextmanager
def command(folder, seats, *arguments):
    """Run `typica trial` and yield the process and its links."""
    words = [sys.executable, "-m", "typica", "trial", *arguments]
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, [process.stdout.readline().split()[-1] for _ in range(seats)]
        finally:
            process.kill()


def test_a_game_outlives_a_reload_a_dropped_connection_and_a_restart(browser, tmp_path):
    arguments = "imitation", "parry", "--beat", "0", "--report", "r.html", "--export", "g.jsonl"
    judge, person = browser.new_page(), browser.new_page()
    with command(tmp_path, 2, *arguments) as (process, links):
        for page, link in zip((judge, person), links, strict=True):
            page.goto(link)
            page.click("#join")
        judge.fill("#text-A", "How old are you?")
        judge.press("#text-A", "Enter")
        expect(person.locator(".log")).to_have_text("How old are you?")
        person.fill("#text-judge", MARKUP)
        person.reload()
        expect(person.locator("#send")).to_be_enabled()
        expect(person.locator("#text-judge")).to_have_value(MARKUP)
        process.send_signal(signal.SIGKILL)
        process.wait()
    # The banner moves the button, so a click that raced with it could miss.
    expect(person.locator("#trouble")).to_contain_text("keeps trying")
    person.click("#send")
    expect(person.locator("#status")).to_have_text("Sending…")
    with command(tmp_path, 2, *arguments) as (process, again):
        assert again == links
        expect(judge.locator("#chats")).to_contain_text(MARKUP)
        judge.reload()
        expect(judge.locator("#chats")).to_contain_text("Thirty-one.")
        side = judge.locator("section", has_text=MARKUP).get_attribute("data-side")
        judge.click("#early")
        judge.click(f"[data-choice={side}]")
        judge.fill("#confidence", "80")
        judge.fill("#reason", MARKUP)
        judge.screenshot(path=tmp_path / "judge.png", full_page=True)
        judge.click("#decide")
        expect(judge.locator("#tally")).to_have_text("You were right in 1 of 1.")
        expect(person.locator("#headline")).to_contain_text("Thank you")
        assert "undecided, which is no pass" in process.stdout.read()
    export = (tmp_path / "g.jsonl").read_text()
    row = json.loads(export)
    assert (row["fooled"], row["confidence"], row["reason"], len(row["messages"])) == (
        False,
        80,
        MARKUP,
        2,
    )
    assert links[0].split("/")[-2] not in export + (tmp_path / "r.html").read_text()
    judge.goto((tmp_path / "r.html").as_uri())
    expect(judge.locator("body")).to_contain_text(MARKUP)
    assert judge.title() == "Three-party Turing test"
    with TranscriptTest(games=tmp_path / "imitation.trial", records=tmp_path / "t") as test:
        assert "Thirty-one." in str(test.pair("judge 1", 1))


def test_a_link_works_from_the_first_moment_of_a_restart(tmp_path, monkeypatch):
    start, answers = Server.__enter__, []

    def called_at_once(server):
        start(server)
        answers.append(httpx.get(links["person 1"] + "view", trust_env=False).status_code)
        return server

    with ImitationGame("eliza", tmp_path / "t") as trial:
        with serving(trial) as (_, links):
            monkeypatch.setattr(Server, "__enter__", called_at_once)
        with serving(trial):
            assert answers == [200]


def test_fifty_games_at_once_keep_apart(tmp_path):
    with (
        ImitationGame("eliza", tmp_path / "t", judges=50, beat=0) as trial,
        serving(trial) as (_, links),
        httpx.Client(trust_env=False, timeout=60) as client,
        ThreadPoolExecutor(20) as pool,
    ):

        def everyone(seats, path, body=lambda seat: {}):
            return list(
                pool.map(lambda s: client.post(links[s] + path, json=body(s)).json(), seats)
            )

        def echo(person):
            heard = client.get(links[person] + "view").json()["chats"]["judge"][0][0]
            return {"game": 1, "turn": 0, "texts": {"judge": f"you said {heard}"}}

        def verdict(judge):
            while not (chats := client.get(links[judge] + "view").json()["chats"])["A"][0][1]:
                pass
            [side] = [side for side in chats if chats[side][0][1] == f"you said {judge}"]
            return {"game": 1, "choice": side, "confidence": 90}

        everyone(links, "join")
        everyone(trial.judges, "say", lambda j: {"game": 1, "turn": 0, "texts": {"A": j, "B": j}})
        everyone(trial.people, "say", echo)
        stolen = {"game": 1, "choice": "A", "confidence": 1}
        assert client.post(links["person 1"] + "verdict", json=stolen).status_code == 400
        everyone(trial.judges, "verdict", verdict)
        score = trial.results().scores["eliza"]
    assert (score.games, score.wins, score.finding) == (50, 0, "told apart")


def test_judges_read_blinded_transcripts(browser, tmp_path):
    for folder, speaker, answer in (
        ("wards", "Zebedee", f"so tired {MARKUP}"),
        ("bot7", "Robo", "BEEP BEEP"),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "secret.txt").write_text(
            f"[10:02] Dr Q: hello?\n{speaker}: {answer}\n"
        )
    with command(tmp_path, 1, "transcripts", "wards", "bot7", "--export", "v.jsonl") as (
        process,
        links,
    ):
        page = browser.new_page()
        page.goto(links[0])
        expect(page.locator("#card")).to_contain_text(f"So tired {MARKUP}")
        traffic = page.content() + page.request.get(links[0] + "card").text()
        assert not re.search(
            "wards|bot7|Zebedee|Robo|secret|10:02|BEEP", traffic.replace("towards", "")
        )
        text = page.inner_text("#card")
        side = "A" if text.index("Beep") < text.index("So tired") else "B"
        for field in page.locator("input[type=number]").all():
            field.fill("4")
        page.screenshot(path=tmp_path / "pair.png", full_page=True)
        page.click(f"[data-choice={side}]")
        expect(page.locator("#card")).to_contain_text("Thank you")
        assert "bot7" in process.stdout.read()
    row = json.loads((tmp_path / "v.jsonl").read_text())
    assert (row["fooled"], row["sides"][side]["ratings"]) == (
        False,
        {"paranoia": 4, "coherence": 4},
    )
