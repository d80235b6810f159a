"""What runs on the workers. Every task can run twice with no harm."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from distributed import WorkerPlugin

from typica.monitor.cluster.places import Folder, is_url, locate, read_part
from typica.monitor.findings import as_findings, without_details
from typica.monitor.kind import Request
from typica.monitor.monitor import Monitor, load

_MONITORS: dict[str, Monitor] = {}


class Model(WorkerPlugin):
    """Takes the model file to each worker once, those that join later included."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data

    def setup(self, worker: Any) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(self.data)
            _MONITORS[self.name] = load(Path(folder, "model"))

    def teardown(self, worker: Any) -> None:
        _MONITORS.pop(self.name, None)


class Files(NamedTuple):
    names: list[str]
    """As the user gave them."""
    places: list[str]
    """Where a worker finds them."""
    items: list[str] | None = None
    """For photos, whose names depend on the whole folder."""


def score(model: str, request: Request, source: Any) -> pl.DataFrame:
    """Return the batch for `Files` or for a partition of a frame."""
    normal = _MONITORS[model].normal
    with _at_hand(source) as given:
        batches = list(
            map(without_details, normal.inspect(replace(request, source=given)).batches())
        )
    frame = pl.concat(batches, how="diagonal_relaxed")
    if isinstance(source, Files):
        frame = frame.with_columns(pl.col("file").replace(given, source.names))
        if source.items is not None:
            frame = frame.with_columns(item=pl.Series(source.items))
    return frame


def time_span(model: str, request: Request, source: Files) -> tuple[float, float]:
    normal: Any = _MONITORS[model].normal
    with _at_hand(source) as given:
        return normal.inspect(replace(request, source=given)).time_span()


def score_into(folder: Folder, key: str, model: str, request: Request, source: Any) -> None:
    folder.write(score(model, request, source), key, "lz4")


def finish(
    folder: Folder, key: str, blank: pl.DataFrame, cutoff: float, trim: bool, incidents: int
) -> str:
    """Write a part in its final form, now that the whole batch is known."""
    frame = pl.concat([blank, read_part(folder.unfinished(key))], how="diagonal_relaxed")
    folder.write(as_findings(renumbered(frame, incidents), cutoff, trim), f"{key}.final", "zstd")
    return f"{key}.final"


def renumbered(frame: pl.DataFrame, incidents: int) -> pl.DataFrame:
    return frame.with_columns(pl.col("incident") + incidents) if incidents else frame


@contextmanager
def _at_hand(source: Any) -> Iterator[Any]:
    """Yield local paths for `Files`, and a partition as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(source, Files):
            source = [_fetched(place, f"{scratch}/{i}") for i, place in enumerate(source.places)]
        yield source


def _fetched(place: str, folder: str) -> str:
    if not is_url(place):
        return place
    system, path = locate(place)
    os.mkdir(folder)
    copy = os.path.join(folder, os.path.basename(path))
    system.get_file(path, copy)
    return copy
