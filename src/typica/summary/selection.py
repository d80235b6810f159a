"""From scores to a summary: the best sentences that neither repeat nor dangle."""

import heapq

import numpy as np

from typica.summary.document import Document, Floats
from typica.summary.languages import dangles

_FINE, _AWKWARD, _REPEAT = range(3)
_FRAGMENT_WORDS = 4
_REPEATED_SHARE = 0.6
_OVERLAP_COST = 1.0  # In standard deviations of the score, for a sentence that says nothing new.


def select(
    document: Document, scores: Floats, sentences: int | None, words: int | None
) -> list[int]:
    """Return the chosen sentences in document order.

    The choice is greedy. A sentence loses score for the share of its phrases that the summary has
    already. Fragments, sentences that lean on an unchosen one, and near repeats are taken only to
    make up a number of sentences, and an exact repeat never is.
    """
    pairs = document.pairs
    phrases = pairs.pair[pairs.content > 0]
    edges = np.searchsorted(pairs.sentence[pairs.content > 0], np.arange(len(document) + 1))
    covered = np.zeros(len(pairs.codes), bool)
    cost = _OVERLAP_COST * float(scores.std())
    chosen: set[int] = set()
    said: set[bytes] = set()
    word_edges = np.append(0, np.cumsum(document.lengths))

    def standing(index: int) -> tuple[int, float, int]:
        own = phrases[edges[index] : edges[index + 1]]
        overlap = np.count_nonzero(covered[own]) / max(len(own), 1)
        leans = index > 0 and index - 1 not in chosen
        awkward = document.lengths[index] < _FRAGMENT_WORDS or (
            leans and dangles(document.sentences[index], document.language)
        )
        tier = _REPEAT if overlap > _REPEATED_SHARE else _AWKWARD if awkward else _FINE
        return tier, cost * overlap - float(scores[index]), index

    # A standing is worked out only when its sentence comes to the top.
    queue = [(_FINE, -score, index) for index, score in enumerate(scores.tolist())]
    heapq.heapify(queue)
    room = np.inf if words is None else words
    while queue and room > 0 and len(chosen) != sentences:
        entry = heapq.heappop(queue)
        index = entry[2]
        size = word_count(document, index)
        if index in chosen or size > room or not document.lengths[index]:
            continue
        if (current := standing(index)) > entry:
            heapq.heappush(queue, current)
            continue
        if current[0] != _FINE and words is not None and chosen:
            break
        wording = document.stem[word_edges[index] : word_edges[index + 1]].tobytes()
        if wording in said:
            continue
        said.add(wording)
        chosen.add(index)
        room -= size
        covered[phrases[edges[index] : edges[index + 1]]] = True
        if index + 1 < len(document):  # It may have leant on this one.
            heapq.heappush(queue, standing(index + 1))
    return sorted(chosen)


def word_count(document: Document, index: int) -> int:
    """Count words between spaces or, in a script without spaces, characters."""
    spaced, found = document.sentences[index].count(" ") + 1, int(document.lengths[index])
    return found if found > 4 * spaced else spaced
