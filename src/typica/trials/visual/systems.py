"""Systems to test. Each is a callable of the photo's path, a question and the history."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from typica.base.errors import InputError
from typica.trials.visual.questions import Question, Turn
from typica.trials.visual.replay import Replay
from typica.trials.visual.scenes import Scene

System = Callable[[Path | None, Question, list[Turn]], bool | None]
"""`None` is no answer, which counts as wrong."""

_NEIGHBOURS = 60

RULES = (
    "An object is in a region if any part of it shows there. 'New' means not yet named: a yes to "
    "'exactly one' names that object, and it is left out of later counts. Left of and above compare "
    "centres; taller and overlapping compare bounding boxes in the image."
)


class BlindGuesser:
    """Sees the training scenes and the history but no image; its nearest scenes vote."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self._scenes = Replay(scenes, mirrors=True)
        self.begin(None)

    def begin(self, image: str | None) -> None:
        """Start on the image with this id. If it is among the scenes, it is left out of them."""
        self._image, self._replay = image, self._scenes.fresh(image)
        self._heard: list[Turn] = []
        self._past: list[Any] = []

    def __call__(self, photo: Path | None, question: Question, history: list[Turn]) -> bool:
        past, answers = self.evidence(question, history)
        relevance = (
            np.abs((answers - answers.mean()) @ past) / np.maximum(np.abs(past).sum(0), 1)
            if len(answers)
            else np.zeros(len(history))
        )
        nearest = np.argsort(-past @ relevance, kind="stable")
        return bool(answers[nearest[: _NEIGHBOURS if history else None]].sum() > 0)

    def evidence(self, question: Question, history: list[Turn]) -> tuple[Any, Any]:
        """Return, for the scenes that answer `question`, their agreement so far and that answer."""
        if history[: len(self._heard)] != self._heard:
            self.begin(self._image)
        for turn in history[len(self._heard) :]:
            self._past.append(self._replay.hear(turn.question, turn.answer))
            self._heard.append(turn)
        answers = self._replay.answers(question)
        past = np.array(self._past, float).reshape(len(history), len(answers)).T
        return past[answers != 0], answers[answers != 0]


class VisionModel:
    """A model behind an `agents.ChatEndpoint`. It is shown the marked photo and the history."""

    def __init__(self, endpoint: Any) -> None:
        self.endpoint = endpoint

    def __call__(self, photo: Path | None, question: Question, history: list[Turn]) -> bool | None:
        from typica.trials.visual.drawing import marked_photo

        told = [
            f"{q.text} {'Yes' if yes else 'No'}."
            + (f" It is {q.names[0]}." if yes and q.kind == "uniqueness" else "")
            for q, yes, _ in history
        ]
        marks = "The region asked about is yellow; named objects were singled out in the blue ones."
        asking = f"{question.text} Answer yes or no."
        prompt = "\n".join([RULES, marks, *told, *question.scope, asking])
        image = marked_photo(needed(photo), question, history)
        reply = self.endpoint.complete([{"role": "user", "content": prompt}], image=image)
        word = re.search(r"\b(yes|no)\b", reply, re.IGNORECASE)
        return None if word is None else word[1].lower() == "yes"


def needed(photo: Path | None) -> Path:
    if photo is None:
        raise InputError("This system looks at the photos. Give `photos`, a dict by image id.")
    return photo
