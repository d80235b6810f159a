"""A reviewed row as plain data that outlives its file, and its way back into a model's terms."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.neighbors import NeighborIndex
from typica.base.wording import quoted
from typica.calibration.tail import Floats
from typica.io.cells import as_text, level_keys
from typica.io.chunk import Chunk
from typica.monitor.kind import INTERNAL
from typica.monitor.table.columns import CategoryColumn
from typica.monitor.table.features import UNSEEN, Feature
from typica.monitor.table.inspection import GROUP, VALUES, TableInspection
from typica.monitor.table.schema import Schema
from typica.oneclass.guarded.model import bounded
from typica.report.blocks import Block, Listing, Spreads, Text

Cells = dict[str, Any]
"""By feature: a number, the text of a category, or `None` for a gap."""

_TEXT, _MOST_NEIGHBORS, _MOST_COLUMNS = INTERNAL + "text ", 5, 6


class CaseInspection(TableInspection):
    """Also keeps the spelling of categories, and shows several nearest good rows."""

    @cached_property
    def _indexes(self) -> dict[int, NeighborIndex]:
        return {}

    def judge(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.DataFrame:
        batch = super().judge(chunk, names, before)
        return batch.hstack(
            [
                as_text(chunk.frame.get_column(names[column.name])).rename(_TEXT + column.name)
                for column in _categories(self.normal.schema)
            ]
        )

    def cells(self, row: dict[str, Any]) -> Cells | None:
        """Return the row's values; `None` where it could not be scored at all."""
        if row[GROUP] < 0:
            return None
        schema, cells = self.normal.schema, {}
        for feature, value in zip(schema.features, row[VALUES], strict=True):
            known = value is not None and not math.isnan(value)
            cells[_key(feature)] = (
                (value if math.isfinite(value) else str(value)) if known else None
            )
        return cells | {column.name: row[_TEXT + column.name] for column in _categories(schema)}

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        blocks = list(super().details(row))
        spreads = next((block for block in blocks if isinstance(block, Spreads)), None)
        if spreads is None:
            return blocks
        features, group = self.normal.schema.features, self.normal.groups[row[GROUP]]
        places = {feature.name: place for place, feature in enumerate(features)}
        shown = [places[s.name] for s in spreads.spreads if s.name in places][:_MOST_COLUMNS]
        values = np.array(row[VALUES], float)
        rows = [("this one", values)]
        for position in self._nearest(row[GROUP], values):
            file, line = group.origins[position]
            files = self.normal.files
            rows.append(
                (f"{files[file]}, line {line}" if files else f"row {line}", group.good[position])
            )
        table = [
            [name, *(features[i].show(float(cells[i])) for i in shown)] for name, cells in rows
        ]
        listing = Listing(["", *(features[i].name for i in shown)], table)
        return [*blocks, Text("Beside its nearest good examples:"), listing]

    def _nearest(self, position: int, values: Floats) -> list[int]:
        group = self.normal.groups[position]
        indexes = self._indexes
        if position not in indexes:
            indexes[position] = NeighborIndex(group.model.encoding.transform(bounded(group.good)))
        encoded = group.model.encoding.transform(bounded(values[None]))
        found = indexes[position].search(encoded, min(_MOST_NEIGHBORS, len(group.good)))[1][0]
        first = group.model.joint.nearest(encoded)[0]  # The one that the spreads show.
        return list(dict.fromkeys([first, *found]))[:_MOST_NEIGHBORS]


def admit_levels(schema: Schema, dismissed: Sequence[Cells]) -> None:
    """Add the new categories of dismissed rows to `schema`; other new ones stay unheard of."""
    for column in schema.columns:
        if isinstance(column, CategoryColumn):
            texts = _texts(dismissed, column.name).filter(_codes(column, dismissed) == UNSEEN)
            keys = level_keys(texts, boolean=column.type == "boolean")
            new = dict(zip(keys, texts, strict=True))
            column.keys = [*column.keys, *new]
            column.features[0].levels = [*(column.features[0].levels or ()), *new.values()]


def read_cells(schema: Schema, rows: Sequence[Cells]) -> tuple[Floats, Floats | None]:
    """Return the rows' values and the codes of their groups."""
    values = []
    for column in schema.columns:
        if isinstance(column, CategoryColumn):
            values.append(_codes(column, rows))
        else:
            values += [_numbers(rows, _key(feature)) for feature in column.features]
    return np.column_stack(values), _codes(schema.by, rows) if schema.by else None


def _categories(schema: Schema) -> list[CategoryColumn]:
    return [column for column in [*schema.columns, schema.by] if isinstance(column, CategoryColumn)]


def _key(feature: Feature) -> str:
    return f"{feature.column} ({feature.aspect})" if feature.aspect else feature.column


def _column(rows: Sequence[Cells], key: str) -> list[Any]:
    if not all(key in cells for cells in rows):
        raise _other_model(key)
    return [cells[key] for cells in rows]


def _numbers(rows: Sequence[Cells], key: str) -> Floats:
    try:
        return np.array(_column(rows, key), float)
    except ValueError:
        raise _other_model(key) from None


def _texts(rows: Sequence[Cells], key: str) -> pl.Series:
    cells = _column(rows, key)
    if any(isinstance(cell, float) for cell in cells):
        raise _other_model(key)
    return pl.Series(key, cells, pl.String)


def _codes(column: CategoryColumn, rows: Sequence[Cells]) -> Floats:
    chunk = Chunk(pl.DataFrame([_texts(rows, column.name)]))
    return column.read(chunk, {column.name: column.name}).features[0]


def _other_model(key: str) -> InputError:
    return InputError(
        f"Some verdicts were given under a model that reads {quoted(key)} differently or not at "
        "all. Refine that model, or review again with a new verdict file."
    )
