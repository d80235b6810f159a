"""How each column of the good table was read, applied unchanged to every new one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError, one_of
from typica.base.wording import counted, listed, quoted, shortened
from typica.calibration.tail import Floats
from typica.io.cells import as_text
from typica.io.chunk import Chunk, Spelling, Wanted, is_made_up
from typica.io.dates import AmbiguousDatesError
from typica.io.matching import by_name, by_position
from typica.io.roles import role_of
from typica.io.table import Table
from typica.monitor.kind import Examples
from typica.monitor.table.columns import (
    CategoryColumn,
    Column,
    DateColumn,
    NumberColumn,
    TextColumn,
)
from typica.monitor.table.features import Feature

TYPES = ("number", "category", "boolean", "date", "text", "id", "time")


class Rows(NamedTuple):
    """A chunk in the model's terms."""

    values: Floats
    groups: Floats | None
    """Codes of the `by` column."""
    unreadable: dict[int, tuple[str, str]]
    """For each row with a cell that is not of its column's type: the column, and the reason."""


@dataclass
class Schema:
    roles: dict[str, str]
    """Every column in file order: one of `TYPES`, "group", "empty" or "ignored"."""
    columns: list[Column]
    by: CategoryColumn | None
    item: str | None
    named: bool
    spelling: Spelling

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for column in self.columns for feature in column.features]

    @property
    def categorical(self) -> NDArray[np.bool_]:
        return np.array([feature.levels is not None for feature in self.features])

    def wanted(self, as_written: bool = False) -> Wanted:
        numbers = [] if as_written else [c.name for c in self.columns if c.type == "number"]
        return Wanted(self._needed if self.named else (), numbers, self.spelling)

    @cached_property
    def _needed(self) -> list[str]:
        anchors = [c.anchor for c in self.columns if isinstance(c, DateColumn) and c.anchor]
        own = [column.name for column in [*self.columns, *filter(None, [self.by])]]
        return list(dict.fromkeys(own + anchors))

    def locate(self, chunk: Chunk) -> dict[str, str]:
        """Map the model's names to the chunk's. Where either has no header, position counts."""
        present = chunk.frame.columns
        if not (self.named and chunk.named):
            needed = set(self._needed)
            orders = list(self.roles), [name for name in self.roles if name in needed]
            if found := by_position(chunk, orders):
                return found
            if not chunk.named or not all(map(is_made_up, present)):
                raise InputError(
                    f"{chunk.name}: it has {counted(len(present), 'column')} and the model has "
                    f"{len(self.roles):,}. Without headers on both sides they are matched by "
                    "position, so give the same columns in the same order."
                )
        return by_name(chunk, self.roles, self._needed, ", or learn again with --ignore")

    def as_rows(self, source: Any) -> Any:
        """Take a flat array or list as one row, unless the model has a single column."""
        flat = isinstance(source, list | tuple) or getattr(source, "ndim", 0) == 1
        flat = flat and not hasattr(source, "iloc") and len(source) and np.isscalar(source[0])
        return [source] if flat and len(self.roles) > 1 else source

    def read(self, chunk: Chunk, names: dict[str, str], own: bool = False) -> Rows:
        """Turn a chunk into features; `own` says that these are the good rows themselves."""
        features: list[Floats] = []
        unreadable: dict[int, tuple[str, str]] = {}
        for column in self.columns:
            cells = column.read(chunk, names, own)
            features += cells.features
            if len(cells.unreadable):
                texts = as_text(chunk.frame.get_column(names[column.name]).gather(cells.unreadable))
                for row, text in zip(cells.unreadable.tolist(), texts, strict=True):
                    reason = f"{shortened(column.name)} {quoted(text)} is not a {column.type}"
                    unreadable.setdefault(row, (column.name, reason))
        groups = self.by.read(chunk, names).features[0] if self.by else None
        return Rows(np.ascontiguousarray(np.array(features).T), groups, unreadable)

    def items(self, chunk: Chunk, names: dict[str, str], before: int) -> pl.Series:
        """Return what the user calls each row; `before` rows of its file came earlier."""
        if self.item in names:
            cells = chunk.frame.get_column(names[self.item])
            if chunk.file is None:
                return cells
            return cells.str.strip_chars() if cells.dtype == pl.String else as_text(cells)
        if chunk.labels is not None:
            return chunk.labels
        return pl.Series(np.arange(len(chunk)) + before + (chunk.file is not None))


def learn_schema(table: Table, examples: Examples) -> Schema:
    given = _given_roles(table, examples)
    stored = {name: table.type_of(name) for name in table.names if name not in given}
    roles = {
        name: given.get(name) or role_of(table, name, stored[name], first=not position)
        for position, name in enumerate(table.names)
    }
    if not any(role in TYPES[:5] for role in roles.values()):
        # A column of numbers that merely looks like a counter is better than nothing.
        roles |= {name: "number" for name, kind in stored.items() if kind == "number"}
    stamps = [name for name, role in roles.items() if role == "time"]
    anchor = next((n for n in stamps if stored.get(n) == "date" and _is_clear(table, n)), None)
    columns: list[Column] = []
    for name, role in roles.items():
        if role == "number":
            columns.append(NumberColumn(table, name))
        elif role in ("category", "boolean"):
            columns.append(CategoryColumn(table, name, role == "boolean"))
        elif role == "text":
            columns.append(TextColumn(table, name))
        elif role == "date" or (stored.get(name) == "date" and anchor not in (None, name)):
            roles[name] = "date"
            columns.append(DateColumn(table, name, anchor))
            anchor = anchor or name
    if not columns:
        read_as = listed([f"{quoted(name)} is {role}" for name, role in roles.items()])
        raise InputError(
            f"{table.name}: no column is left to learn from ({read_as}). Add measurements, or "
            "name a column's type with --type COLUMN=TYPE."
        )
    by = next((CategoryColumn(table, n) for n, role in roles.items() if role == "group"), None)
    ids = [name for name, role in roles.items() if role == "id" and name not in given]
    ids.sort(key=lambda name: -table.text(name).n_unique() if len(ids) > 1 else 0)
    chosen = [name for role in ("id", "time") for name in given if given[name] == role]
    item = next(iter(chosen + ids + stamps), None)
    return Schema(roles, columns, by, item, table.parts[0].named, table.spelling)


def _is_clear(table: Table, name: str) -> bool:
    try:
        table.dates(name)
    except AmbiguousDatesError:
        return False
    return True


def _given_roles(table: Table, examples: Examples) -> dict[str, str]:
    wishes = [(examples.id, "id", "--id"), (examples.by, "group", "--by")]
    wishes += [(examples.time, "time", "--time")]
    wishes += [(name, "ignored", "--ignore") for name in examples.ignore]
    wishes += [
        (name, one_of(kind, TYPES, "type"), "--type") for name, kind in examples.types.items()
    ]
    roles: dict[str, str] = {}
    for wished, role, option in wishes:
        if wished is not None:
            name = table.find(str(wished), option)
            if roles.setdefault(name, role) != role and option != "--type":
                raise InputError(f"Column {quoted(name)} cannot be both {roles[name]} and {role}.")
    return roles
