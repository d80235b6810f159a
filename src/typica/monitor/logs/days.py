"""The days between two dates of a log, which may have no year and do not say what comes first."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

from typica.monitor.logs.vocabulary import MONTHS


@lru_cache(4096)
def days_between(earlier: str, later: str) -> int:
    """Return the smallest step that any one way of reading both dates gives; 0 if none does.

    Only gaps matter in a log, and lines that follow each other are close in time.

    >>> days_between("01/02/24", "02/02/24"), days_between("Dec 31", "Jan  1")
    (1, 1)
    """
    before, after = _readings(earlier), _readings(later)
    steps = [
        after[order] - start + turn
        for order, start in before.items()
        if order in after
        for turn in ((0, 365, -365) if "y" not in order else (0,))
    ]
    return min(steps, key=lambda step: (abs(step), -step), default=0)


@lru_cache(4096)
def _readings(text: str) -> dict[str, int]:
    parts = re.findall(r"[0-9]+|[a-z]{3,}", text.lower())
    named = [MONTHS.index(part[:3]) + 1 for part in parts if part[:3] in MONTHS]
    digits = [part for part in parts if part.isdigit()]
    if len(digits) == 1 and len(digits[0]) in (4, 6, 8):
        digits = [part for part in (digits[0][:-4], digits[0][-4:-2], digits[0][-2:]) if part]
    orders = ("d", "dy", "yd") if named else ("md", "dm", "ymd", "dmy", "mdy")
    readings = {}
    for order in (order for order in orders if len(order) == len(digits)):
        if len(digits[0]) == 4 and order[0] != "y":
            continue
        fields = dict(zip(order, map(int, digits), strict=True))
        month, day = named[0] if named else fields["m"], fields["d"]
        if "y" not in fields and (month, day) == (2, 29):  # As the 28th it leaves no gap to March.
            day = 28
        year = fields.get("y", 2001)
        with suppress(ValueError, OverflowError):
            readings[order] = date(year + 2000 * (year < 100), month, day).toordinal()
    return readings
