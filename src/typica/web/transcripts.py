"""The judges' page of the transcript test."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from typica.report.blocks import Block, Verdict
from typica.trials.results import conversation_blocks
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

    def __init__(self, test: TranscriptTest) -> None:
        self.test = test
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
        pair = self.test.pair(who, int(item))
        return conversation_blocks({f"Interview {side}": own for side, own in pair.items()})

    def ending(self, who: str) -> Sequence[Block]:
        self.test.check_finished()
        # Judges share transcripts, so one who was told the answers could pass them on.
        return [Verdict("That was the last pair. Thank you.", "calm")]


def serving(test: TranscriptTest, **where: Any) -> AbstractContextManager[Seated]:
    """Serve `test` in a `with` block. The keywords are `host`, `port` and `names`."""
    return seated(desk_routes(_Pairs(test), test.records), test.records, test.judges, **where)
