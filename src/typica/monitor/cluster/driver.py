"""Cutting a check into tasks, and putting their findings together."""

import hashlib
import logging
import os
import posixpath
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from typica import storage
from typica.base.errors import InputError, require
from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.io.sources import TABLE_ENDINGS, names_files
from typica.monitor.cluster.places import Folder, expand, is_url, locate, read_part
from typica.monitor.findings import Findings
from typica.monitor.kind import Inspection, Request

if TYPE_CHECKING:
    from typica.monitor.monitor import Monitor

_PHOTOS_A_TASK = 32
_CONNECT_SECONDS = 10


def check_on_cluster(
    monitor: "Monitor", request: Request, scheduler: Any, output: PathLike | None, **settings: Any
) -> Findings:
    """Check files or a Dask frame; `settings` go to `Findings`.

    With `output`, workers write a folder of Parquet files, and a run that was interrupted resumes.
    """
    distributed = require("distributed", "dask")
    from typica.monitor.cluster import worker

    normal: Any = monitor.normal
    files, units = _units(normal, request.source)
    folder = None if output is None else Folder(os.fspath(output), files)
    model, request = _model_bytes(monitor), replace(request, source=None)
    job = hashlib.sha256(model + repr(request).encode()).hexdigest()
    settings["files"] = files
    with _client(distributed, scheduler) as client, ExitStack() as stack:
        name = f"typica-{secrets.token_hex(8)}"
        client.register_plugin(worker.Model(name, model), name=name)
        stack.callback(client.unregister_worker_plugin, name)
        if monitor.kind == "series" and normal.clock and len(units) > 1:
            tasks = [
                _submit(client, i, worker.time_span, name, request, source)
                for i, (source, _) in enumerate(units)
            ]
            _wait(distributed, client, tasks, "Reading times")
            units = _by_history(normal, units, [task.result() for task in tasks])
        sources = [source for source, _ in units]
        keys = [
            hashlib.sha256(f"{job}{i}{mark}".encode()).hexdigest()[:32]
            for i, (_, mark) in enumerate(units)
        ]
        if folder is None:
            tasks = [
                _submit(client, i, worker.score, name, request, s) for i, s in enumerate(sources)
            ]
            _wait(distributed, client, tasks, "Checking")
            return Findings(
                monitor.normal,
                _Gathered(monitor.kind, (task.result() for task in tasks)),
                **settings,
            )

        tasks = [
            _submit(client, i, worker.score_into, folder, key, name, request, source)
            for i, (key, source) in enumerate(zip(keys, sources, strict=True))
            if not folder.has(key)
        ]
        _wait(distributed, client, tasks, "Checking")
        parts = _Parts([folder.unfinished(key) for key in keys])
        gathered = _Gathered(monitor.kind, iter(parts))
        findings = Findings(monitor.normal, gathered, spool=parts, **settings)
        findings.drivers  # noqa: B018  # Tallied now, from a column that the final parts lack.
        batch = gathered.blank, findings.cutoff, findings.trims_incidents
        tasks = [
            _submit(client, i, worker.finish, folder, key, *batch, before)
            for i, (key, before) in enumerate(zip(keys, gathered.incidents_before, strict=True))
        ]
        _wait(distributed, client, tasks, "Writing")
        parts.names = folder.publish([task.result() for task in tasks])
        return findings


def _units(normal: Any, source: Any) -> tuple[list[str], list[tuple[Any, str]]]:
    """Return the files, and for each task its source and a mark that changes when that does."""
    from typica.monitor.cluster.worker import Files

    kind = normal.kind
    if not names_files(source):
        if kind != "table" or not hasattr(source, "to_delayed"):
            raise InputError("A cluster checks files, or a Dask frame against a table model.")
        return [], [(part, str(part.key)) for part in source.to_delayed()]
    if kind == "documents":
        raise InputError("Documents are not checked on a cluster. Leave --scheduler out.")
    step, items = 1, None
    if kind == "images":
        from typica.io.images import PHOTO_ENDINGS

        files, step = expand(source, PHOTO_ENDINGS), _PHOTOS_A_TASK
        paths = [locate(file)[1] for file in files]
        root = posixpath.commonpath(map(posixpath.dirname, paths))
        items = [posixpath.relpath(path, root) for path in paths]
    else:
        files = expand(source, None if kind in ("logs", "sessions") else TABLE_ENDINGS)
        if hasattr(normal, "pattern"):  # A session may go on in any later file.
            step = len(files)
    units = []
    for start in range(0, len(files), step):
        names = files[start : start + step]
        places = [name if is_url(name) else os.path.abspath(name) for name in names]
        unit = Files(names, places, items and items[start : start + step])
        units.append(
            (unit, repr([unit, *(system.ukey(path) for system, path in map(locate, places))]))
        )
    return files, units


