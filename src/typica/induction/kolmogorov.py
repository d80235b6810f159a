"""Upper bounds on Kolmogorov complexity, and the distance that follows from them."""

import lzma
import math
from typing import Any

import numpy as np

from typica.base.errors import InputError
from typica.induction.context_tree import ContextTree
from typica.induction.programs.codes import natural

_CHOICE_BITS = 2  # Which of the four codes was used.
_ARITHMETIC_BITS = 2  # What an arithmetic coder needs beyond the ideal length.
_LZMA = [{"id": lzma.FILTER_LZMA2, "preset": 6, "pb": 0}]


def complexity(data: Any, given: Any = b"") -> float:
    """Return the bits of a description from which `data` can be rebuilt, knowing `given`.

    It is the shortest of four codes: the bytes as they are, a context tree over bytes, one over
    just the bytes that occur, and LZMA. Text counts as UTF-8, and an array as its bytes.

    Examples
    --------
    >>> complexity("ab" * 500) < 80 < 8000 < complexity(np.random.default_rng(0).bytes(1000))
    True
    """
    data, given = _bytes(data), _bytes(given)
    return _shortest(data, given, _in_turn(given, data)[1])


def distance(first: Any, second: Any) -> float:
    """Return the normalised information distance: 0 for equal strings, near 1 for unrelated ones.

    It is the larger of the two conditional complexities over the larger of the plain ones.
    """
    first, second = _bytes(first), _bytes(second)
    if first == second:
        return 0.0
    alone, after = [], []
    for one, other in (first, second), (second, first):
        own, following = _in_turn(one, other)
        alone.append(_shortest(one, b"", own))
        after.append(_shortest(other, one, following))
    return min(1.0, max(after) / max(alone))


def _shortest(data: bytes, given: bytes, compressed: float) -> float:
    """Return the complexity, knowing the length of `data` under the codes of `_in_turn`."""
    bits = min(8 * len(data), compressed)
    both = np.frombuffer(given + data, np.uint8)
    present = np.flatnonzero(np.bincount(both))
    if data and len(present) <= 16:
        tree = ContextTree.plain(max(len(present), 2), 24, undo_limit=0)
        coded = tree.surprise(np.searchsorted(present, both))[len(given) :].sum()
        which = 4 + math.log2(math.comb(256, len(present)))
        bits = min(bits, which + coded + _ARITHMETIC_BITS)
    return len(natural(len(data))) + _CHOICE_BITS + float(bits)


def _in_turn(first: bytes, second: bytes) -> tuple[float, float]:
    """Return the bits of `first`, and of `second` after it, by a context tree or by LZMA."""
    costs = ContextTree(undo_limit=0).surprise(first + second)
    known, whole = (
        np.frombuffer(lzma.compress(text, lzma.FORMAT_RAW, filters=_LZMA), np.uint8)
        for text in (first, first + second)
    )
    # The packed whole is sent, but for the start that it shares with the packed `first`.
    header = 6  # The first chunk's sizes always differ.
    differ = np.flatnonzero(whole[header : len(known)] != known[header : len(whole)])
    shared = int(differ[0]) if len(differ) else 0
    copied = 8 * len(known) + len(natural(0)), 8 * (len(whole) - shared) + len(natural(shared))
    return (
        min(costs[: len(first)].sum() + _ARITHMETIC_BITS, copied[0]),
        min(costs[len(first) :].sum() + _ARITHMETIC_BITS, copied[1]),
    )


def _bytes(data: Any) -> bytes:
    if isinstance(data, str):
        return data.encode(errors="surrogatepass")
    if isinstance(data, np.ndarray) and data.dtype != object:
        return data.tobytes()
    try:
        return bytes(data if isinstance(data, bytes | bytearray | memoryview) else list(data))
    except (TypeError, ValueError):
        raise InputError("Give text, bytes, a NumPy array or integers from 0 to 255.") from None
