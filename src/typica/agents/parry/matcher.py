"""Finding the concept that an input expresses."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from typica.agents.parry.words import DOUBTFUL, FILLER, Segment, Vocabulary, Word

VAGUE, MINOR, PLAIN, PROVOKING = range(4)
"""Ranks of concepts. Of several segments, the one whose concept ranks highest is answered."""

_PRONOUNS = {"they", "it", "there"}
_PRONOUN_COST = 0.9
_GIBBERISH = ((2, 3), (3, 7), (5, 15))  # So many unknown words in at most so many.


class Pattern(NamedTuple):
    concept: str
    classes: tuple[str, ...]
    weight: float
    open: bool
    """Whether any words may stand around and between its own, or only a few small ones."""


class Match(NamedTuple):
    pattern: Pattern
    score: float
    segment: Segment


@dataclass(frozen=True)
class Reading:
    """What was made of an input."""

    concept: str
    """Empty where no pattern matched."""
    matched: tuple[str, ...]
    mentioned: tuple[str, ...]
    """The classes of all its words."""
    question: bool
    gibberish: bool
    plain: bool
    """Whether it has small words alone, and so brings up nothing new."""
    repairs: Mapping[str, str]


class Matcher:
    """A pattern matches a segment that has its classes in order; the weightiest one wins.

    A small word weighs 1, a general one 2 and any other 3, less the cost of its repair.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        general: Collection[str],
        phrases: Iterable[tuple[str, str]],
        ranks: Mapping[str, int],
        negations: Mapping[str, str],
    ) -> None:
        self.vocabulary, self.ranks, self.negations = vocabulary, ranks, negations
        self._index: dict[str, list[tuple[int, Pattern]]] = {}
        self.empty: list[tuple[str, str]] = []
        """The concepts and phrases that are nothing but fillers."""
        for order, (concept, phrase) in enumerate(phrases):
            segments = vocabulary.segments(phrase, repair=False)
            classes = tuple(word.likeliest() for part in segments for word in part.words)
            if not classes:
                self.empty.append((concept, phrase))
                continue
            weights = [1 if c in vocabulary.small else 2 if c in general else 3 for c in classes]
            pattern = Pattern(concept, classes, sum(weights), max(weights) > 1 or "*" in phrase)
            key = classes[max(range(len(classes)), key=lambda i: (weights[i], i))]
            self._index.setdefault(key, []).append((order, pattern))

    def read(self, text: str, referent: str = "") -> Reading:
        """Read `text`, in which "they", "it" and "there" may stand for the class `referent`."""
        segments = self.vocabulary.segments(text)
        words = [word for segment in segments for word in segment.words]
        found = [match for part in segments if (match := self._best(part, referent))]
        best = max(reversed(found), key=self._precedence, default=None)
        if best and self.ranks[best.pattern.concept] == MINOR:
            # "Hello, what is a quasar?" is a question that was not understood, and no greeting.
            last = segments[-1]
            if last.question and len(last.words) > 2 and last is not best.segment:
                best = found[-1] if found[-1].segment is last else None
        concept = self._concept(best) if best else ""
        unknown = sum(not word.real and not word.likeliest() for word in words)
        used = best.pattern.classes if best else ()
        return Reading(
            concept,
            used,
            tuple(name for word in words if (name := self._meant(word, used))),
            any(segment.question for segment in segments),
            any(unknown >= least and len(words) <= most for least, most in _GIBBERISH),
            all(word.likeliest() in self.vocabulary.small for word in words),
            {
                word.text: name
                for word in words
                if word.classes.get(name := self._meant(word, used))
            },
        )

    def _meant(self, word: Word, used: tuple[str, ...]) -> str:
        if word.text in self.vocabulary.classes:
            return word.likeliest()
        return next((name for name in word.classes if name in used), word.likeliest())

    def _concept(self, match: Match) -> str:
        concept = match.pattern.concept
        return self.negations.get(concept, concept) if match.segment.negated else concept

    def _precedence(self, match: Match) -> tuple[int, bool, float]:
        return self.ranks[self._concept(match)], match.segment.question, match.score

    def _best(self, segment: Segment, referent: str) -> Match | None:
        def precedence(match: Match) -> tuple[bool, float]:
            return self.ranks[match.pattern.concept] > VAGUE, match.score

        return max(self._matches(segment, referent), key=precedence, default=None)

    def _matches(self, segment: Segment, referent: str) -> Iterator[Match]:
        words, small = segment.words, self.vocabulary.small
        options = [word.classes for word in words]
        if referent and all(word.likeliest() for word in words):
            options = [
                {referent: _PRONOUN_COST} | word.classes
                if word.likeliest() in _PRONOUNS
                else word.classes
                for word in words
            ]
        leftovers = [_leftover(word, small) for word in words]
        present = {name for classes in options for name in classes}
        candidates = sorted(entry for name in present for entry in self._index.get(name, ()))
        for _, pattern in candidates:
            if not present.issuperset(pattern.classes):
                continue
            for limit in DOUBTFUL, 2 * DOUBTFUL:
                # A real word is taken for a slip only where that explains the whole segment.
                doubting = limit > DOUBTFUL
                free = pattern.open and not doubting
                cost, left = _align(pattern.classes, options, leftovers, limit, free)
                if left > 1 + (pattern.weight > 2):
                    continue
                if doubting and (
                    cost >= limit
                    or self.ranks[pattern.concept] == PROVOKING
                    or (pattern.weight < 3 and len(words) > len(pattern.classes))
                    or (len(pattern.classes) == 1 and all(word.likeliest() for word in words))
                    or (pattern.weight < 2 and words[0].text in self.vocabulary.classes)
                ):
                    continue
                if len(pattern.classes) > 1 or cost != _PRONOUN_COST:  # "It" alone asks nothing.
                    yield Match(
                        pattern, pattern.weight - cost - 0.1 * left - 0.3 * doubting, segment
                    )
                    break


def _leftover(word: Word, small: Collection[str]) -> int:
    """Return how much it counts against a closed pattern to leave `word` unexplained."""
    likely = [name for name, cost in word.classes.items() if cost < DOUBTFUL]
    if FILLER in likely or (len(word.text) == 1 and not likely):
        return 0
    return 1 if any(name in small for name in likely) else 9


def _align(
    classes: tuple[str, ...],
    options: list[dict[str, float]],
    leftovers: list[int],
    limit: float,
    free: bool,
) -> tuple[float, float]:
    """Return the cost of the cheapest way to find `classes` in order, and what it leaves over."""
    never = float("inf"), float("inf")
    best = [(0.0, 0.0)] + [never] * len(classes)  # By classes found so far: left over, cost.
    for meanings, leftover in zip(options, leftovers, strict=True):
        for found in range(len(classes), -1, -1):
            left, cost = best[found]
            # Words that stand together win a tie, and more so over a word that matters.
            gap = (0.01 if leftover <= 1 else 0.4) * (0 < found < len(classes))
            best[found] = left + leftover * (not free), cost + gap
            if found and (price := meanings.get(classes[found - 1], limit)) < limit:
                left, cost = best[found - 1]
                best[found] = min(best[found], (left, cost + price))
    left, cost = best[-1]
    return cost, left
