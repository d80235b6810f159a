"""Findings up for review, and the verdicts on them, from the review page or from the user."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import counted, quoted
from typica.io.cells import as_text
from typica.io.sources import names_files
from typica.io.table import read_table
from typica.monitor.kind import INTERNAL, Inspection, Normal, Request
from typica.storage.records import VERDICT, stored_records

PURPOSE = "review"
VERDICTS = ("fault", "fine", "unsure")

_SPELLINGS = {name: name for name in VERDICTS} | {
    **dict.fromkeys(["true", "1", "1.0"], "fault"),
    **dict.fromkeys(["false", "0", "0.0"], "fine"),
}


@dataclass(frozen=True)
class Case:
    """One finding, with all that is needed to learn from it after its file has gone."""

    item: str
    file: str | None
    line: int | None
    position: int
    """Among all the items that were checked."""
    p_value: float
    reason: str | None
    cells: dict[str, Any] | None = None
    verdict: str | None = None

    @property
    def key(self) -> str:
        """The same for this item in every run, and different once its content has changed."""
        content = [self.cells] if self.cells else [self.file, self.reason]
        text = json.dumps([self.item, self.line, *content], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    @property
    def place(self) -> str:
        if self.file is None:
            return f"item {self.item}"
        name = Path(self.file).name
        if self.line is None:
            return self.item if self.item.endswith(name) else f"{self.item} ({name})"
        where = f"{name}, line {self.line}"
        return where if self.item in ("", str(self.position + 1)) else f"{self.item} ({where})"

    def facts(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "verdict"}


_POSITION = INTERNAL + "position among all"


class Inspected:
    """One run over new items, whose rows can be turned into cases."""

    def __init__(self, normal: Normal, request: Request) -> None:
        self.inspection: Inspection
        if normal.kind == "table":
            from typica.monitor.table.cases import CaseInspection

            self.inspection = CaseInspection(normal, request)  # type: ignore[arg-type]
        else:
            self.inspection = normal.inspect(request)
        self.count = 0

    def batches(self) -> Iterator[pl.DataFrame]:
        for batch in self.inspection.batches():
            yield batch.with_columns(pl.Series(_POSITION, np.arange(batch.height) + self.count))
            self.count += batch.height

    def case(self, row: dict[str, Any], verdict: str | None = None) -> Case:
        cells = getattr(self.inspection, "cells", lambda _: None)(row)
        item = "" if row["item"] is None else str(row["item"])
        file = row["file"] and os.path.abspath(row["file"])
        place = item, file, row["line"], row[_POSITION]
        return Case(*place, row["p_value"], row["reason"], cells, verdict)


def is_review_file(source: Any) -> bool:
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return False
    with open(source, "rb") as file:
        return file.read(15) == b"SQLite format 3"


def stored_cases(path: PathLike) -> list[Case]:
    """Return the standing verdicts of a review's file, oldest first."""
    names = [field.name for field in fields(Case) if field.name != "verdict"]
    with stored_records(path, PURPOSE) as records:
        return [
            Case(**{name: body[name] for name in names}, verdict=_SPELLINGS[body["choice"]])
            for *_, body in records.latest(VERDICT).values()
        ]


def given_cases(verdicts: Any, inspected: Inspected) -> list[Case]:
    """Match verdicts that the user wrote down with the items of `inspected`."""
    if not isinstance(verdicts, Mapping) and not _is_table(verdicts):
        return _by_position([_spelled(verdict) for verdict in verdicts], inspected)
    wishes = _wishes(verdicts)
    names = {name for item, _, _ in wishes for name in _spellings(item)}
    items = pl.Series(list(names), dtype=pl.String).implode()
    found: dict[str, list[Case]] = {}
    for batch in inspected.batches():
        texts = as_text(batch["item"])
        wanted = texts.is_in(items).fill_null(False)
        for text, row in zip(texts.filter(wanted), batch.filter(wanted).to_dicts(), strict=True):
            found.setdefault(text, []).append(inspected.case(row))
    return [replace(_the_one(item, where, found), verdict=said) for item, where, said in wishes]


def _is_table(verdicts: Any) -> bool:
    words = isinstance(verdicts, list | tuple) and all(
        str(verdict).strip().lower() in {*_SPELLINGS, ""} for verdict in verdicts
    )
    return hasattr(verdicts, "columns") or (names_files(verdicts) and not words)


def _by_position(verdicts: list[str | None], inspected: Inspected) -> list[Case]:
    wanted = [position for position, verdict in enumerate(verdicts) if verdict]
    cases = [
        inspected.case(row, verdicts[row[_POSITION]])
        for batch in inspected.batches()
        for row in batch.filter(np.isin(batch[_POSITION].to_numpy(), wanted)).to_dicts()
    ]
    if len(verdicts) != inspected.count:
        raise InputError(
            f"There are {counted(len(verdicts), 'verdict')} for {counted(inspected.count, 'item')}. "
            "Give one for each item, None where it was not reviewed, or a dict by item."
        )
    return cases


def _wishes(verdicts: Any) -> list[tuple[str, dict[str, Any], str]]:
    """Return item, what else is known of its place, and verdict."""
    if isinstance(verdicts, Mapping):
        items = as_text(pl.Series(list(verdicts), strict=False))
        rows = [{"item": i, "verdict": v} for i, v in zip(items, verdicts.values(), strict=True)]
    else:
        table = read_table(verdicts, whole=True)
        known = [name for name in ("file", "line") if name in table.names]
        names = {name: table.find(name, "verdicts") for name in ("item", "verdict", *known)}
        rows = pl.DataFrame({name: table.text(own) for name, own in names.items()}).to_dicts()
    said = [(row, _spelled(row["verdict"])) for row in rows]
    return [(row["item"] or "", row, verdict) for row, verdict in said if verdict]


def _spellings(item: str) -> list[str]:
    # Saved findings put an apostrophe before a name that a spreadsheet would take for a formula.
    bare = item.removeprefix("'")
    return [item, bare, unicodedata.normalize("NFC", bare), unicodedata.normalize("NFD", bare)]


def _the_one(item: str, where: dict[str, Any], found: dict[str, list[Case]]) -> Case:
    cases = next(filter(None, map(found.get, _spellings(item))), [])
    if where.get("line"):
        cases = [case for case in cases if str(case.line) == where["line"].removesuffix(".0")]
    if where.get("file") and len(cases) > 1:
        cases = [case for case in cases if case.file == os.path.abspath(where["file"])]
    if not cases:
        line = f" at line {quoted(where['line'])}" if where.get("line") else ""
        raise InputError(
            f"There is a verdict on item {quoted(item)}{line}, which the new data lacks. Give the "
            "data that was checked, and name items as its findings do."
        )
    if len(cases) > 1:
        raise InputError(
            f"{len(cases):,} items are called {quoted(item)}. Give the verdicts as a table with "
            "the columns item, file, line and verdict."
        )
    return cases[0]


def _spelled(verdict: Any) -> str | None:
    text = str(verdict).strip().lower()
    if text in ("", "none", "nan", "<na>"):
        return None
    if text not in _SPELLINGS:
        raise InputError(f"Unknown verdict {quoted(verdict)}. Write fault, fine or unsure.")
    return _SPELLINGS[text]
