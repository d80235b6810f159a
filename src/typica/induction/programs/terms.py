"""Terms as people give them: integers in any container, a list in text, or a string of bits."""

import operator
import re
from decimal import Decimal
from typing import Any

import numpy as np

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.induction.programs.operators import MOST_BITS

MOST_TERMS = 100_000

_INTEGER = re.compile(r"[+-]?[0-9]+(?:\.0*)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+")


def parse_terms(terms: Any) -> tuple[list[int], bool]:
    """Return the terms as integers, and whether they were given as bits."""
    if isinstance(terms, str):
        words = _words(terms)
        only_bits = len(words) == 1 and len(words[0]) > 1 and set(words[0]) <= {"0", "1"}
        items: list[Any] = list(words[0]) if only_bits else words
    else:
        if not np.iterable(terms):
            raise InputError(f"Give a sequence of terms, as in [1, 1, 2, 3], not {quoted(terms)}.")
        items = terms.tolist() if hasattr(terms, "tolist") else list(terms)
        only_bits = all(isinstance(item, bool) for item in items)
    if not 0 < len(items) <= MOST_TERMS:
        raise InputError(f"Give 1 to {MOST_TERMS:,} terms, as in 1 1 2 3 5 8, not {len(items):,}.")
    return [_integer(item, place) for place, item in enumerate(items, 1)], only_bits


def _words(text: str) -> list[str]:
    runs = re.findall(r"[^\s;\[\](){}]+", re.sub(r"\.\.\.|…", " ", text).replace("−", "-"))
    runs = [run for run in (run.strip(",") for run in runs) if run]
    joined = [run for run in runs if "," in run]
    if joined and len(runs) > 1 and all(map(_GROUPED.fullmatch, joined)):
        raise InputError(
            f"{quoted(joined[0])} could be one term or several. Write terms without thousands "
            "separators, or put a space after each comma."
        )
    return [word for run in runs for word in run.split(",") if word]


def _integer(item: Any, place: int) -> int:
    if isinstance(item, str) and _INTEGER.fullmatch(item):
        value = int(Decimal(item)) if len(item) < MOST_BITS else 1 << MOST_BITS
    elif isinstance(item, float) and item.is_integer() and abs(item) <= 2**53:
        value = int(item)
    else:
        try:
            value = int(operator.index(item))
        except TypeError:
            raise InputError(
                f"Term {place}, {quoted(item)}, is not an exact integer. Give whole numbers, or "
                "one string of 0 and 1."
            ) from None
    if value.bit_length() > MOST_BITS:
        raise InputError(f"Term {place} is past the limit of {MOST_BITS:,} bits.")
    return value
