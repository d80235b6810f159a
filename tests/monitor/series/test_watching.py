import json
import shutil
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import typica
from typica.io.tail import MOST_LINE_BYTES
from typica.monitor import watching
from typica.monitor.table.following import TableFollower

RESULTS = ["line", "flagged", "p_value", "reason"]


def picked(findings, names=RESULTS):
    return [tuple(finding[name] for name in names) for finding in findings]


def checked(monitor, new, names=RESULTS):
    return monitor.check(new).table.select(names).rows()


@pytest.fixture
def lines(faulty):
    return faulty.write_csv().splitlines(keepends=True)


@pytest.fixture
def model(learned, tmp_path):
    typica.Monitor(learned[0].normal, 0.01).save(tmp_path / "m.typica")
    return tmp_path / "m.typica"


SPELLINGS = {
    "plain": lambda rows: rows.write_csv(),
    "german": lambda rows: (
        "Export 3\n\n"
        + rows.write_csv(separator=";", decimal_comma=True, datetime_format="%d.%m.%Y %H:%M")
    ),
    "quoted": lambda rows: rows.write_csv(quote_style="always", line_terminator="\r\n"),
    "zoned": lambda rows: rows.write_csv(datetime_format="%Y-%m-%dT%H:%M:%S+01:00"),
    "headless": lambda rows: rows.write_csv(include_header=False),
    "json": lambda rows: rows.write_ndjson(),
}


@pytest.mark.parametrize("size", [1, 37, 2000])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_stream_gives_what_check_gives(learned, faulty, tmp_path, spelling, size):
    texts = SPELLINGS[spelling](faulty).splitlines(keepends=True)
    texts[500:500] = ["\n", "garbled,line\n", texts[0] if spelling == "plain" else "\n"]
    (tmp_path / "new.txt").write_bytes("".join(texts).encode())
    stream, names = learned[0].stream(), ["item", *RESULTS, "incident"]
    found = [f for at in range(0, len(texts), size) for f in stream.push(texts[at : at + size])]
    assert picked(found, names) == checked(learned[0], tmp_path / "new.txt", names)


def test_rows_from_memory_and_a_saved_stream(learned, faulty, tmp_path):
    monitor, stream = learned[0], learned[0].stream()
    found = [stream.push(row)[0] for row in faulty[:850].to_dicts()]
    stream.save(tmp_path / "state")
    found += monitor.stream(state=tmp_path / "state").push(faulty[850:])
    assert found == monitor.check(faulty).table.to_dicts()


def test_a_late_row_leaves_the_history_alone(learned):
    monitor, new = learned
    stream, rows = monitor.stream(), new[:200].to_dicts()
    found = [stream.push(row)[0] for row in [*rows[:100], rows[95], *rows[100:]]]
    assert found[:100] + found[101:] == monitor.check(new[:200]).table.to_dicts()


def test_a_table_streams_too(pumps, tmp_path):
    monitor, new = typica.learn(pumps(300)), pumps(40, seed=1)
    new[7, "pressure"] = 9.4
    new.write_csv(tmp_path / "new.csv")
    stream = monitor.stream()
    found = [f for line in new.write_csv().splitlines() for f in stream.push(line)]
    assert [f["flagged"] for f in found] == monitor.check(new).table["flagged"].to_list()
    assert picked(monitor.watch(tmp_path / "new.csv", all=True, once=True)) == checked(
        monitor, tmp_path / "new.csv"
    )
    assert "pressure 9.4" in monitor.stream().push(new.row(7, named=True))[0]["reason"]
    with pytest.raises(typica.InputError, match="--adapt does not apply"):
        monitor.stream(adapt=True)


@pytest.mark.parametrize("spelling", ["plain", "json"])
@pytest.mark.parametrize(
    "bad",
    [
        b'1,"open',
        b"\xff\xfe\x00\x81",
        b"x" * (3 * MOST_LINE_BYTES),
        b'{"a":' * 99 + b"1" + b"}" * 99,
        b'{"note": "restart"}',
        b"01/02/2024,1,2,3,4",
    ],
    ids=["quote", "bytes", "long", "deep", "stray", "ambiguous"],
)
def test_a_malformed_line_is_survived(learned, faulty, tmp_path, spelling, bad):
    texts = SPELLINGS[spelling](faulty[:400]).encode().splitlines(keepends=True)
    (tmp_path / "new").write_bytes(b"".join([*texts[:100], bad + b"\n", *texts[100:]]))
    found = list(learned[0].watch(tmp_path / "new", all=True, once=True))
    assert [f["flagged"] for f in found if f["line"] == 101] == [True]
    rest = [f for f in found if f["line"] != 101]
    assert picked(rest, RESULTS[1:]) == checked(learned[0], faulty[:400], RESULTS[1:])


