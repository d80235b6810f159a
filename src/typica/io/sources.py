"""From what the user named to the files to open."""

import glob
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from typica.base.errors import InputError

STDIN = "-"
TABLE_ENDINGS = frozenset(
    [
        *(".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".parquet", ".pq"),
        *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json", ".jsonl", ".ndjson"),
    ]
)


def names_files(source: Any) -> bool:
    """Say whether `source` is a path or a list of paths, as opposed to data in memory."""
    if isinstance(source, list | tuple):
        paths = bool(source) and all(isinstance(item, str | os.PathLike) for item in source)
        return paths and not _are_texts(source[:20])
    return isinstance(source, str | os.PathLike)


def _are_texts(items: Sequence[Any]) -> bool:
    """Tell a list of documents or log lines from a list of paths."""
    if not all(isinstance(item, str) for item in items) or any(map(os.path.exists, items)):
        return False
    wordy = (item for item in items if item.count(" ") >= 3 or "\n" in item)
    return 2 * sum(ending(item) not in TABLE_ENDINGS for item in wordy) > len(items)


def ending(path: str) -> str:
    """Return the lower-case ending, looking through `.gz`."""
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def list_files(source: Any, endings: Collection[str] | None = TABLE_ENDINGS) -> list[str]:
    """Expand paths, globs and folders, in natural order and each once; data in memory has none.

    Folders are searched at any depth for files with the given `endings`; `None` takes all.
    """
    if not names_files(source):
        return []
    found: dict[tuple[str, str], str] = {}
    real_folder = cache(os.path.realpath)
    for name in map(os.fspath, source if isinstance(source, list | tuple) else [source]):
        path = os.path.expanduser(name)
        matches = (
            [path] if path == STDIN or os.path.exists(path) else glob.glob(path, recursive=True)
        )
        if not matches:
            raise InputError(f"{name}: there is no such file or folder. Check the spelling.")
        for match in sorted(matches, key=natural_order):
            for file in _within(match, endings) if os.path.isdir(match) else [match]:
                folder, own = os.path.split(
                    os.path.realpath(file) if os.path.islink(file) else file
                )
                found.setdefault((real_folder(folder), own), file)
    return list(found.values())


def _within(folder: str, endings: Collection[str] | None) -> list[str]:
    visible = (file.removeprefix(f".{os.sep}") for file in _visible_files(str(Path(folder))))
    files = [file for file in visible if endings is None or ending(file) in endings]
    if endings == TABLE_ENDINGS:  # Beside real tables, a .txt file is a read-me.
        files = [file for file in files if ending(file) != ".txt"] or files
    if not files:
        wanted = f" ({' '.join(sorted(endings))})" if endings else ""
        raise InputError(f"{folder}: this folder holds no files to read{wanted}.")
    return sorted(files, key=natural_order)


def _visible_files(folder: str) -> Iterator[str]:
    with suppress(PermissionError):  # Such as lost+found.
        for entry in list(os.scandir(folder)):
            if not entry.name.startswith((".", "~$", "__MACOSX")):
                if entry.is_dir(follow_symlinks=False):
                    yield from _visible_files(entry.path)
                elif entry.is_file():
                    yield entry.path


def natural_order(name: str) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", name))]
