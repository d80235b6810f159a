import json
import random
import threading
import time
from types import SimpleNamespace

import pytest
from scipy import stats

from typica import InputError
from typica.trials import ImitationGame
from typica.trials.imitation import ImitationResults, pacing

J, P = "judge 1", "person 1"


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


class Counting:
    count = 0

    def reply(self, text):
        self.count += 1
        return f"beep {self.count}"


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def start(trial):
    trial.join(P)
    assert trial.join(J)["phase"] == "chat"


def machine_has_answered(trial, count):
    until(lambda: sum(record.who != P for record in trial.records.read("answer")) >= count)


def test_the_judge_sees_nothing_until_both_answers_come_on_the_beat(tmp_path):
    clock = Clock()
    with ImitationGame(Counting, tmp_path / "t", clock=clock) as trial:
        start(trial)
        before = trial.ask(J, {"A": "to a", "B": "to b"})
        machine_has_answered(trial, 1)
        assert trial.view(J) == before
        assert "beep" not in str(trial.view(P))
        clock.now += 13
        trial.answer(P, " hello\n there ")
        assert trial.view(J) == before | {"seconds": 287}
        with pytest.raises(InputError, match="at least one answer"):
            trial.decide(J, "A", 50)
        clock.now += 7
        answers = {chat[0][1]: side for side, chat in trial.view(J)["chats"].items()}
        assert answers.keys() == {"hello there", "beep 1"}
        with pytest.raises(InputError):
            trial.decide(P, "A", 50)
        assert trial.decide(J, answers["beep 1"], 70, "=1+1")["right"] == [False]
        assert trial.finished.is_set() and not trial.all_told()
        assert trial.view(P)["phase"] == "done" and trial.all_told()
        trial.results().export(tmp_path / "games.jsonl")
    row = json.loads((tmp_path / "games.jsonl").read_text())
    assert (row["fooled"], row["reason"], row["sides"][answers["beep 1"]]) == (
        True,
        "=1+1",
        "machine",
    )


@pytest.mark.parametrize("parties", [2, 3])
def test_sides_are_random_and_a_judge_who_knows_is_always_right(tmp_path, parties):
    with ImitationGame(Counting, tmp_path / "t", parties=parties, games=30, beat=0) as trial:
        openings, choices = set(), []
        for _ in range(30):
            start(trial)
            opening = trial.ask(J, "hi")
            openings.add(json.dumps({**opening, "game": 0, "verdicts": 0, "seconds": 0}))
            if trial.view(P)["phase"] == "chat":
                trial.answer(P, "me")
            until(lambda: trial.view(J)["chats"]["A"][0][1])
            person = trial.view(J)["chats"]["A"][0][1] == "me"
            choices.append([["B", "A"], ["machine", "person"]][parties == 2][person])
            trial.decide(J, choices[-1], 100)
        score = trial.results().scores["counting"]
    assert (len(openings), len(set(choices)), score.wins, score.games) == (1, 2, 0, 30)


def test_two_parties_start_only_when_a_person_is_there(tmp_path):
    clock = Clock()
    ImitationGame("parry", tmp_path / "t").close()  # A design may change until someone plays.
    with ImitationGame("eliza", tmp_path / "t", parties=2, clock=clock) as trial:
        trial.join(P)
        clock.now += 600
        assert trial.join(J)["phase"] == "waiting"
        trial.view(P)
        assert trial.view(J)["phase"] == "chat"


def test_a_lone_machine_waits_as_people_do():
    chance, text = random.Random(0), "x" * 40
    people = [chance.lognormvariate(3, 0.6) for _ in range(500)]
    observed = [pacing.slowness(text, wait) for wait in people]
    machine = [pacing.persons_wait(text, observed, chance) for _ in range(500)]
    holds = ([pacing.hold([text], wait, 10) for wait in waits] for waits in (people, machine))
    assert stats.mannwhitneyu(*holds).pvalue > 0.05
    assert pacing.hold(["x" * 300, "ok"], 1, 10) == 40
    assert pacing.tidied("One two three. " * 30).endswith("three.")


def test_a_restart_loses_neither_words_nor_time(tmp_path):
    clock, gate = Clock(), threading.Event()

    class Stuck(Counting):
        def reply(self, text):
            return gate.wait(20) if text == "two" else super().reply(text)

    with ImitationGame({"m": lambda: Stuck()}, tmp_path / "t", beat=0, clock=clock) as trial:
        start(trial)
        trial.ask(J, "one", turn=0)
        trial.ask(J, "one", turn=0)
        trial.answer(P, "first", turn=0)
        machine_has_answered(trial, 1)
        trial.ask(J, "two")
        clock.now += 100
    gate.set()
    clock.now += 5000
    with ImitationGame({"m": lambda: Counting()}, tmp_path / "t", beat=0, clock=clock) as trial:
        trial.answer(P, "second")
        machine_has_answered(trial, 2)
        view = trial.view(J)
    assert view["seconds"] == 200
    assert sorted([a for _, a in chat] for chat in view["chats"].values()) == [
        ["beep 1", "beep 2"],
        ["first", "second"],
    ]
    with pytest.raises(InputError, match="other settings for minutes, beat and machines"):
        ImitationGame("eliza", tmp_path / "t", minutes=1)


def test_failed_and_empty_games_do_not_count(tmp_path):
    clock = Clock()
    with ImitationGame(
        lambda: SimpleNamespace(reply=lambda _: 1 / 0), tmp_path / "t", clock=clock
    ) as trial:
        start(trial)
        trial.ask(J, "hi")
        until(lambda: trial.view(J).get("void"))
        start(trial)
        clock.now += 301
        assert trial.view(J) == {
            "seat": J,
            "game": 2,
            "verdicts": 0,
            "of": 1,
            "phase": "ready",
            "void": True,
        }
    results = ImitationResults(tmp_path / "t")
    assert results.scores == {}
    assert "division by zero" in str(results) and "clock ran out" in str(results)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["elisa"],
        ["eliza", "--parties", 4],
        ["eliza", "--margin", 10],
        ["--results"],
        ["eliza", "--export", "x.csv"],
    ],
)
def test_bad_usage_makes_no_file(typica_cli, tmp_path, arguments):
    status, _, notes = typica_cli("trial", "imitation", *arguments)
    assert (status, len(notes.splitlines()), list(tmp_path.iterdir())) == (2, 1, [])
