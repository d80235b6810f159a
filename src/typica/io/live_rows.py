"""Lines of a table as they arrive. Each line is one row, so a bad one cannot spoil the next."""

import csv
import json
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted
from typica.io.chunk import Chunk, ReadOptions, Spelling, Wanted, is_made_up, name_key
from typica.io.json_records import records_of_lines
from typica.io.layout import SAMPLE_ROWS, SPACES, find_layout, find_separator, holds_units, records
from typica.io.numbers import decimal_shown
from typica.io.reading import without_blanks

STREAM = "stream"
"""Stands for the file of lines that come from none."""

_SEPARATORS = ("\t", ";", "|", ",", SPACES)


class RowReader:
    """Finds the header as early as it can, and keeps the layout for the lines that follow."""

    def __init__(self, options: ReadOptions, wanted: Wanted, width: int) -> None:
        self.options, self.wanted, self.model_width = options, wanted, width
        self.names: list[str] = []
        self.named, self.json, self.spelling = False, False, Spelling()
        self.opening: list[str] | None = []
        """The lines so far, until the layout is known."""
        self.file: str | None = None
        self.fresh = True

    def read(self, texts: list[str], file: str | None, first: int) -> Chunk | None:
        """Return the rows that these lines hold; `None` while the header is still to come."""
        self.file = file
        if first == 1:
            self.opening = []
        taken = 0
        while self.opening is not None:
            if taken == len(texts):
                return None
            self.opening.append(texts[taken])
            taken += 1
            if self._shows_layout(self.opening[-1]) or len(self.opening) >= SAMPLE_ROWS:
                held = self._settle()
                texts, first, taken = held + texts[taken:], first + taken - len(held), 0
        return self._chunk(texts, first)

    def finish(self) -> Chunk | None:
        """Return what was held back in the hope of a header."""
        if not self.opening or not "".join(self.opening).strip():
            return None
        count, held = len(self.opening), self._settle()
        return self._chunk(held, count - len(held) + 1) if self.opening is None else None

    def plain_cells(self, text: str) -> Any:
        """Split a regular line into a list, or a dict for JSON; `None` for any other."""
        if self.opening is not None or self.fresh:
            return None
        if self.json:
            try:
                record = json.loads(text)
            except (ValueError, RecursionError):
                return None
            return record if type(record) is dict else None
        cells = self._split(text)
        return cells if len(cells) == len(self.names) and any(cells) else None

    def _shows_layout(self, line: str) -> bool:
        """Say whether this line is the header, or settles that none is to come."""
        assert self.opening is not None
        if line.lstrip().startswith("{"):
            return True
        keys, numbers = set(map(name_key, self.wanted.names)), len(self.wanted.numbers or ())
        for separator in _SEPARATORS:
            cells = _cells(line, separator)
            header = self.options.header is not False
            if header and 2 * len(keys.intersection(map(name_key, cells))) > len(keys) > 0:
                return True
            values = sum(cell.strip().lstrip("+-.")[:1].isdigit() for cell in cells)
            fits = len(cells) in (self.model_width, len(self.wanted.names), len(self.names))
            if fits and 2 * values > numbers and (separator != SPACES or values == len(cells)):
                return True
        filled = [text for text in self.opening if any(map(str.isdigit, text))][-5:]
        # Rows of some other table: let the model say what they lack.
        widths = {len(_cells(t, find_separator(filled))) for t in filled} if filled[4:] else {1}
        return len(widths) == 1 and widths != {1}

    def _settle(self) -> list[str]:
        """Fix the layout from the opening lines, and return those that hold rows."""
        lines, self.opening, self.fresh = self.opening or [], None, True
        self.json = lines[-1].lstrip().startswith("{")
        if self.json:
            self.fresh = False
            return lines
        separator = self._separator(lines)
        rows = [_cells(line, separator) for line in lines]
        if not any(cell.strip() for row in rows for cell in row):
            self.opening = []
            return []
        names, named, start = find_layout(rows, self.options.header, self.wanted.names)
        # A rotated file may go on without repeating the header.
        if named or len(names) != len(self.names):
            self.names, self.named, self.spelling = names, named, Spelling(separator)
        return lines[start:]

    def _separator(self, lines: list[str]) -> str:
        """One line may be all there is, so prefer a separator that gives the model's columns."""
        keys = set(map(name_key, self.wanted.names))
        widths = (self.model_width, len(self.wanted.names), len(self.names))

        def merit(separator: str) -> tuple[int, bool]:
            cells = _cells(lines[-1], separator)
            return len(keys.intersection(map(name_key, cells))), len(cells) in widths

        best = max(_SEPARATORS, key=merit)
        return best if any(merit(best)) else find_separator(lines[-5:])

    def _split(self, text: str) -> list[str]:
        separator = self.spelling.separator or ","
        plain = '"' not in text and separator + " " not in text and separator != SPACES
        return text.split(separator) if plain else _cells(text, separator)

    def _chunk(self, texts: list[str], first: int) -> Chunk:
        file = self.file or STREAM
        if self.json:
            lines = [text.encode(errors="replace") for text in texts]
            try:
                chunk = records_of_lines(lines, file, first)
            except InputError:  # Some record is past a limit, so it alone counts as malformed.
                chunk = records_of_lines([_if_readable(line) for line in lines], file, first)
        else:
            chunk = self._delimited(texts, file, first)
        chunk.spelling = self.spelling
        chunk.options, chunk.learned = self.options, self.wanted.spelling
        self.spelling.decimal = self.spelling.decimal or decimal_shown(chunk.frame)
        return chunk

    def _delimited(self, texts: list[str], file: str, first: int) -> Chunk:
        width = len(self.names)
        least = 1 + max(
            (i for i, n in enumerate(self.names) if not is_made_up(n)), default=width - 1
        )
        rows: list[list[str]] = []
        lines, broken = [], {}
        for line, text in enumerate(texts, first):
            row = self._split(text)
            if self.fresh and text.strip():
                self.fresh = False
                if self.named and holds_units([cell.strip() for cell in row], [["0"] * len(row)]):
                    continue
            if len(row) != width:
                if not "".join(row).strip():
                    continue
                if len(row) < least or "".join(row[width:]).strip():
                    broken[len(rows)] = (
                        f"has {counted(len(row), 'field')} where {width} are expected"
                    )
                row = (row + [""] * width)[:width]
            rows.append(row)
            lines.append(line)
        columns = zip(*rows, strict=True) if rows else [()] * width
        frame = pl.DataFrame(
            [pl.Series(n, cells, pl.String) for n, cells in zip(self.names, columns, strict=True)]
        )
        return without_blanks(Chunk(frame, file, np.array(lines, np.int64), self.named, broken))

    def state(self) -> dict[str, Any]:
        kept = ("names", "named", "json", "file", "fresh")
        opening = None if self.opening is None else list(self.opening)
        own = {name: getattr(self, name) for name in kept}
        return own | {"opening": opening, "spelling": asdict(self.spelling)}

    def restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state, spelling=Spelling(**state["spelling"]))


def _if_readable(line: bytes) -> bytes:
    try:
        records_of_lines([line], STREAM, 1)
    except InputError:
        return b"?"
    return line


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(records([line], separator), [])
    except csv.Error:
        return [line]
