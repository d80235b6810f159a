"""Plain text, Markdown and HTML as prose: a title and blocks that know their place in the source."""

import os
import re

from typica.base.errors import InputError, did_you_mean
from typica.io.prose.blocks import Block, Prose
from typica.io.prose.plain import line_blocks, plain_blocks
from typica.io.sources import ending
from typica.io.text import display_name, read_text

__all__ = ["FORMATS", "PROSE_ENDINGS", "Block", "Prose", "parse_prose", "read_prose"]

FORMATS = ("text", "lines", "markdown", "html")
_FORMAT_OF = dict.fromkeys([".md", ".markdown", ".mdown"], "markdown")
_FORMAT_OF |= dict.fromkeys([".html", ".htm", ".xhtml"], "html")
PROSE_ENDINGS = frozenset([".txt", ".text", ".rst", *_FORMAT_OF])
_UNREAD = frozenset([".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub", ".pages"])

_SURROGATE = re.compile(r"[\ud800-\udfff]")  # Left by lenient decoders; no UTF-8 holds one.
_HTML = re.compile(
    r"\s*<(?:!doctype|!--|\?xml|(?:html|head|body|main|article|div|p|h\d)[\s>])", re.I
)
_MARKDOWN = re.compile(r"^(?:#{1,6} +\S|```)|\]\(https?:|\A---[\r\n]+\w+:", re.M)


def parse_prose(source: str, format: str | None = None) -> Prose:
    """Find the title, headings and paragraphs of a document.

    `format` is one of `FORMATS`, by default told from the content. "text" tells hard-wrapped lines
    from one sentence or one paragraph a line; "lines" takes every line as one sentence.

    >>> prose = parse_prose("# Pumps\\n\\nThe *seal* [leaks](https://example.org).")
    >>> prose.title, prose.blocks[1].text
    ('Pumps', 'The seal leaks.')
    """
    source = source if source.isascii() else _SURROGATE.sub("\ufffd", source)
    format = format or _format_of_content(source)
    title = None
    if format == "html":
        from typica.io.prose.html import html_blocks

        title, blocks = html_blocks(source)
    elif format == "markdown":
        from typica.io.prose.markdown import markdown_blocks

        title, blocks = markdown_blocks(source)
    elif format in FORMATS:
        blocks = plain_blocks(source) if format == "text" else line_blocks(source)
    else:
        raise InputError(
            f"Unknown format {format!r}. Use one of {', '.join(FORMATS)}."
            + did_you_mean(format, FORMATS)
        )
    if title is None and blocks and blocks[0].kind == "heading":
        title = blocks[0].clean()
    if title is not None:
        for block in blocks:
            if block.kind == "heading" and block.clean() == title:
                block.kind = "title"
                break
    return Prose(source, title, blocks)


def read_prose(
    path: str | os.PathLike[str], encoding: str | None = None, format: str | None = None
) -> Prose:
    """Read a file, or standard input for `-`. Its ending, or else its content, gives the format."""
    path = os.fspath(path)
    end = ending(path)
    source = "" if end in _UNREAD else read_text(path, encoding)
    if end in _UNREAD or source.startswith(("%PDF-", "{\\rtf")) or "\0" in source[:4096]:
        raise InputError(
            f"{display_name(path)}: this is not plain text, Markdown or HTML. "
            "Save or export it as one of those."
        )
    return parse_prose(source, format or _FORMAT_OF.get(end))


def _format_of_content(source: str) -> str:
    if _HTML.match(source):
        return "html"
    hinted = "# " in source or "```" in source or "](" in source or source.startswith("---")
    return "markdown" if hinted and _MARKDOWN.search(source) else "text"
