"""One history played on many scenes at once, each of which names its own objects."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from typica.trials.visual.questions import REGIONS, SPANS, Question
from typica.trials.visual.scenes import Scene

Answers = NDArray[np.int8]
"""1 for yes, -1 for no, and 0 where the annotations cannot tell."""

_GRAZE = 0.05  # A box with less of itself in a region, and less of the region, may or may not show.
_CLOSE = 0.02  # Of the image: differences this small settle no relation.
_SIGNS = {True: 1, False: -1, None: 0}
_REGION_AT = {region: position for position, region in enumerate(REGIONS)}


class Replay:
    """With `mirrors`, each scene is also there as its mirror image."""

    def __init__(self, scenes: Sequence[Scene], *, mirrors: bool = False) -> None:
        scenes = list(scenes) * (1 + mirrors)
        self.size, self.ids = len(scenes), np.array([scene.id for scene in scenes], object)
        things = [thing for scene in scenes for thing in scene.things]
        sizes = [len(scene.things) for scene in scenes]
        self.scene, starts = np.repeat(np.arange(self.size), sizes), np.cumsum([0, *sizes])
        self.types = np.array([thing.type for thing in things], str)
        self.boxes = np.array([thing.box for thing in things]).reshape(-1, 4)
        if mirrors:
            flipped = self.boxes[len(things) // 2 :]
            flipped[:, [0, 2]] = 1 - flipped[:, [2, 0]]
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
        regions, boxes = np.array(REGIONS, np.float32), self.boxes.astype(np.float32)
        across, down = _overlaps(boxes[:, 0::2]), _overlaps(boxes[:, 1::2])
        shared = (down[:, :, None] * across[:, None]).reshape(len(boxes), len(REGIONS))
        smaller = np.minimum(_areas(boxes)[:, None], _areas(regions))
        self.touches, self.inside = shared > 0, (shared > 0) & (shared >= _GRAZE * smaller)
        self._tallies: dict[Any, tuple[Any, Any, Any, Any]] = {}
        self._restart(None)

    def fresh(self, without: str | None = None) -> "Replay":
        """Return a replay with no history, in which the scene of the id `without` gives no answers."""
        other = copy.copy(self)
        other._restart(without)
        return other

    def _restart(self, without: str | None) -> None:
        self.kept = self.ids != without
        self.named: dict[str, NDArray[np.intp]] = {}
        """For each name, its object in each scene, or -1."""
        self._counts: dict[Any, tuple[Any, Any]] = {}

    def counted(self, question: Question) -> tuple[Answers, Answers]:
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
        return self._counts[key]

    def _tally(self, question: Question) -> tuple[Any, Any, Any, Any]:
        """Return the objects that surely fit and that may, and their counts by scene and region."""
        key = question.types, question.attributes
        if key not in self._tallies:
            fits = np.where(np.isin(self.types, question.types), self._traits(question), -1)
            sure, maybe = fits > 0, fits >= 0
            least = self._by_scene(self.inside, sure)
            # A crowd's box holds several, so it is never exactly one.
            most = self._by_scene(self.touches, maybe * (1 + self.crowd))
            self._tallies[key] = sure, maybe, least, most
        return self._tallies[key]

    def _by_scene(self, in_region: Any, weights: Any) -> NDArray[np.int16]:
        things = np.flatnonzero(weights)
        entries = weights[things].astype(np.int16), (self.scene[things], np.arange(len(things)))
        return csr_array(entries, shape=(self.size, len(things))) @ in_region[things]

    def _traits(self, question: Question) -> Answers:
        unknown = np.zeros(len(self.types), np.int8)
        values = [self.attributes.get(name, unknown) for name in question.attributes]
        return np.max(values, axis=0) if question.either else np.min([unknown + 1, *values], axis=0)

    def answers(self, question: Question) -> Answers:
        if question.region is not None:
            by_region = self.counted(question)[question.kind == "uniqueness"]
            return by_region[:, _REGION_AT[question.region]] * self.kept
        objects = np.array([self.named[name] for name in question.names])
        bound = (objects >= 0).all(axis=0)
        answers = np.zeros(self.size, np.int8)
        if question.kind == "attribute":
            answers[bound] = self._traits(question)[objects[0, bound]]
        else:
            answers[bound] = self._related(question.relation, *objects[:, bound])
        return answers

    def _related(self, relation: str, first: Any, second: Any) -> Any:
        left, top, right, bottom = self.boxes[first].T
        left2, top2, right2, bottom2 = self.boxes[second].T
        across = np.minimum(right, right2) - np.maximum(left, left2)
        down = np.minimum(bottom, bottom2) - np.maximum(top, top2)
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

    def hear(self, question: Question, answer: bool) -> Answers:
        """Add the true answer to the history. Return 1 for scenes that agree, and -1 for others."""
        agreement = self.answers(question) * np.int8(_SIGNS[answer])
        if answer and question.kind == "uniqueness":
            self.name(question)
        return agreement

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


def _overlaps(ends: Any) -> Any:
    """Return how much of each of `SPANS` lies between each pair of ends."""
    starts, stops = np.array(SPANS, np.float32).T
    return np.maximum(np.minimum(ends[:, 1:], stops) - np.maximum(ends[:, :1], starts), 0)


def _areas(boxes: Any) -> Any:
    return (boxes[..., 2:] - boxes[..., :2]).prod(axis=-1)
