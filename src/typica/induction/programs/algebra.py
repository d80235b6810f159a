"""Exact linear algebra for guessing: work modulo a large prime, then lift to small integers."""

import math
from collections.abc import Iterable, Sequence

PRIME = 2**127 - 1
_REACH = math.isqrt(PRIME // 2)


def shortest_recurrence(terms: Sequence[int], prime: int = PRIME) -> list[int]:
    """Return the factors of the earlier terms, nearest first, by Berlekamp and Massey's method.

    >>> shortest_recurrence([1, 1, 3, 7, 17, 41])
    [2, 1]
    """
    current, previous, order, shift, scale = [1], [1], 0, 1, 1
    for place in range(len(terms)):
        miss = sum(factor * terms[place - lag] for lag, factor in enumerate(current[: place + 1]))
        if miss := miss % prime:
            ratio = miss * scale % prime
            mended = current + [0] * (len(previous) + shift - len(current))
            for lag, factor in enumerate(previous, shift):
                mended[lag] = (mended[lag] - ratio * factor) % prime
            if 2 * order <= place:
                previous, order, shift, scale = current, place + 1 - order, 0, pow(miss, -1, prime)
            current = mended
        shift += 1
    factors = [-factor % prime for factor in (current + [0] * order)[1 : order + 1]]
    return [factor - prime if 2 * factor > prime else factor for factor in factors]


def relation(columns: Sequence[Sequence[int]], free: int) -> list[int] | None:
    """Return integer factors that sum the columns to zero, and use one beyond the first `free`.

    >>> relation([[1, 1, 1], [0, 2, 4], [3, 4, 5]], free=2)
    [-6, -1, 2]
    """
    height, pivots = len(columns[0]), list[tuple[int, list[int]]]()
    for place, column in enumerate(columns):
        vector = [*column, *[0] * place, 1]
        for lead, pivot in pivots:
            if factor := vector[lead] % PRIME:
                vector[: len(pivot)] = [v - factor * p for v, p in zip(vector, pivot, strict=False)]
        found = next((i for i in range(height) if vector[i] % PRIME), None)
        if found is not None:
            inverse = pow(vector[found], -1, PRIME)
            pivots.append((found, [value * inverse % PRIME for value in vector]))
        elif place >= free:
            return _lifted([*vector[height:], *[0] * (len(columns) - place - 1)])
    return None


def _lifted(residues: Iterable[int]) -> list[int]:
    fractions = []
    for residue in residues:
        above, top, below, bottom = PRIME, residue % PRIME, 0, 1
        while top > _REACH:
            times = above // top
            above, top, below, bottom = top, above - times * top, bottom, below - times * bottom
        fractions.append((top, bottom))
    common = math.lcm(*(bottom for _, bottom in fractions))
    return [top * common // bottom for top, bottom in fractions]
