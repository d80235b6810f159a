"""A learned model, whatever its kind."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from typica import report, storage
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import counted
from typica.calibration import check_rate
from typica.io.chunk import ReadOptions
from typica.io.sources import list_files
from typica.monitor.findings import Findings
from typica.monitor.kind import Finding, Following, Normal, Request
from typica.report.blocks import Page, Section, Text, Verdict
from typica.report.shown import Shown

if TYPE_CHECKING:
    from typica.monitor.stream import Stream


class Monitor(Shown):
    """What `typica.learn` and `typica.load` return. Printing it says what was learned."""

    def __init__(
        self, normal: Normal, false_alarms: float, why: str = "", inputs: Sequence[PathLike] = ()
    ) -> None:
        self.normal, self.false_alarms, self.why = normal, false_alarms, why
        self._inputs = [os.path.abspath(path) for path in inputs]
        self._files: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_inputs": [], "_files": []}

    @property
    def kind(self) -> str:
        return self.normal.kind

    def check(
        self,
        new: Any,
        false_alarms: float | None = None,
        *,
        false_discoveries: float | None = None,
        with_columns: bool = False,
        scheduler: Any = None,
        output: PathLike | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        header: bool | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
    ) -> Findings:
        """Return one finding for every item of `new`, which is given as to `typica.learn`.

        Parameters
        ----------
        false_alarms : float, optional
            The share of good items that may be flagged; by default the rate given to `learn`.
        false_discoveries : float, optional
            Instead, flag only so many that about this share of the flags are false.
        with_columns : bool
            Put the input's own columns beside the findings.
        scheduler : address, "local", Dask client or cluster, optional
            Check there. A Dask frame is checked on the current client by default.
        output : path or URL, optional
            On a cluster: a folder that the workers fill with Parquet files; such a run resumes.
        encoding, sheet, header, decimal, day_first : optional
            As for `typica.learn`.
        """
        if false_discoveries is None:
            rate = check_rate(self.false_alarms if false_alarms is None else false_alarms)
        elif false_alarms is None:
            rate = check_rate(false_discoveries, "false-discovery rate")
        else:
            raise InputError("Give --false-alarms or --false-discoveries, not both.")
        reading = ReadOptions(encoding, sheet, header, decimal, day_first)
        request = Request(new, reading, rate, with_columns)
        settings: dict[str, Any] = {
            "false_alarms": rate if false_discoveries is None else self.false_alarms,
            "false_discoveries": false_discoveries,
            "protected": [*self._inputs, *self._files],
        }
        if scheduler is not None or hasattr(new, "to_delayed"):
            from typica.monitor.cluster import check_on_cluster

            return check_on_cluster(self, request, scheduler, output, **settings)
        if output is not None:
            raise InputError("An output folder is for a cluster. Use Findings.save instead.")
        files = list_files(new, None)
        return Findings(self.normal, self.normal.inspect(request), files=files, **settings)

    def stream(
        self,
        false_alarms: float | None = None,
        *,
        adapt: bool = False,
        all: bool = True,
        state: PathLike | None = None,
        header: bool | None = None,
        decimal: str | None = None,
        day_first: bool | None = None,
    ) -> "Stream":
        """Return a stream, whose `push` judges rows or lines as they arrive, as `check` would.

        Parameters
        ----------
        false_alarms : float, optional
            As for `check`.
        adapt : bool
            For series: follow slow drift, but never learn from flagged stretches.
        all : bool
            Return every item's finding; otherwise the flagged ones only.
        state : path, optional
            Go on from what `Stream.save` wrote there.
        header, decimal, day_first : optional
            As for `typica.learn`.
        """
        from typica.monitor.stream import Stream

        rate = check_rate(self.false_alarms if false_alarms is None else false_alarms)
        reading = ReadOptions(None, None, header, decimal, day_first)
        following = Following(reading, rate, flagged_only=not all, adapt=adapt)
        stream = Stream(self.normal, following, [*self._inputs, *self._files])
        if state is not None:
            stream.restore(state)
        return stream

    def watch(
        self,
        source: PathLike,
        false_alarms: float | None = None,
        *,
        state: PathLike | None = None,
        output: PathLike | None = None,
        all: bool = False,
        once: bool = False,
        encoding: str | None = None,
        on_note: Callable[[str], object] = warnings.warn,
        **options: Any,
    ) -> Iterator[Finding]:
        """Follow a growing file, a pipe or `-`, and yield each alarm as it comes.

        Parameters
        ----------
        state : path, optional
            Keep the place in this file, and go on from it if it exists.
        output : path, optional
            Also append the findings to this file as JSON Lines; `-` is standard output.
        all : bool
            Yield every item's finding, flagged or not.
        once : bool
            Stop at the end of the file.
        on_note : callable
            Told when lines were lost to a rotation.
        false_alarms, encoding, **options
            As for `stream` and `check`.
        """
        from typica.monitor.watching import watch

        stream = self.stream(false_alarms, all=all, **options)
        return chain.from_iterable(
            watch(stream, source, state, output, not once, encoding, on_note)
        )

    def refine(self, verdicts: Any, new: Any = None, **options: Any) -> "Monitor":
        """Return a new monitor that has learned from `verdicts` on findings; this one is kept.

        See `typica.monitor.refining.refine` for the arguments.
        """
        from typica.monitor.refining import refine

        return refine(self, verdicts, new, **options)

    def save(self, path: PathLike) -> None:
        """Write the model file. It holds the good examples' values, so guard it as you do them."""
        storage.save(self, path, self._inputs)
        self._files.append(os.path.abspath(path))

    def report(self, path: PathLike) -> None:
        """Write what was learned, and a picture of normal, as one HTML file."""
        report.write_page(self.page(), path, [*self._inputs, *self._files])

    def page(self, pictures: bool = True) -> Page:
        normal = self.normal
        good = counted(normal.good_count(), f"good {normal.noun}")
        verdict = Verdict(
            f"Learned from {good} (kind: {self.kind}).", remarks=[normal.trust(self.false_alarms)]
        )
        opening = Section("", [verdict, Text(self.why)] if self.why else [verdict])
        return Page("What normal looks like", [opening, *normal.sections(pictures)])


def load(path: PathLike) -> Monitor:
    """Open a model file written by `Monitor.save` or `typica learn`."""
    monitor = storage.load(path, Monitor)
    monitor._files = [os.path.abspath(path)]
    return monitor
