import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typica
from typica.base.errors import InputError
from typica.monitor import logs
from typica.monitor.kind import Examples, Following, Lines
from typica.storage.tree import flatten, rebuild

JAVA = [
    "java.io.IOException: closed",
    "\tat a.B.c(B.java:7)",
    "Caused by: a.DiskError: full",
    "\t... 3 more",
]
PYTHON = ["Traceback (most recent call last):", '  File "a.py", line 1', "    f()", "KeyError: 'x'"]


@pytest.fixture(scope="module")
def monitor(service):
    return typica.learn(iter(service.lines(service.events(800, 0))), "logs")


@pytest.fixture(scope="module")
def keyed(service):
    return typica.learn(iter(service.lines(service.events(800, 0))), session=r"req=(\w+)")


def reasons(monitor, lines):
    table = monitor.check(iter(lines)).table.filter("flagged")
    return dict(table["line", "reason"].rows())


def test_every_style_gives_the_same_findings(service, style):
    monitor = typica.learn(iter(service.lines(service.events(500, 0), style)), "logs")
    events = service.events(200, 1)
    events[50][1:] = "ERROR", "disk controller failed"
    slow = next(i for i in range(100, 200) if "took" in events[i][2])
    events[slow][2] = "req=1x00007 query took 9.4 s"
    for event in events[500:]:
        event[0] += 100
    lines = service.lines(events, style)
    found = reasons(monitor, lines)
    assert len(monitor.normal.model.content.templates) == 4
    assert found[51].lower().startswith("new error message") and lines[50] in found[51]
    assert found[slow + 1].startswith("took 9.4 s is far above the usual 0.02 to 0.08")
    assert [line for line, why in found.items() if why.startswith("silence")] == [501]
    assert len(found) <= 6


def test_bursts_missing_messages_and_order(monitor, service):
    events = service.events(300, 2)
    burst = (
        events[:200]
        + [[events[199][0], "INFO", "req=2x00001 query took 50 ms"]] * 200
        + events[200:]
    )
    assert reasons(monitor, service.lines(burst))[400].startswith("burst: ")
    stopped = [event for event in events if event[0] < 300 or "heartbeat" not in event[2]]
    (why,) = reasons(monitor, service.lines(stopped)).values()
    assert why.startswith("'INFO heartbeat ok' comes every 60 s")
    step = next(
        i for i in range(300, 400) if "login" in events[i - 1][2] and "sent" in events[i - 2][2]
    )
    del events[step]
    assert "query took" in reasons(monitor, service.lines(events))[step + 1]


def test_a_modest_burst_is_one_finding(monitor, service):
    events = service.events(100, 2)
    events[200:200] = [[events[199][0], "INFO", "heartbeat ok"]] * 15
    assert (
        1
        <= sum(why.startswith("burst") for why in reasons(monitor, service.lines(events)).values())
        <= 3
    )


def test_a_clock_that_is_set_back_is_no_burst(monitor, service):
    events = service.events(300, 2)
    for event in events[400:]:
        event[0] -= 200
    assert not reasons(monitor, service.lines(events))


def test_healthy_logs_stay_below_the_rate(monitor, service):
    assert (
        monitor.check(iter(service.lines(service.events(3000, 3)))).table["flagged"].mean() <= 0.01
    )
    assert "false incident" in monitor.normal.trust(0.01)


def test_where_new_messages_are_common_only_grave_ones_are_flagged(service):
    def chatty(seed):
        rng, events = np.random.default_rng(seed), service.events(600, seed)
        for event in events[::10]:
            event[2] = " ".join("".join(rng.choice(list("klmnopqrst"), 6)) for _ in range(4))
        return events

    monitor, events = typica.learn(iter(service.lines(chatty(0))), "logs"), chatty(1)
    events[77][1:] = "FATAL", "cannot open the journal"
    found = reasons(monitor, service.lines(events))
    assert 78 in found and len(found) <= 0.015 * len(events)


@pytest.mark.parametrize("trace", [JAVA, PYTHON])
def test_a_stack_trace_belongs_to_its_line(monitor, service, trace):
    lines = service.lines(service.events(10, 1))
    text = "\r\n".join([*lines[:5], *trace, "", *lines[5:], "Segmentation fault"])
    table = monitor.check(iter([text])).table
    assert table["line"].to_list() == [1, 2, 3, 4, 5, *range(11, len(lines) + 7)]
    assert table.filter("flagged")["line"].to_list() == [5, len(lines) + 6]
    assert "Error'" in table["reason"][4]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", " \t\n").rstrip().encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", "\N{NO-BREAK SPACE}").encode(),
        lambda text: text.replace("INFO", "\x1b[32mINFO\x1b[0m").encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_how_a_file_was_saved_changes_nothing(monitor, service, tmp_path, saved):
    lines = service.lines(service.events(100, 0))
    (tmp_path / "a.log").write_bytes(saved("\n".join(lines) + "\n"))
    table = monitor.check(tmp_path / "a.log").table
    assert table.drop("file").equals(monitor.check(iter(lines)).table.drop("file"))
    assert not table["flagged"].any()


