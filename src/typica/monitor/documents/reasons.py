"""The words that put a document off topic."""

from collections import Counter
from itertools import chain
from typing import NamedTuple

import numpy as np

from typica.base.wording import listed, quoted
from typica.calibration.tail import Floats
from typica.monitor.documents.topics import Topics
from typica.monitor.documents.words import Bags, Vocabulary

_NAMED = 5
_MOST_KEPT = 30


class Reason(NamedTuple):
    text: str
    words: list[str]
    """Most to blame first."""


def explain(
    topics: Topics, vocabulary: Vocabulary, bags: Bags, surprises: Floats, document: int, text: str
) -> Reason:
    """Name the words that add most to the strangeness of one `document` of the `bags`."""
    span, spellings = bags.span(document), vocabulary.spellings(text)
    terms, surprises = bags.terms[span], surprises[span]
    # Of words that are equally new and equally often used, the longer ones tend to say more.
    lengths = np.array([min(len(spellings[term]), 12) for term in terms.tolist()])
    excess = np.sqrt(bags.counts[span]) * (surprises - 0.6 * surprises.max())
    order = np.lexsort((-lengths, -excess))[: min(_MOST_KEPT, max(int((excess > 0).sum()), 1))]
    words, uses = [spellings[term] for term in terms[order].tolist()], topics.uses_of(terms)
    named, clauses = list(zip(words, uses[order], strict=True))[:_NAMED], []
    for is_new, where in (True, "in no good document"), (False, "rare in like documents"):
        if some := [quoted(word, 30) for word, count in named if (count == 0) == is_new]:
            clauses.append(f"{listed(some)} {'are' if some[1:] else 'is'} {where}")
    if (new := int((uses == 0).sum())) > _NAMED:
        clauses.append(f"{new:,} of its {len(terms):,} distinct words are new")
    return Reason("off topic: " + "; ".join(clauses), words)


def shared_words(blamed: list[list[str]]) -> list[str | None]:
    """Return, of each document's blamed words, the one that most others have too, if any has.

    >>> shared_words([["prize", "cruise"], ["cruise"], ["dough"]])
    ['cruise', 'cruise', None]
    """
    holders = Counter(chain.from_iterable(blamed))
    best = [max(words, key=holders.__getitem__) if words else None for words in blamed]
    tally = Counter(best)
    return [word if tally[word] > 1 else None for word in best]
