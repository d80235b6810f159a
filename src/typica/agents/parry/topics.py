"""Flare topics, which frighten once and lead from one to the next, and the delusion at their end."""

from collections.abc import Collection

from typica.agents.parry.affect import Subject
from typica.agents.parry.script import DELUSION, Script

_WARY = 10.0


class Topics:
    def __init__(self, script: Script, weak: bool) -> None:
        self.script, self.weak = script, weak
        self.current = ""
        self.spent: set[str] = set()

    @property
    def subject(self) -> Subject:
        return "delusion" if self.current == DELUSION else "flare" if self.current else "other"

    def touch(self, words: Collection[str], mistrust: float) -> tuple[frozenset[str], float]:
        """Take up the topic that `words` raise. Return the words that did, and the jump in fear."""
        script, flares = self.script, self.script.flares
        alarming = script.strong | script.other | (script.when_wary if mistrust > _WARY else set())
        if raised := alarming.intersection(words):
            if not self.weak:
                first = DELUSION not in self.spent
                self.enter(DELUSION)
                return raised, 0.5 if first else 0.4 if raised & script.strong else 0.1
            # The weak version has no delusion, and hears in its words the topic just before it.
            named = [name for name, flare in flares.items() if flare.next == DELUSION]
        else:
            named = [name for name, flare in flares.items() if flare.words.intersection(words)]
        if not named:
            return frozenset(), 0.0
        name = max(named, key=lambda name: (name not in self.spent, flares[name].weight))
        if flares[name].weight == 1 and self.current not in ("", name):
            return frozenset(), 0.0
        jump = 0.0 if name in self.spent else flares[name].weight / 40
        self.enter(name)
        return raised or flares[name].words.intersection(words), jump

    def enter(self, name: str) -> None:
        self.current = name
        self.spent.add(name)

    def following(self) -> str:
        """Return the first topic after the current flare that is not spent, or the delusion."""
        name = self.script.flares[self.current].next
        while name != DELUSION and name in self.spent:
            name = self.script.flares[name].next
        return name
