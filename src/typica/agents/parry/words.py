"""From typed text to segments of words, each with the classes that it may stand for."""

import re
import string
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

from typica.agents.scripts import folded

DOUBTFUL = 1.0
"""The cost of reading a real word as a slip for another. Cheaper readings need no such doubt."""
FILLER, NEGATION = "filler", "not"

_BOUNCE, _SLIP, _RARE_SLIP = 0.01, 0.2, 0.4
_LONGEST_WORD = 24
_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*|[.,;:!?\n]")
_KEYS = {
    key: (column + row / 3, row)
    for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm"))
    for column, key in enumerate(keys)
}
_NEIGHBOURS = {
    key: {other for other, (u, v) in _KEYS.items() if abs(x - u) <= 1.01 and abs(y - v) <= 1}
    for key, (x, y) in _KEYS.items()
}
_CUT_BEFORE = {"and", "but", "because", "although"}
_ASKING = {"what", "why", "who", "where", "when", "how", "which", "be", "do", "have", "can", "tell"}


@dataclass(slots=True)
class Word:
    text: str
    readings: dict[str, float]
    """Known words that may be meant, likeliest first, with the cost of the repair."""
    real: bool = True
    classes: dict[str, float] = field(default_factory=dict)

    def likeliest(self) -> str:
        return next((name for name, cost in self.classes.items() if cost < DOUBTFUL), "")


@dataclass
class Segment:
    words: list[Word] = field(default_factory=list)
    negated: bool = False
    question: bool = False


class Vocabulary:
    """Synonym classes, with the inflections of their words, contractions and idioms."""

    def __init__(
        self,
        classes: Mapping[str, Iterable[str]],
        small: Iterable[str],
        ordinary: Iterable[str],
        contractions: Mapping[str, str],
        further: Iterable[str],
    ) -> None:
        self.small, self.contractions = {*small, FILLER, NEGATION}, contractions
        self.classes: dict[str, str] = {}
        self._idioms: dict[str, list[tuple[list[str], str]]] = {}
        members = [(name, member) for name in classes for member in (name, *classes[name])]
        for name, member in sorted(members, key=lambda pair: -pair[1].count(" ")):
            first, *rest = self._expanded(member) or [member]
            if rest:
                self._idioms.setdefault(first, []).append((rest, name))
            else:
                self.classes[first] = name
        self.classes.pop(FILLER, None)
        for word in sorted(self.small - {FILLER}):
            self.classes.setdefault(word, word)
        self._ordinary = set(ordinary) - self.classes.keys()
        self._inflect(list(self.classes))
        in_idioms = [word for _, member in members for word in self._expanded(member)]
        for word in sorted({*further, *in_idioms}, key=lambda word: (len(word), word)):
            if word not in self.classes:
                self.classes[word] = word
                self._inflect([word])
        self._word = lru_cache(4096)(self._readings)

    def _inflect(self, stems: list[str]) -> None:
        for stem in sorted(stems, key=len, reverse=True):  # "cared" is care's before it is car's.
            if len(stem) > 2 and self.classes[stem] not in (FILLER, NEGATION):
                for form in _inflections(stem):
                    if form not in self._ordinary:
                        self.classes.setdefault(form, self.classes[stem])

    def _expanded(self, phrase: str) -> list[str]:
        return [part for word in phrase.split() for part in self._contraction(word)]

    def _contraction(self, word: str) -> list[str]:
        bare = word.replace("'", "")
        return self.contractions.get(word, self.contractions.get(bare, bare)).split()

    def segments(self, text: str, *, repair: bool = True) -> list[Segment]:
        """Cut `text` into segments, from which fillers and negations are taken out."""
        segments: list[Segment] = []
        run: list[str] = []
        for token in [*_TOKEN.findall(folded(text)), "."]:
            mark = not token[0].isalnum()
            if run and (mark or token in _CUT_BEFORE):
                segments.append(self._segment(run, token == "?", repair))
                run = []
            if not mark:
                run += self._contraction(token)
        return segments

    def _segment(self, typed: list[str], marked: bool, repair: bool) -> Segment:
        segment = Segment()
        words = self._repaired(typed) if repair else [Word(text, {text: 0.0}) for text in typed]
        for word in self._with_classes(words):
            if word.likeliest() == NEGATION:
                segment.negated = not segment.negated
            elif word.likeliest() != FILLER or word.text not in self.classes:
                segment.words.append(word)
        opening = segment.words[0].likeliest() if segment.words else ""
        segment.question = marked or opening in _ASKING
        return segment

    def _repaired(self, typed: list[str]) -> list[Word]:
        words: list[Word] = []
        for text in typed:
            readings, real = self._word(text)
            best, cost = next(iter(readings.items()), ("", DOUBTFUL))
            parts = self._respaced(words[-1].text, text) if words else []
            if parts:
                words.pop()
            elif not real and cost >= _RARE_SLIP:
                parts = self._split(text, 0) or (self._split(text, 1) if cost >= DOUBTFUL else [])
            if not parts and best in self.contractions and cost < DOUBTFUL:
                parts = self._contraction(best)
            words += [Word(part, dict(self._word(part)[0])) for part in parts]
            words += [Word(text, dict(readings), real)] * (not parts)
        return words

    def _known(self, *texts: str) -> list[str]:
        """Return the words of `texts` if all are known, or else none."""
        parts = [part for text in texts for part in self._contraction(text)]
        return parts * all(part in self.classes or part in self._ordinary for part in parts)

    def _respaced(self, first: str, second: str) -> list[str]:
        """Return what two words were before a space strayed in, or slipped by one place."""
        if self._known(first, second):
            return []
        joined = self._known(first + second)
        if joined or (self._word(first)[1] and self._word(second)[1] and len(first + second) > 6):
            return joined
        early, late = (first + second[0], second[1:]), (first[:-1], first[-1] + second)
        return self._known(*early) or self._known(*late)

    def _split(self, text: str, stray: int) -> list[str]:
        """Return the two words in `text`, between which `stray` letters stand for the space."""
        for cut in range(min(len(text) - stray - 1, _LONGEST_WORD), 0, -1):
            if parts := self._known(text[:cut], text[cut + stray :]):
                return parts
        return []

    def _readings(self, text: str) -> tuple[dict[str, float], bool]:
        if len(text) > _LONGEST_WORD or not text.isascii():
            return {}, False
        if text.isdigit():
            return {"number": 0.0} if "number" in self.classes else {}, True
        known = text in self.classes
        common = known or text in self._ordinary
        real = common or text in _english()
        found: dict[str, float] = {}
        for meant, cost in _slips(text):
            small = self._is_small(meant)
            if small or (meant in self.classes and not common):
                # The dictionary is full of short names and abbreviations, which are rarely meant.
                doubt = common or (real and cost > _BOUNCE and not (small and len(text) < 5))
                cost += DOUBTFUL * doubt + 0.05 * (not small) + 0.1 * (meant not in _english())
                found[meant] = min(cost, found.get(meant, cost))
        # A likelier reading casts doubt on the others, and so does any as a small word.
        rivals = (cost - 0.3 * self._is_small(meant) for meant, cost in found.items())
        bar = max(min(rivals, default=0.0) + 0.11, 0.1)
        for meant, cost in found.items():
            if bar < cost < DOUBTFUL and not self._is_small(meant):
                found[meant] += DOUBTFUL
        if known:
            found[text] = 0.0
        return dict(sorted(found.items(), key=lambda pair: pair[1])), real

    def _is_small(self, word: str) -> bool:
        return word in self.contractions or self.classes.get(word) in self.small

    def _with_classes(self, words: list[Word]) -> Iterator[Word]:
        start = 0
        while start < len(words):
            word = words[start]
            length, name = self._idiom(words, start)
            if length:
                word = Word(" ".join(part.text for part in words[start : start + length]), {})
                word.classes[name] = 0.0
            for meant, cost in word.readings.items():
                if meant in self.classes:
                    word.classes.setdefault(self.classes[meant], cost)
            if not length or name != FILLER:
                yield word
            start += length or 1

    def _idiom(self, words: list[Word], start: int) -> tuple[int, str]:
        """Return the length and the class of the longest idiom at `start`."""
        best = 0, ""
        for first, cost in words[start].readings.items():
            for rest, name in self._idioms.get(first, ()):
                following = words[start + 1 : start + 1 + len(rest)]
                if len(rest) >= best[0] and len(following) == len(rest):
                    costs = (w.readings.get(r, 9.0) for w, r in zip(following, rest, strict=True))
                    # In a long idiom the other words vouch for a doubtful one.
                    if cost + sum(costs) < DOUBTFUL * (1 + (len(rest) > 2)):
                        best = len(rest) + 1, name
        return best


