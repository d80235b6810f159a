"""The key of each line's session, as the user's pattern finds it."""

import numpy as np
import polars as pl
import regex

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.monitor.logs.reader import Records
from typica.monitor.logs.scanning import Array

EXAMPLE = r"'request=(\w+)'"

_PATIENCE = 1.0  # Seconds for one line. `re` has no such limit, and may backtrack for years.


class KeyFinder:
    """With `strict`, a line that takes too long is an error; otherwise it has no key."""

    def __init__(self, pattern: str, strict: bool = True) -> None:
        self.pattern, self.strict = pattern, strict
        try:
            self._search = regex.compile(pattern).search
        except (regex.error, ValueError, LookupError, OverflowError, RecursionError) as error:
            raise InputError(
                f"--session {quoted(pattern)} is not a regular expression ({error}). "
                f"Give one such as {EXAMPLE}."
            ) from None

    def keys(self, records: Records, file: str | None) -> pl.Series:
        """Return the first group that took part in each line's match, or else the whole match."""
        keys: list[str | None] = []
        for text in records.texts():
            try:
                match = self._search(text, timeout=_PATIENCE)
            except (TimeoutError, MemoryError):
                if self.strict:
                    raise InputError(
                        f"{file or 'The data'}, line {records.lines[len(keys)]}: --session "
                        f"{quoted(self.pattern)} takes over a second to search it. Learn with a "
                        f"pattern that starts with fixed text and nests no repeats, as {EXAMPLE}."
                    ) from None
                match = None
            keys.append(match and (next(filter(None, match.groups()), match[0]) or None))
        return pl.Series(keys, dtype=pl.String)


def numbered(keys: pl.Series) -> tuple[Array, int]:
    """Number the keys in the order of their first lines; -1 for none."""
    distinct = keys.drop_nulls().unique(maintain_order=True)
    numbers = keys.replace_strict(
        distinct, np.arange(len(distinct)), default=-1, return_dtype=pl.Int64
    )
    return numbers.to_numpy(), len(distinct)


def by_session(owners: Array) -> tuple[Array, Array]:
    """Return the order that brings each session's lines together, and the sessions' lengths."""
    lengths = np.bincount(owners)
    return np.argsort(owners, kind="stable"), lengths[lengths > 0]
