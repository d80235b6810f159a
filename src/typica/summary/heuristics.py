"""The built-in heuristics. Each gives every sentence a value from 0 to 1."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from typica.summary.corpus import Corpus
from typica.summary.document import Document, Floats, Integers

Heuristic = Callable[[Document], ArrayLike]

_LUHN_GAP = 4
_CLUTTER = np.isin(np.arange(256), list(b"0123456789()[]{}<>=|/\\_^+*"))
_OWN_NAMES = "paper work article report study note"
_ANNOUNCING_VERBS = (
    "propose present introduce describe develop investigate study explore examine report address"
)
_ANNOUNCING = re.compile(
    r"(?:[Ww]e|I|[Tt]his (?:{names}))(?:,? [a-z]+){{0,2}},? (?:{verbs})|In this (?:{names})".format(
        names="|".join(_OWN_NAMES.split()),
        verbs="|".join(verb.rstrip("ey") for verb in _ANNOUNCING_VERBS.split()),
    )
)


def first_sentence(document: Document) -> Floats:
    """It opens the document."""
    return (np.arange(len(document)) == 0).astype(float)


def near_start(document: Document) -> Floats:
    """It is near the start: a half at the tenth sentence."""
    return 9 / (9 + np.arange(len(document)))


def near_end(document: Document) -> Floats:
    """It is among the last twentieth of the sentences, more or less."""
    return np.exp(-20 * np.arange(len(document))[::-1] / len(document))


def first_section(document: Document) -> Floats:
    """It is in the first section or, in a text without headings, the first paragraph."""
    return (document.section == document.section[0]).astype(float)


def last_section(document: Document) -> Floats:
    """It is in the last one, in full if that has five sentences, as a conclusion would."""
    last = document.section == document.section[-1]
    return last * min(1.0, (np.count_nonzero(last) - 1) / 4)


def paragraph_start(document: Document) -> Floats:
    """It opens a paragraph."""
    return (np.diff(document.paragraph, prepend=-1) != 0).astype(float)


def paragraph_end(document: Document) -> Floats:
    """It closes a paragraph."""
    return (np.diff(document.paragraph, append=-1) != 0).astype(float)


def title_words(document: Document) -> Floats:
    """It holds the title's words."""
    return _words_from(document, document.title or "")


def title_phrases(document: Document) -> Floats:
    """It holds pairs of words that are neighbours in the title."""
    stems = document.numbers_of(document.title or "")
    pairs = document.pairs
    hits = np.isin(pairs.pair, document.pair_places(stems[:-1], stems[1:])) & (pairs.content > 0)
    return _scaled(np.bincount(pairs.sentence[hits], minlength=len(document)))


def heading_words(document: Document) -> Floats:
    """It holds words of the headings."""
    return _words_from(document, " ".join(document.headings))


def key_words(document: Document) -> Floats:
    """Its words are frequent in the document."""
    return _density(document, np.log(np.maximum(document.frequency, 1)))


def key_phrases(document: Document) -> Floats:
    """Its pairs of neighbouring words recur in other sentences."""
    pairs = document.pairs
    recurrence = np.log(np.bincount(pairs.pair))[pairs.pair] * pairs.content
    return _scaled(np.bincount(pairs.sentence, recurrence, len(document)) / _room(document))


def echo(document: Document) -> Floats:
    """Its phrases recur in the opening or the closing part, where a text says what it is about."""
    pairs, count = document.pairs, len(document)
    outer = (pairs.sentence < max(1, count // 6)) | (pairs.sentence >= count - max(1, count // 12))
    elsewhere = np.bincount(pairs.pair, outer)[pairs.pair] - outer
    echoes = np.sqrt(np.minimum(elsewhere, 4)) * np.where(pairs.content > 0, 1, 0.25)
    return _scaled(np.bincount(pairs.sentence, echoes, count) / _room(document))


def tf_idf(document: Document, corpus: Corpus | None = None) -> Floats:
    """Its words are frequent here and rare in the corpus, or else in the other sentences."""
    if corpus is None:
        holders = np.bincount(document.stem[document.first_use], minlength=len(document.vocabulary))
        rarity = np.log((len(document) + 1) / np.maximum(holders, 1))
    else:
        rarity = corpus.rarity(document)
    return _density(document, document.frequency * rarity)


def clusters(document: Document) -> Floats:
    """Luhn's measure: in its best cluster of key words, their number squared over its length."""
    least = max(2, 2 + int(np.log2(len(document) / 25 + 1)))
    places = np.flatnonzero(document.content & (document.frequency[document.stem] >= least))
    best = np.zeros(len(document))
    if len(places):
        sentence = document.sentence[places]
        apart = (np.diff(places) > _LUHN_GAP + 1) | (np.diff(sentence) != 0)
        first = np.flatnonzero(np.append(True, apart))
        last = np.flatnonzero(np.append(apart, True))
        strength = (last - first + 1) ** 2 / (places[last] - places[first] + 1)
        np.maximum.at(best, sentence[first], strength)
    return _scaled(best)


def short(document: Document) -> Floats:
    """It has fewer than 20 words; the fewer, the more."""
    return np.clip(1 - document.lengths / 20, 0, 1)


def long(document: Document) -> Floats:
    """It has more than 25 words; 1 from 75 words on."""
    return np.clip((document.lengths - 25) / 50, 0, 1)


def clutter(document: Document) -> Floats:
    """It is taken up by brackets, digits and symbols."""
    text = np.frombuffer("\n".join(document.sentences).encode("ascii", "replace") + b"\n", np.uint8)
    ends = np.flatnonzero(text == 10)
    taken = np.bincount(np.searchsorted(ends, np.flatnonzero(_CLUTTER.take(text))), None, len(ends))
    return np.sqrt(taken / np.diff(ends, prepend=-1))


def announcement(document: Document) -> Floats:
    """It says in English what the text does ("we propose"); later such sentences count less."""
    values = np.zeros(len(document))
    hinted = np.zeros(len(document.vocabulary) + 1, bool)
    hinted[document.numbers_of(f"{_ANNOUNCING_VERBS} {_OWN_NAMES}")] = True
    candidates = np.flatnonzero(document.total(hinted[document.stem])).tolist()
    found = [index for index in candidates if _ANNOUNCING.search(document.sentences[index])]
    values[found] = 1 / (1 + np.arange(len(found)))
    return values


HEURISTICS: dict[str, Heuristic] = {
    heuristic.__name__: heuristic
    for heuristic in (
        first_sentence,
        near_start,
        near_end,
        first_section,
        last_section,
        paragraph_start,
        paragraph_end,
        title_words,
        title_phrases,
        heading_words,
        key_words,
        key_phrases,
        echo,
        tf_idf,
        clusters,
        announcement,
        short,
        long,
        clutter,
    )
}
"""By name. `bonus_words` and `stigma_words` come on top, from a summarizer's cue words."""


def _words_from(document: Document, text: str) -> Floats:
    wanted = np.zeros(len(document.vocabulary) + 1)  # The last place takes the absent words.
    wanted[document.numbers_of(text)] = 1
    return _density(document, wanted)


def _density(document: Document, stem_values: Floats) -> Floats:
    counted = document.content & document.first_use
    return _scaled(document.total(stem_values[document.stem] * counted) / _room(document))


def _room(document: Document) -> Floats:
    """Sums over words are divided by this, which favours neither long nor very short sentences."""
    return np.add(document.lengths, 20, dtype=np.float64)


def _scaled(values: Floats | Integers) -> Floats:
    return values / (values.max() or 1.0)
