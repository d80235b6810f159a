"""Local paths and fsspec URLs, which the driver and every worker must all be able to reach."""

import fnmatch
import os
import posixpath
import secrets
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import Any

import polars as pl

from typica.base.errors import InputError, require
from typica.io.sources import STDIN, ending, list_files, natural_order

_PART = "findings-*.parquet"
_UNFINISHED = ".unfinished"


def is_url(name: str) -> bool:
    return "://" in name


def locate(name: str) -> tuple[Any, str]:
    """Return the file system of a path or URL, and the path within it."""
    try:
        return require("fsspec", "dask").core.url_to_fs(
            name if is_url(name) else os.path.abspath(name)
        )
    except (ImportError, ValueError) as error:
        raise InputError(f"{name}: {error}") from error


def expand(source: Any, endings: Collection[str] | None) -> list[str]:
    """As `io.list_files`, for URLs too."""
    files = []
    for name in map(os.fspath, source if isinstance(source, list | tuple) else [source]):
        if name == STDIN:
            raise InputError(
                "Workers cannot read standard input. Name files, or leave --scheduler out."
            )
        if not is_url(name):
            files += list_files(name, endings)
            continue
        system, path = locate(name)
        found = system.glob(path)
        if system.isdir(path):
            found = [
                file for file in system.find(path) if endings is None or ending(file) in endings
            ]
        if not found:
            raise InputError(f"{name}: there is no such file or folder. Check the spelling.")
        files += map(system.unstrip_protocol, sorted(found, key=natural_order))
    return list(dict.fromkeys(files))


def read_part(name: str) -> pl.DataFrame:
    system, path = locate(name)
    with system.open(path, "rb") as file:
        return pl.read_parquet(file)


class Folder:
    """The findings. Work in progress lies in a hidden folder, so no part is ever seen half done."""

    def __init__(self, name: str, inputs: Sequence[str]) -> None:
        self.name = (name if is_url(name) else os.path.abspath(name)).rstrip("/")
        system, path = locate(self.name)
        if system.isfile(path):
            raise InputError(f"{name}: this is a file. With --scheduler, -o names a folder.")
        present = system.ls(path, detail=False) if system.exists(path) else []
        names = [posixpath.basename(entry.rstrip("/")) for entry in present]
        if any(n != _UNFINISHED and not fnmatch.fnmatch(n, _PART) for n in names):
            raise InputError(f"{name}: this folder holds other files. Name an empty or a new one.")
        if set(present) & {locate(file)[1] for file in inputs}:
            raise InputError(f"{name}: this folder holds an input. Name another for the findings.")

    def unfinished(self, key: str) -> str:
        return f"{self.name}/{_UNFINISHED}/{key}"

    def part(self, position: int) -> str:
        return f"{self.name}/{_PART.replace('*', f'{position:06}')}"

    def has(self, key: str) -> bool:
        system, path = locate(self.unfinished(key))
        return system.exists(path)

    def write(self, frame: pl.DataFrame, key: str, compression: Any) -> None:
        system, scratch = locate(self.unfinished(secrets.token_hex(8)))
        system.makedirs(posixpath.dirname(scratch), exist_ok=True)
        with system.open(scratch, "wb") as file:
            frame.write_parquet(file, compression=compression)
        system.mv(scratch, locate(self.unfinished(key))[1])

    def publish(self, keys: Sequence[str]) -> list[str]:
        """Replace any earlier findings by these, and clear the work in progress away."""
        system, path = locate(self.name)
        moves = [
            (earlier, f"{path}/{_UNFINISHED}/{secrets.token_hex(8)}")
            for earlier in system.ls(path, detail=False)
            if fnmatch.fnmatch(posixpath.basename(earlier), _PART)
        ]
        for position, key in enumerate(keys):
            moves.append((locate(self.unfinished(key))[1], locate(self.part(position))[1]))
        with ExitStack() as undo:  # Ctrl-C must not leave some of the parts, or a mix of two runs.
            for start, end in moves:
                undo.callback(_move_back, system, start, end)
                system.mv(start, end)
            undo.pop_all()
        system.rm(f"{path}/{_UNFINISHED}", recursive=True)
        return [self.part(position) for position in range(len(keys))]


def _move_back(system: Any, start: str, end: str) -> None:
    if not system.exists(start):
        system.mv(end, start)
