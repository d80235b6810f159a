import subprocess
import sys

import polars as pl
import pytest


@pytest.fixture
def learned(typica_cli, pumps):
    pumps(300).write_csv("good.csv")
    new = pumps(40, 1)
    new.write_csv("fine.csv")
    new[3, "pressure"], new[4, "site"] = 9.4, "\x1b[2J[red]x[/red]"
    new.write_csv("new.csv")
    return typica_cli("learn", "good.csv", "-o", "m.typica")


def test_learn_check_and_show(learned, typica_cli):
    status, out, _ = learned
    assert status == 0
    assert "the true rate is between" in out
    assert typica_cli("show", "m.typica")[1] == out
    status, out, err = typica_cli("check", "m.typica", "new.csv", "-o", "f.csv", "--with-columns")
    assert status == 0
    assert "pressure 9.4 is far above the usual" in out
    assert "site '\\x1b[2J[red]x[/red]' was never seen" in out
    assert "\x1b" not in out + err
    assert pl.read_csv("f.csv")["item", "line", "flagged", "pressure"].row(3) == (
        "P1-0003",
        5,
        True,
        9.4,
    )


def test_fail_sets_the_exit_status(learned, typica_cli):
    statuses = [
        typica_cli("check", "m.typica", name, "--fail")[0] for name in ("fine.csv", "new.csv")
    ]
    assert statuses == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check m.typica new.csv -o new.csv", "also an input"),
        ("check m.typica new.csv --report m.typica", "also an input"),
        ("check m.typica new.csv -o f.doc", "unknown ending"),
        ("check m.typica new.csv -o none/f.csv", "does not exist"),
        ("check m.typica new.csv --false-alarms 5", "between 0 and 1"),
        ("check m.typica new.csv --false-alarms .1 --false-discoveries .1", "not both"),
        ("check m.typica new.csv --encoding klingon", "Unknown encoding"),
        ("check new.csv m.typica", "not a typica model"),
        ("learn good.csv -o good.csv", "also an input"),
        ("learn good.csv -o m --type flow", "COLUMN=TYPE"),
        ("learn good.csv -o m --type flow=colour", "no type 'colour'"),
        ("learn good.csv -o m --kind tabel", "Did you mean 'table'"),
        ("learn good.csv", "--output"),
    ],
)
def test_bad_usage_gets_one_message_and_status_two(learned, typica_cli, arguments, message):
    status, out, err = typica_cli(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_pipes(learned, tmp_path):
    command = [sys.executable, "-m", "typica", "check", "m.typica", "-", "-o", "-"]
    done = subprocess.run(command, input=(tmp_path / "new.csv").read_bytes(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert pl.read_csv(done.stdout)["flagged"][3]


def test_help_imports_nothing_heavy():
    code = "import sys, typica.cli; typica.cli.run(['-h']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "learn" in done.stdout
    assert not {"numpy", "polars", "numba", "sklearn"} & set(done.stderr.split())


def test_demo(typica_cli, tmp_path):
    status, out, _ = typica_cli("demo", "--report", "demo.html")
    assert status == 0
    assert "more than chance explains" in out
    assert "worst area" in (tmp_path / "demo.html").read_text()
