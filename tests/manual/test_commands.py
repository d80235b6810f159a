"""Every `typica` line that a page shows runs in a shell, in order, as a reader would type it.

`stages/PAGE.py` makes the files that the page names, in the current folder. Its `stage()` is a
generator that yields once, a dict with any of:

- "replace": words to swap, such as a placeholder for a mock's address, or a long run for a short one;
- "waits": for commands that run until Ctrl-C, their first words and a pattern that they print;
- "typed": for commands that read the keyboard, their first words and what is typed.

In a `console` block, the lines under a command must be in its output; `...` stands for any text.
"""

import os
import re
import runpy
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
RUNS_TYPICA = re.compile(r"(^|\| )typica ")
PATIENCE = 240


def examples(page):
    """Return each command, with the lines of output that the page shows for it."""
    found = []
    for language, block in BLOCK.findall(page.read_text()):
        for line in block.replace("\\\n", "").splitlines():
            if language == "sh" or line.startswith("$ "):
                found.append((line.removeprefix("$ "), []))
            else:
                found[-1][1].append(line)
    return [example for example in found if RUNS_TYPICA.search(example[0])]


def run(line, until, typed):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-c", line],
        env=os.environ | {"PATH": path, "BROWSER": "true", "COLUMNS": "200"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    watchdog = threading.Timer(PATIENCE, os.killpg, (process.pid, signal.SIGKILL))
    watchdog.start()
    with process:
        process.stdin.write(typed)
        process.stdin.close()
        output, stopped = "", False
        for said in process.stdout:
            output += said
            if until and not stopped and re.search(until, output):
                os.killpg(process.pid, signal.SIGINT)
                stopped = True
    watchdog.cancel()
    assert stopped == bool(until), f"{line}\n{output}"
    endings = (0, 130, -signal.SIGINT) if stopped else (0,)
    assert process.returncode in endings and "Traceback" not in output, f"{line}\n{output}"
    return output


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stage = runpy.run_path(str(Path(__file__).parent / "stages" / f"{page.stem}.py"))["stage"]
    with contextmanager(stage)() as given:
        for line, shown in examples(page):
            until, typed = (
                next((v for start, v in given.get(key, {}).items() if line.startswith(start)), "")
                for key in ("waits", "typed")
            )
            swaps = given.get("replace", {})
            for address in re.findall(r"\w+://[^\s']+", line):
                assert any("://" in old and old in address for old in swaps), "needs a mock"
            for old, new in swaps.items():
                line = line.replace(old, new)
            output = " ".join(run(line, until, typed).split())
            for expected in shown:
                parts = " ".join(expected.split()).split("...")
                assert re.search(".*".join(map(re.escape, parts)), output), f"{line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_command_is_outside_a_block_that_runs(page):
    rest = re.sub(r"^```\w+\n.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    assert re.findall(r"^(?: {4,}(?:\$ )?|\$ )typica .*", rest, re.MULTILINE) == []
