import numpy as np
import pytest

import typica
from typica.monitor.kind import Following, Lines
from typica.monitor.sessions.model import Sequences


def sessions(count, seed):
    rng = np.random.default_rng(seed)
    return [
        [
            "open",
            "lock",
            *rng.choice(["read", "write"], rng.integers(1, 9)).tolist(),
            "unlock",
            "close",
        ]
        for _ in range(count)
    ]


@pytest.fixture(scope="module")
def monitor():
    return typica.learn(sessions(1000, 0), "sessions")


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ("open lock read crash unlock close", "no good session has event 'crash'"),
        ("open lock read write close", "event 'unlock' is missing"),
        ("open lock lock lock read unlock close", "event 'lock' occurs 3 times (not 1)"),
        ("open read lock unlock close", "comes after event"),
    ],
)
def test_faults_are_flagged_with_their_reason(monitor, events, words):
    assert words in monitor.check([events.split()]).table["reason"][0]


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_the_rate_holds_although_scores_tie(monitor, rate):
    table = monitor.check(sessions(5000, 1), rate).table
    assert table["strangeness"].n_unique() < 500
    assert table["flagged"].mean() <= rate * 1.5


def test_files_names_and_streams(typica_cli, tmp_path):
    (tmp_path / "good.txt").write_text("\n".join(map(" ".join, sessions(300, 0))))
    lines = ["job1: open,lock,read,unlock,close", "", "open lock"]
    (tmp_path / "new.txt").write_bytes("\r\n".join(lines).encode())
    assert typica_cli("learn", "good.txt", "--kind", "sessions", "-o", "m")[0] == 0
    assert typica_cli("check", "m", "new.txt", "--report", "r.html")[0] == 0
    model = typica.load("m")
    table = model.check("new.txt").table
    assert table["item", "line", "flagged"].rows() == [("job1", 1, False), ("3", 3, True)]
    assert (
        model.normal.follow(Following()).take_lines(Lines(lines, "new.txt", 1)) == table.to_dicts()
    )
    (tmp_path / "few.txt").write_text("1 2\n")
    assert "at least 10" in typica_cli("learn", "few.txt", "--kind", "sessions", "-o", "n")[2]


def test_distinct_sessions_stand_for_all():
    rng = np.random.default_rng(0)
    lists = [tuple(rng.integers(-1, 3, rng.integers(1, 5))) for _ in range(500)]
    distinct, which = Sequences(np.concatenate(lists), np.array(list(map(len, lists)))).distinct()
    kept = [tuple(events) for events in np.split(distinct.events, distinct.starts()[1:])]
    assert kept == list(dict.fromkeys(lists)) and [kept[place] for place in which] == lists