@cache
def _english() -> Mapping[str, object]:
    from typica.phonetics.dictionary import Dictionary

    return Dictionary()


def _inflections(stem: str) -> list[str]:
    if stem.endswith("e"):
        return [stem + "s", stem + "d", stem[:-1] + "ing", stem + "ing", stem + "ly"]
    if re.search("[^aeiou]y$", stem):
        return [stem[:-1] + "ies", stem[:-1] + "ied", stem + "ing", stem + "s"]
    doubled = stem + stem[-1] * bool(re.fullmatch("[^aeiou]+[aeiou][^aeiouwxy]", stem))
    plural = stem + ("es" if stem.endswith(("s", "sh", "ch", "x", "o")) else "s")
    return [plural, doubled + "ed", doubled + "ing", stem + "ly"]


def _slips(typed: str) -> Iterator[tuple[str, float]]:
    """Yield what may have been meant if one key was added, missed, swapped or mistaken."""
    for place in range(len(typed) + 1):
        before, after = typed[:place], typed[place:]
        for letter in string.ascii_lowercase:
            yield before + letter + after, _SLIP
            if after:
                near = letter in _NEIGHBOURS.get(after[0], ())
                yield before + letter + after[1:], _SLIP if near else _RARE_SLIP
        if after:
            beside = {*before[-1:], *after[1:2]}
            near = bool(beside & _NEIGHBOURS.get(after[0], set()))
            yield (
                before + after[1:],
                _BOUNCE if after[0] in beside else _SLIP if near else _RARE_SLIP,
            )
        if len(after) > 1:
            yield before + after[1] + after[0] + after[2:], _SLIP - 0.05
