"""One history played on many scenes at once, each of which names its own objects."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.trials.visual.questions import REGIONS, Question
from typica.trials.visual.scenes import Scene

Answers = NDArray[np.int8]
"""1 for yes, -1 for no, and 0 where the annotations cannot tell."""

_GRAZE = 0.05  # A box with less of itself in a region, and less of the region, may or may not show.
_CLOSE = 0.02  # Of the image: differences this small settle no relation.
_SIGNS = {True: 1, False: -1, None: 0}
_REGION_AT = {region: position for position, region in enumerate(REGIONS)}


class Replay:
    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.size = len(scenes)
        things = [thing for scene in scenes for thing in scene.things]
        sizes = [len(scene.things) for scene in scenes]
        self.scene, starts = np.repeat(np.arange(self.size), sizes), np.cumsum([0, *sizes])
        self.types = np.array([thing.type for thing in things], str)
        self.boxes = np.array([thing.box for thing in things]).reshape(-1, 4)
        self.crowd = np.array([thing.crowd for thing in things], bool)
        self.attributes = {
            name: np.array([_SIGNS[t.attributes.get(name)] for t in things], np.int8)
            for name in sorted({name for thing in things for name in thing.attributes})
        }
        self.relations = {
            (name, int(start + first), int(start + second))
            for scene, start in zip(scenes, starts, strict=False)
            for name, first, second in scene.relations
        }
        regions, boxes = np.array(REGIONS, np.float32), self.boxes[:, None].astype(np.float32)
        sides = np.minimum(boxes[..., 2:], regions[:, 2:]) - np.maximum(
            boxes[..., :2], regions[:, :2]
        )
        shared = np.maximum(sides, 0).prod(axis=2)
        smaller = np.minimum(_areas(boxes), _areas(regions))
        self.touches, self.inside = shared > 0, (shared > 0) & (shared >= _GRAZE * smaller)
        self._tallies: dict[Any, tuple[Any, Any, Any, Any]] = {}
        self._restart()

    def fresh(self) -> "Replay":
        """Return a replay of the same scenes with no history."""
        other = copy.copy(self)
        other._restart()
        return other

    def _restart(self) -> None:
        self.named: dict[str, NDArray[np.intp]] = {}
        """For each name, its object in each scene, or -1."""
        self._counts: dict[Any, tuple[Any, Any]] = {}

    def counted(self, question: Question, regions: Any = slice(None)) -> tuple[Answers, Answers]:
        """Return the answers to existence and to uniqueness, by scene and region."""
        key = question.types, question.attributes
        if key not in self._counts:
            sure, maybe, *counts = self._tally(question)
            least, most = (count.copy() for count in counts)
            for objects in self.named.values():
                taken = objects[objects >= 0]
                least[self.scene[taken]] -= self.inside[taken] & sure[taken, None]
                most[self.scene[taken]] -= self.touches[taken] & maybe[taken, None]
            exists = (least > 0).astype(np.int8) - (most == 0)
            unique = ((least == 1) & (most == 1)).astype(np.int8) - ((least > 1) | (most == 0))
            self._counts[key] = exists, unique
        exists, unique = self._counts[key]
        return exists[:, regions], unique[:, regions]

    def _tally(self, question: Question) -> tuple[Any, Any, Any, Any]:
        """Return the objects that surely fit and that may, and their counts by scene and region."""
        key = question.types, question.attributes
        if key not in self._tallies:
            fits = np.where(np.isin(self.types, question.types), self._traits(question), -1)
            sure, maybe = fits > 0, fits >= 0
            least, most = np.zeros((2, self.size, len(REGIONS)), np.int16)
            np.add.at(least, self.scene[sure], self.inside[sure].astype(np.int16))
            # A crowd's box holds several, so it is never exactly one.
            np.add.at(
                most,
                self.scene[maybe],
                (self.touches * (1 + self.crowd[:, None]))[maybe].astype(np.int16),
            )
            self._tallies[key] = sure, maybe, least, most
        return self._tallies[key]

    def _traits(self, question: Question) -> Answers:
        unknown = np.zeros(len(self.types), np.int8)
        values = [self.attributes.get(name, unknown) for name in question.attributes] or [
            unknown + 1
        ]
        return np.max(values, axis=0) if question.either else np.min(values, axis=0)

    def answers(self, question: Question) -> Answers:
        if question.region is not None:
            return self.counted(question, _REGION_AT[question.region])[
                question.kind == "uniqueness"
            ]
        objects = np.array([self.named[name] for name in question.names])
        bound = (objects >= 0).all(axis=0)
        answers = np.zeros(self.size, np.int8)
        if question.kind == "attribute":
            answers[bound] = self._traits(question)[objects[0, bound]]
        else:
            answers[bound] = self._related(question.relation, *objects[:, bound])
        return answers

    def _related(self, relation: str, first: Any, second: Any) -> Any:
        (left, top, right, bottom), (left2, top2, right2, bottom2) = (
            self.boxes[first].T,
            self.boxes[second].T,
        )
        across, down = (
            np.minimum(right, right2) - np.maximum(left, left2),
            np.minimum(bottom, bottom2) - np.maximum(top, top2),
        )
        margins = {
            "left of": (left2 + right2 - left - right) / 2,
            "above": (top2 + bottom2 - top - bottom) / 2,
            "taller than": (bottom - top) - (bottom2 - top2),
            "overlapping": np.minimum(across, down),
        }
        if relation in margins:
            return np.sign(margins[relation]) * (np.abs(margins[relation]) > _CLOSE)
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return [1 if (relation, *pair) in self.relations else -1 for pair in pairs]

    def name(self, question: Question, *, anyway: bool = False) -> None:
        """Hear a yes to uniqueness. With `anyway`, a scene that has several names its first."""
        assert question.region is not None
        region = _REGION_AT[question.region]
        fitting = self._tally(question)[0] & self.inside[:, region]
        for objects in self.named.values():
            fitting[objects[objects >= 0]] = False
        if not anyway:
            fitting &= (self.answers(question) > 0)[self.scene]
        found, objects = np.flatnonzero(fitting)[::-1], np.full(self.size, -1)
        objects[self.scene[found]] = found
        self.named[question.names[0]] = objects
        self._counts = {
            key: c for key, c in self._counts.items() if set(key[0]).isdisjoint(question.types)
        }


def mirrored(scene: Scene) -> Scene:
    things = (
        replace(t, box=(1 - t.box[2], t.box[1], 1 - t.box[0], t.box[3])) for t in scene.things
    )
    return replace(scene, things=tuple(things))


def _areas(boxes: Any) -> Any:
    return (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1)
