"""Which phones belong to which letter, learned by expectation-maximisation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel

Codes = NDArray[np.int32]
_ROUNDS = 8
_MOST_PHONES = 4  # For one letter.


class Ragged(NamedTuple):
    """Sequences laid end to end: number `i` is `codes[edges[i] : edges[i + 1]]`."""

    codes: Codes
    edges: NDArray[np.int64]

    @classmethod
    def of(cls, codes: NDArray[np.integer], lengths: NDArray[np.integer]) -> "Ragged":
        return cls(codes.astype(np.int32), np.append(0, np.cumsum(lengths)).astype(np.int64))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.edges)

    def only(self, kept: NDArray[np.bool_]) -> "Ragged":
        return Ragged.of(self.codes[np.repeat(kept, self.lengths)], self.lengths[kept])

    def reversed(self) -> "Ragged":
        """Reverse each sequence, and keep their order."""
        mirror = np.repeat(self.edges[:-1] + self.edges[1:] - 1, self.lengths)
        return Ragged(self.codes[mirror - np.arange(len(self.codes))], self.edges)


def run_numbers(phones: Codes, longest: int) -> NDArray[np.int32]:
    """Number the runs of phones: `[place, n]` is the `n` phones from `place` on; none is 0."""
    numbers = np.zeros((len(phones) + 1, longest + 1), np.int32)
    padded = np.append(phones, np.zeros(longest + 1, np.int64))
    for size in range(1, longest + 1):
        keys = numbers[:, size - 1] * (padded.max() + 1) + padded[size - 1 :][: len(numbers)]
        numbers[:, size] = dense_numbers(keys) + numbers.max() + 1
    return numbers


def dense_numbers(keys: NDArray[np.integer]) -> NDArray[np.integer]:
    """Replace each key by its rank among the distinct keys."""
    if keys.max() > 16 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def align(letters: Ragged, phones: Ragged) -> NDArray[np.int8]:
    """Return how many phones each letter takes; -1 throughout a word that has too many phones."""
    needed = np.quantile(phones.lengths / letters.lengths, 0.98)
    longest = int(np.clip(np.ceil(needed), 2, _MOST_PHONES))
    runs = run_numbers(phones.codes, longest)
    # One phone for one letter is the likeliest at first, and longer runs stay at a disadvantage.
    preference = np.ones(runs.max() + 1)
    for size in range(2, longest + 1):
        preference[runs[:, size]] = 0.2 ** (size - 1)
    chances = np.tile(preference, (letters.codes.max() + 1, 1))
    chances[:, 0] = 0.3
    for _ in range(_ROUNDS):
        counts = _expected_counts(*letters, phones.edges, runs, chances) + 1e-6
        chances = preference * counts / counts.sum(axis=1, keepdims=True)
    return _best_sizes(*letters, phones.edges, runs, np.log(chances))


@kernel
def _expected_counts(
    letters: Codes, edges: NDArray, phone_edges: NDArray, runs: Codes, chances: NDArray
) -> NDArray[np.float64]:
    counts = np.zeros(chances.shape)
    for word in range(len(edges) - 1):
        first, start = edges[word], phone_edges[word]
        n, m = edges[word + 1] - first, phone_edges[word + 1] - start
        before, after = np.zeros((n + 1, m + 1)), np.zeros((n + 1, m + 1))
        before[0, 0] = 1.0
        for i in range(n):
            for j in range(m + 1):
                if before[i, j] > 0:
                    for size in range(min(runs.shape[1], m - j + 1)):
                        chance = chances[letters[first + i], runs[start + j, size]]
                        before[i + 1, j + size] += before[i, j] * chance
        if before[n, m] < 1e-300:
            continue
        after[n, m] = 1 / before[n, m]
        for i in range(n - 1, -1, -1):
            for j in range(m + 1):
                if before[i, j] > 0:
                    for size in range(min(runs.shape[1], m - j + 1)):
                        letter, run = letters[first + i], runs[start + j, size]
                        onward = chances[letter, run] * after[i + 1, j + size]
                        after[i, j] += onward
                        counts[letter, run] += before[i, j] * onward
    return counts


@kernel
def _best_sizes(
    letters: Codes, edges: NDArray, phone_edges: NDArray, runs: Codes, scores: NDArray
) -> NDArray[np.int8]:
    sizes = np.full(len(letters), -1, np.int8)
    for word in range(len(edges) - 1):
        first, start = edges[word], phone_edges[word]
        n, m = edges[word + 1] - first, phone_edges[word + 1] - start
        best, taken = np.full((n + 1, m + 1), -np.inf), np.zeros((n + 1, m + 1), np.int8)
        best[0, 0] = 0.0
        for i in range(n):
            for j in range(m + 1):
                for size in range(min(runs.shape[1], m - j + 1)):
                    # The small term settles ties one way: the first l of "ll" is the one sounded.
                    score = (
                        best[i, j] + scores[letters[first + i], runs[start + j, size]] + 1e-7 * j
                    )
                    if score > best[i + 1, j + size]:
                        best[i + 1, j + size], taken[i + 1, j + size] = score, size
        if best[n, m] > -np.inf:
            for i in range(n, 0, -1):
                sizes[first + i - 1] = taken[i, m]
                m -= taken[i, m]
    return sizes
