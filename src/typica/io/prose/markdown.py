"""CommonMark with tables and front matter."""

import re
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from typica.io.prose.blocks import Block, Kind, line_starts
from typica.io.prose.html import html_blocks

_FRONT_MATTER = re.compile(r"---[\r\n]+(\w+:.*?[\r\n])(?:---|\.\.\.)[ \t]*(?:[\r\n]|\Z)", re.S)
_TITLE = re.compile(r"^title:(.*)", re.M)
_LINK_TARGET = re.compile(r"\](?:\((?:[^()]|\([^()]*\))*\)|\[[^\]]*\])?")
_LINE_MARKERS = re.compile(r"(?:[\s>]|(?:[-*+]|\d+[.)]|#+)(?=\s))*")
_KINDS: dict[str, Kind] = {"heading_open": "heading", "th_open": "cell", "td_open": "cell"}


@cache
def _parser() -> MarkdownIt:
    # Left unjoined, escapes and entities keep their spelling, by which they are found in the source.
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")


def markdown_blocks(source: str) -> tuple[str | None, list[Block]]:
    """Return the title of the front matter, if any, and the blocks."""
    source = source.replace("\0", "\ufffd")  # As the parser does, or its pieces are not found.
    front = _FRONT_MATTER.match(source)
    line = _TITLE.search(front[1]) if front else None
    title = re.sub("^[\"']|[\"']$", "", line[1].strip()) if line else ""
    skipped = front.end() if front else 0
    starts = [skipped + start for start in line_starts(source[skipped:])]
    blocks: list[Block] = []
    cursor, list_depth, previous = 0, 0, ""
    for token in _parser().parse(source[skipped:]):
        list_depth += {"list_item_open": 1, "list_item_close": -1}.get(token.type, 0)
        if token.map:
            start, end = (starts[min(row, len(starts) - 1)] for row in token.map)
            if token.type == "inline":
                block = Block(_KINDS.get(previous, "item" if list_depth else "paragraph"))
                if block.kind != "cell":
                    start = _past(_LINE_MARKERS, source, start, end)
                cursor = _fill(block, token, source, max(cursor, start), end)
                blocks += block.close()
            elif token.type in ("fence", "code_block"):
                blocks += _code(token, source, starts).close()
            elif token.type == "html_block":
                blocks += html_blocks(source[start:end], start)[1]
        previous = token.type
    return title or None, blocks


def _code(token: Token, source: str, starts: list[int]) -> Block:
    block, first = Block("code"), (token.map or [0])[0] + (token.type == "fence")
    lines = token.content.split("\n")
    edges = pairwise(starts[first : first + len(lines) + 1])
    for line, (start, end) in zip(map(str.strip, lines), edges, strict=False):
        if line:
            block.add(line + " ", max(start, source.rfind(line, start, end)))
    return block


def _fill(block: Block, inline: Token, source: str, cursor: int, end: int) -> int:
    """Add the text of `inline`. The parser gives no columns, so each piece is sought in order."""
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            block.add(" ", cursor, cursor)
        elif child.type == "image" or (child.type == "link_close" and child.markup != "autolink"):
            cursor = _past(_LINK_TARGET, source, cursor, end)
        elif child.content:
            written = child.markup if child.type == "text_special" else child.content
            found = source.find(written, cursor, end)
            start = cursor if found < 0 else found
            cursor = cursor if found < 0 else found + len(written)
            if child.type != "html_inline":
                block.add(child.content, start, cursor)
            elif child.content.lower().startswith("<br"):
                block.add(" ", start, cursor)
    return cursor


def _past(pattern: re.Pattern[str], source: str, start: int, end: int) -> int:
    match = pattern.search(source, start, end)
    return match.end() if match else start
