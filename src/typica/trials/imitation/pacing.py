"""What keeps the form and the timing of an answer from saying who gave it."""

import math
import random
import re
from collections.abc import Iterable, Sequence

from typica.base.wording import CONTROL

LONGEST_MESSAGE = 300

_QUICKEST_TYPING = 8.0  # Characters a second.
_ENOUGH_PEOPLE = 10


def tidied(text: str) -> str:
    """Return `text` as one line that the page's text box could have sent."""
    line = " ".join(re.sub(CONTROL, " ", text.encode(errors="replace").decode()).split())
    if len(line) <= LONGEST_MESSAGE:
        return line
    start = line[: LONGEST_MESSAGE + 1]
    whole = re.match(r".{60,}[.!?](?= )", start) or re.match(r".+(?= )", start)
    return whole[0] if whole else line[:LONGEST_MESSAGE]


def slowness(text: str, wait: float) -> float:
    """Return how many times longer than a middling typist someone took over `text`."""
    return wait / (3.0 + len(text) / 4.0)


def persons_wait(text: str, observed: Sequence[float], chance: random.Random) -> float:
    """Draw how long a person might take over `text`, from the slowness that people have shown."""
    enough = len(observed) >= _ENOUGH_PEOPLE
    drawn = chance.choice(observed) if enough else chance.lognormvariate(0, 0.4)
    return drawn / slowness(text, 1)


def hold(answers: Iterable[str], wait: float, beat: float) -> float:
    """Return the seconds from a question to the showing of answers that took `wait` to come.

    That is a whole number of beats, and long enough for a person to have typed either answer.
    """
    typing = max(map(len, answers)) / _QUICKEST_TYPING
    return beat * max(1, math.ceil(max(wait, typing) / beat))
