"""Bonus and stigma words: single words, or pairs of neighbouring words, each with a weight."""

from collections.abc import Mapping
from itertools import repeat

import numpy as np

from typica.base.errors import InputError
from typica.summary import languages
from typica.summary.document import Document, Floats, Integers


def stemmed(cues: Mapping[str, float], language: str) -> dict[str, float]:
    """Key the weights by stems, with a space between the two of a pair."""
    keyed = {}
    for cue, weight in cues.items():
        stems = languages.stems(languages.tokens(" ".join(cue.split())), language)
        if not 1 <= len(stems) <= 2:
            raise InputError(f"The cue {cue!r} has {len(stems)} words. Give one word or two.")
        keyed[" ".join(stems)] = float(weight)
    return keyed


class CueIndex:
    """Finds stemmed cues in documents."""

    def __init__(self, cues: list[str]) -> None:
        parts = [cue.partition(" ") for cue in cues]
        self.first, self.second = [part[0] for part in parts], [part[2] for part in parts]
        self.single = np.array([not second for second in self.second], bool)

    def find(self, document: Document) -> tuple[Integers, Integers]:
        """Return the sentence and the cue of every match; a cue counts once in a sentence."""
        first, second = (
            np.fromiter(map(document.vocabulary.get, stems, repeat(-1)), np.intp, len(stems))
            for stems in (self.first, self.second)
        )
        pairs, numbers = document.pairs, np.arange(len(first))
        # The last place of each table takes the cues that the document lacks.
        of_stem = np.full(len(document.vocabulary) + 1, -1)
        of_stem[first[self.single]] = numbers[self.single]
        of_pair = np.full(len(pairs.codes) + 1, -1)
        of_pair[document.pair_places(first, second)] = numbers
        cue = np.concatenate([of_stem[document.stem[document.first_use]], of_pair[pairs.pair]])
        sentence = np.concatenate([document.sentence[document.first_use], pairs.sentence])
        return sentence[cue >= 0], cue[cue >= 0]

    def sums(self, document: Document, weights: Floats) -> tuple[Floats, Floats]:
        """Return each sentence's total of positive weights, and of negative ones made positive."""
        sentence, cue = self.find(document)
        bonus, stigma = (
            np.bincount(sentence, np.maximum(sign * weights[cue], 0), len(document)).astype(float)
            for sign in (1, -1)
        )
        return bonus, stigma