@given(st.lists(st.text('0123456789:.,-+/ \t[]{}"=ErorTAMPZé', max_size=40), max_size=12))
def test_any_text_can_be_checked(monitor, lines):
    table = monitor.check(iter(lines)).table
    assert table["p_value"].is_between(0, 1).all()
    assert all(lines[line - 1].strip() for line in table["line"])


def test_templates_open_for_names_but_never_for_trouble():
    lines = [f"job {word} on the primary node" for word in ("a", "bb", "ccc", "x9y", "failed")]
    table = logs.templates(
        iter([*lines, "link up", "link down", "read /a/b: 12 KB", "read /c: 1.5 MB"])
    )
    assert table["template"].to_list() == [
        *["job <*> on the primary node"] * 4,
        *("job failed on the primary node", "link up", "link down"),
        *["read <*> KB"] * 2,
    ]


def test_json_fields_count_in_any_order():
    rng = np.random.default_rng(0)
    good = [
        {"level": "info", "msg": "done", "http": {"ms": int(ms)}, "ok": True}
        for ms in rng.integers(5, 50, 300)
    ]
    new = [{"ok": True, "http": {"ms": ms}, "msg": "done", "level": "info"} for ms in (20, 7000)]
    (why,) = reasons(typica.learn(good, "logs"), new).values()
    assert (
        why.startswith("http.ms 7000 is far above the usual 5 to 49") and json.dumps(new[1]) in why
    )


def test_sessions_by_key(keyed, service):
    events = [e for e in service.events(100, 1) if not e[2].startswith("req=1x00020 query")]
    events.insert(90, [events[89][0], "ERROR", "req=1x00029 payment refused"])
    findings = keyed.check(iter(service.lines(events)))
    found = dict(findings.table.filter("flagged")["item", "reason"].rows())
    assert len(findings) == 100 and "No key was found in" in repr(findings)
    assert "query took <*> ms' is missing" in found["1x00020"]
    assert found["1x00029"].startswith("line 91: new ERROR message")
    assert len(found) <= 4


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize("model", ["monitor", "keyed"])
def test_a_stream_agrees_with_a_check_across_restarts(request, service, model, size):
    monitor, events = request.getfixturevalue(model), service.events(110 if size > 1 else 20, 1)
    events[30][1] = "ERROR"
    lines = service.lines(events)
    lines[12:12] = JAVA
    found, follower = [], monitor.normal.follow(Following())
    for start in range(0, len(lines), size):
        found += follower.take_lines(Lines(lines[start : start + size], None, start + 1))
        state, follower = rebuild(*flatten(follower.state())), monitor.normal.follow(Following())
        follower.restore(state)
    early = len(found)
    found += follower.idle(1000)
    assert sorted(found, key=lambda f: f["line"]) == monitor.check(iter(lines)).table.to_dicts()
    assert early > len(found) / 3 and not follower.finish()


@pytest.mark.parametrize("session", [(), ("--session", r"req=(\w+)")])
def test_the_commands(typica_cli, service, tmp_path, session):
    (tmp_path / "good.log").write_text("\n".join(service.lines(service.events(200, 0))))
    events = service.events(50, 1)
    events[20][1:] = "ERROR", "req=1x00006 <script>alert(1)</script> \x07failed"
    (tmp_path / "new.log").write_text("\n".join(service.lines(events)))
    (tmp_path / "empty.log").touch()
    assert "kind: logs" in typica_cli("learn", "good.log", "-o", "m", *session)[1]
    status, out, _ = typica_cli("check", "m", "new.log", "--report", "r.html", "--fail")
    assert status == 1 and "new ERROR message" in out and "\x07" not in out
    assert "<script>alert" not in (tmp_path / "r.html").read_text()
    assert typica_cli("show", "m", "--report", "s.html")[0] == 0
    assert typica_cli("check", "m", "empty.log")[1].startswith("0 of 0")
    assert "at least 10" in typica_cli("learn", "empty.log", "-o", "n", *session)[2]


@pytest.mark.parametrize(("pattern", "words"), [("(", "not a regular"), ("zzz", "in no line")])
def test_a_bad_pattern_is_named(service, pattern, words):
    with pytest.raises(InputError, match=words):
        typica.learn(iter(service.lines(service.events(20, 0))), session=pattern)


def test_logs_are_claimed_and_tables_are_not(service, tmp_path):
    def claimed(name, lines):
        (tmp_path / name).write_text("\n".join(lines))
        return logs.claims(Examples(tmp_path / name)) is not None

    events = service.events(9, 0)
    assert all(claimed("a.txt", service.lines(events, s)) for s in ("plain", "syslog", "json"))
    assert claimed("app.LOG.1", ["x"])
    assert not claimed("a.txt", ["time level value", *["2024-01-01 10:00:00 INFO 3.5"] * 9])
    assert not claimed("a.jsonl", ['{"time": "10:00:00", "level": 3}'] * 9)
