"""What a kind of data supplies. Calibration, findings, the model file and reports are shared.

A kind is a package under `monitor`, named in `learning.KINDS`, with two functions:
`claims(examples)` returns why the examples are of this kind, or `None`, and is quick to say no;
`learn(examples)` returns a `Normal`. To work under `typica watch` and `Monitor.stream`, the
`Normal` also supplies a `Follower`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import polars as pl

from typica.base.errors import InputError
from typica.base.wording import counted, percent
from typica.calibration import Calibration, items_needed
from typica.io.chunk import ReadOptions
from typica.io.sources import list_files
from typica.report.blocks import Block, Listing, Section, Text

if TYPE_CHECKING:
    from typica.io.table import Table
    from typica.monitor.findings import Findings


@dataclass
class Examples:
    """The good examples and everything that the user said about them."""

    source: Any
    reading: ReadOptions = field(default_factory=ReadOptions)
    false_alarms: float = 0.01
    ignore: Sequence[str] = ()
    id: str | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    by: str | None = None
    time: str | None = None
    session: str | None = None
    detector: Any = None
    backbone: Any = None
    align: bool = False
    drop_suspects: bool = False
    seed: int = 0
    head_only: bool = False
    """Whether `table` may stop early in a large file, which can then be read again."""

    @cached_property
    def files(self) -> list[str]:
        """Every file named or found in a named folder, whatever its ending."""
        return list_files(self.source, None)

    @cached_property
    def table(self) -> "Table":
        """The examples as a table, read once however many kinds look at it."""
        from typica.io.table import read_table

        return read_table(self.source, self.reading, head=self.head_only)

    def refuse(self, kind: str, *options: str) -> None:
        """Stop if the user gave one of the `options` that this kind has no use for."""
        for option in options:
            if getattr(self, option):
                flag = option.replace("_", "-").replace("types", "type")
                raise InputError(f"--{flag} does not apply to the kind {kind!r}. Leave it out.")


@dataclass(frozen=True)
class Request:
    """New items to check, and how."""

    source: Any
    reading: ReadOptions = field(default_factory=ReadOptions)
    rate: float = 0.01
    """No item with a p-value above this will be flagged, so only the others need a reason."""
    with_columns: bool = False


class Inspection(ABC):
    """One run of a `Normal` over new items."""

    @abstractmethod
    def batches(self) -> Iterator[pl.DataFrame]:
        """Yield one row for each item, in input order; at least one frame, even if empty.

        The columns are `item`, `file`, `line`, `p_value`, `strangeness` and `reason`, then any
        that the user should get too. Those that start with `INTERNAL` stay out of the findings and
        come back in `details`; of these, `DRIVER` names what is most to blame and is tallied.
        """

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        """Return what the report shows below one of the strangest items."""
        return ()

    def incidents(self, findings: "Findings") -> pl.DataFrame | None:
        """Return runs of flagged items merged into one row each, for a kind that has them."""
        return None

    def lead(self, findings: "Findings", pictures: bool) -> Sequence[Section] | None:
        """Return what the report opens with in place of the list of the strangest items."""
        return None

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        """Return the kind's own part of the report; for a terminal, without `pictures`."""
        return ()


COLUMNS = ("item", "file", "line", "flagged", "p_value", "strangeness", "reason")
INTERNAL = "\0"
DRIVER = INTERNAL + "driver"

Finding = dict[str, Any]
"""One row of the findings table, as plain Python values; see `findings_of`."""


