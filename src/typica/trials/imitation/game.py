"""One game, as the sum of its records."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from typica.storage.records import VERDICT, Record
from typica.trials.plans import START

PURPOSE = "imitation game"
QUESTION, ANSWER, RESUME, VOID = "question", "answer", "resume", "void"
PERSON, MACHINE = "person", "machine"


@dataclass
class Exchange:
    """A question to each witness, and their answers, which the judge gets at one moment."""

    asked: float
    questions: dict[str, str]
    answers: dict[str, str] = field(default_factory=dict)
    waits: dict[str, float] = field(default_factory=dict)
    release: float | None = None


@dataclass
class Game:
    name: str
    judge: str
    person: str
    """Empty in a two-party game whose witness is the machine."""
    machine: str
    sides: dict[str, str]
    """Whether each side, A and perhaps B, is the person or the machine."""
    started: float
    ends: float
    exchanges: list[Exchange] = field(default_factory=list)
    verdict: dict[str, Any] = field(default_factory=dict)
    void: str = ""

    @property
    def closed(self) -> bool:
        return bool(self.verdict or self.void)

    def side_of(self, kind: str) -> str | None:
        return next((side for side, own in self.sides.items() if own == kind), None)

    def released(self, now: float) -> list[Exchange]:
        """Return the exchanges whose answers the judge has been given."""
        until = min(now, self.ends)
        return [e for e in self.exchanges if e.release is not None and e.release <= until]

    def conversation(self, side: str) -> list[tuple[str, str]]:
        return [(e.questions[side], e.answers[side]) for e in self.released(self.ends)]

    @property
    def fooled(self) -> bool:
        choice = self.verdict["choice"]
        return self.sides[choice] == MACHINE if choice in self.sides else choice != self.sides["A"]


def apply(games: dict[str, Game], record: Record) -> None:
    """Bring `games` up to date with one record."""
    body = record.body
    if record.topic == START:
        games[record.item] = Game(record.item, **body)
    elif (game := games.get(record.item)) is None:
        return
    elif record.topic == QUESTION:
        game.exchanges.append(Exchange(body["at"], body["questions"]))
    elif record.topic == ANSWER:
        exchange = game.exchanges[body["turn"]]
        exchange.answers[body["side"]], exchange.waits[body["side"]] = body["text"], body["wait"]
        exchange.release = body["release"]
    elif record.topic == RESUME:
        game.ends += body["lost"]
        if game.exchanges and game.exchanges[-1].release is None:
            game.exchanges[-1].asked += body["lost"]
    elif record.topic == VERDICT:
        game.verdict = {"choice": body["choice"], "reason": body["reason"]}
        game.verdict["confidence"] = round(float(body["confidence"]))
        game.ends = min(game.ends, body["at"])
    elif record.topic == VOID:
        game.void = body["cause"]


def replay(records: Iterable[Record]) -> dict[str, Game]:
    games: dict[str, Game] = {}
    for record in records:
        apply(games, record)
    return games
