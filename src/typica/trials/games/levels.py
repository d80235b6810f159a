"""Performance levels against people, after Morris and others, "Levels of AGI" (2023)."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

LEVELS = ("below emerging", "emerging", "competent", "expert", "virtuoso", "superhuman")
GENERAL_TASKS, GENERAL_SHARE = 5, 0.75
"""A general level must hold on this share of the tasks that people did, and they need this many."""

_PERCENTILES = {2: 50, 3: 90, 4: 99}
_SUPERHUMAN_PEOPLE = 100


class Standing(NamedTuple):
    """An agent on one task that people did too."""

    task: str
    people: int
    result: float | None
    median: float
    percentile: float | None
    level: int


def standing(
    task: str, result: float | None, people: Sequence[float], direction: int = 1
) -> Standing:
    """Place `result` among one result for each person; None is a task that was not tried.

    Beating all of n people shows no more than the percentile 100 n / (n + 1).
    """
    count, median = len(people), statistics.median(people)
    if result is None:
        return Standing(task, count, None, median, None, 0)
    beaten = sum(direction * result > direction * person for person in people)
    tied = sum(result == person for person in people)
    percentile = 100 * (beaten + tied / 2) / (count + 1)
    level = max([0, *(level for level, least in _PERCENTILES.items() if percentile >= least)])
    if beaten == count >= _SUPERHUMAN_PEOPLE:
        level = 5
    return Standing(task, count, result, median, percentile, level or int(beaten + tied > 0))


class Level(NamedTuple):
    narrow: str
    """The highest level on any one task."""
    general: str | None
    """None where people did too few tasks to say."""


def level_of(standings: Sequence[Standing]) -> Level | None:
    if all(found.result is None for found in standings):
        return None
    levels = sorted((found.level for found in standings), reverse=True)
    broad = levels[math.ceil(GENERAL_SHARE * len(levels)) - 1]
    return Level(LEVELS[levels[0]], LEVELS[broad] if len(levels) >= GENERAL_TASKS else None)