def test_a_stray_record_alone_is_survived(learned, faulty):
    stream = learned[0].stream()
    stream.push(faulty[:5].write_ndjson())
    assert "none of the model's columns" in stream.push('{"note": 1}')[0]["reason"]
    assert "not a valid JSON" in stream.push('{"time": ')[0]["reason"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings(learned, lines, tmp_path, encoding):
    (tmp_path / "new.csv").write_text("".join(lines), encoding)
    found = learned[0].watch(tmp_path / "new.csv", all=True, once=True)
    assert picked(found) == checked(learned[0], tmp_path / "new.csv")


def rotate(path, how):
    for older in sorted(path.parent.glob(f"{path.name}.[0-9]"), reverse=True):
        older.rename(older.with_suffix(f".{int(older.suffix[1:]) + 1}"))
    time.sleep(0.02)  # Rotated files are put in order by their times.
    if how == "rename":
        path.rename(f"{path}.1")
    else:
        (path.parent / f"{path.name}.1").write_bytes(path.read_bytes())
    path.write_bytes(b"")


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("how", ["rename", "copy"])
def test_no_row_is_lost_to_rotations(learned, faulty, lines, tmp_path, how, stopped):
    monitor, path = learned[0], tmp_path / "pump.csv"
    options = {"all": True, "once": True, "state": tmp_path / "pump.state"}
    path.write_text("".join(lines[:501]) + lines[501][:20])
    watcher = monitor.watch(path, **options)
    found = list(watcher) if stopped else [next(watcher) for _ in range(500)]
    with path.open("a") as file:
        file.write(lines[501][20:] + "".join(lines[502:850]))
    for part in lines[:1] + lines[850:1200], lines[1200:]:
        rotate(path, how)
        time.sleep(0.02)
        path.write_text("".join(part))
    found += monitor.watch(path, **options) if stopped else watcher
    assert picked(found, RESULTS[1:]) == checked(monitor, faulty, RESULTS[1:])


def test_lost_lines_are_reported(learned, lines, tmp_path):
    path, options = tmp_path / "pump.csv", {"once": True, "state": tmp_path / "state", "all": True}
    path.write_text("".join(lines[:100]))
    list(learned[0].watch(path, **options))
    path.write_text("".join(lines[:1] + lines[200:500]))
    with pytest.warns(UserWarning, match="after its line 100 are lost"):
        assert len(list(learned[0].watch(path, **options))) == 300


def test_the_output_gets_each_alarm_once(learned, lines, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_SAVE_EVERY", np.inf)
    path, output = tmp_path / "new.csv", tmp_path / "alarms.jsonl"
    options = {"once": True, "state": tmp_path / "state", "output": output}
    path.write_text("".join(lines[:1000]))
    next(learned[0].watch(path, **options))  # Dropped with its alarms written and nothing saved.
    output.write_bytes(output.read_bytes()[:-30])
    path.write_text("".join(lines))
    list(learned[0].watch(path, **options))
    expected = [row for row in checked(learned[0], path) if row[1]]
    assert picked(map(json.loads, output.read_text().splitlines())) == expected


def test_the_command_answers_at_once_and_resumes_after_a_kill(model, lines, tmp_path, typica_cli):
    path = tmp_path / "new.csv"
    path.write_text("".join(lines[:200]))
    arguments = ["watch", model, path, "--state", tmp_path / "state"]
    with subprocess.Popen(
        [sys.executable, "-m", "typica", *arguments], stdout=subprocess.PIPE
    ) as run:
        with path.open("a") as file:
            file.writelines(lines[200:302])
        seen = [json.loads(run.stdout.readline())]
        while seen[-1]["line"] < 302:
            seen.append(json.loads(run.stdout.readline()))
        run.kill()
    with path.open("a") as file:
        file.writelines(lines[302:])
    status, output, _ = typica_cli(*arguments, "--once")
    seen += map(json.loads, output.splitlines())
    assert status == 0 and set(picked(seen)) == {
        r for r in checked(typica.load(model), path) if r[1]
    }


def test_a_pipe_is_answered_line_by_line(model, lines):
    command = [sys.executable, "-m", "typica", "watch", model, "-", "--all"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(lines[0].encode())
        for number, line in enumerate(lines[1:20], 2):
            run.stdin.write(line.encode())
            assert json.loads(run.stdout.readline())["line"] == number
        run.stdin.close()
        assert run.wait() == 0


def test_refusals(model, lines, plant, tmp_path, typica_cli):
    (tmp_path / "new.csv").write_text("".join(lines[:50]))
    (tmp_path / "other.csv").write_text("a,b\n" + "1,2\n" * 9)
    typica.learn(plant(300)).stream().save(tmp_path / "foreign")
    for arguments, words in [
        (["nothing.csv"], "no such file"),
        (["other.csv"], "needs the columns"),
        (["new.csv", "--state", "foreign"], "belongs to another model"),
        (["new.csv", "--state", "other.csv"], "not a stream's"),
        (["new.csv", "--state", model], "also an input"),
        (["new.csv", "-o", "new.csv"], "also an input"),
        (["new.csv", "-o", "other.csv"], "does not hold findings"),
    ]:
        status, _, notes = typica_cli("watch", model, *arguments, "--once")
        assert status == 2 and words in notes
    assert pl.read_csv(tmp_path / "other.csv").shape == (9, 2)


def test_memory_does_not_grow(learned, lines):
    stream = learned[0].stream()
    stream.push(lines[:50])
    tracemalloc.start()
    sizes = []
    for _ in range(3):
        for line in lines[1:]:
            stream.push(line)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[0] < 20_000


def test_a_log_is_watched_too(tmp_path):
    def log(start, count):
        stamps = np.datetime64("2024-03-04T00:00:00") + np.arange(start, start + count)
        events = ["request served in {} ms", "cache refreshed with {} keys", "user {} signed in"]
        return [f"{t} INFO {events[i % 3].format(i % 89)}\n" for i, t in enumerate(stamps)]

    good, path = tmp_path / "good.log", tmp_path / "new.log"
    good.write_text("".join(log(0, 3000)))
    monitor, new = typica.learn(good, "logs"), log(3000, 300)
    new[200] = new[200][:20] + "FATAL disk controller failed\n"
    path.write_text("".join(new[:100]))
    found = list(monitor.watch(path, once=True, state=tmp_path / "state"))
    path.write_text("".join(new))
    found += monitor.watch(path, once=True, state=tmp_path / "state")
    assert 201 in [finding["line"] for finding in found]
    assert picked(found) == [row for row in checked(monitor, path) if row[1]]


@pytest.mark.parametrize("name", ["series", "table", "lines", "keyed", "sessions"])
def test_a_released_state_goes_on_as_it_did(name, tmp_path):
    """The first release wrote each state in the middle of a line, and then the findings after it."""
    stem = Path(__file__).with_name("released") / name
    state = shutil.copy(f"{stem}.state", tmp_path)
    found = typica.load(f"{stem}.typica").watch(f"{stem}.txt", once=True, state=state, all=True)
    assert [
        [f["item"], f["line"], round(f["p_value"], 4), f["reason"]] for f in found
    ] == json.loads(stem.with_suffix(".json").read_text())


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize("spelling", ["plain", "german", "json", "dicts"])
def test_single_rows_of_a_table_take_the_short_way(pumps, tmp_path, monkeypatch, spelling, by):
    monitor, new = typica.learn(pumps(300).drop("serviced"), by=by), pumps(60, 1).drop("serviced")
    new[7, "pressure"], new[9, "site"], new[11, "site"], new[13, "flow"] = 9.4, "Ulm", "KÖLN", None
    new[15, "serial"], path = None, tmp_path / "new.txt"
    stream, batches, batch = monitor.stream(), [], TableFollower.batch
    monkeypatch.setattr(TableFollower, "batch", lambda *given: batches.append(1) or batch(*given))
    if spelling == "dicts":
        items, expected = new.to_dicts(), monitor.check(new).table
    else:
        path.write_text(SPELLINGS[spelling](new))
        items, expected = path.read_text().splitlines(), monitor.check(path).table
    found = [finding for item in items for finding in stream.push(item)]
    assert [finding["item"] or None for finding in found] == expected["item"].to_list()
    assert picked(found, ["line", "reason"]) == expected["line", "reason"].rows()
    assert [f["strangeness"] for f in found] == pytest.approx(
        expected["strangeness"].to_list(), 1e-4
    )
    assert len(batches) < 12


def test_one_record_without_an_id_does_not_cost_the_next_theirs(plant):
    rows = plant(303).with_columns(tag=pl.format("r{}", pl.int_range(303)))
    stream, (first, second, third) = (
        typica.learn(rows[:300], "series", id="tag").stream(),
        rows[300:].to_dicts(),
    )
    del second["tag"]
    lines = [json.dumps(record, default=str) for record in (first, second, third)]
    assert [stream.push(line)[0]["item"] for line in lines] == ["r300", 2, "r302"]


@pytest.mark.parametrize("encoding", ["utf-16", "UTF-16LE", "utf_16_be"])
def test_wide_text_without_its_mark(learned, lines, tmp_path, encoding):
    path = tmp_path / "new.csv"
    path.write_text("".join(lines[:50]), "utf-16-be" if "be" in encoding else "utf-16-le")
    found = learned[0].watch(path, all=True, once=True, encoding=encoding, state=tmp_path / "state")
    assert [(f["line"], f["flagged"]) for f in found][-2:] == [(49, False), (50, False)]


@pytest.mark.parametrize("wrong", ["other.csv", "gone/new.csv"])
def test_a_misspelled_file_does_not_cost_the_saved_place(learned, lines, tmp_path, wrong):
    path, options = tmp_path / "new.csv", {"once": True, "state": tmp_path / "state", "all": True}
    path.write_text("".join(lines[:100]))
    list(learned[0].watch(path, **options))
    with pytest.raises(typica.InputError, match="no such file"):
        list(learned[0].watch(tmp_path / wrong, **options))
    assert list(learned[0].watch(path, **options)) == []


def test_a_full_disk_leaves_whole_lines_and_loses_none(learned, lines, tmp_path, full_disk):
    path, output = tmp_path / "new.csv", tmp_path / "alarms.jsonl"
    options = {"once": True, "all": True, "state": tmp_path / "state", "output": output}
    path.write_text("".join(lines[:1000]))
    expected = checked(learned[0], path)
    for room in 100, 50_000:  # Too little for the state, and then for the findings.
        with full_disk(room), pytest.raises(typica.InputError, match="cannot be written"):
            list(learned[0].watch(path, **options))
        kept = picked(map(json.loads, output.read_text().splitlines()))
        assert kept == expected[: len(kept)] and bool(kept) == (room > 100)
    list(learned[0].watch(path, **options))
    assert picked(map(json.loads, output.read_text().splitlines())) == expected
    assert sorted(file.name for file in tmp_path.iterdir()) == ["alarms.jsonl", "new.csv", "state"]


CELLS = st.sampled_from(
    [
        *("time", "pressure", "flow", "heat", "hum", "5", "5,5", "1.234", "1e999", "nan", "-", ""),
        *('"', "\0", "é", "2024-03-09 05:00:00", "2024-03-09T05:01+25:00", "01/02/2024 10:00"),
        *("0001-01-01T00:00+01:00", "9999-12-31", "{", '{"hum": [1]}', '{"time": 1e400, "hum": 3}'),
        '{"time": "2024-03-09", "pressure": true, "flow": {}, "heat": null, "hum": NaN}',
    ]
)
ROWS = st.builds(str.join, st.sampled_from(",,,;\t "), st.lists(CELLS, min_size=5, max_size=5))


@given(st.sampled_from(["", *SPELLINGS]), st.lists(ROWS | CELLS | st.text(max_size=9), max_size=8))
def test_any_lines_give_findings_or_one_message(learned, spelling, texts):
    stream = learned[0].stream()
    stream.push(SPELLINGS[spelling](learned[1][:3]) if spelling else [])
    try:
        found = [finding for text in texts for finding in stream.push(text)] + stream.finish()
    except typica.InputError:
        assert not spelling, "a stream that has fitted so far must go on"
    else:
        assert all(0 < finding["p_value"] <= 1 for finding in found)
        json.dumps(found, allow_nan=False)
