"""The sweep of speed has a case for every command and every public name. Nothing is timed here."""

import re
import subprocess
import sys
from pathlib import Path

from typica.cli import _app

ROOT = Path(__file__).parent.parent
LIST = """
from benchmarks.sweep._case import load_all
print(*(name for case in load_all().values() for name in case.names), sep="\\n")
"""


def public_names():
    for section in (ROOT / "docs" / "api.md").read_text().split("\n## ")[1:]:
        package = section.split()[0]
        for name in re.findall(r"^- `(\w+)", section, re.MULTILINE):
            yield f"{package}.{name}".removeprefix("typica.")


def commands(app, words):
    if app.default_command:
        yield words
    for name in app:
        if not name.startswith("-"):
            yield from commands(app[name], f"{words} {name}")


def test_nothing_is_left_out():
    # In its own process, since the benchmarks set the number of threads.
    swept = subprocess.check_output([sys.executable, "-c", LIST], cwd=ROOT, text=True).splitlines()
    wanted = {*public_names(), *commands(_app([]), "typica")} - {"InputError"}
    assert len(wanted) > 100 and sorted(wanted - set(swept)) == []
