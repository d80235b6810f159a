"""The page on which a person answers the visual Turing test's questions, or rejects them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from typica.report.blocks import Block, Listing, Picture, Text, Verdict
from typica.storage.records import Records
from typica.trials.visual.answers import (
    ANSWERS,
    Asked,
    link_after,
    stored_choices,
    stored_questions,
)
from typica.trials.visual.drawing import marked_photo
from typica.trials.visual.engine import Interview
from typica.trials.visual.questions import Turn
from typica.trials.visual.systems import RULES
from typica.trials.visual.trial import VisualTuringTest
from typica.web.desk import Choice, Deck


class _Card(NamedTuple):
    image: str
    after: str
    asked: Asked
    history: list[Turn]


class OperatorDeck(Deck):
    """Questions that were answered stand, even where the scenes or the seed have changed since."""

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
        with records.opening():
            self._questions = stored_questions(records)
        self._runs: dict[str, tuple[Interview | None, list[_Card], list[str]]] = {}
        self._cards: dict[str, _Card] = {}

    def items(self, who: str) -> Sequence[str]:
        said, self._cards = stored_choices(self.records), {}
        for image in self.photos:
            cards = self._follow(image, said)
            self._cards |= {card.asked.key: card for card in cards}
            if cards and cards[-1].asked.key not in said:
                break
        return list(self._cards)

    def _follow(self, image: str, said: dict[str, str]) -> list[_Card]:
        """Return the image's cards, as far as the first that has no answer."""
        interview, cards, heard = self._runs.get(image, (None, [], []))
        standing = [said.get(card.asked.key) for card in cards[: len(heard)]]
        if image not in self._runs or standing != heard:
            interview, cards, heard = self.test.interview(image), [], []
        while interview is not None:
            if len(cards) == len(heard):
                after = link_after(cards[-1].asked, heard[-1]) if cards else ""
                if not (asked := self._question(image, after, interview)):
                    interview = None
                    break
                cards.append(_Card(image, after, asked, list(interview.history)))
            key, question, chance = cards[-1].asked
            if key not in said:
                break
            heard.append(said[key])
            interview.tell(question, ANSWERS.get(said[key]), chance)
        self._runs[image] = interview, cards, heard
        return cards

    def _question(self, image: str, after: str, interview: Interview) -> Asked | None:
        if (image, after) not in self._questions:
            proposal = len(interview.history) < self.test.questions and interview.propose()
            if not proposal:
                return None
            key = hashlib.sha256(repr((image, after, proposal[0])).encode()).hexdigest()[:20]
            self._questions[image, after] = Asked(key, *proposal)
        return self._questions[image, after]

    def show(self, who: str, item: str) -> Sequence[Block]:
        image, _, (_, question, _), history = self._cards[item]
        remarks = [f"A yes names it {name}." for name in question.names if question.region]
        caption = "Yellow: the region asked about. Blue: where each named object was singled out."
        told = [[turn.question.text, "yes" if turn.answer else "no"] for turn in history[::-1]]
        return [
            Verdict(question.text, remarks=remarks + question.scope),
            Picture(caption, image=marked_photo(self.photos[image], question, history)),
            *[Listing(["earlier question", "answer"], told)] * bool(told),
        ]

    def facts(self, who: str, item: str) -> dict[str, Any]:
        image, after, (_, question, chance), _ = self._cards[item]
        return {"image": image, "after": after, "question": asdict(question), "chance": chance}

    def ending(self, who: str) -> Sequence[Block]:
        return [
            Verdict("That was the last photo.", "calm"),
            Text("Press Ctrl-C in the terminal to score."),
        ]
