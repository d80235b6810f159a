"""The answers that a person gave on the operator's page.

Each record names the answer before it, so questions that a changed answer undid drop out.
"""

from typing import Any, NamedTuple

from typica.storage.records import VERDICT, Records
from typica.trials.visual.questions import Question, Turn

PURPOSE = "visual Turing test"
ANSWERS = {"yes": True, "no": False, "ambiguous": None}


class Asked(NamedTuple):
    key: str
    question: Question
    chance: float


def link_after(asked: Asked, choice: str) -> str:
    """Return what the next question's record holds as `after`."""
    return f"{asked.key} {choice}"


def stored_questions(records: Records) -> dict[tuple[str, str], Asked]:
    """Return the answered questions, by their image and what they came after."""
    return {
        (body["image"], body["after"]): Asked(
            key, Question.from_json(body["question"]), body["chance"]
        )
        for key, (*_, body) in records.latest(VERDICT).items()
    }


def stored_choices(records: Records) -> dict[str, Any]:
    return {key: record.body["choice"] for key, record in records.latest(VERDICT).items()}


def recorded(records: Records) -> dict[str, list[Turn]]:
    """Return the transcript of each image."""
    following, choices = stored_questions(records), stored_choices(records)
    transcripts: dict[str, list[Turn]] = {}
    for image in dict.fromkeys(image for image, _ in following):
        after = ""
        while asked := following.pop((image, after), None):
            after = link_after(asked, choices[asked.key])
            if (answer := ANSWERS[choices[asked.key]]) is not None:
                transcripts.setdefault(image, []).append(Turn(asked.question, answer, asked.chance))
    return transcripts
