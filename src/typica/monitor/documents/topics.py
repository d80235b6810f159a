"""How surprising each word of a document is, given the good documents that are most like it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import in_threads, kernel
from typica.calibration.tail import Floats
from typica.monitor.documents.words import Bags

_NEIGHBORS = 10
_LOCAL = 0.5  # The neighbours' say in how likely a word is; all good documents have the rest.
_UNSEEN = 0.5  # Documents credited to every word.
_DOUBT = 2.0  # Nats taken off a document of one word; less by the root of its length.
_MOST_POSTINGS = 500  # Rare words find the neighbours, so common ones need not list every use.


class Judgement(NamedTuple):
    strangeness: Floats
    nearest: NDArray[np.int32]
    """Each document's closest good document; -1 where they share no word."""
    surprises: Floats
    """For each entry of the bags, in nats."""


class Topics:
    """A document's strangeness is the mean surprise of its words, so its length matters little.

    A word's probability is the share of the good documents that use it, blended with its share
    among the nearest ones by tf-idf cosine. A small topic therefore counts as normal.
    """

    def __init__(self, good: Bags) -> None:
        self.good, self.uses = good, np.bincount(good.terms)
        owners, weights = good.owners, self._weights(good)
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        # A stable argsort, several times faster.
        order = np.sort(good.terms.astype(np.int64) << 32 | np.arange(len(owners))) & 0xFFFFFFFF
        self._postings = (
            np.concatenate([[0], np.cumsum(self.uses)]),
            owners[order].astype(np.int32),
            weights[order].astype(np.float32),
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"good": self.good}

    def __setstate__(self, state: dict[str, Any]) -> None:
        good = state["good"]
        if good.starts[0] != 0 or good.starts[-1] != len(good.terms):
            raise ValueError("the documents do not match their words")
        Topics.__init__(self, good)

    def uses_of(self, terms: NDArray[Any]) -> NDArray[np.intp]:
        """Return how many good documents use each term."""
        return np.append(self.uses, 0)[np.minimum(terms, len(self.uses))]

    def judge(self, new: Bags, n_jobs: int | None = -1) -> Judgement:
        local, nearest = np.zeros(len(new.terms)), np.full(len(new), -1, np.int32)
        known = self.good.starts, self.good.terms, *self._postings
        queries = new.terms, self._weights(new)
        in_threads(
            lambda part: _among_neighbors(
                new.starts[part.start : part.stop + 1], *queries, *known, local, nearest[part]
            ),
            len(new),
            n_jobs,
        )
        overall = (self.uses_of(new.terms) + _UNSEEN) / (len(self.good) + 1)
        surprises = -np.log(_LOCAL * local + (1 - _LOCAL) * overall)
        owners, weights = new.owners, np.sqrt(new.counts)
        total, mass = (np.bincount(owners, w, len(new)) for w in (weights * surprises, weights))
        strangeness = total / np.maximum(mass, 1) - _DOUBT / np.sqrt(np.maximum(new.sizes, 1))
        return Judgement(strangeness.astype(np.float32).astype(np.float64), nearest, surprises)

    def _weights(self, bags: Bags) -> Floats:
        rarity = np.log((len(self.good) + 2) / (self.uses_of(bags.terms) + 1))
        return (1 + np.log(bags.counts)) * rarity


@kernel
def _among_neighbors(
    starts: NDArray[np.int64],
    terms: NDArray[np.int32],
    weights: Floats,
    good_starts: NDArray[np.int64],
    good_terms: NDArray[np.int32],
    posting_starts: NDArray[np.int64],
    posting_owners: NDArray[np.int32],
    posting_weights: NDArray[np.float32],
    shares: Floats,
    nearest: NDArray[np.int32],
) -> None:
    """Fill in, for each word, the share of its document's neighbours that use it."""
    known, count = len(posting_starts) - 1, len(good_starts) - 1
    likeness, touched, votes = np.zeros(count), np.empty(count + 1, np.int32), np.zeros(known)
    best, closest = np.empty(_NEIGHBORS), np.empty(_NEIGHBORS, np.int32)
    for document in range(len(starts) - 1):
        met = 0
        for entry in range(starts[document], starts[document + 1]):
            if terms[entry] < known:
                first = posting_starts[terms[entry]]
                for p in range(
                    first, min(posting_starts[terms[entry] + 1], first + _MOST_POSTINGS)
                ):
                    other = np.uint32(posting_owners[p])
                    touched[met] = other
                    met += likeness[other] == 0
                    likeness[other] += weights[entry] * posting_weights[p]
        for i in range(_NEIGHBORS):
            best[i], closest[i] = 0.0, -1
        for other in touched[:met]:
            value, likeness[other], i = likeness[other], 0.0, _NEIGHBORS - 1
            if value > best[i]:
                while i and best[i - 1] < value:
                    best[i], closest[i] = best[i - 1], closest[i - 1]
                    i -= 1
                best[i], closest[i] = value, other
        nearest[document], total, found = closest[0], 0.0, min(met, _NEIGHBORS)
        for i in range(found):
            total += best[i]
            for term in good_terms[good_starts[closest[i]] : good_starts[closest[i] + 1]]:
                votes[term] += best[i]
        for entry in range(starts[document], starts[document + 1]):
            if terms[entry] < known and found:
                shares[entry] = votes[terms[entry]] / total
        for i in range(found):
            for term in good_terms[good_starts[closest[i]] : good_starts[closest[i] + 1]]:
                votes[term] = 0
