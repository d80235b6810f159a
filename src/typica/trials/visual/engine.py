"""The query engine: it proposes questions that only seeing the image can answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from typica.trials.visual.chances import LEAST_SCENES, by_counting, by_regression, scene_weights
from typica.trials.visual.questions import GEOMETRY, REGIONS, Question, Turn
from typica.trials.visual.replay import Replay
from typica.trials.visual.scenes import Scene

_MOST_TYPES, _MOST_ATTRIBUTES = 8, 8
_GROUP = 6
_PATIENCE, _MOST_TRIED = 40, 120


class Vocabulary:
    """The commonest types, groups of the rarer ones, their attributes, and the relations."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        present = Counter(
            kind for scene in scenes for kind in sorted({t.type for t in scene.things})
        )
        ranked = [kind for kind, _ in present.most_common()]
        groups: dict[str, tuple[str, ...]] = {
            kind: (kind,) for kind in ranked[:_MOST_TYPES] if present[kind] > 0.08 * len(scenes)
        }
        if len(ranked) > 2:  # Alone, each of the rarer types would always be a safe no.
            groups[f"object other than a {ranked[0]}"] = tuple(sorted(ranked[1:]))
        if len(ranked) > 2 * _GROUP:
            for start in 1, 1 + _GROUP:
                *others, last = members = ranked[start : start + _GROUP]
                groups[f"{', '.join(others)} or {last}"] = tuple(members)
        self.attributes: dict[str, list[str]] = {}
        self.subjects: list[Question] = []
        for name, types in groups.items():
            traits = Counter(
                a for s in scenes for t in s.things if t.type in types for a in t.attributes
            )
            self.attributes[name] = [trait for trait, _ in traits.most_common(_MOST_ATTRIBUTES)]
            for attributes in (
                c for n in range(3) for c in combinations(self.attributes[name][: 8 - 2 * n], n)
            ):
                self.subjects.append(Question("existence", name, types, attributes))
        self.relations = [
            *GEOMETRY,
            *sorted({r[0] for s in scenes for r in s.relations} - {*GEOMETRY}),
        ]


class Interview:
    """The questions about one image. It never sees the image, only the answers."""

    def __init__(
        self, vocabulary: Vocabulary, population: Replay, tolerance: float, seed: Sequence[int]
    ) -> None:
        self.vocabulary, self.population, self.tolerance = vocabulary, population, tolerance
        self.history: list[Turn] = []
        self._random = np.random.default_rng(seed)
        self._agreement = np.empty((population.size, 0), np.float32)
        self._spent: set[Question] = set()
        self._named: list[Question] = []

    def propose(self) -> tuple[Question, float] | None:
        """Return the next question and its chance of yes, or `None` if all others are guessable."""
        best, least_off = None, self.tolerance
        for tried, question in enumerate(self._story()):
            answers = self.population.answers(question)
            known = answers != 0
            if known.sum() < LEAST_SCENES:
                continue
            agreement, answers = self._agreement.compress(known, axis=0), answers[known]
            # Two estimates that err in different ways must both call it a toss-up.
            counted = by_counting(agreement, answers)
            fitted = by_regression(agreement, answers) if abs(counted - 0.5) <= least_off else 0.0
            off = max(abs(counted - 0.5), abs(fitted - 0.5))
            if off <= least_off and (question.region or off <= 0.75 * self.tolerance):
                best, least_off = (question, (counted + fitted) / 2), off
            # A search for the next object goes on a while, in the hope of a closer call.
            if best and (
                not question.region or least_off <= self.tolerance / 2 or tried > _PATIENCE
            ):
                break
            if question.region is None:
                self._spent.add(question)
        return best

    def tell(self, question: Question, answer: bool | None, chance: float = 0.5) -> None:
        """Hear the true answer, or `None` where the question was rejected as ambiguous."""
        self._spent.add(question)
        if answer is None:
            return
        self.history.append(Turn(question, answer, chance))
        agrees = self.population.hear(question, answer)
        self._agreement = np.column_stack([self._agreement, agrees])
        if answer and question.kind == "uniqueness":
            self._named.append(question)

    def _story(self) -> Iterator[Question]:
        """Explore the newest object's attributes, then its relations, then look for another."""
        if self._named:
            *earlier, newest = self._named
            traits = self.vocabulary.attributes.get(newest.type, [])
            open_traits = [trait for trait in traits if trait not in newest.attributes]
            about = Question("attribute", names=newest.names)
            yield from self._shuffled([replace(about, attributes=(a,)) for a in open_traits])
            pairs = [
                replace(about, attributes=p, either=e)
                for p in combinations(open_traits, 2)
                for e in (False, True)
            ]
            yield from self._shuffled(pairs)
            yield from self._shuffled(
                [
                    Question("relation", names=names, relation=relation)
                    for other in earlier
                    for relation in self.vocabulary.relations
                    for names in [newest.names + other.names, other.names + newest.names][
                        : 1 if relation in GEOMETRY else 2
                    ]
                ]
            )
        yield from self._searches()

    def _shuffled(self, questions: list[Question]) -> Iterator[Question]:
        return (
            questions[i]
            for i in self._random.permutation(len(questions))
            if questions[i] not in self._spent
        )

    def _searches(self) -> Iterator[Question]:
        subjects, kept = self.vocabulary.subjects, self.population.kept
        weights = np.zeros(len(kept), np.float32)
        weights[kept] = scene_weights(self._agreement[kept])
        chances = np.empty((len(subjects), 2, len(REGIONS)))
        signed = np.empty((len(kept), len(REGIONS)), np.float32)
        for position, subject in enumerate(subjects):
            for kind, answers in enumerate(self.population.counted(subject)):
                signed[:] = answers
                lead, known = weights @ signed, weights @ np.abs(signed, out=signed)
                chances[position, kind] = 0.5 + lead / np.maximum(2 * known, 0.05)
        off = np.abs(chances - 0.5)
        # Uniqueness comes first, since it names an object; then existence whose yes would make
        # uniqueness a toss-up. Simpler questions win, and chance breaks ties.
        leads_on = np.abs(chances[:, 1] / np.maximum(chances[:, 0], 0.01) - 0.5)
        cost = off + self._random.random(off.shape) * self.tolerance / 2
        cost[:, 0] += self.tolerance / 2 + np.minimum(leads_on, 0.4) / 2
        cost += np.array([0.03 * len(subject.attributes) for subject in subjects])[:, None, None]
        cost[off > self.tolerance] = np.inf
        tried = 0
        for flat in np.argsort(cost, axis=None)[: np.isfinite(cost).sum()]:
            position, kind, region = map(int, np.unravel_index(flat, cost.shape))
            question = replace(subjects[position], region=REGIONS[region])
            if kind:
                word = question.type if len(question.types) == 1 else "object"
                count = sum(named.names[0].rpartition(" ")[0] == word for named in self._named)
                question = replace(question, kind="uniqueness", names=(f"{word} {count + 1}",))
            if question not in self._spent:
                yield question
                if (tried := tried + 1) == _MOST_TRIED:
                    return
