"""The result of a check: one row for every item, and what the batch says as a whole."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError, require
from typica.base.files import PathLike
from typica.calibration import discovery_cutoff, most_by_chance
from typica.io.output import write_table
from typica.monitor.findings_page import findings_page
from typica.monitor.kind import COLUMNS, DRIVER, INTERNAL, Inspection, Normal
from typica.monitor.spool import Spool
from typica.report.blocks import Page
from typica.report.shown import Shown

STANDOUT_RATE = 0.05
"""The false-discovery rate at which findings are said to stand out in their batch."""

_MOST_SHOWN = 200
_DOUBT = 0.005  # For each of the two tests behind `alarming`.


class Findings(Shown):
    """What `Monitor.check` returns. Printing it gives the summary.

    Attributes
    ----------
    flagged_count : int
    standout_count : int
        How many of the flagged items survive a correction for the size of the batch.
    cutoff : float
        The largest p-value that is flagged.
    """

    def __init__(
        self,
        normal: Normal,
        inspection: Inspection,
        *,
        false_alarms: float,
        false_discoveries: float | None = None,
        files: Sequence[str] = (),
        protected: Sequence[str] = (),
        spool: Any = None,
    ) -> None:
        self.normal, self.inspection, self.files = normal, inspection, files
        self.false_alarms, self.false_discoveries = false_alarms, false_discoveries
        self.inputs = [*protected, *map(os.path.abspath, files)]
        self._spool, self._count = spool or Spool(), 0
        widest = max(false_alarms, false_discoveries or 0)
        small, strangest = [], []
        for batch in inspection.batches():
            self._count += batch.height
            p_values = batch["p_value"].to_numpy()
            small.append(p_values[p_values <= widest])
            strangest.append(_strangest(batch, widest))
            if len(strangest) > 1:
                strangest = [_strangest(pl.concat(strangest, how="diagonal_relaxed"), widest)]
            self._spool.append(without_details(batch))

        self._small = np.sort(np.concatenate(small))
        standouts = discovery_cutoff(self._small, len(self), false_discoveries or STANDOUT_RATE)
        self.cutoff = false_alarms if false_discoveries is None else standouts
        self.flagged_count = self._count_up_to(self.cutoff)
        self.standout_count = self._count_up_to(min(standouts, self.cutoff))
        self.strangest = strangest[0].head(self.flagged_count)

    def __len__(self) -> int:
        return self._count

    def _count_up_to(self, p_value: float) -> int:
        return int(np.searchsorted(self._small, p_value, side="right"))

    @cached_property
    def table(self) -> pl.DataFrame:
        """`item`, `file`, `line`, `flagged`, `p_value`, `strangeness` and `reason`, in input order."""
        return pl.concat(self.parts())

    def parts(self) -> Iterator[pl.DataFrame]:
        """Yield `table` in pieces, without holding all of it in memory."""
        return (as_findings(frame, self.cutoff, self.trims_incidents) for frame in self._spool)

    @property
    def trims_incidents(self) -> bool:
        """Whether rows were given incidents at a wider rate than the one that flags them."""
        return self.false_discoveries is not None and self.normal.kind == "series"

    @cached_property
    def incidents(self) -> pl.DataFrame | None:
        """For a series, one row for each run of flagged rows; `None` for kinds without time."""
        return self.inspection.incidents(self)

    def save_incidents(self, path: PathLike) -> None:
        """Write `incidents` in any format that `save` takes."""
        if self.incidents is None:
            raise InputError(f"The kind {self.normal.kind!r} has no incidents. Leave them out.")
        channels = pl.col(pl.List(pl.String)).list.join(", ")
        write_table(self.incidents.with_columns(channels), path, self.inputs)

    @cached_property
    def drivers(self) -> list[tuple[str, int]]:
        """What is most to blame, such as a column, with its number of findings; commonest first."""
        tally: Counter[str] = Counter()
        for frame in self._spool:
            if DRIVER in frame.columns:
                blamed = frame[DRIVER].filter(frame["p_value"] <= self.cutoff).drop_nulls()
                tally.update(dict(blamed.value_counts().iter_rows()))
        return sorted(tally.items(), key=lambda pair: (-pair[1], pair[0]))

    @cached_property
    def most_by_chance(self) -> int:
        """The most flags that chance explains in a batch of this many good items."""
        good = self.normal.independent_count()
        return most_by_chance(len(self), self.false_alarms, good, _DOUBT)

    @property
    def too_many(self) -> bool:
        """Whether more items look strange than chance explains."""
        return self._count_up_to(self.false_alarms) > self.most_by_chance

    @property
    def alarming(self) -> bool:
        """Whether there are more findings than chance explains, or one too strange for the batch."""
        too_strange = bool(self.flagged_count) and self._small[0] * len(self) <= _DOUBT
        return bool(too_strange or self.too_many)

    def to_pandas(self) -> Any:
        pandas = require("pandas", "pandas")
        return pandas.DataFrame({cells.name: cells.to_numpy() for cells in self.table})

    def save(self, path: PathLike) -> None:
        """Write the table as .csv, .tsv, .parquet, .jsonl or .xlsx."""
        write_table(self.parts(), path, self.inputs)

    def page(self, pictures: bool = True) -> Page:
        return findings_page(self, pictures)


def without_details(batch: pl.DataFrame) -> pl.DataFrame:
    """Drop the columns that only the report's few strangest items need."""
    return batch.drop([n for n in batch.columns if n.startswith(INTERNAL) and n != DRIVER])


def as_findings(batch: pl.DataFrame, cutoff: float, trim_incidents: bool) -> pl.DataFrame:
    """Flag a batch, and give it the columns that the user sees."""
    flagged = pl.col("p_value") <= cutoff
    batch = batch.with_columns(flagged=flagged, reason=pl.when(flagged).then("reason"))
    if trim_incidents:
        batch = batch.with_columns(incident=pl.when(flagged).then("incident"))
    names = [*COLUMNS, *(n for n in batch.columns if n not in (*COLUMNS, DRIVER))]
    return pl.DataFrame([batch.get_column(name) for name in names])


def _strangest(batch: pl.DataFrame, rate: float) -> pl.DataFrame:
    p_values = batch["p_value"].to_numpy()
    rows = np.flatnonzero(p_values <= rate)
    order = np.lexsort((-batch["strangeness"].to_numpy()[rows], p_values[rows]))
    return batch[rows[order[:_MOST_SHOWN]]]
