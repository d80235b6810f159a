"""The four kinds of question, as structures with a fixed wording."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from typica.trials.visual.scenes import Box

KINDS = ("existence", "uniqueness", "attribute", "relation")
GEOMETRY = ("left of", "above", "taller than", "overlapping")
"""Relations that follow from boxes. The last is unordered."""

SPANS = [
    (step * side / 2, step * side / 2 + side)
    for side in (1, 0.5, 0.25)
    for step in range(int(2 / side) - 1)
]
REGIONS: list[Box] = [(x0, y0, x1, y1) for y0, y1 in SPANS for x0, x1 in SPANS]
"""Sides of 1, 1/2 or 1/4 of the image, stepped by half a side."""


@dataclass(frozen=True)
class Question:
    kind: Literal["existence", "uniqueness", "attribute", "relation"]
    type: str = ""
    types: tuple[str, ...] = ()
    """The annotated types that count as `type`, which may be a group of them."""
    attributes: tuple[str, ...] = ()
    either: bool = False
    """Whether one of the attributes is enough."""
    region: Box | None = None
    names: tuple[str, ...] = ()
    """The objects asked about; for uniqueness, the name that a yes gives."""
    relation: str = ""

    @property
    def text(self) -> str:
        traits = (" or " if self.either else " and ").join(f'"{name}"' for name in self.attributes)
        if self.kind == "attribute":
            return f"Does {traits} apply to {self.names[0]}?"
        if self.kind == "relation":
            return f"Is {self.names[0]} {self.relation} {self.names[1]}?"
        assert self.region is not None
        left, top, right, bottom = (f"{100 * edge:g}%" for edge in self.region)
        where = f"the region from {left} to {right} across and {top} to {bottom} down"
        count = "at least one" if self.kind == "existence" else "exactly one"
        return (
            f"Is there {count} new {self.type}{f' ({traits})' if traits else ''} in "
            f"{'the image' if self.region == REGIONS[0] else where}?"
        )

    @property
    def scope(self) -> list[str]:
        """The sentence, if one is needed, that spells out a group of types."""
        return [f"Only these count: {', '.join(self.types)}."] * (len(self.types) > 1)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Question":
        plain: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()}
        question = cls(**plain)
        if question.kind not in KINDS or question.region not in (None, *REGIONS):
            raise ValueError("no such question")
        return question


class Turn(NamedTuple):
    """A question, its true answer, and the chance of yes that the engine gave it."""

    question: Question
    answer: bool
    chance: float = 0.5


def named_regions(history: list[Turn]) -> dict[str, Box]:
    """Return each named object with the region in which it was singled out."""
    return {
        question.names[0]: question.region
        for question, answer, _ in history
        if answer and question.kind == "uniqueness" and question.region
    }
