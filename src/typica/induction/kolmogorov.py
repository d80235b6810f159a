"""Upper bounds on Kolmogorov complexity, and the distance that follows from them."""

import lzma
import math
from collections.abc import Iterator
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
    return len(natural(len(data))) + _CHOICE_BITS + float(min(_lengths(data, given)))


def distance(first: Any, second: Any) -> float:
    """Return the normalised information distance: 0 for equal strings, near 1 for unrelated ones.

    It is the larger of the two conditional complexities over the larger of the plain ones.
    """
    first, second = _bytes(first), _bytes(second)
    if first == second:
        return 0.0
    apart = max(complexity(first), complexity(second))
    return min(1.0, max(complexity(first, second), complexity(second, first)) / apart)


def _lengths(data: bytes, given: bytes) -> Iterator[float]:
    yield 8 * len(data)
    if not data:
        return
    yield ContextTree(undo_limit=0).update(given).code_length(data) + _ARITHMETIC_BITS
    present, codes = np.unique(np.frombuffer(given + data, np.uint8), return_inverse=True)
    if len(present) <= 16:
        tree = ContextTree.plain(max(len(present), 2), 24, undo_limit=0).update(codes[: len(given)])
        which = 4 + math.log2(math.comb(256, len(present)))
        yield which + tree.code_length(codes[len(given) :]) + _ARITHMETIC_BITS
    yield _copying_length(data, given)


def _copying_length(data: bytes, given: bytes) -> int:
    """Send the packed `given + data`, but for the start that it shares with the packed `given`."""
    whole, known = (
        np.frombuffer(lzma.compress(text, lzma.FORMAT_RAW, filters=_LZMA), np.uint8)
        for text in (given + data, given)
    )
    header = 6  # The first chunk's sizes always differ.
    differ = np.flatnonzero(whole[header : len(known)] != known[header : len(whole)])
    shared = int(differ[0]) if len(differ) else 0
    return 8 * (len(whole) - shared) + len(natural(shared))


def _bytes(data: Any) -> bytes:
    if isinstance(data, str):
        return data.encode(errors="surrogatepass")
    if isinstance(data, np.ndarray) and data.dtype != object:
        return data.tobytes()
    try:
        return bytes(data if isinstance(data, bytes | bytearray | memoryview) else list(data))
    except (TypeError, ValueError):
        raise InputError("Give text, bytes, a NumPy array or integers from 0 to 255.") from None
