"""Applying saved rules to new files, a chunk at a time."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.base.wording import counted, listed, quoted
from typica.io.chunk import Chunk, ReadOptions, Wanted, match_names
from typica.io.matching import by_name, by_position
from typica.io.output import write_table
from typica.io.reading import read_chunks
from typica.io.sources import list_files
from typica.io.table import Table
from typica.rules.conditions import Among, Level
from typica.rules.frames import Column
from typica.rules.model import RuleSet
from typica.rules.reading import cells_of

if TYPE_CHECKING:
    from typica.rules.tables import TableRules


class Predictions:
    """The new rows in chunks, each with the model's own columns after them.

    Those are `prediction`, then `probability` and `rule` (the deciding rule's number; empty for
    the default) for classes, or `rules` (the numbers of all that fired) for a number.
    """

    def __init__(self, model: "TableRules", source: Any, options: ReadOptions) -> None:
        self.model, self.source, self.options = model, source, options
        self.notes: dict[str, str] = {}
        self.rows = self.judged = 0
        self.loss = 0.0
        """Over the `judged` rows that hold the target: the mistakes, or the absolute errors."""

    def __iter__(self) -> Iterator[pl.DataFrame]:
        model = self.model
        self.rows, self.judged, self.loss = 0, 0, 0.0
        wanted = Wanted([column.name for column in model.rule_set.needed], (), model.spelling)
        for chunk in read_chunks(self.source, self.options, wanted):
            yield self._predicted(chunk)
            self.rows += len(chunk)
            report_progress("Rows predicted", self.rows)

    def save(self, path: PathLike) -> None:
        """Write the rows as .csv, .tsv, .parquet, .jsonl or .xlsx; - is CSV on standard output."""

        def alike() -> Iterator[pl.DataFrame]:
            blank = None
            for frame in self:
                blank = frame.clear() if blank is None else blank
                if frame.schema != blank.schema:
                    frame = _reshaped(frame, blank)
                yield frame

        write_table(alike(), path, [*self.model.inputs, *list_files(self.source, None)])

    def summary(self) -> list[str]:
        lines = [*self.notes.values(), f"Predicted {counted(self.rows, 'row')}."]
        if self.judged:
            loss, name = self.loss / self.judged, quoted(self.model.target.name)
            has_classes = self.model.rule_set.classes is not None
            result = f"accuracy is {1 - loss:.1%}" if has_classes else f"mean error is {loss:.4g}"
            lines[-1] += f" On the {self.judged:,} that hold {name}, the {result}."
        return lines

    def _predicted(self, chunk: Chunk) -> pl.DataFrame:
        rules, names = self.model.rule_set, self._locate(chunk)
        self.notes |= {note: note for note in chunk.notes}
        columns = [
            self._cells(chunk, names[column.name], column, _levels(rules, column.name))
            for column in rules.needed
        ]
        fired = rules.fired(pl.DataFrame(columns) if columns else chunk.frame)
        made = {"prediction": pl.Series(rules.outcomes(fired))}
        if rules.classes is None:
            numbers = [
                pl.when(pl.Series(met)).then(pl.lit(str(place)))
                for place, met in enumerate(fired.T, 1)
            ]
            blank = pl.repeat(None, len(fired), dtype=pl.String)
            joined = pl.concat_str([blank, *numbers], separator=" ", ignore_nulls=True)
            made["prediction"] = made["prediction"].round_sig_figs(14)
            made["rules"] = pl.select(joined).to_series()
        else:
            deciders = rules.deciders(fired)
            chances = np.array([max(rule.probabilities) for rule in [*rules.rules, rules.default]])
            made["probability"] = pl.Series(chances.round(4)[deciders])
            made["rule"] = pl.Series(deciders + 1).replace(len(rules.rules) + 1, None)
        if chunk.broken:
            row, why = next(iter(chunk.broken.items()))
            self.notes.setdefault("", f"{chunk.place(row)} {why}; such rows get no prediction.")
            made = {name: cells.scatter(list(chunk.broken), None) for name, cells in made.items()}
        if (target := self.model.target).name in names:
            truth = self._cells(chunk, names[target.name], target, rules.classes or ())
            guess = made["prediction"]
            misses = (
                (truth - guess).abs() if rules.classes is None else truth != guess
            ).drop_nulls()
            self.judged, self.loss = self.judged + len(misses), self.loss + float(misses.sum())
        own = chunk.frame
        for name in made.keys() & set(own.columns):
            spare = name
            while spare in own.columns:
                spare = f"input_{spare}"
            own = own.rename({name: spare})
        return own.hstack([cells.rename(name) for name, cells in made.items()])

    def _cells(self, chunk: Chunk, name: str, column: Column, known: Sequence[Level]) -> pl.Series:
        table = Table([chunk])
        cells = cells_of(table, name, column.kind, known)
        if table.notes:
            self.notes.setdefault(name, table.notes[0])
        return cells.rename(column.name)

    def _locate(self, chunk: Chunk) -> dict[str, str]:
        header, rules = self.model.header, self.model.rule_set
        orders = header, [name for name in header if name != self.model.target.name]
        found = None if chunk.named else by_position(chunk, orders)
        return found or by_name(chunk, header, [column.name for column in rules.needed])


def _levels(rules: RuleSet, name: str) -> list[Level]:
    conditions = [c for rule in rules.rules for c in rule.conditions if c.column == name]
    return [value for c in conditions if isinstance(c, Among) for value in c.values]


def _reshaped(frame: pl.DataFrame, blank: pl.DataFrame) -> pl.DataFrame:
    """Give a later chunk the columns of the first, as one output file needs."""
    frame = frame.rename(
        {own: name for name, own in match_names(blank.columns, frame.columns).items()}
    )
    joined = pl.concat([blank, frame], how="diagonal_relaxed")
    if joined.schema != blank.schema:
        odd = [name for name, kind in joined.schema.items() if blank.schema.get(name) != kind]
        raise InputError(
            f"Later rows differ from the first in {listed([quoted(name) for name in odd])}, so they "
            "do not fit in one output. Predict for one file at a time, or save them as CSV first."
        )
    return joined
