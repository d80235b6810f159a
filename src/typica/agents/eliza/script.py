"""Reading and checking a script. docs/agents.md describes the format."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from typica.agents.scripts import Table, folded
from typica.base.files import PathLike
from typica.base.wording import quoted

DEFAULT_SCRIPT = Path(__file__).with_name("script.toml")
NEXT_KEYWORD = "=next"
SLOT = re.compile(r"\{(\d+)\}")

Part = int | frozenset[str]
"""Any number of words (0), exactly so many, or one word of a set."""


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: str
    parts: tuple[Part, ...]
    replies: tuple[str, ...]

    def decompose(self, words: list[str]) -> list[list[str]] | None:
        """Return the words that each part takes, earlier parts taking as few as they can."""
        # fits[i] holds the places from which parts i and later use up the words exactly.
        fits = [{len(words)}]
        for part in reversed(self.parts):
            if isinstance(part, frozenset):
                starts = {end - 1 for end in fits[0] if end and words[end - 1] in part}
            elif part:
                starts = {end - part for end in fits[0] if end >= part}
            else:
                starts = set(range(max(fits[0], default=-1) + 1))
            fits.insert(0, starts)
        if 0 not in fits[0]:
            return None
        start, pieces = 0, []
        for part, ends in zip(self.parts, fits[1:], strict=True):
            length = 1 if isinstance(part, frozenset) else part
            end = start + length if length else min(end for end in ends if end >= start)
            pieces.append(words[start:end])
            start = end
        return pieces


@dataclass(frozen=True)
class Keyword:
    name: str
    rank: int
    rules: tuple[Rule, ...]
    memory: tuple[Rule, ...]


class Script:
    def __init__(self, path: PathLike) -> None:
        top = Table.read(path).only(("greeting", "stock", "spellings", "swaps", "tags", "keywords"))
        self.greeting, self.stock = top.get("greeting", str), top.texts("stock")
        self.spellings, self.swaps = (
            {folded(word): table.get(word, str) for word in table.values}
            for table in (top.table("spellings"), top.table("swaps"))
        )
        tags, keywords = top.table("tags"), top.table("keywords")
        sets = {name.lower(): frozenset(map(folded, tags.phrases(name))) for name in tags.values}
        self.named: dict[str, Keyword] = {}
        self.keywords: dict[str, Keyword] = {}
        for name, table in keywords.tables():
            table.only(("rank", "also", "rules", "memory"))
            rules, memory = (
                _rules(table.table(key), sets, keywords.values) for key in ("rules", "memory")
            )
            self.named[name] = keyword = Keyword(name, table.get("rank", int, 0), rules, memory)
            self.keywords |= {folded(word): keyword for word in [name, *table.phrases("also")]}


@cache
def default_script() -> Script:
    return Script(DEFAULT_SCRIPT)


def _rules(
    table: Table, tags: Mapping[str, frozenset[str]], keywords: Collection[str]
) -> tuple[Rule, ...]:
    rules = []
    for pattern in table.values:
        parts = tuple(_part(word, table, tags) for word in folded(pattern).split())
        replies = table.texts(pattern)
        for reply in replies:
            if reply.startswith("=") and reply != NEXT_KEYWORD:
                table.check(reply[1:], keywords, "keyword")
            if not all(1 <= int(slot) <= len(parts) for slot in SLOT.findall(reply)):
                raise table.error(
                    f"{quoted(reply)} names a part that {quoted(pattern)} lacks. "
                    f"Use {{1}} to {{{len(parts)}}}."
                )
        rules.append(Rule(pattern, parts, tuple(replies)))
    return tuple(rules)


def _part(word: str, table: Table, tags: Mapping[str, frozenset[str]]) -> Part:
    if word.startswith("@"):
        return tags[table.check(word[1:], tags, "tag")]
    return int(word) if word.isdecimal() else frozenset(word.split("/"))
