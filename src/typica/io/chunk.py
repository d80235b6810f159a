"""What every reader takes and gives."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError, did_you_mean
from typica.base.wording import listed, quoted


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file where it cannot speak for itself."""

    encoding: str | None = None
    sheet: str | int | None = None
    header: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {quoted(self.decimal)}.")


@dataclass
class Spelling:
    """How one file writes numbers and dates, as far as its cells have shown."""

    separator: str | None = None
    decimal: str | None = None
    day_first: bool | None = None


@dataclass(frozen=True)
class Wanted:
    """What the caller knows already, such as a model's columns."""

    names: Sequence[str] = ()
    """Helps to find the header row."""
    numbers: Sequence[str] | None = None
    """The only columns that may be read straight as numbers; `None` allows any."""
    spelling: Spelling | None = None
    """Settles what a file with the same separator leaves open."""


@dataclass
class Chunk:
    """Consecutive rows of one input. A column is text, or typed where nothing is lost by that."""

    frame: pl.DataFrame
    file: str | None = None
    lines: NDArray[np.int64] | None = None
    """Where each row starts: a line of text, a row of a sheet, or a record's number."""
    named: bool = True
    """False where the names were made up, for lack of a header."""
    broken: dict[int, str] = field(default_factory=dict)
    """What is wrong with each row that could not be split into cells."""
    labels: pl.Series | None = None
    """The index of a pandas frame."""
    sparse: bool = False
    """True where a column that no row of the chunk fills is simply absent, as in JSON."""
    spelling: Spelling = field(default_factory=Spelling)
    options: ReadOptions = field(default_factory=ReadOptions)
    learned: Spelling | None = None
    notes: list[str] = field(default_factory=list)
    """What had to be assumed about the file; all of its chunks share the list."""

    def __len__(self) -> int:
        return self.frame.height

    @property
    def name(self) -> str:
        return self.file or "the table"

    def keeping(self, kept: NDArray[np.bool_]) -> "Chunk":
        """Return the rows of a file where `kept` is true."""
        assert self.lines is not None
        moved = np.cumsum(kept) - 1
        broken = {int(moved[row]): why for row, why in self.broken.items() if kept[row]}
        labels = None if self.labels is None else self.labels.filter(kept)
        frame, lines = self.frame.filter(kept), self.lines[kept]
        return replace(self, frame=frame, lines=lines, labels=labels, broken=broken)

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"{self.file}, line {self.lines[row]}"


def made_up_name(position: int) -> str:
    return f"column {position + 1}"


def is_made_up(name: str) -> bool:
    return re.fullmatch(r"column \d+", name) is not None


def distinct_names(cells: Iterable[object]) -> list[str]:
    """Tidy a header: trimmed, with a name for each blank and a number for each repeat."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, cell in enumerate(cells):
        name = base = " ".join(str(cell).split()) or made_up_name(position)
        if name == "*" or (name[0], name[-1]) == ("^", "$"):  # Polars would take it as a pattern.
            name = base = f"{name} "
        while name in names:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base} ({repeats[base]})"
        names[name] = None
    return list(names)


def name_key(name: str) -> str:
    """What is left of a column's name without letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to the present column that is spelled like it, exact matches first."""
    wanted, exact = list(wanted), dict.fromkeys(present)
    matched = {name: name for name in wanted if name in exact}
    if len(matched) < len(wanted):
        spare = {name_key(name): name for name in reversed(exact) if name not in matched}
        for name in wanted:
            if name not in matched and name_key(name) in spare:
                matched[name] = spare.pop(name_key(name))
    return matched


def find_column(name: str, present: Sequence[str], where: str, option: str) -> str:
    """Return the column that the user means by `name` in `option`."""
    if found := match_names([name], present):
        return found[name]
    hint = did_you_mean(name, present) or f" It has {listed([quoted(n) for n in present], 12)}."
    raise InputError(f"{where}: there is no column {quoted(name)} for {option}.{hint}")
