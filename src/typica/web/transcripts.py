"""The judges' page of the transcript test."""

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from typica.report.blocks import Block, Verdict
from typica.storage.records import VERDICT
from typica.trials.scores import conversation_blocks
from typica.trials.transcripts import TranscriptTest
from typica.trials.transcripts.results import RATINGS, SIDES, rating_name
from typica.web.desk import Choice, Deck, Field, desk_routes
from typica.web.seats import Seated, seated


class _Pairs(Deck):
    title = "Which is the program?"
    subtitle = (
        "In one of the two interviews a person answers, and in the other a program. Read both, "
        "rate each from 0 (none) to 9 (extreme), then pick. A verdict is final."
    )
    choices = tuple(Choice(side, f"{side} is the program", side.lower()) for side in SIDES)
    revisable = False

    def __init__(self, test: TranscriptTest, finished: threading.Event) -> None:
        self.test, self.finished = test, finished
        self.fields = [
            Field(
                rating_name(place, side), f"{quality[:1].upper()}{quality[1:]} of {side}", RATINGS
            )
            for place, quality in enumerate(test.qualities)
            for side in SIDES
        ]
        self.fields.append(Field("reason", "Reason"))

    def items(self, who: str) -> Sequence[str]:
        return [str(number) for number in range(1, self.test.pairs + 1)]

    def show(self, who: str, item: str) -> Sequence[Block]:
        return [
            block
            for side, exchanges in self.test.pair(who, int(item)).items()
            for block in conversation_blocks(f"Interview {side}", exchanges)
        ]

    def ending(self, who: str) -> Sequence[Block]:
        self.check_finished()
        # Judges share transcripts, so one who was told the answers could pass them on.
        return [Verdict("That was the last pair. Thank you.", "calm")]

    def check_finished(self) -> None:
        if len(self.test.records.read(VERDICT)) >= self.test.pairs * len(self.test.judges):
            self.finished.set()


def serving(
    test: TranscriptTest, finished: threading.Event | None = None, **where: Any
) -> AbstractContextManager[Seated]:
    """Serve `test` in a `with` block. The keywords are `host`, `port` and `names`.

    `finished` is set when every verdict is in.
    """
    deck = _Pairs(test, finished or threading.Event())
    deck.check_finished()
    return seated(desk_routes(deck, test.records), test.records, test.judges, **where)
