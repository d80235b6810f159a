"""Ctrl-C and a full disk leave every output as it was; the screen says what a wait is for."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import typica

TYPICA = [sys.executable, "-m", "typica"]
CHECK = "check pump.typica new.csv"


@pytest.fixture
def folder(pumps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pumps(200).write_csv("good.csv")
    pumps(3000, 1).write_csv("new.csv")
    pumps(2, 1).write_csv("two.csv")
    typica.learn("good.csv").save("pump.typica")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"{CHECK} -o out.{ending}" for ending in ("csv", "parquet", "jsonl", "xlsx")),
        "check pump.typica two.csv -o out.xlsx",
        f"{CHECK} --report out.html",
        "learn good.csv -o out.typica",
    ],
)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_keeps_the_earlier_output(command, folder, typica_cli, full_disk):
    assert typica_cli(*command.split())[0] == 0
    before = contents(folder)
    with full_disk(3000):
        status, _, said = typica_cli(*command.split())
    assert (status, said.count("\n")) == (2, 1) and said.startswith("typica: out.")
    assert contents(folder) == before


def test_a_full_temporary_folder_is_named(folder, typica_cli, full_disk, monkeypatch):
    typica_cli(*CHECK.split())
    monkeypatch.setattr("typica.monitor.spool._MOST_BYTES", 0)
    with full_disk(3000):
        status, _, said = typica_cli(*CHECK.split())
    assert status == 2 and "TMPDIR" in said


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_writing_keeps_the_earlier_output(sent, folder, pumps):
    pumps(40_000, 1).write_csv("new.csv")
    Path("out.xlsx").write_text("earlier")
    before = contents(folder)
    command = [*TYPICA, *CHECK.split(), "--with-columns", "-o", "out.xlsx"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and len(os.listdir()) == len(before):
            time.sleep(0.005)
        time.sleep(0.05)
        process.send_signal(sent)
        said = process.stderr.read()
    assert process.returncode == 130 and "Traceback" not in said
    assert contents(folder) == before


KERNEL = """
from typica.base.kernel import in_threads, kernel
from typica.cli.console import progress_shown

@kernel
def double(number):
    return 2 * number

with progress_shown():
    in_threads(lambda part: double(part.start), 2, n_jobs=2, least=1)
"""


def on_a_terminal(*command):
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux reports the end so.
            while data := os.read(ours, 4096):
                shown += data
    os.close(ours)
    return shown.decode()


def test_a_terminal_says_when_the_wait_is_for_compiling(tmp_path):
    (tmp_path / "job.py").write_text(KERNEL)
    first, second = (on_a_terminal(sys.executable, tmp_path / "job.py") for _ in range(2))
    assert "Compiling" in first and second == ""
