"""Lines of text, from files or from memory, as blocks of UTF-8 whose lines end with a line feed."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from typica.base.errors import InputError
from typica.io.sources import list_files, names_files
from typica.io.text import byte_blocks, display_name, utf8_blocks, whole_lines

_LINES_A_BLOCK = 50_000
_COLOURS = re.compile(rb"\x1b\[[0-9;]*[mK]")


def text_sources(source: Any, encoding: str | None) -> Iterator[tuple[str | None, Iterator[bytes]]]:
    """Yield each file's name, or `None` for data in memory, with its blocks of whole lines."""
    if not names_files(source):
        yield None, _from_memory(source)
    for path in list_files(source, None):
        name = display_name(path)
        yield name, map(_tidy, whole_lines(utf8_blocks(byte_blocks(path), name, encoding), name))


def block_of(texts: Iterable[str]) -> bytes:
    """Join lines that have no line ends."""
    return _tidy("".join(f"{text}\n" for text in texts).encode(errors="replace"))


def _tidy(block: bytes) -> bytes:
    if block.endswith(b"\r"):  # Beside line feeds, a return is just white space.
        block = block.replace(b"\r", b"\n")
    if b"\xc2" in block:
        block = block.replace("\N{NO-BREAK SPACE}".encode(), b" ")
    return _COLOURS.sub(b"", block) if b"\x1b" in block else block


def lines_of(source: Any) -> Iterator[str]:
    """Return the items of a sequence in memory as lines."""
    if (
        isinstance(source, Mapping | bytes)
        or hasattr(source, "columns")
        or not hasattr(source, "__iter__")
    ):
        raise InputError(
            "Give the lines as files, a Series, an array or an iterator, not a "
            f"{type(source).__name__}."
        )
    return map(_as_line, source)


def _from_memory(source: Any) -> Iterator[bytes]:
    lines = lines_of(source)
    while batch := list(islice(lines, _LINES_A_BLOCK)):
        yield block_of(batch)


def _as_line(item: Any) -> str:
    """Write text, a JSON record or a list of event ids as a line."""
    if item is None or isinstance(item, str):
        return (item or "").rstrip("\r\n")
    if isinstance(item, bytes):
        return item.decode(errors="replace").rstrip("\r\n")
    if isinstance(item, Mapping):
        return json.dumps(dict(item), default=str)
    if isinstance(item, Iterable):
        return " ".join(re.sub(r"[\s,;]|:$", "_", str(event)) for event in item)
    return str(item)
