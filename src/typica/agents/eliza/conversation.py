"""Ranked keywords, decomposition, reassembly and memory."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from typica.agents.eliza.script import NEXT_KEYWORD, SLOT, Keyword, Rule, Script, default_script
from typica.agents.scripts import check_message, folded
from typica.base.files import PathLike
from typica.base.wording import printable

_CLAUSE_END = re.compile(r"[,.;:!?](?!\d)|\n|\bbut\b")
_WORD = re.compile(r"[^\W_]+(?:['.,:-][^\W_]+)*")
_MOST_MEMORIES = 100
_MOST_LINKS = 100  # In a row, from one keyword's rules to another's.


@dataclass(frozen=True)
class Turn:
    """The state behind one reply."""

    keywords: Sequence[str]
    rule: str
    """The keyword and decomposition that gave the reply, or "memory" or "stock"."""
    memories: int
    reply: str

    def __str__(self) -> str:
        parts = {
            "keywords": ", ".join(self.keywords) or "none",
            "rule": self.rule,
            "memories": str(self.memories),
        }
        return "\n".join(f"{name:<10}{printable(text)}" for name, text in parts.items())


class Eliza:
    """A listener after Weizenbaum's ELIZA, which turns the speaker's words into questions.

    Parameters
    ----------
    script : path, optional
        A TOML file in place of the built-in script.

    Attributes
    ----------
    trace : Turn or None
        The state behind the last reply.

    Examples
    --------
    >>> Eliza().reply("Well, I need a holiday.")
    'What would change if you had a holiday?'
    """

    def __init__(self, script: PathLike | Script | None = None) -> None:
        if not isinstance(script, Script):
            script = default_script() if script is None else Script(script)
        self.script, self.greeting = script, script.greeting
        self.reset()

    def reset(self) -> None:
        """Begin a new conversation."""
        self.trace: Turn | None = None
        self._turns: Counter[Rule] = Counter()
        self._memories: deque[str] = deque(maxlen=_MOST_MEMORIES)
        self._said: Counter[str] = Counter()

    def reply(self, text: str) -> str:
        """Answer one input. A reply comes again only when nothing new can be said."""
        check_message(text)
        words, stack = self._scan(text)
        stale = []
        for source, reply in self._offers(words, stack):
            if reply not in self._said:
                break
            stale.append((source, reply))
        else:
            source, reply = min(stale, key=lambda offer: self._said[offer[1]])
        self._said[reply] += 1
        for rule in stack[0].memory if stack else ():
            if (pieces := rule.decompose(words)) is not None:
                if memory := self._assemble(next(self._in_turn(rule)), pieces):
                    self._memories.append(memory)
                break
        self.trace = Turn([keyword.name for keyword in stack], source, len(self._memories), reply)
        return reply

    def _scan(self, text: str) -> tuple[list[str], list[Keyword]]:
        """Return the first clause that has a keyword, and its keywords with the highest on top."""
        script = self.script
        for clause in _CLAUSE_END.split(folded(text)):
            typed = _WORD.findall(clause)
            words = [part for word in typed for part in script.spellings.get(word, word).split()]
            stack: deque[Keyword] = deque()
            for keyword in filter(None, map(script.keywords.get, dict.fromkeys(words))):
                if not stack or keyword.rank > stack[0].rank:
                    stack.appendleft(keyword)
                else:
                    stack.append(keyword)
            if stack:
                return words, list(stack)
        return [], []

    def _offers(self, words: list[str], stack: list[Keyword]) -> Iterator[tuple[str, str]]:
        """Yield possible replies, best first, each after its source."""
        tried: set[str] = set()
        for keyword in stack:
            yield from self._reassemblies(keyword, words, tried)
        while self._memories:
            yield "memory", self._memories.popleft()
        for line in self.script.stock:
            yield "stock", line

    def _reassemblies(
        self, keyword: Keyword, words: list[str], tried: set[str], links: int = 0
    ) -> Iterator[tuple[str, str]]:
        if keyword.name in tried or links > _MOST_LINKS:
            return
        tried.add(keyword.name)
        for rule in keyword.rules:
            if (pieces := rule.decompose(words)) is None:
                continue
            for template in self._in_turn(rule):
                if template == NEXT_KEYWORD:
                    return
                if template.startswith("="):
                    other = self.script.named[template[1:]]
                    yield from self._reassemblies(other, words, tried, links + 1)
                elif reply := self._assemble(template, pieces):
                    yield f"{keyword.name}: {rule.pattern}", reply

    def _in_turn(self, rule: Rule) -> Iterator[str]:
        """Go once round a rule's reassemblies, from where it last stopped."""
        for _ in rule.replies:
            self._turns[rule] += 1
            yield rule.replies[(self._turns[rule] - 1) % len(rule.replies)]

    def _assemble(self, template: str, pieces: list[list[str]]) -> str:
        """Fill in `template`, or return "" if a part that it needs has no words."""
        runs = SLOT.split(template)
        for place in range(1, len(runs), 2):
            if not (words := pieces[int(runs[place]) - 1]):
                return ""
            runs[place] = self._swapped(words)
        reply = "".join(runs)
        return reply[:1].upper() + reply[1:]

    def _swapped(self, words: list[str]) -> str:
        """Turn the speaker's "I" into "you" and back; a swap of two words goes before one of one."""
        swaps, said, place = self.script.swaps, [], 0
        while place < len(words):
            pair = " ".join(words[place : place + 2])
            said.append(swaps.get(pair) or swaps.get(words[place], words[place]))
            place += 2 if pair in swaps else 1
        return " ".join(said)
