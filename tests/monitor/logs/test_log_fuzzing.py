import json
import random

import pytest

import typica
from typica.monitor import logs
from typica.monitor.logs import keys

PIECES = [
    *("2024-01-01 10:00:00", "23:59:60.5", "Feb 29", "31/Dec/9999:00:00:00", "0000-00-00T1:2:3"),
    *("1700000000", "081109 203615", " PM", "+14:00", "-9999", "Z", "INFO", "error", "failed"),
    *("took", "9", "0.5", "-3", "1e9", "9" * 400, "ms", "KB", "req=a", "req=b", "user_id", "eth0"),
    *(
        "FF:F2:9F",
        "/a/b",
        "./",
        "..",
        ".",
        ":",
        "[",
        "]",
        "(",
        "=",
        "<*>",
        "<?>",
        "↳",
        "é",
        "\ud800",
    ),
    *(
        "\0",
        "\r",
        "\x1b[",
        "\x1b[0m",
        "\x85",
        "\t",
        "\n",
        "\n\t",
        "\nCaused by: ",
        "KeyError",
        "\n}",
    ),
    *("\nTraceback (", "{", "{}", '{"a":' * 40),
]


def line(chance):
    def text():
        pieces = chance.choices(PIECES, k=chance.randrange(9))
        return "".join(piece + chance.choice(["", " ", " "]) for piece in pieces)

    if chance.random() < 0.15:
        values = [text(), "²²", 30, 1e308, None, [1], {text(): text()}]
        names = chance.sample(["ts", "level", "msg", text()], chance.randrange(5))
        return json.dumps({name: chance.choice(values) for name in names})
    return chance.choice(["", f"2024-01-01 10:00:{chance.randrange(60):02}"]) + text()


def survives(seed):
    """Learn from one heap of pieces and check another, whole and as a stream."""
    chance = random.Random(seed)
    usual, new = ([line(chance) for _ in range(count)] for count in (chance.randrange(1, 30), 30))
    how = chance.choice([{"kind": "logs"}, {"kind": "sessions"}, {"session": r"req=\w|\d+"}])
    try:
        monitor = typica.learn(iter(chance.choices(usual, k=120) + new[:9]), **how)
        findings = monitor.check(iter(new), with_columns=True)
    except typica.InputError:
        return False
    assert findings.table["p_value"].is_between(0, 1, "right").all()
    assert findings.table["strangeness"].is_finite().all()
    assert repr(monitor) and repr(findings)
    stream = monitor.stream()
    found = stream.push(new[:11]) + stream.push(new[11:]) + stream.finish()
    json.dumps(found, allow_nan=False)
    return True


def test_any_text_gives_findings_or_one_message():
    assert sum(map(survives, range(40))) > 20


@pytest.mark.parametrize("piece", ["a", "7", "1 ", "a ", ".", "1:", "[1]", "\x1b[1", " ", "é/"])
def test_a_very_long_line_is_one_item(piece):
    text = "2024-01-01 10:00:00 INFO x " + piece * 500_000
    assert len(logs.templates(iter([text, text]))) == 2


def test_many_digits_do_not_change_a_number():
    monitor = typica.learn((f"load is 0.{10 + i * 7 % 80}" for i in range(300)), "logs")
    new = [f"load is 0.{'5' * digits}" for digits in (2, 40, 400)]
    assert not monitor.check(iter(new)).table["flagged"].any()


def test_a_pattern_that_backtracks_is_stopped(monkeypatch):
    monkeypatch.setattr(keys, "_PATIENCE", 0.05)
    monitor = typica.learn(
        (f"got a{i // 2}! ok" for i in range(40)), session=r"((?:\w|\w\w)+)!(?= )"
    )
    lines = ["got a1! ok", "a" * 20_000 + "!!"]
    with pytest.raises(typica.InputError, match=r"line 2: --session .* takes over a second"):
        monitor.check(iter(lines))
    stream = monitor.stream()
    assert [finding["item"] for finding in stream.push(lines) + stream.finish()] == ["a1"]


@pytest.mark.parametrize("kind", ["logs", "sessions"])
def test_a_stream_of_lines_refuses_what_is_none(kind):
    stream = typica.learn(iter(["a b c"] * 20), kind).stream()
    with pytest.raises(typica.InputError, match="not a float"):
        stream.push(2.5)
