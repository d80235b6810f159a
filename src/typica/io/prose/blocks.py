"""What every format is read into."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["title", "heading", "paragraph", "item", "cell", "code"]
LINE_END = re.compile(r"\r\n?|\n")


@dataclass(slots=True)
class Block:
    """A heading, paragraph, list item, table cell or piece of code, without its markup."""

    kind: Kind
    one_sentence_a_line: bool = False
    """Whether the line breaks in `text` end its sentences. Otherwise it has none."""
    text: str = ""
    _pieces: list[str] = field(default_factory=list, repr=False)
    _offsets: list[int] = field(default_factory=lambda: [0], repr=False)
    _spans: list[tuple[int, int]] = field(default_factory=list, repr=False)

    def add(self, text: str, start: int, end: int | None = None) -> None:
        """Append `text`, which stands for the source from `start` to `end`."""
        self._pieces.append(text)
        self._offsets.append(self._offsets[-1] + len(text))
        self._spans.append((start, start + len(text) if end is None else end))

    def close(self) -> list["Block"]:
        """Join what was added; return the block in a list, or no block if it is blank."""
        self.text, self._pieces = "".join(self._pieces), []
        if not self.one_sentence_a_line:
            self.text = self.text.replace("\n", " ").replace("\r", " ")
        return [self] if self.text.strip() else []

    def clean(self) -> str:
        """Return the text with single spaces."""
        return " ".join(self.text.split())

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Return where `text[start:end]` stands in the source, markup within it included."""
        first, last = (
            bisect_right(self._offsets, start) - 1,
            bisect_right(self._offsets, end - 1) - 1,
        )
        return (
            min(self._spans[first][0] + start - self._offsets[first], self._spans[first][1]),
            max(self._spans[last][1] - (self._offsets[last + 1] - end), self._spans[last][0]),
        )


@dataclass(frozen=True)
class Prose:
    source: str = field(repr=False)
    title: str | None
    blocks: list[Block] = field(repr=False)

    @property
    def text(self) -> str:
        """Every block, headings included, with a blank line after each but the last."""
        return "\n\n".join(block.clean() for block in self.blocks)

    @property
    def headings(self) -> list[str]:
        return [block.clean() for block in self.blocks if block.kind == "heading"]


def line_starts(source: str, line_end: re.Pattern[str] = LINE_END) -> list[int]:
    """Return the offset of every line, and of the end."""
    return [0, *(match.end() for match in line_end.finditer(source)), len(source)]
