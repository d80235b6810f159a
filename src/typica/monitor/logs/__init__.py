"""Logs: an item is a line with any stack trace under it, or a session of lines that share a key."""

import os
import re
from typing import TYPE_CHECKING, Any

from typica.monitor.kind import Examples, Normal

if TYPE_CHECKING:
    import polars as pl

_NAMED = r"(?i)(?:\.log|^syslog|^messages|(?:access|error)_log)(?:[.-][0-9][0-9._-]*)?(?:\.gz)?$"
_UNTELLING = r"(?i)(?:^[^.]*|\.(?:txt|out|err|json|jsonl|ndjson))(?:\.gz)?$"
_LEVEL = rb"(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|FATAL|CRITICAL)"
_LOGGED = (
    rb"[^\t{;]{0,40}\d:\d\d:\d\d(?:[.,]\d+)?[^\t,;]{0,60}[ \[]" + _LEVEL + rb"[ \]:].*[A-Za-z] \w"
    rb"|(?:<\d+>)?[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S+ \S+: "
    rb'|(?i:\{(?=.*"(?:msg|message|event)": ?")(?=.*"(?:log\.)?(?:level|levelname|severity)":))'
)


def claims(examples: Examples) -> str | None:
    if examples.session:
        return "Read as a log, because --session is given."
    names = [os.path.basename(file) for file in examples.files]
    if names and all(re.search(_NAMED, name) for name in names):
        return "Read as a log, going by its name. If it is a table, use --kind table."
    if names and re.search(_UNTELLING, names[0]) and _starts_like_a_log(examples.files[0]):
        return "Read as a log, going by its first lines. If it is a table, use --kind table."
    return None


def _starts_like_a_log(path: str) -> bool:
    import gzip
    import zlib

    if not os.path.isfile(path):  # Looking into a pipe would use it up.
        return False
    try:
        with gzip.open(path) if path.lower().endswith(".gz") else open(path, "rb") as file:
            start = file.read(4096).removeprefix(b"\xef\xbb\xbf")
    except (OSError, EOFError, zlib.error):
        return False
    lines = [line for line in start.splitlines()[:12] if line[:1].strip()]
    return 2 * sum(bool(re.match(_LOGGED, line)) for line in lines) > len(lines)


def learn(examples: Examples) -> Normal:
    examples.refuse("logs", "ignore", "id", "types", "by", "time", "detector", "drop_suspects")
    if examples.session:
        from typica.monitor.logs.keyed import learn_keyed

        return learn_keyed(examples)
    from typica.monitor.logs.normal import learn_lines

    return learn_lines(examples)


def templates(source: Any, encoding: str | None = None) -> "pl.DataFrame":
    """Group a log's lines by message: return `file`, `line`, `template_id` and `template`."""
    from typica.monitor.logs.corpus import grouped

    return grouped(source, encoding)
