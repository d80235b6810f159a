"""An n-gram model of tokens with modified Kneser-Ney smoothing (Chen and Goodman 1999), as a trie."""

import numpy as np
from numpy.typing import NDArray

from typica.phonetics.letters.alignment import Ragged

STEPS_PER_NAT = 12
_DISCOUNT_RAISE = 1.1


class NGrams:
    """Nodes are n-grams, by length and then in sorted order, so a node's children are neighbours.

    Node 0 is the empty context, and node `1 + t` the token `t`. Tokens are below `end`, which is the
    end of a word; `end + 1` is its start. Costs are minus the logarithm, in steps of a byte.
    """

    def __init__(self, words: Ragged, end: int, order: int) -> None:
        tokens, depth = _padded(words, end)
        size = end + 2
        node = tokens.astype(np.int64)  # At each place, the n-gram that ends there.
        places = np.arange(len(tokens))
        last, parent = [np.arange(size)], [np.zeros(size, np.intp)]
        suffix, counts = [np.zeros(size, np.intp)], [np.bincount(tokens[depth > 0], minlength=size)]
        for length in range(2, order + 1):
            places = places[depth[places] >= length - 1]
            if not len(places):
                break
            keys, numbers = np.unique(node[places - 1] * size + tokens[places], return_inverse=True)
            shorter = np.empty(len(keys), np.intp)
            shorter[numbers] = node[places]
            node[places] = numbers
            # A shorter n-gram counts the different tokens before it, unless it begins a word.
            preceded = np.bincount(shorter, minlength=len(counts[-1]))
            counts[-1] = np.where(preceded > 0, preceded, counts[-1])
            last.append(keys % size)
            parent.append(keys // size)
            suffix.append(shorter)
            counts.append(np.bincount(numbers))
        chances, backoffs, children = [np.array([1 / (size - 1)])], [], []
        for parents, shorter, count in zip(parent, suffix, counts, strict=True):
            contexts = len(chances[-1])
            discount = _discounts(count)[np.minimum(count, 3)]
            totals = np.bincount(parents, count, contexts)
            spare = np.bincount(parents, discount, contexts) / np.maximum(totals, 1)
            own = (count - discount) / totals[parents]
            chances.append(own + spare[parents] * chances[-1][shorter])
            backoffs.append(np.where(totals > 0, spare, 1))
            children.append(np.bincount(parents, minlength=contexts))
        self.token = np.concatenate([[0], *last]).astype(np.uint16)
        self.cost = _costs(np.concatenate(chances))
        # The longest n-grams are no contexts, and have no entries in these two.
        self.backoff = _costs(np.concatenate(backoffs))
        self.children = np.concatenate(children).astype(np.uint16)

    def trie(self) -> tuple[NDArray, ...]:
        """Return what a search reads: token, cost, back-off cost, first child and suffix by node."""
        from typica.phonetics.letters.kernels import suffix_links

        missing = (0, len(self.token) - len(self.children))
        first = np.cumsum(np.append(1, np.pad(self.children, missing)), dtype=np.int32)
        links = suffix_links(self.token, first)
        return self.token, self.cost, np.pad(self.backoff, missing), first, links


def _padded(words: Ragged, end: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the tokens with each word's start and end, and how far into its word each lies."""
    lengths = words.lengths + 2
    starts = np.cumsum(lengths) - lengths
    depth = np.arange(lengths.sum()) - np.repeat(starts, lengths)
    tokens = np.full(len(depth), -1, np.int64)
    tokens[starts], tokens[starts + lengths - 1] = end + 1, end
    tokens[tokens < 0] = words.codes
    return tokens, depth


def _discounts(counts: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return what is taken off counts of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5] + 1.0
    sizes = np.arange(1, 4)
    estimate = sizes - (sizes + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.append(0, np.clip(_DISCOUNT_RAISE * estimate, 0.1, sizes - 0.05))


def _costs(chances: NDArray[np.float64]) -> NDArray[np.uint8]:
    return np.clip(np.round(-np.log(chances) * STEPS_PER_NAT), 0, 255).astype(np.uint8)
