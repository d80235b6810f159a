"""Plain text: hard-wrapped, one sentence a line, or one paragraph a line."""

import re
from itertools import pairwise
from typing import NamedTuple

from typica.io.prose.blocks import Block

_ENDS = tuple(".!?…。！？؟।։።")
_CLOSERS = "\"'”’»«“)]」』）*_"
_BULLET = re.compile(r"(?:[-*+•◦▪‣]|\(?(?:\d{1,2}|[a-z])[.)])\s+")
_RULE = re.compile(r"[-=~_*#^ ]{3,}")
_INNER_END = re.compile(
    r"[.!?。！？।؟](?:(?<=[^\W\dA-Z]{3}.)[\"”]? +[\"“]?[A-ZÀ-ÞА-ЯΑ-Ω]|(?<![.!?]) ?\w)"
)
_WIDEST_WRAP = 200
_LONGEST_HEADING = 130


class _Line(NamedTuple):
    text: str
    start: int
    indent: int
    finished: bool
    """Whether it ends as a sentence does."""


def line_blocks(source: str) -> list[Block]:
    """Take every line as a sentence, and a blank line as the end of a paragraph."""
    blocks = []
    for lines in _runs(source):
        block = Block("paragraph", one_sentence_a_line=True)
        for line in lines:
            block.add(line.text + "\n", line.start)
        blocks += block.close()
    return blocks


def plain_blocks(source: str) -> list[Block]:
    runs = _runs(source)
    lengths = sorted(len(line.text) for lines in runs for line in lines)
    if not lengths:
        return []
    width = lengths[len(lengths) * 9 // 10]
    pairs = [
        (line, after)
        for lines in runs
        for line, after in pairwise(lines)
        if _is_full(line, after, width) and not _RULE.fullmatch(after.text)
    ]
    unfinished = sum(not line.finished for line, _ in pairs)
    wrapped = width <= _WIDEST_WRAP and unfinished > 0.2 * len(pairs)
    sentence_lines = (
        not wrapped
        and len(lengths) >= 1.5 * len(runs)
        and len(_INNER_END.findall(source)) <= 0.2 * len(lengths)
    )
    blocks = [
        block
        for lines in runs
        for block in _blocks(lines, width, wrapped, sentence_lines, lines is runs[0])
    ]
    if all(block.kind == "heading" for block in blocks):  # Notes without full stops.
        for block in blocks:
            block.kind = "paragraph"
    return blocks


def _runs(source: str) -> list[list[_Line]]:
    """Return the groups of lines between blank lines."""
    runs: list[list[_Line]] = [[]]
    start = 0
    for raw in source.splitlines(keepends=True):
        if text := raw.strip():
            indent = raw.index(text[0])
            runs[-1].append(
                _Line(text, start + indent, indent, text.rstrip(_CLOSERS).endswith(_ENDS))
            )
        elif runs[-1]:
            runs.append([])
        start += len(raw)
    return [lines for lines in runs if lines]


def _blocks(
    lines: list[_Line], width: int, wrapped: bool, sentence_lines: bool, opening: bool
) -> list[Block]:
    blocks: list[Block] = []
    block, before = Block("paragraph"), None
    for line, after in zip(lines, [*lines[1:], None], strict=True):
        if _RULE.fullmatch(line.text):
            before = None
            continue
        runs_on = before is not None and _runs_on(before, line, width, wrapped)
        bullet = _BULLET.match(line.text)
        if bullet and runs_on and block.kind != "item":
            bullet = None  # A wrapped line may begin with a dash or a number by chance.
        if bullet or not runs_on:
            may_head = line is lines[0] or not sentence_lines
            if (not bullet or (len(lines) == 1 and line.text[0].isdigit())) and _is_heading(
                line, after, width, wrapped, may_head, opening and line is lines[0]
            ):
                blocks += block.close()
                heading = Block("heading")
                heading.add(line.text, line.start)
                blocks += heading.close()
                block, before = Block("paragraph"), None
                continue
            if before is None or bullet or block.kind == "item" or not sentence_lines:
                blocks += block.close()
                block = Block("item") if bullet else Block("paragraph", sentence_lines)
                before = None
        joint = "" if before is None else _joint(before.text) if runs_on else "\n"
        skipped = bullet.end() if bullet else 0
        block.add(joint + line.text[skipped:], line.start + skipped - len(joint))
        before = line
    return blocks + block.close()


def _is_full(line: _Line, after: _Line, width: int) -> bool:
    """Say whether the next word would hardly have fitted on the line."""
    return len(line.text) + len(after.text[:25].partition(" ")[0]) >= 0.75 * width


def _runs_on(line: _Line, after: _Line, width: int, wrapped: bool) -> bool:
    if line.finished:
        return wrapped and _is_full(line, after, width) and after.indent <= line.indent
    if line.text.endswith(":") and _BULLET.match(after.text):
        return False
    return after.text[0].islower() or (wrapped and _is_full(line, after, width))


def _is_heading(
    line: _Line, after: _Line | None, width: int, wrapped: bool, may_head: bool, first: bool
) -> bool:
    if after is not None and _RULE.fullmatch(after.text):
        return not line.finished or len(after.text) == len(line.text)
    if line.finished or line.text.endswith((",", ";", ":")) or line.text[0].islower():
        return False
    if not may_head or len(line.text) > (_LONGEST_HEADING if first else 0.6 * _LONGEST_HEADING):
        return False
    return after is None or not _runs_on(line, after, width, wrapped)


def _joint(text: str) -> str:
    """Lines that break after a hyphen, or in a script without spaces, join without a space."""
    broken = text.endswith("-") and text[-2:-1].isalpha()
    return "" if broken or "\u3000" <= text[-1] <= "\u9fff" else " "
