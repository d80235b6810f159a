"""Runs of flagged rows as incidents, and their part of the report."""

import heapq
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.wording import counted, listed, shortened
from typica.calibration.tail import Floats
from typica.monitor.findings_page import rarity
from typica.monitor.kind import DRIVER, INTERNAL
from typica.monitor.series import layout as at
from typica.monitor.series.normal import SeriesNormal
from typica.monitor.series.ordering import members
from typica.monitor.series.portrait import MOST_DRAWN, MOST_GROUPS_DRAWN
from typica.monitor.series.sketch import FLAGGED, Sketch
from typica.monitor.spool import Spool
from typica.report.blocks import Block, Listing, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

BLAMED = INTERNAL + "blamed"
"""The positions of a flagged row's channels, parted by spaces."""

_CLOSE_UPS, _DRAWN_CLOSE_UPS, _AROUND = 30, 8, 150


class Incidents:
    """Sees every batch in time order, and keeps the flagged rows and enough to draw the rest."""

    def __init__(self, normal: SeriesNormal) -> None:
        self.normal, self.flagged = normal, Spool()
        self.sketches: dict[int, Sketch] = {}
        self.close_ups: dict[int, tuple[float, int, Sketch]] = {}

    def observe(self, batch: pl.DataFrame, rows: Floats, results: Floats) -> None:
        self.flagged.append(batch.filter(batch["incident"].is_not_null()))
        for group, places in members(rows[:, at.GROUP]):
            if group < len(self.normal.groups):
                own = (
                    (rows, results) if len(places) == len(rows) else (rows[places], results[places])
                )
                self.sketches.setdefault(group, Sketch()).add(*own)
                self._keep_close_ups(group, *own)

    def _keep_close_ups(self, group: int, rows: Floats, results: Floats) -> None:
        odd = np.flatnonzero(results[:, at.INCIDENT])
        by_peak = odd[np.argsort(-results[odd, at.STRANGENESS], kind="stable")]
        firsts = np.sort(np.unique(results[by_peak, at.INCIDENT], return_index=True)[1])
        for peak in by_peak[firsts[:_CLOSE_UPS]]:
            incident, strangeness = int(results[peak, at.INCIDENT]), results[peak, at.STRANGENESS]
            if strangeness > self.close_ups.get(incident, (0,))[0]:
                own = odd[results[odd, at.INCIDENT] == incident]
                around, sketch = slice(max(own[0] - _AROUND, 0), own[-1] + _AROUND), Sketch()
                sketch.add(rows[around], results[around])
                self.close_ups[incident] = strangeness, group, sketch
        kept = heapq.nlargest(_CLOSE_UPS, self.close_ups.items(), lambda pair: pair[1][0])
        self.close_ups = dict(kept)

    def table(self, cutoff: float) -> pl.DataFrame:
        flagged = pl.concat(self.flagged).filter(pl.col("p_value") <= cutoff)
        flagged = flagged.rename({BLAMED: "blamed", DRIVER: "driver"})
        names = {str(position): name for position, name in enumerate(self.normal.channels)}
        blamed = pl.col("blamed").str.split(" ").list.eval(pl.element().replace(names))
        flagged = flagged.with_columns(channels=blamed.fill_null(pl.concat_list("driver")))
        peak = pl.col("strangeness").arg_max()
        incidents = flagged.group_by("incident", maintain_order=True).agg(
            *[pl.col("group").first()] * ("group" in flagged.columns),
            pl.col("item").first().alias("start"),
            pl.col("item").last().alias("end"),
            pl.col("file", "line").first(),
            pl.len().cast(pl.Int64).alias("rows"),
            pl.col("channels").explode().unique(maintain_order=True),
            pl.col("p_value").min(),
            pl.col("strangeness", "reason").get(peak),
        )
        return incidents.sort("incident")

    def sections(self, findings: "Findings", pictures: bool) -> list[Section]:
        incidents = findings.incidents
        assert incidents is not None
        places = {name: position for position, name in enumerate(self.normal.channels)}
        blamed = {
            incident: [places[name] for name in names if name in places]
            for incident, names in incidents.select("incident", "channels").iter_rows()
        }
        sections = [self._listing(findings, incidents, blamed, pictures)] if blamed else []
        if pictures:
            sections.insert(0, Section("Channels", self._overview(blamed)))
        return sections

    def _overview(self, blamed: dict[int, list[int]]) -> list[Block]:
        tally = Counter(channel for channels in blamed.values() for channel in channels)
        shown = sorted(
            sorted(range(len(self.normal.channels)), key=lambda c: -tally[c])[:MOST_DRAWN]
        )
        caption = (
            "Blue: the band that is usual for a single row. Red: incidents in this channel. "
            "Grey: incidents in others."
        )
        groups = sorted(
            self.sketches, key=lambda g: -np.count_nonzero(self.sketches[g].high[:, FLAGGED])
        )
        return [
            self._draw(group, self.sketches[group], shown, caption, blamed)
            for group in groups[:MOST_GROUPS_DRAWN]
        ]

    def close_up(self, incident: int, channels: list[int]) -> list[Block]:
        """Draw the rows around an incident, if it is among the strangest."""
        if incident not in self.close_ups or not channels:
            return []
        _, group, sketch = self.close_ups[incident]
        caption = "Around the incident."
        return [self._draw(group, sketch, channels[:3], caption, {incident: channels})]

    def _draw(
        self,
        group: int,
        sketch: Sketch,
        shown: list[int],
        caption: str,
        blamed: dict[int, list[int]],
    ) -> Block:
        from typica.monitor.series.drawing import draw

        own = self.normal.groups[group]
        caption = f"{shortened(own.label)}. {caption}" if own.label else caption
        return draw(self.normal, own.model, sketch, shown, caption, blamed)

    def _listing(
        self,
        findings: "Findings",
        table: pl.DataFrame,
        blamed: dict[int, list[int]],
        pictures: bool,
    ) -> Section:
        strangest = table.sort(
            "p_value", "strangeness", descending=[False, True], maintain_order=True
        )
        rows = strangest.head(200 if pictures else 10).sort("incident").to_dicts()
        several, grouped = len(findings.files) > 1, "group" in table.columns
        cells: list[list[Any]] = [
            [
                *[shortened(row.get("group") or "")] * grouped,
                *[Path(row["file"] or "").name] * several,
                *(shortened("" if row[end] is None else str(row[end])) for end in ("start", "end")),
                (f"{row['rows']:,}", row["rows"]),
                listed([shortened(name, 30) for name in row["channels"]], 3),
                (rarity(row["p_value"]), row["strangeness"]),
                row["reason"] or "",
            ]
            for row in rows
        ]
        columns = [*["group"] * grouped, *["file"] * several, "start", "end", "rows", "channels"]
        drawn = set(strangest["incident"].head(_DRAWN_CLOSE_UPS * pictures))
        details = [
            self.close_up(row["incident"], blamed[row["incident"]])
            if row["incident"] in drawn
            else []
            for row in rows
        ]
        blocks: list[Block] = [Listing([*columns, "how rare", "reason"], cells, details)]
        if any(details):
            blocks.insert(0, Text("Select one of the strangest to see it close up.", quiet=True))
        if rest := table.height - len(rows):
            blocks.append(Text(f"These are the strangest; there are {rest:,} more.", quiet=True))
        return Section(counted(table.height, "incident").capitalize(), blocks)
