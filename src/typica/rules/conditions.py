"""What a rule asks of one column: in words, in SQL and as the Polars expression that predicts."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import polars as pl

from typica.base.errors import InputError
from typica.base.wording import printable, quoted

Level = str | bool | int | float

_PLAIN = re.compile(r"[\w.+\-/%#]+(?: [\w.+\-/%#]+)*")
_KEYWORDS = frozenset(("if", "then", "else", "and", "or", "not", "in", "is", "empty"))


@dataclass(frozen=True)
class Range:
    """`low < column <= high`. With neither bound, any value will do.

    >>> print(Range("dose", 2.5, 7), "|", Range("age", high=41, or_empty=True))
    2.5 < dose <= 7 | (age <= 41 or empty)
    """

    column: str
    low: float | None = None
    high: float | None = None
    or_empty: bool = False
    """Whether a gap meets the condition too."""
    dated: bool = False
    """Whether the column holds dates; the bounds are then microseconds since 1970."""

    @property
    def size(self) -> int:
        """How many comparisons it counts as: 2 with both bounds, else 1."""
        return 2 if self.low is not None and self.high is not None else 1

    def __str__(self) -> str:
        return self.words(word(self.column))

    def words(self, name: str) -> str:
        show = (lambda at: _stamp(at).removesuffix(" 00:00:00")) if self.dated else numeral
        if self.high is not None:
            above = "" if self.low is None else f"{show(self.low)} < "
            test = f"{above}{name} <= {show(self.high)}"
        elif self.low is not None:
            test = f"{name} > {show(self.low)}"
        else:
            return f"{name} is not empty"
        return f"({test} or empty)" if self.or_empty else test

    def to_sql(self, quote: Callable[[str], str]) -> str:
        name = quote(self.column)
        tests = [
            f"{name} {sign} {sql_literal(_stamp(bound) if self.dated else bound)}"
            for sign, bound in ((">", self.low), ("<=", self.high))
            if bound is not None
        ]
        return _sql_or_empty(" AND ".join(tests) or f"{name} IS NOT NULL", name, self.or_empty)

    def to_polars(self) -> pl.Expr:
        cells = _column(self.column)
        cells = cells.dt.epoch("us") if self.dated else cells.cast(pl.Float64).fill_nan(None)
        if self.low is not None and self.high is not None:
            test = cells.is_between(self.low, self.high, closed="right")
        elif self.low is not None:
            test = cells > self.low
        elif self.high is not None:
            test = cells <= self.high
        else:
            return cells.is_not_null()
        return test.fill_null(self.or_empty)

    def to_dict(self) -> dict[str, Any]:
        low, high = (
            _stamp(bound) if self.dated and bound is not None else bound
            for bound in (self.low, self.high)
        )
        return {"column": self.column, "above": low, "at_most": high, "or_empty": self.or_empty}


@dataclass(frozen=True)
class Among:
    """The column holds one of `values` or, if `negated`, any other value.

    >>> print(Among("region", ("north", "east")), "|", Among("part", ("nut, M8",), negated=True))
    region in {north, east} | part != "nut, M8"
    """

    column: str
    values: tuple[Level, ...]
    negated: bool = False
    or_empty: bool = False
    """Whether a gap meets the condition too."""
    numeric: bool = False
    """With no `values` to tell by: whether the column holds numbers, whose NaN is a gap."""

    @property
    def size(self) -> int:
        return 1

    def __str__(self) -> str:
        return self.words(word(self.column))

    def words(self, name: str) -> str:
        if not self.values:
            return f"{name} is not empty" if self.negated else f"{name} is empty"
        if len(self.values) == 1:
            test = f"{name} {'!=' if self.negated else '='} {word(self.values[0])}"
        else:
            test = f"{name} {'not ' * self.negated}in {{{', '.join(map(word, self.values))}}}"
        return f"({test} or empty)" if self.or_empty else test

    def to_sql(self, quote: Callable[[str], str]) -> str:
        name = quote(self.column)
        if not self.values:
            return f"{name} IS {'NOT ' * self.negated}NULL"
        test = f"{name} {'NOT ' * self.negated}IN ({', '.join(map(sql_literal, self.values))})"
        return _sql_or_empty(test, name, self.or_empty)

    def to_polars(self) -> pl.Expr:
        cells = _column(self.column)
        if not self.values:
            empty = (cells.cast(pl.Float64).fill_nan(None) if self.numeric else cells).is_null()
            return ~empty if self.negated else empty
        if isinstance(self.values[0], str):
            test = cells.cast(pl.String).is_in(self.values)
        else:
            test = cells.cast(pl.Float64).fill_nan(None).is_in([float(v) for v in self.values])
        return (~test if self.negated else test).fill_null(self.or_empty)

    def to_dict(self) -> dict[str, Any]:
        key = "not_in" if self.negated else "in"
        return {"column": self.column, key: list(self.values), "or_empty": self.or_empty}


Condition = Range | Among


def word(value: Level) -> str:
    """Write a name or a value bare where it cannot be misread, and as a JSON string elsewhere."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return numeral(value)
    if _PLAIN.fullmatch(value) and _KEYWORDS.isdisjoint(value.split()):
        return value
    return printable(json.dumps(value, ensure_ascii=False))


def numeral(value: float) -> str:
    """Write the shortest digits that read back as the very same number."""
    return repr(value + 0).removesuffix(".0")


def sql_literal(value: Level) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return sql_quoted(value, "'") if isinstance(value, str) else numeral(value)


def sql_quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"{quoted(text)} holds a NUL character, which SQL cannot. Remove it.")
    return mark + text.replace(mark, 2 * mark) + mark


def _sql_or_empty(test: str, name: str, or_empty: bool) -> str:
    return f"({test} OR {name} IS NULL)" if or_empty else test


def _column(name: str) -> pl.Expr:
    # Polars would take these names for patterns.
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)


def _stamp(microseconds: float) -> str:
    return str(datetime(1970, 1, 1) + timedelta(microseconds=microseconds))


def roundest(low: float, high: float, dated: bool = False) -> float:
    """Return a number with the fewest digits in `low <= x < high`.

    Of several, that is one that ends in 5, or else the most central.

    >>> roundest(41, 42), roundest(2.5, 3), roundest(70.2, 84.9), roundest(-0.02, 0.07)
    (41.0, 2.5, 80.0, 0.0)
    """
    low, high = float(low), float(high)
    middle = low / 2 + high / 2
    if dated:
        steps = [(step, 0) for step in (86_400e6, 3600e6, 60e6, 1e6, 1e3, 1.0)]
    elif low < 0 < high:
        return 0.0
    else:
        first = -math.floor(math.log10(max(abs(low), abs(high), 1e-280)))
        steps = [(k * 10.0**-digits, digits) for digits in range(first, first + 16) for k in (5, 1)]
    for step, digits in steps:
        if math.isinf(step):
            continue
        below = math.floor(middle / step)
        for count in sorted((below, below + 1), key=lambda count: abs(count * step - middle)):
            if low <= (at := round(count * step, digits)) < high:
                return at + 0.0
    return low
