"""The page on which a person answers the visual Turing test's questions, or rejects them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from typica.report.blocks import Block, Listing, Picture, Text, Verdict
from typica.storage.records import VERDICT, Records
from typica.trials.visual.drawing import marked_photo
from typica.trials.visual.questions import Question, Turn
from typica.trials.visual.systems import RULES
from typica.trials.visual.trial import VisualTuringTest
from typica.web.desk import Choice, Deck

_ANSWERS = {"yes": True, "no": False, "ambiguous": None}


class _Card(NamedTuple):
    image: str
    after: str
    question: Question
    chance: float
    history: list[Turn]

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(self[:3]).encode()).hexdigest()[:20]


class OperatorDeck(Deck):
    """The questions follow from the stored answers, so undo and a restart need no other state."""

    title, subtitle = "Visual Turing test", RULES
    choices = (
        Choice("yes", "Yes", "y", "calm"),
        Choice("no", "No", "n", "alarm"),
        Choice("ambiguous", "Ambiguous", "a"),
    )

    def __init__(
        self, test: VisualTuringTest, photos: Mapping[str, Path], records: Records
    ) -> None:
        self.test, self.photos, self.records = test, photos, records
        self._runs: dict[str, tuple[Any, list[_Card], list[str]]] = {}
        self._cards: dict[str, _Card] = {}

    def items(self, who: str) -> Sequence[str]:
        said = {key: record.body["choice"] for key, record in self.records.latest(VERDICT).items()}
        self._cards = {}
        for image in self.photos:
            cards = self._follow(image, said)
            self._cards |= {card.key: card for card in cards}
            if cards and cards[-1].key not in said:
                break
        return list(self._cards)

    def _follow(self, image: str, said: dict[str, str]) -> list[_Card]:
        interview, cards, heard = self._runs.get(image, (None, [], []))
        if image not in self._runs or [said.get(card.key) for card in cards[: len(heard)]] != heard:
            interview, cards, heard = self.test.interview(image), [], []
        while interview is not None:
            if len(cards) == len(heard):
                proposal = len(interview.history) < self.test.questions and interview.propose()
                if not proposal:
                    interview = None
                    break
                after = f"{cards[-1].key} {heard[-1]}" if cards else ""
                cards.append(_Card(image, after, proposal[0], proposal[1], list(interview.history)))
            if cards[-1].key not in said:
                break
            heard.append(said[cards[-1].key])
            interview.tell(cards[-1].question, _ANSWERS[heard[-1]], cards[-1].chance)
        self._runs[image] = interview, cards, heard
        return cards

    def show(self, who: str, item: str) -> Sequence[Block]:
        image, _, question, _, history = self._cards[item]
        remarks = [f"A yes names it {name}." for name in question.names if question.region]
        remarks += [f"Only these count: {', '.join(question.types)}."] * (len(question.types) > 1)
        caption = "Yellow: the region asked about. Blue: where each named object was singled out."
        told = [[turn.question.text, "yes" if turn.answer else "no"] for turn in history[::-1]]
        return [
            Verdict(question.text, remarks=remarks),
            Picture(caption, image=marked_photo(self.photos[image], question, history)),
            *[Listing(["earlier question", "answer"], told)] * bool(told),
        ]

    def facts(self, who: str, item: str) -> dict[str, Any]:
        image, after, question, chance, _ = self._cards[item]
        return {"image": image, "after": after, "question": asdict(question), "chance": chance}

    def ending(self, who: str) -> Sequence[Block]:
        return [
            Verdict("That was the last photo.", "calm"),
            Text("Press Ctrl-C in the terminal to score."),
        ]