@dataclass(frozen=True)
class Following:
    """How a stream is to be judged."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    rate: float = 0.01
    flagged_only: bool = False
    """Whether findings that are not flagged are left out."""
    adapt: bool = False
    """Follow slow drift; only set where `Normal.adapts`."""


class Lines(NamedTuple):
    """Consecutive whole lines of text: one or many thousands, blank ones included."""

    texts: list[str]
    """Decoded, and without their line ends."""
    file: str | None
    first: int
    """The number of the first line. It is 1 again when a rotated file starts, header and all."""


class Follower(ABC):
    """Judges items as they arrive. Files, pipes, rotation, output and resuming are shared.

    However the input is cut into calls, the findings are those of `inspect` on all of it. Memory
    does not grow with the length of the stream. A malformed line gives a finding or is passed
    over; only input that can never fit the model, such as a wrong header, raises `InputError`.
    """

    @abstractmethod
    def take_lines(self, lines: Lines) -> list[Finding]:
        """Return the findings that these lines settle, which may be those of earlier lines."""

    def take_rows(self, rows: Any) -> list[Finding]:
        """Do as `take_lines` for data in memory: a dict for one row, or any table."""
        raise InputError("This kind of model takes lines of text. Give a str or a list of them.")

    def idle(self, seconds: float) -> list[Finding]:
        """Hear that no input has come for so long; a kind that holds items back may release them."""
        return []

    def finish(self) -> list[Finding]:
        """Hear that the input has ended, and return the findings that were held back."""
        return []

    @abstractmethod
    def state(self) -> Any:
        """Return what `restore` needs to go on from here, held-back items included.

        It is saved about once a second as a model is: JSON's types, tuples, NumPy arrays and the
        classes in `_stored.py`. It leaves out what the `Normal` holds.
        """

    @abstractmethod
    def restore(self, state: Any) -> None:
        """Go on from `state`. Called at most once, on a new follower of the same model."""


def findings_of(batch: pl.DataFrame, following: Following) -> list[Finding]:
    """Turn a batch, as `Inspection.batches` yields it, into what a `Follower` returns."""
    flagged = batch["p_value"] <= following.rate
    own = {cells.name: cells for cells in batch if cells.name[:1] != INTERNAL} | {
        "flagged": flagged
    }
    columns = {name: own[name] for name in COLUMNS} | own
    cells = [
        (c.filter(flagged) if following.flagged_only else c).to_list() for c in columns.values()
    ]
    found = [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
    for finding in found:
        if not finding["flagged"]:
            finding["reason"] = None
    return found


class Normal(ABC):
    """What a kind has learned. It goes into the model file."""

    kind: ClassVar[str]
    noun: ClassVar[str] = "row"
    adapts: ClassVar[bool] = False
    """Whether its `Follower` can follow slow drift."""

    @abstractmethod
    def inspect(self, request: Request) -> Inspection: ...

    @abstractmethod
    def calibrations(self) -> Sequence[Calibration]:
        """Return the calibration of each separate normal."""

    @abstractmethod
    def sections(self, pictures: bool) -> Sequence[Section]:
        """Say what was learned and, with `pictures`, draw it."""

    def follow(self, following: Following) -> Follower:
        """Start a stream. Streams are independent of each other, and never change the model."""
        raise InputError(f"A model of the kind {self.kind!r} has no stream. Use 'typica check'.")

    def good_count(self) -> int:
        return sum(map(len, self.calibrations()))

    def independent_count(self) -> int:
        """How many independent good items stand behind the false-alarm rate."""
        return min(map(len, self.calibrations()))

    def trust(self, rate: float) -> str:
        """Say how far the false-alarm rate can be trusted."""
        calibrations = self.calibrations()
        weakest = min(calibrations, key=len)
        low, high = weakest.interval(rate)
        have = f"{len(weakest):,}" + " in its smallest group" * (len(calibrations) > 1)
        words = (
            f"You asked for {percent(rate)} false alarms; the true rate is between {percent(low)} "
            f"and {percent(high)} (95% interval). That needs {items_needed(rate):,} good "
            f"{self.noun}s, and the model has {have}"
        )
        estimate = ". Its threshold lies beyond what they back, so it is an estimate."
        return words + ("." if weakest.backs(rate) else estimate)


def suspects_section(
    noun: str, suspects: Sequence[tuple[str, str]], dropped: bool, pictures: bool
) -> Section:
    """List the good items that look unlike the rest, each as its name and the reason."""
    count = counted(len(suspects), f"suspect {noun}")
    kept = f"Kept: {count}. If these are faults, learn with --drop-suspects."
    listing = Listing([noun, "reason"], suspects[: 500 if pictures else 10])
    fate = Text(f"Left out: {count}." if dropped else kept)
    return Section(f"Good {noun}s that look unlike the rest", [listing, fate])


def beside(batch: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Put the input's `own` columns beside a batch, renaming those whose names are taken."""
    taken, columns = {*batch.columns, "flagged"}, []
    for cells in own:
        name = cells.name.replace(INTERNAL, "")
        while name in taken:
            name = f"input_{name}"
        taken.add(name)
        columns.append(cells.rename(name))
    return batch.hstack(columns)


def repeated(value: Any, count: int, dtype: Any = pl.String) -> pl.Series:
    """Return a constant column. `pl.repeat` would start a query, which a stream feels."""
    return pl.Series([value], dtype=dtype).new_from_index(0, count)


def sparse(count: int, places: Any, texts: Sequence[str | None]) -> pl.Series:
    """Return a column of text that is null except at `places`."""
    blank = repeated(None, count)
    return blank.scatter(places, pl.Series(texts, dtype=pl.String)) if len(texts) else blank