def _by_history(
    normal: Any, units: list[tuple[Any, str]], spans: list[tuple[float, float]]
) -> list[tuple[Any, str]]:
    """Join each file of a series to the task of those whose history it may take over."""
    from typica.monitor.cluster.worker import Files

    pairs = enumerate(pairwise(spans), 1)
    cuts = [i for i, ((_, last), (first, _)) in pairs if normal.starts_afresh(first, last)]
    joined: list[tuple[Any, str]] = []
    for start, stop in pairwise([0, *cuts, len(units)]):
        files, marks = zip(*units[start:stop], strict=True)
        names, places = [file.names[0] for file in files], [file.places[0] for file in files]
        joined.append((Files(names, places), "".join(marks)))
    return joined


def _model_bytes(monitor: "Monitor") -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        storage.save(monitor, Path(scratch, "model"))
        return Path(scratch, "model").read_bytes()


@contextmanager
def _client(distributed: Any, scheduler: Any) -> Iterator[Any]:
    """Yield the given client, the current one, or one for an address or a new local cluster."""
    if scheduler is None:
        try:
            scheduler = distributed.Client.current()
        except ValueError:
            scheduler = "local"
    with ExitStack() as stack:
        if scheduler == "local":
            scheduler = stack.enter_context(
                distributed.LocalCluster(
                    threads_per_worker=1,
                    host="127.0.0.1",
                    # Even with no dashboard Dask serves HTTP, by default on one fixed port.
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    silence_logs=logging.CRITICAL,
                    env={"POLARS_MAX_THREADS": "1", "NUMBA_NUM_THREADS": "1"},
                )
            )
        if not isinstance(scheduler, distributed.Client):
            try:
                connected = distributed.Client(
                    scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {scheduler} ({error}). Start one with "
                    "'dask scheduler', or use --scheduler local."
                ) from error
            scheduler = stack.enter_context(connected)
        yield scheduler


def _submit(client: Any, position: int, work: Any, *arguments: Any) -> Any:
    dask = require("dask", "dask")
    # Bound in a partial, the arguments are not searched for keys; the source may be a partition.
    *bound, last = arguments
    task = dask.delayed(partial(work, *bound), pure=False)
    given = last if dask.is_dask_collection(last) else dask.delayed(last, traverse=False)
    return client.compute(task(given), priority=-position)


def _wait(distributed: Any, client: Any, tasks: Sequence[Any], doing: str) -> None:
    try:
        for done, task in enumerate(distributed.as_completed(tasks, loop=client.loop), 1):
            if task.status != "finished":
                task.result()
            report_progress(doing, done, len(tasks))
    except BaseException as error:
        for task in tasks:
            task.cancel()
        if isinstance(error, distributed.KilledWorker):
            raise InputError(
                "One file keeps killing its workers. Give them more memory or split the file; the "
                "same command then resumes."
            ) from error
        raise


class _Parts:
    """Stands in for the spool of `Findings`, since the parts are on disk already."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def append(self, frame: pl.DataFrame) -> None:
        pass

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(read_part, self.names)


class _Gathered(Inspection):
    """The workers' batches in input order, with incidents numbered through all files."""

    def __init__(self, kind: str, frames: Iterator[pl.DataFrame]) -> None:
        self.kind, self.frames, self.blank = kind, frames, pl.DataFrame()
        self.incidents_before: list[int] = []

    def batches(self) -> Iterator[pl.DataFrame]:
        from typica.monitor.cluster.worker import renumbered

        before = 0
        for frame in self.frames:
            self.blank = pl.concat([self.blank, frame.clear()], how="diagonal_relaxed")
            self.incidents_before.append(before)
            yield renumbered(frame, before)
            if self.kind == "series":
                before += frame["incident"].max() or 0  # type: ignore[assignment,operator]
