"""The review page: confirm or dismiss findings, and learn from the verdicts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.base.wording import counted, listed, percent, shortened
from typica.calibration import check_rate
from typica.io.chunk import ReadOptions
from typica.io.sources import list_files
from typica.monitor.findings_page import rarity
from typica.monitor.kind import Request
from typica.monitor.monitor import load
from typica.monitor.verdicts import PURPOSE, Inspected
from typica.report.blocks import Block, Text, Verdict
from typica.storage.records import VERDICT, Records
from typica.web.desk import Choice, Deck, desk_routes
from typica.web.server import Server


class Review(Deck):
    """The findings of `model` in `new`, strangest first.

    Parameters
    ----------
    verdicts : path, optional
        The SQLite file; by default `pump.verdicts` beside `pump.typica`.
    output : path, optional
        Where "Learn from verdicts" writes; by default the first free `pump-refined*.typica`.
    most : int
        How many findings to show at most.
    """

    choices = (
        Choice("fault", "Fault", "f", "alarm"),
        Choice("fine", "Fine", "g", "calm"),
        Choice("unsure", "Unsure", "u"),
    )

    def __init__(
        self,
        model: PathLike,
        new: Any,
        *,
        verdicts: PathLike | None = None,
        output: PathLike | None = None,
        false_alarms: float | None = None,
        most: int = 1000,
        **reading: Any,
    ) -> None:
        if most < 1:
            raise InputError(f"--most must be 1 or more, not {most}.")
        self.monitor, model = load(model), Path(model)
        self.verdicts = Path(verdicts or model.with_name(f"{model.stem}.verdicts"))
        self.output = Path(output or _free_name(model))
        files = list_files(new, None)
        check_outputs([self.verdicts, self.output], [model, *files])
        rate = check_rate(self.monitor.false_alarms if false_alarms is None else false_alarms)
        self._inspected = Inspected(self.monitor.normal, Request(new, ReadOptions(**reading), rate))
        rows, flagged = self._strangest(rate, most)
        self._rows = {self._inspected.case(row).key: row for row in rows}
        self._keys = list(self._rows)
        self.title = f"Review of {_named(files)}"
        batch = counted(self._inspected.count, self.monitor.normal.noun)
        shown = f"; {len(rows):,} to review" if len(rows) < flagged else ""
        self.subtitle = (
            f"{flagged:,} of {batch} flagged at {percent(rate)} false alarms{shown}. "
            f"Verdicts go to {self.verdicts} at once."
        )
        if self.monitor.kind == "table":
            self.actions = {"learn": "Learn from verdicts"}

    def _strangest(self, rate: float, most: int) -> tuple[list[dict[str, Any]], int]:
        kept: list[pl.DataFrame] = []
        flagged = 0
        for batch in self._inspected.batches():
            batch = batch.filter(batch["p_value"] <= rate)
            flagged += batch.height
            joined = pl.concat([*kept, batch], how="diagonal_relaxed")
            order = joined.sort(
                "p_value", "strangeness", descending=[False, True], maintain_order=True
            )
            if "incident" in order.columns:  # A run of rows is judged once, by its strangest.
                incident = pl.col("incident")
                order = order.filter(incident.is_first_distinct() | incident.is_null())
            kept = [order.head(most)]
        return kept[0].to_dicts(), flagged

    @contextmanager
    def serving(self, port: int = 0) -> Iterator[Server]:
        """Serve the page on loopback; the server's `link()` opens it."""
        with (
            Records(self.verdicts, PURPOSE) as self._records,
            Server(desk_routes(self, self._records), port=port) as server,
        ):
            yield server

    def items(self, who: str = "") -> Sequence[str]:
        return self._keys

    def show(self, who: str, item: str) -> Sequence[Block]:
        row = self._rows[item]
        case, noun = self._inspected.case(row), self.monitor.normal.noun
        rare = f"{shortened(case.place, 200)}. How rare among good {noun}s: {rarity(case.p_value)}."
        heading = Verdict(case.reason or f"An unusual {noun}", "neutral", remarks=[rare])
        return [heading, *self._inspected.inspection.details(row)]

    def facts(self, who: str, item: str) -> dict[str, Any]:
        return self._inspected.case(self._rows[item]).facts()

    def ending(self, who: str) -> Sequence[Block]:
        said = self._records.latest(VERDICT)
        tally = Counter(said[key].body["choice"] for key in self._keys if key in said)
        waiting = len(self._keys) - tally.total()
        headline = (
            f"{counted(waiting, 'finding')} to go." if waiting else "Every finding has a verdict."
        )
        figures = [(f"{tally[choice.value]:,}", choice.value) for choice in self.choices]
        advice = (
            f"“Learn from verdicts” writes a new model as {self.output}."
            if self.actions
            else "To teach the model, add the items that are fine to the good examples and learn again."
        )
        return [Verdict(headline, "neutral" if waiting else "calm", figures, [advice])]

    def act(self, who: str, action: str) -> Sequence[Block]:
        refined = self.monitor.refine(self.verdicts)
        refined.save(self.output)
        lessons = [note for note in getattr(refined.normal, "notes", ()) if "verdict" in note]
        remarks = [*lessons, refined.normal.trust(refined.false_alarms)]
        return [
            Verdict(f"Saved the new model as {self.output}.", "calm", remarks=remarks),
            Text(
                "The findings here are still those of the old model, which is unchanged.",
                quiet=True,
            ),
        ]


def _named(files: list[str]) -> str:
    folders = {Path(file).absolute().parent.name for file in files}
    if len(files) > 3:
        return f"{counted(len(files), 'file')} in {listed(sorted(folders), 3)}"
    return listed([Path(file).name for file in files]) or "findings"


def _free_name(model: Path) -> Path:
    stem, number = f"{model.stem}-refined", 1
    path = model.with_stem(stem)
    while path.exists():
        number += 1
        path = model.with_stem(f"{stem}-{number}")
    return path
