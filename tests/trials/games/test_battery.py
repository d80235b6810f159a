import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

from typica.base.errors import InputError
from typica.trials import GameBattery
from typica.trials.games import Results
from typica.trials.games.levels import LEVELS, level_of, standing
from typica.trials.games.results import estimate


class AlwaysFirst:
    def __init__(self, briefing):
        pass

    def act(self, observation):
        return 0

    def observe(self, observation, reward, ended):
        pass


def test_ranks_aixi_above_q_learning_above_random():
    battery = GameBattery(["maze", "cheese"], sampled=0, cycles=3000, repeats=6)
    results = battery.run()
    aixi, learner, random = map(results.overall, ["aixi", "q-learning", "random"])
    assert aixi.low > learner.high and learner.low > random.high
    assert abs(random.mean) < 0.06
    assert results.lead("aixi", "random").mean == pytest.approx(aixi.mean - random.mean)
    assert results.level("aixi") is None and "No level is given" in str(results)


def test_pairing_cancels_a_player_that_ignores_rewards():
    results = GameBattery([], sampled=12, cycles=50).run(["random", AlwaysFirst])
    assert results.overall("random") == results.overall("AlwaysFirst") == (0, 0, 0)
    assert results.table["reward"].abs().max() > 0.4


def test_interval_matches_welch():
    rng = np.random.default_rng(0)
    one, other = rng.normal(size=4), rng.normal(1, 3, size=9)
    peer = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    assert estimate([(1, one), (-1, other)])[1:] == pytest.approx(tuple(peer))
    assert estimate([(1, [0.5])]) == (0.5, -np.inf, np.inf)


@pytest.mark.parametrize("name", ["CartPole-v1", "Blackjack-v1", "Pendulum-v1"])
def test_any_gymnasium_game_can_be_named(name):
    results = GameBattery([name], sampled=0, cycles=400, repeats=1).run()
    assert all(run.episodic and run.par > run.chance for run in results.runs)
    if name == "CartPole-v1":  # Random play keeps the pole up for about 22 steps.
        assert results.runs[0].chance == pytest.approx(22, abs=1.5)


@pytest.mark.parametrize(
    ("result", "people", "level"),
    [
        (-1, 10, "below emerging"),
        (2.5, 10, "emerging"),
        (5.5, 10, "competent"),
        (1000, 3, "competent"),
        (1000, 9, "expert"),
        (1000, 99, "virtuoso"),
        (999, 1000, "virtuoso"),
        (1000, 100, "superhuman"),
    ],
)
def test_levels_need_enough_people(result, people, level):
    assert LEVELS[standing("task", result, range(people)).level] == level
    assert LEVELS[standing("task", -result, [-p for p in range(people)], -1).level] == level


def test_general_level_needs_most_tasks():
    good, skipped = standing("a", 99, range(9)), standing("b", None, range(9))
    assert level_of([good] * 4) == ("expert", None)
    assert level_of([good] * 4 + [skipped]) == ("expert", "expert")
    assert level_of([good] * 3 + [skipped] * 2) == ("expert", "below emerging")
    assert level_of([skipped]) is None


class Chat:
    model = "parrot"

    def __init__(self, answer):
        self.answer, self.questions = answer, []

    def complete(self, messages):
        self.questions.append(messages[0]["content"])
        return self.answer


@pytest.mark.parametrize("answer", ["1", "Of the 3 moves I take **1**.", "Listen."])
def test_chat_model_plays(answer):
    chat = Chat(answer)
    (run,) = GameBattery(["Tiger"], sampled=0, repeats=1).run([chat], chat_cycles=10).runs
    assert (run.player, run.reward, run.unreadable, len(chat.questions)) == ("parrot", -1, 0, 10)
    assert chat.questions[-1].count("You played listen and got -1.") == 9


def test_unreadable_answers_are_reported():
    results = GameBattery(["tiger"], sampled=0, repeats=1).run([Chat("No idea.")])
    assert "100% of parrot's answers named no move" in str(results)


OUTSIDE = (
    "Task;Player;Kind;Score;Better\nCoffee;<b>arm</b>;Agent;3,5;lower\n"
    + "".join(f"coffee;p{i};person;{4 + i},5;\n" for i in range(9))
    + "Shelf;p1;person;80;\n"
)


def test_command_records_and_reports(typica_cli, tmp_path):
    (tmp_path / "outside.csv").write_text(OUTSIDE)
    common = [
        "trial",
        "games",
        "--game",
        "maze",
        "--sampled",
        2,
        "--cycles",
        100,
        "--records",
        "r.db",
    ]
    assert typica_cli(*common, "--agent", "random", "--seed", 5)[0] == 0
    status, first, _ = typica_cli(*common, "--autonomy", "Tool", "-o", "runs.csv")
    assert status == 0 and "tool" in first and "Nothing here is a general intelligence" in first
    assert len(pl.read_csv("runs.csv")) == 3 * (4 + 2 * 2)
    assert typica_cli("trial", "games", "report", "r.db", "--export", "all.jsonl")[1] == first
    lines = (tmp_path / "all.jsonl").read_text().splitlines()
    assert len(lines) == 4 * 8 and json.loads(lines[0])["player"] == "random"
    more = ["--outside", "outside.csv", "--report", "r.html"]
    assert "expert" in typica_cli("trial", "games", "report", "r.db", *more)[1]
    html = (tmp_path / "r.html").read_text()
    assert html.count("<svg") == 2 and "<b>arm" not in html and "&lt;b&gt;arm" in html
    coffee, shelf = Results.read(None, "outside.csv").standings("<b>arm</b>")
    assert (coffee.percentile, coffee.median, shelf.result) == (90, 8.5, None)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--game", "tigre"], "Did you mean 'tiger'"),
        (["--agent", "aixy"], "Did you mean 'aixi'"),
        (["--agent", "json:nothing"], "cannot be loaded"),
        (["--agent", "aixi", "--agent", "AIXI"], "its own name"),
        (["--cycles", "0"], "cycles must be"),
        (["--autonomy", "boss"], "autonomy levels"),
        (["--model", "m"], "--endpoint"),
        (["--outside", "bad.csv"], "line 3"),
        (["--outside", "bad.csv", "-o", "bad.csv"], "also an input"),
        (["--records", "bad.csv"], "records"),
        (["report"], "Give a records file"),
    ],
)
def test_bad_input_is_named(typica_cli, tmp_path, arguments, words):
    (tmp_path / "bad.csv").write_text("task,player,kind,score\na,b,person,1\na,c,person,good\n")
    status, _, notes = typica_cli("trial", "games", *arguments)
    assert status == 2 and words in notes


def test_illegal_move_is_named():
    class Wild(AlwaysFirst):
        def act(self, observation):
            return 7

    with pytest.raises(InputError, match="moves are 0 to 1"):
        GameBattery(["maze"], sampled=0).run([Wild])


def test_an_interrupted_entry_leaves_the_finished_one_in_the_report(tmp_path):
    battery, records = GameBattery(["tiger", "maze"], cycles=20, repeats=2), tmp_path / "games.db"
    finished, started = battery.run({"mine": AlwaysFirst}, records=records).runs, []

    def interrupted(briefing):
        if started:
            raise KeyboardInterrupt
        started.append(briefing)
        return AlwaysFirst(briefing)

    with pytest.raises(KeyboardInterrupt):
        battery.run({"mine": interrupted}, records=records)
    assert Results.read(records).runs == finished
