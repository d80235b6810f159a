"""Frames kept in memory while they are few, and in a private temporary folder after that."""

import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from typica.base.errors import InputError

_MOST_BYTES = 32 * 2**20


class Spool:
    def __init__(self) -> None:
        self._parts: list[pl.DataFrame | Path] = []
        self._blanks: list[pl.DataFrame] = []
        self._bytes = 0.0
        self._folder: Path | None = None

    def append(self, frame: pl.DataFrame) -> None:
        if not self._blanks or frame.schema != self._blanks[-1].schema:
            self._blanks.append(frame.clear())
        if self._bytes < _MOST_BYTES:
            self._bytes += frame.estimated_size()
            self._parts.append(frame)
            return
        try:
            self._parts.append(self._written(frame))
        except OSError as error:
            raise InputError(
                f"{tempfile.gettempdir()}: the findings cannot be kept there ({error}). Free some "
                "space, or set TMPDIR to another folder."
            ) from error

    def _written(self, frame: pl.DataFrame) -> Path:
        if self._folder is None:
            self._folder = Path(tempfile.mkdtemp(prefix="typica-"))
            weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        path = self._folder / f"{len(self._parts)}.arrow"
        frame.write_ipc(path, compression="lz4")
        return path

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """Yield the frames, all with the columns and types that can hold every one of them."""
        blank = pl.concat(self._blanks, how="diagonal_relaxed")
        for part in self._parts:
            frame = pl.read_ipc(part.read_bytes()) if isinstance(part, Path) else part
            same = frame.schema == blank.schema
            yield frame if same else pl.concat([blank, frame], how="diagonal_relaxed")
