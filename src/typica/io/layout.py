"""Where the table is in a file: its separator, its header and its first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from statistics import median
from typing import Any, NamedTuple

from typica.io.cells import GAP_WORDS
from typica.io.chunk import distinct_names, made_up_name, name_key

SAMPLE_ROWS = 200
SPACES = " "

_SEPARATORS = "\t;|,"  # Where two fit equally, the comma is the likelier to be part of a value.
_NUMBER = r"[(+−-]?[$€£]? ?[+-]?[.,]?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?\)? ?[%$€£]?"
_VALUE = re.compile(
    rf"{_NUMBER}|\d+[-/:.]\w+(?:[-/:., ]+[\w+]+)*|\w+ \d+,? \d{{4}}.*|\d+ \w+ \d{{4}}.*|[+-]?inf"
)
_SYMBOL = (
    r"(?:[nµμumcdhkMG]?(?:m|g|s|A|V|W|Wh|J|N|Nm|Pa|bar|Hz|[lL]|mol|Ω|B)|°[CF]?|deg ?[CF]?|[CFKht%$€£]"
    r"|min|sec|rpm|psi|pp[mb]|dB|pcs|in|ft|lbs?|days?|years?|count|units?|USD|EUR|1(?=/))[²³23]?"
)
_UNIT = re.compile(rf"\[[^]]*\]|\(\D[^)]*\)|{_SYMBOL}(?:[/·*]{_SYMBOL})*")
_COMMA_NUMBER = re.compile(r"[+-]?\d+(,\d+)?")


class Layout(NamedTuple):
    names: list[str]
    named: bool
    start: int
    """The position of the first row of data."""


def records(lines: Iterable[str], separator: str) -> Any:
    """Return a `csv.reader` over `lines`."""
    if separator == SPACES:
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: Sequence[str]) -> str:
    """Return the separator that splits the first lines most evenly; a tab for a single column."""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        return declared[1]
    filled = [line for line in lines if line.strip()]
    lone_numbers = all(_COMMA_NUMBER.fullmatch(line.strip()) for line in filled[1:])
    if len(filled) > 1 and "," not in filled[0] and lone_numbers:
        return "\t"
    best, best_share = "\t", 0.0
    for separator in _SEPARATORS:
        widths = [len(row) for row in records(filled, separator)]
        split = Counter(width for width in widths if width > 1)
        share = max(split.values(), default=0) / max(len(widths), 1)
        # Under many title rows a short table splits a minority of the lines, but the last ones.
        plausible = 2 * split.total() > len(widths) or (widths[-2:] == widths[-1:] * 2 != [1, 1])
        if plausible and share > best_share:
            best, best_share = separator, share
    words = [line.split() for line in filled[len(filled) // 2 :]]
    spaced = {len(row) for row in words} == {len(filled[0].split())} != {1} if filled else False
    if not best_share and spaced and all(re.fullmatch(_NUMBER, row[-1]) for row in words):
        return SPACES
    return best


def find_layout(
    rows: Sequence[Sequence[str]], header: bool | None, known: Sequence[str] = ()
) -> Layout:
    """Find the header among the first `rows`, of which at least one holds something.

    `known` names settle it where a row holds them. Otherwise the header is the text above the
    first values that is as wide as they are; what stands above that is a title.
    """
    rows = [[cell.strip() for cell in row] for row in rows]
    filled = {i: row for i, row in enumerate(rows) if any(row)}
    body = list(filled.values())[len(filled) // 2 :]
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    typical = median(_count(row) for row in body if len(row) == width)

    place = _row_naming(filled, known) if header is not False else None
    start = None
    if place is None:
        wide = [
            i
            for i, row in filled.items()
            if 2 * _count(row) > typical and len(row) >= width - 1 and not _is_label(row)
        ] or list(filled)
        place, start = _header_and_start(rows, wide, body, width)
        if header and place is None:
            place = start
        elif header is False:
            place, start = None, start if place is None else place
    if place is None:
        return Layout([made_up_name(i) for i in range(width)], False, start or 0)
    cells = list(rows[place])
    while len(cells) > width and not cells[-1]:
        cells.pop()
    below = [row for i, row in filled.items() if i > place]
    if len(cells) < width and not any(any(row[len(cells) :]) for row in below[:1] + body):
        cells += [""] * (width - len(cells))
    elif len(cells) == width - 1 and all(len(row) == width for row in below) and len(below) > 1:
        cells.insert(0, "")  # R writes no name above its row names.
    cells[0] = cells[0].removeprefix("# ")
    units = place + 1 in filled and holds_units(rows[place + 1], below[1:])
    return Layout(distinct_names(cells), True, place + 1 + units)


def holds_units(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Say whether the row under the header holds units, and not a run of error codes."""
    cells = [cell for cell in row if cell and cell != "-"]
    over_values = [
        c
        for c, cell in enumerate(row)
        if cell and any(c < len(r) and _is_value(r[c]) for r in below[:5])
    ]
    return bool(over_values) and all(map(_UNIT.fullmatch, cells))


