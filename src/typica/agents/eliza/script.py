"""Reading and checking a script. docs/agents.md describes the format."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, repeat
from pathlib import Path

from typica.agents.scripts import Table, folded
from typica.base.files import PathLike
from typica.base.wording import quoted

DEFAULT_SCRIPT = Path(__file__).with_name("script.toml")
NEXT_KEYWORD = "=next"
SLOT = re.compile(r"\{(\d{1,9})\}")

Part = int | frozenset[str]
"""Any number of words (0), exactly so many, or one word of a set."""


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: str
    parts: tuple[Part, ...]
    replies: tuple[str, ...]

    def decompose(self, words: list[str]) -> list[list[str]] | None:
        """Return the words that each part takes, earlier parts taking as few as they can."""
        parts, size = self.parts, len(words)
        if any(map(frozenset.isdisjoint, self._wanted, repeat(words))):
            return None
        # As in matching a glob: after a mismatch, the last 0 so far takes one word more.
        edges, free, number = [0] * (len(parts) + 1), -1, 0
        while number < len(parts) or edges[number] != size:
            start = edges[number]
            if number == len(parts):
                end = size + 1
            elif isinstance(part := parts[number], frozenset):
                end = start + 1 if start < size and words[start] in part else size + 1
            elif part:
                end = start + part
            else:
                free, end = number, size if number == len(parts) - 1 else start
            if end <= size:
                number += 1
                edges[number] = end
            elif free >= 0 and edges[free + 1] < size:
                number = free + 1
                edges[number] += 1
            else:
                return None
        return [words[start:end] for start, end in pairwise(edges)]

    @cached_property
    def _wanted(self) -> list[frozenset[str]]:
        return [part for part in self.parts if isinstance(part, frozenset)]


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
            if any(reply.startswith("=") for rule in memory for reply in rule.replies):
                raise table.error("a memory cannot begin with '='. Write out what is to be said.")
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
    return int(word) if word.isdecimal() and len(word) < 10 else frozenset(word.split("/"))
