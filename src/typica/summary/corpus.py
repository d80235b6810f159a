"""How many documents of a collection hold each stem."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from typica.base.errors import InputError
from typica.summary.document import Document, Floats, Source, as_document


class Corpus:
    """Document frequencies, against which the heuristic `tf_idf` finds a text's own key words."""

    def __init__(self, texts: Iterable[Source | Document], language: str | None = None) -> None:
        if isinstance(texts, str):
            raise InputError("A corpus is a list of texts or paths; this is a single str.")
        counts: Counter[str] = Counter()
        self.size = 0
        for text in texts:
            counts.update(as_document(text, language).vocabulary.keys())
            self.size += 1
        if not self.size:
            raise InputError("The corpus is empty. Give it at least one text.")
        self.counts = dict(counts)

    def rarity(self, document: Document) -> Floats:
        """Return the inverse document frequency of each stem of `document`."""
        counts = np.array([self.counts.get(stem, 0) for stem in document.vocabulary], float)
        return np.log((self.size + 2) / (counts + 1))
