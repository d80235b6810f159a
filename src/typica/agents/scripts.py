"""The TOML files that hold what PARRY and ELIZA understand and say."""

import os
import tomllib
from collections.abc import Collection, Iterator
from typing import Any, Self

from typica.base.errors import InputError, did_you_mean
from typica.base.files import PathLike
from typica.base.wording import quoted
from typica.io.text import display_name, read_text
from typica.phonetics.spelling import without_accents

LONGEST_INPUT = 10_000

_APOSTROPHES = dict.fromkeys(map(ord, "’‘´`"), "'")
_KINDS = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    list: "a list in square brackets",
    dict: "a table",
}


def check_message(text: str) -> None:
    if len(text) > LONGEST_INPUT:
        raise InputError(f"A message holds at most {LONGEST_INPUT:,} characters. Shorten it.")


def folded(text: str) -> str:
    """Return text in lower case, without accents and with plain apostrophes."""
    if text.isascii():
        return text.lower().replace("`", "'")
    return without_accents(text.translate(_APOSTROPHES)).casefold()


class Table:
    """A table of a script, whose complaints name the file and the place."""

    def __init__(self, values: dict[str, Any], file: str, place: str = "") -> None:
        self.values, self.file, self.place = values, file, place

    @classmethod
    def read(cls, path: PathLike) -> Self:
        name, text = display_name(os.fspath(path)), read_text(path)
        try:
            return cls(tomllib.loads(text), name)
        except ValueError as error:  # A number of thousands of digits is no TOMLDecodeError.
            raise InputError(f"{name}: this is not a script in TOML. {error}.") from None
        except RecursionError:
            raise InputError(f"{name}: this is nested too deeply to be a script.") from None

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.file}: {f'in [{self.place}], ' * bool(self.place)}{cause}")

    def only(self, known: Collection[str]) -> Self:
        for key in self.values:
            self.check(key, known, "key")
        return self

    def check(self, name: str, known: Collection[str], what: str) -> str:
        if name not in known:
            raise self.error(f"{quoted(name)} is no known {what}.{did_you_mean(name, known)}")
        return name

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        """Return the value of `key`, which is required unless there is a `default`."""
        value = self.values.get(key, default)
        if type(value) is not kind:
            verb = "is missing; it must be" if value is None else "must be"
            raise self.error(f"{quoted(key)} {verb} {_KINDS[kind]}.")
        return value

    def name(self, key: str, known: Collection[str], what: str) -> str:
        """Return the optional reference under `key`, which must be one of `known`."""
        return (name := self.get(key, str, "")) and self.check(name, known, what)

    def phrases(self, key: str) -> list[str]:
        """Return the comma-separated phrases under `key`."""
        parts = self.get(key, str, "").lower().split(",")
        return [" ".join(part.split()) for part in parts if part.strip()]

    def texts(self, key: str) -> list[str]:
        texts = self.get(key, list)
        if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
            raise self.error(f"{quoted(key)} must list one or more texts in quotes.")
        return texts

    def amounts(self, key: str, known: Collection[str], what: str, most: float) -> dict[str, float]:
        """Return a table from names in `known` to numbers from 0 to `most`."""
        amounts = self.get(key, dict, {})
        for name, amount in amounts.items():
            self.check(name, known, what)
            if type(amount) not in (int, float) or not 0 <= amount <= most:
                raise self.error(f"{key}.{name} must be a number from 0 to {most:g}.")
        return amounts

    def table(self, key: str) -> "Table":
        return Table(self.get(key, dict, {}), self.file, f"{self.place}.{key}".lstrip("."))

    def tables(self) -> Iterator[tuple[str, "Table"]]:
        return ((key, self.table(key)) for key in self.values)
