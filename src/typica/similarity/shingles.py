"""From texts and collections of tokens to sets of 32-bit hashes. Stored indexes depend on these."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel

Hashes = NDArray[np.uint32]
Wide = NDArray[np.uint64]
Starts = NDArray[np.int64]

_BLOCK = 100_000  # Characters or tokens at a time, which keeps scratch arrays in the cache.
_PRIME, _GOLDEN = np.uint64(0x100000001B3A5F27), np.uint64(0x9E3779B97F4A7C15)
_ALONE = 1 << 31  # Marks a character that is a word by itself.
_UNSPACED = ((0x3040, 0x30FF), (0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x0E00, 0x0EFF))


def hashed_sets(items: Sequence[Any], size: int, by_word: bool) -> tuple[Hashes, Starts]:
    """Return the distinct hashes of all items in a row, and where each item starts and ends."""
    parts, counts = [np.empty(0, np.uint32)], [np.zeros(1, np.int64)]
    for block in _blocks(items):
        if isinstance(block[0], str):
            hashes, own = _distinct(*_text_units(block, by_word), size)
        else:
            hashes, own = _distinct(*_token_units(block), 1)
        parts.append(hashes)
        counts.append(own)
    return np.concatenate(parts), np.cumsum(np.concatenate(counts))


def _blocks(items: Sequence[Any]) -> Iterator[list[Any]]:
    for sort, run in groupby(items, type):
        members = list(run)
        if not hasattr(sort, "__len__") or issubclass(sort, bytes):
            raise TypeError(
                f"An item is a text or a collection of tokens, not {sort.__name__}: {members[0]!r:.40}."
            )
        filled = np.cumsum(np.fromiter(map(len, members), np.int64, len(members))) // _BLOCK
        edges = [0, *(np.flatnonzero(np.diff(filled)) + 1).tolist(), len(members)]
        for i in range(len(edges) - 1):
            yield members[edges[i] : edges[i + 1]]


def _code_points(text: str) -> Hashes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _text_units(texts: list[str], by_word: bool) -> tuple[Wide, Starts]:
    plain = all(map(str.isascii, texts))
    if not plain:
        texts = [unicodedata.normalize("NFKC", text.casefold()) for text in texts]
    ends = np.cumsum([len(text) + 1 for text in texts])
    return _scan(
        _code_points(" ".join([*texts, ""])), ends, _letters(128 if plain else 2**16), by_word
    )


@cache
def _letters(count: int) -> Hashes:
    """Map each character to its lower case, or to 0 if it parts words."""
    parting = [unicodedata.category(chr(code))[0] not in "LNM" for code in range(count)]
    table = np.arange(count, dtype=np.uint32)
    table[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
    for first, last in _UNSPACED:
        table[first : last + 1] |= _ALONE
    table[parting] = 0
    return table


def _token_units(sets: list[Any]) -> tuple[Wide, Starts]:
    ends = np.cumsum(np.fromiter(map(len, sets), np.int64, len(sets)))
    if all(isinstance(tokens, np.ndarray) and tokens.dtype.kind in "iu" for tokens in sets):
        return np.concatenate(sets, dtype=np.uint64, casting="unsafe"), ends
    try:
        hashes = _split(_code_points("\0".join([*map("\0".join, filter(len, sets)), ""])))
        if len(hashes) == ends[-1]:  # Otherwise a token holds the separator.
            return hashes, ends
    except TypeError:
        pass
    tokens = list(chain.from_iterable(sets))
    if all(issubclass(sort, int | np.integer) for sort in set(map(type, tokens))):
        try:
            return np.array(tokens, np.int64).view(np.uint64), ends
        except OverflowError:
            pass
    whole = [isinstance(token, int | np.integer) and -(2**63) <= token < 2**64 for token in tokens]
    hashes = _split(_code_points("\0".join([*map(_spelled, tokens), ""])))
    hashes[whole] = [
        int(token) % 2**64 for token, small in zip(tokens, whole, strict=True) if small
    ]
    return hashes, ends


def _spelled(token: Any) -> str:
    if isinstance(token, str):
        return token.replace("\0", "\udc00")
    if isinstance(token, tuple):
        return "\udc01" + "\udc02".join(map(_spelled, token)) + "\udc03"
    if isinstance(token, np.generic):
        return _spelled(token.item())
    if isinstance(token, bytes | int | float | None):
        return "\udc04" + repr(token)
    raise TypeError(f"A token is text, bytes, a number or a tuple of them, not {token!r:.40}.")


@kernel
def _split(text: Hashes) -> Wide:
    """Hash each run of characters that a zero ends."""
    hashes, count, state = np.empty(len(text) + 1, np.uint64), np.uint64(0), _GOLDEN
    for code in text:
        hashes[count] = state
        count += np.uint64(code == 0)
        state = _GOLDEN if code == 0 else (state ^ np.uint64(code)) * _PRIME
    return hashes[:count]


@kernel
def _scan(text: Hashes, ends: Starts, letters: Hashes, by_word: bool) -> tuple[Wide, Starts]:
    """Return the words' hashes, or the letters with one blank between words, and the texts' ends."""
    units, unit_ends = np.empty(len(text) + 1, np.uint64), np.empty(len(ends), np.int64)
    count, start, zero = np.uint64(0), 0, np.uint64(0)
    for i in range(len(ends)):
        state, previous, first = _GOLDEN, zero, count
        for place in range(np.uint64(start), np.uint64(ends[i])):
            code = text[place]
            letter = np.uint64(letters[code] if code < len(letters) else code | _ALONE)
            if by_word:  # No branch depends on where a word ends, which no predictor could guess.
                parted = (letter == zero) | ((letter | previous) >= np.uint64(_ALONE))
                units[count] = state
                count += np.uint64(parted & (previous != zero))
                state = _GOLDEN if parted else state
                state = _GOLDEN if letter == zero else (state ^ letter) * _PRIME
            else:
                units[count] = letter
                count += np.uint64((letter | previous) != zero)
            previous = letter
        if not by_word and count > first:
            count -= np.uint64(1)
        unit_ends[i], start = count, ends[i]
    return units[:count], unit_ends


@kernel
def _distinct(units: Wide, ends: Starts, size: int) -> tuple[Hashes, Starts]:
    """Hash each run of `size` units, or all of an item that has fewer, and drop repeats."""
    hashes, counts = np.empty(len(units) + 1, np.uint32), np.zeros(len(ends), np.int64)
    seen, count, start = np.zeros(0, np.uint32), 0, 0
    for i in range(len(ends)):
        length, slots, before = ends[i] - start, 64, count
        while slots < 8 * length:
            slots *= 2
        if slots > len(seen):
            seen = np.zeros(slots, np.uint32)
        seen[:slots] = 0
        span, mask = min(size, length), np.uint64(slots - 1)
        for first in range(start, ends[i] - span + 1 if length else start):
            state = _GOLDEN
            for j in range(span):
                state = (state ^ units[np.uint64(first + j)]) * _PRIME
                state ^= state >> np.uint64(29)
            value = np.uint32(max((state * _GOLDEN) >> np.uint64(32), np.uint64(1)))
            slot = np.uint64(value) & mask
            while (seen[slot] != 0) & (seen[slot] != value):
                slot = (slot + np.uint64(1)) & mask
            hashes[np.uint64(count)] = value
            count += seen[slot] == 0
            seen[slot] = value
        counts[i], start = count - before, ends[i]
    return hashes[:count].copy(), counts
