"""The readable part of a web page: no scripts, menus, footers or side bars."""

import re
from html import unescape
from html.parser import HTMLParser

from typica.io.prose.blocks import Block, Kind, line_starts

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], "heading"),
    **dict.fromkeys(["td", "th", "caption", "figcaption", "dt"], "cell"),
    "li": "item",
    "pre": "code",
    "title": "title",
}
_BREAKS = {
    *_KINDS,
    *["p", "div", "section", "article", "main", "header", "body", "blockquote", "hr", "dd", "dl"],
    *["ul", "ol", "table", "tr", "figure", "address", "details", "summary", "form", "center"],
}
_UNREAD = {"script", "style", "noscript", "template", "svg", "nav", "footer", "aside", "button"}
_UNREAD |= {"select", "textarea", "iframe", "dialog"}
_UNREAD_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog"}
_ALWAYS_CLOSED = {"div", "span", "section", "header", "ul", "ol", "table", "form"}
_FOOTNOTE = re.compile(r"\b(?:reference|footnote)")
_ENTITY = re.compile(r"(&#?\w+;?)")
_ENDLESS_NUMBER = re.compile(r"&#(?=\d{100})")  # `unescape` raises on thousands of digits.
_NEWLINE = re.compile("\n")


def html_blocks(source: str, offset: int = 0) -> tuple[str | None, list[Block]]:
    """Return the title and the blocks; `source` starts at `offset` of the whole document."""
    source = _ENDLESS_NUMBER.sub("& ", source)
    page = _Page(source, offset)
    page.feed(source)
    # A tag or comment that never ends takes the rest with it, as in a browser. Older Pythons would
    # try again from every later "<", in quadratic time.
    if not page.rawdata.startswith("<"):
        page.close()
    page.begin("paragraph")
    return page.headline or page.title, page.main_blocks or page.blocks


class _Page(HTMLParser):
    def __init__(self, source: str, offset: int) -> None:
        super().__init__()
        self.source, self.shift = source, offset
        self.starts = line_starts(source, _NEWLINE)
        self.blocks: list[Block] = []
        self.main_blocks: list[Block] = []
        self.block = Block("paragraph")
        self.title: str | None = None
        self.headline: str | None = None
        self.unread_tag, self.unread_depth, self.main_depth = "", 0, 0
        self.after_break = False

    def begin(self, kind: Kind) -> None:
        closed, self.block = self.block.close(), Block(kind)
        if closed and closed[0].kind == "title":
            self.title = self.title or closed[0].clean()
            return
        self.blocks += closed
        if self.main_depth:
            self.main_blocks += closed

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.unread_depth:
            self.unread_depth += tag == self.unread_tag
        elif _is_unread(tag, dict(attrs)):
            self.unread_tag, self.unread_depth = tag, 1
        elif tag in _BREAKS or (tag == "br" and self.after_break):
            self.begin(_KINDS.get(tag, "paragraph"))
            self.main_depth += tag in ("main", "article")
        elif tag == "br":
            self.block.add(" ", self._place())
            self.after_break = True

    def handle_endtag(self, tag: str) -> None:
        if self.unread_depth:
            self.unread_depth -= tag == self.unread_tag
        elif tag in _BREAKS:
            block = self.block
            self.begin("paragraph")
            if tag == "h1" and (self.headline is None or self.main_blocks == [block]):
                self.headline = block.clean() or None
            self.main_depth = max(0, self.main_depth - (tag in ("main", "article")))

    def handle_data(self, data: str) -> None:
        if self.unread_depth:
            return
        self.after_break &= data.isspace()
        place = self._place()
        start = place - self.shift
        # The parser has replaced the entities; their length in the source is needed too.
        end = self.source.find("<", start)
        written = self.source[start : end if end >= 0 else None]
        if "&" not in written or unescape(written) != data:
            self.block.add(data, place)
            return
        for piece in _ENTITY.split(written):
            self.block.add(unescape(piece), place, place + len(piece))
            place += len(piece)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # Browsers take "<![" for a comment; the standard parser raises on most that follow it.
        return self.parse_bogus_comment(i)

    def _place(self) -> int:
        line, column = self.getpos()
        return self.shift + self.starts[line - 1] + column


def _is_unread(tag: str, attributes: dict[str, str | None]) -> bool:
    if tag in ("sup", "a"):
        classes = attributes.get("class") or ""
        return bool(_FOOTNOTE.search(classes)) if tag == "sup" else "headerlink" in classes
    hidden = "hidden" in attributes or attributes.get("role") in _UNREAD_ROLES
    return tag in _UNREAD or (hidden and tag in _ALWAYS_CLOSED)
