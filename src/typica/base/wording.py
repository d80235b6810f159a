"""Numbers, lists and users' text as they appear in messages."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
_CONTROL = re.compile(CONTROL)


def printable(text: str) -> str:
    """Spell out the characters that would steer a terminal or reorder a page."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shortened(text: str, most: int = 60) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def quoted(text: object, most: int = 60) -> str:
    return f"'{shortened(str(text), most)}'"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[object], most: int = 5) -> str:
    """
    >>> listed("abc"), listed("abcd", most=2)
    ('a, b and c', 'a, b and 2 more')
    """
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def number(value: float, spread: float = 0.0) -> str:
    """Write `value` with 4 digits, or as many as tell apart values that differ by `spread`.

    >>> number(9.40001), number(1e9 + 0.25, spread=2), number(1e6), number(1.5e-9)
    ('9.4', '1000000000.25', '1000000', '1.5e-09')
    """
    if value == 0 or not math.isfinite(value):
        return f"{value + 0:g}"
    size = math.floor(math.log10(abs(value)))
    digits = max(4, size + 1 if size < 15 else 0)
    if 0 < spread < math.inf:
        digits = max(digits, size - math.floor(math.log10(spread)) + 3)
    return f"{value:.{min(digits, 15)}g}"


def percent(share: float) -> str:
    """
    >>> percent(0.01), percent(0.00025), percent(0.9996), percent(1)
    ('1%', '0.025%', '99.96%', '100%')
    """
    if share >= 0.995:
        return f"{100 * share:.4g}%"
    return f"{float(f'{100 * share:.2g}'):.10f}".rstrip("0").rstrip(".") + "%"


@lru_cache(1024)
def duration(seconds: float) -> str:
    """
    >>> duration(0.25), duration(90), duration(7200), duration(400_000)
    ('0.25 s', '90 s', '2 h', '4.6 days')
    """
    units = ("days", 86_400), ("h", 3600), ("min", 60)
    unit, size = next((pair for pair in units if seconds >= 2 * pair[1]), ("s", 1))
    amount = seconds / size
    return f"{amount:,.0f} {unit}" if amount >= 10 else f"{amount:.2g} {unit}"
