"""A file's columns as people type them, turned into the clean columns that rules work on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from typica.base.errors import one_of
from typica.base.wording import quoted
from typica.io.cells import as_text, is_boolean, level_keys
from typica.io.chunk import Chunk
from typica.io.roles import role_of
from typica.io.table import Table
from typica.rules.conditions import Level
from typica.rules.frames import Column, Kind

TYPES = ("number", "category", "date")

# Fewer than for numbers: "none" and "-" are common names of a class, as in "fault: none".
_GAPS = ("", "na", "n/a", "nan", "null", "(null)", "(blank)", "<na>", "\\n", "?", "#n/a")
_LEFT_OUT = {"id": "only names the row", "text": "is free text", "empty": "is empty"}


def choose_columns(table: Table, names: Sequence[str], types: Mapping[str, str]) -> list[Column]:
    """Type the columns in `names`, noting those that are of no use to a rule."""
    wished = {
        table.find(name, "--type"): one_of(kind, TYPES, "type") for name, kind in types.items()
    }
    columns = []
    for name in names:
        stored = table.type_of(name)
        role = wished.get(name) or role_of(table, name, stored, first=name == table.names[0])
        if role == "empty" and labels(table, name).n_unique() > 1:
            role = "category"
        if role in _LEFT_OUT:
            cure = f"--type {name}={'number' if stored == 'number' else 'category'}"
            cure = f" To use it, add {cure}." * (role != "empty")
            table.notes.append(f"Left out {quoted(name)}, which {_LEFT_OUT[role]}.{cure}")
        elif role in ("category", "boolean"):
            columns.append(Column(name, category_kind(table, name, stored)))
        else:
            dated = wished.get(name, stored) == "date"
            columns.append(Column(name, "date" if dated else "number"))
    return columns


def category_kind(table: Table, name: str, stored: str) -> Kind:
    if all(part.frame.schema[name] == pl.Boolean for part in table.parts):
        return "boolean"
    return "code" if stored == "number" and not len(table.numbers(name).text_rows) else "text"


def cells_of(table: Table, name: str, kind: Kind, known: Sequence[Level] = ()) -> pl.Series:
    """Read a column. Each category is given one spelling: the `known` one, or else the commonest."""
    if kind == "text":
        return _respelled(labels(table, name), [level for level in known if isinstance(level, str)])
    alone = Table([_only(part, name) for part in table.parts], table.notes)
    return alone.typed({name: "number" if kind == "code" else kind}).to_series()


def labels(table: Table, name: str) -> pl.Series:
    parts = [part.frame.get_column(name) for part in table.parts]
    text = pl.concat(
        [cells.str.strip_chars() if cells.dtype == pl.String else as_text(cells) for cells in parts]
    )
    distinct = text.drop_nulls().unique()
    gaps = distinct.filter(distinct.str.to_lowercase().is_in(_GAPS))
    return text.set(text.is_in(gaps.to_list()).fill_null(False), None) if len(gaps) else text


def _only(part: Chunk, name: str) -> Chunk:
    return replace(part, frame=part.frame.get_column(name).to_frame())


def _respelled(text: pl.Series, known: list[str]) -> pl.Series:
    counts = text.drop_nulls().rename("text").value_counts()
    distinct = counts.sort("count", "text", descending=[True, False])["text"]
    spellings = pl.concat([pl.Series(known, dtype=pl.String), distinct])
    if not len(distinct):
        return text
    keys = level_keys(spellings, boolean=is_boolean(spellings.unique())).to_numpy()
    _, first, like = np.unique(keys, return_index=True, return_inverse=True)
    return text.replace_strict(distinct, spellings.gather(first[like[len(known) :]]), default=None)