def _count(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _is_label(row: Sequence[str]) -> bool:
    first = next(filter(None, row))
    return first.startswith("sep=") or (_count(row) <= 2 and first.endswith(":"))


def _is_value(cell: str) -> bool:
    return len(cell) < 64 and _VALUE.fullmatch(cell) is not None


def _row_naming(filled: dict[int, list[str]], known: Sequence[str]) -> int | None:
    keys = {name_key(name) for name in known}
    hits = {
        i: len(keys & set(map(name_key, row))) for i, row in islice(filled.items(), 50 * bool(keys))
    }
    best = max(hits, key=lambda i: hits[i], default=None)
    return best if best is not None and 2 * hits[best] > len(keys) else None


def _header_and_start(
    rows: Sequence[Sequence[str]], wide: list[int], body: list[list[str]], width: int
) -> tuple[int | None, int]:
    def present(cells: Sequence[str]) -> list[str]:
        return [cell for cell in cells if cell.lower() not in GAP_WORDS]

    def column(c: int) -> list[str]:
        return present([row[c] for row in body[-30:] if c < len(row)])

    valued = [
        c for c in range(min(width, 300)) if 2 * sum(map(_is_value, column(c))) > len(column(c))
    ]
    if not valued:
        first, rest = rows[wide[0]], [rows[i] for i in wide[1:]]
        recurring = sum(
            any(row[c : c + 1] == [cell] for row in rest) for c, cell in enumerate(first) if cell
        )
        is_header = 2 * recurring <= _count(first)
        return wide[0] if is_header else None, wide[0]

    def is_data(i: int) -> bool:
        cells = present([rows[i][c] for c in valued if c < len(rows[i])])
        return 2 * sum(map(_is_value, cells)) > len(cells)

    position = next(
        (n for n, i in enumerate(wide) if all(map(is_data, wide[n : n + 2]))), len(wide) - 1
    )
    start, above = wide[position], [i for i in wide[:position] if not is_data(i)]
    if _is_axis(rows[start], [rows[i] for i in wide[position + 1 :]], valued):
        return start, start
    if not above:
        return (None, wide[0]) if is_data(start) else (start, start)
    # Of the rows of text that touch, the first of the fullest names the columns; units may follow.
    after_blank = max((i for i in above[1:] if not any(rows[i - 1])), default=0)
    above = [i for i in above if i >= after_blank]
    return max(above, key=lambda i: _count(rows[i])), start


def _is_axis(first: Sequence[str], rest: list[Sequence[str]], valued: list[int]) -> bool:
    """Say whether a row of numbers names its columns, as wavelengths, years or 0, 1, 2 do."""

    def numbers(row: Sequence[str]) -> list[float]:
        cells = [row[c].replace(",", ".") for c in valued if c < len(row)]
        if len(clocks := [m for c in cells if (m := re.fullmatch(r"(\d+):(\d\d)(:00)?", c))]) > 7:
            return [int(clock[1]) + int(clock[2]) / 60 for clock in clocks]
        return [
            float(cell) for cell in cells if re.fullmatch(r"-?\d+(\.\d*)?([eE][+-]?\d+)?", cell)
        ]

    axis, others = numbers(first), [numbers(row) for row in rest[:30]]
    steps = [b - a for a, b in pairwise(axis)]
    if not steps or not others or not (min(steps) > 0 or max(steps) < 0):
        return False
    counting = axis == list(range(len(axis)))
    if len(axis) < 8:
        fractions = any(value % 1 for row in others for value in row)
        years = len(axis) > 2 and set(steps) == {1} and 1900 < axis[0] < 2100
        return years or (counting and (fractions or len(axis) > 4))
    even = max(steps) - min(steps) <= 0.02 * abs(steps[0])
    full = [row for row in others if len(row) == len(axis)]
    # Over rows that rise too, as growth curves do, an axis lies far outside their range.
    apart = sum(
        not 2 * min(cells) - max(cells) <= place <= 2 * max(cells) - min(cells)
        for place, cells in zip(axis, zip(*full, strict=True), strict=False)
    )
    unsorted = sum(row in (sorted(row), sorted(row)[::-1]) for row in others) < len(others) / 10
    return even or unsorted or (len(full) >= 3 and 2 * apart > len(axis))
