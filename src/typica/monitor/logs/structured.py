"""JSON lines, rewritten as plain lines: the time, the level, the message, then sorted fields."""

import json
from collections.abc import Iterator
from typing import Any

from typica.io.limits import MOST_JSON_DEPTH

_ROLES = {
    name: role
    for role, names in enumerate(
        (
            "time timestamp @timestamp ts t @t datetime asctime date",
            "level lvl severity levelname loglevel log.level @l",
            "msg message event log text @m @mt",
        )
    )
    for name in names.split()
}
_NUMBERED_LEVELS = {
    f"{tens}0": level
    for tens, level in enumerate(("trace", "debug", "info", "warn", "error", "fatal"), 1)
}


def as_plain(block: bytes) -> bytes:
    """Return the block with as many lines; those that are no JSON objects stay as they are."""
    if b"{" not in block or not (block.startswith(b"{") or b"\n{" in block):
        return block
    lines = [_plain(line) if line[:1] == "{" else line for line in block.decode().split("\n")]
    return "\n".join(lines).encode(errors="replace")


def _plain(line: str) -> str:
    try:
        record = json.loads(line, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return line
    known, rest = ["", "", ""], []
    for name, value in _fields(record, "", 0):
        role = _ROLES.get(name.lower())
        if role is None or known[role]:
            rest.append(f"{name}={value[:80].replace(' ', '_') or 'null'}")
        else:
            known[role] = value
    known[1] = _NUMBERED_LEVELS.get(known[1], known[1]).upper()
    return " ".join([*known, *rest]).strip().replace("\n", " ") or line


def _fields(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for name in sorted(record):
        value = record[name]
        if type(value) is str:
            yield prefix + name, value.partition("\n")[0]
        elif type(value) is dict and depth < MOST_JSON_DEPTH:
            yield from _fields(value, f"{prefix}{name}."[:200], depth + 1)
        else:
            yield prefix + name, str(value).lower() if type(value) is bool else "null"
