"""A trial's records as JSON Lines."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output


def check_export_name(path: PathLike | None) -> None:
    if path is not None and Path(path).suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError(f"{path}: the export is JSON Lines. Give a name that ends in .jsonl.")


def write_json_lines(
    rows: Iterable[Mapping[str, Any]], path: PathLike, inputs: Iterable[PathLike] = ()
) -> None:
    """Write one object a line, atomically and never over one of `inputs`."""
    check_export_name(path)
    with (
        atomic_output(path, inputs) as scratch,
        # Half a surrogate pair, which a browser can send, becomes its JSON escape.
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file,
    ):
        for row in rows:
            line = json.dumps(row, ensure_ascii=False, default=str)
            file.write(line.translate(_LINE_ENDS) + "\n")


# JSON allows these inside a string, but many readers end a line at them.
_LINE_ENDS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
