"""What a page is made of. Every string is plain text; the renderers escape it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False


@dataclass(frozen=True)
class Verdict:
    """The answer, before any detail."""

    headline: str
    level: Literal["calm", "alarm", "neutral"] = "neutral"
    figures: Sequence[tuple[str, str]] = ()
    """Pairs of a number and what it counts."""
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Listing:
    """A table. On a page it can be sorted, and filtered once it is long."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str | tuple[str, float]]]
    """A cell is text, or a number as text with its value for sorting."""
    details: Sequence[Sequence["Block"]] = ()
    """For each row, what opens below it on a page."""


@dataclass(frozen=True)
class Bars:
    bars: Sequence[tuple[str, float, str]]
    """Label, length and the length in words."""


@dataclass(frozen=True)
class Spread:
    """One value beside its usual spread and the value of the nearest good example."""

    name: str
    value: str
    usual: str
    nearest: str
    blamed: bool = False
    marks: Sequence[float] = ()
    """Lowest, first quartile, third quartile, highest, the value and the nearest good value."""


@dataclass(frozen=True)
class Spreads:
    spreads: Sequence[Spread]
    nearest: str
    """Where the nearest good example comes from."""


@dataclass(frozen=True)
class Picture:
    """Made by `report.picture` from a figure, or from the bytes of a PNG or JPEG image."""

    caption: str
    svg: str = ""
    image: bytes = b""


@dataclass(frozen=True)
class Gallery:
    """Small pictures side by side, as many as fit."""

    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Slides:
    """Pictures shown one at a time under a slider, which displays their captions."""

    label: str
    pictures: Sequence[Picture]
    start: int = 0


@dataclass(frozen=True)
class Passage:
    """A paragraph or heading of a document, with some runs of it highlighted."""

    runs: Sequence[tuple[str, bool, str]]
    """Text, whether it is highlighted, and a remark shown on hovering."""
    heading: bool = False


Block = Passage | Text | Verdict | Listing | Bars | Spreads | Picture | Gallery | Slides


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    title: str
    sections: Sequence[Section]
    subtitle: str = ""
