"""Search by sound: all pronunciations in one string of bytes, a byte for each phone."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.phonetics.arpabet import CONSONANTS, SYMBOLS, VOWELS, Pronunciation, checked
from typica.phonetics.cmu_format import headword
from typica.phonetics.likeness import GAP_COST, distances

_EDGE = len(SYMBOLS)  # Stands before and after every pronunciation.
_CODES = {symbol: code for code, symbol in enumerate(SYMBOLS)}
_VOWEL_CODES = [code for symbol, code in _CODES.items() if symbol not in CONSONANTS]
_CLASSES = {
    **{symbol: [code] for symbol, code in _CODES.items()},
    **{vowel: [_CODES[vowel + stress] for stress in ("", "0", "1", "2")] for vowel in VOWELS},
    **{digit: [_CODES[vowel + digit] for vowel in VOWELS] for digit in "012"},
    "VOWEL": _VOWEL_CODES,
    "CONSONANT": [_CODES[consonant] for consonant in CONSONANTS],
    "?": list(range(_EDGE)),
    "^": [_EDGE],
    "$": [_EDGE],
}

Piece = list[list[int]]
"""For each of a run of places, the codes allowed there."""


class SoundIndex:
    def __init__(self, phones: Mapping[str, str]) -> None:
        self.keys = list(phones)
        self.phones = _Text(_encoded(" ".join(["|", " | ".join(phones.values()), "|  "])))

    @cached_property
    def vowels(self) -> "_Text":
        return _Text(self.phones.data.translate(None, bytes(_CLASSES["CONSONANT"])))

    def search(self, pattern: str) -> list[str]:
        parts = re.findall(r"[\^$*?]|[^\s\^$*?]+", pattern.upper())
        if not parts or "^" in parts[1:] or "$" in parts[:-1]:
            raise InputError(
                f"The pattern {quoted(pattern)} needs phones, with ^ only first and $ only last, "
                "as in '^ S K R vowel * T $'."
            )
        for part in parts:
            if part != "*" and part not in _CLASSES:
                checked(part, f"The pattern {quoted(pattern)}")
        return self._words(self.phones.find(_pieces(parts)))

    def search_stress(self, pattern: str) -> list[str]:
        parts = [part for part in pattern.strip("^$") if not part.isspace()]
        if not parts or not set(parts) <= set("012?*"):
            raise InputError(
                f"The stress pattern {quoted(pattern)} may hold only 0, 1, 2, ? and *, as in 010."
            )
        return self._words(self.vowels.find(_pieces(["^", *parts, "$"])))

    def rhymes(self, pronunciation: Pronunciation) -> list[str]:
        [piece] = _pieces([*pronunciation.rhyme, "$"])
        vowel = pronunciation.rhyme[0]
        if vowel[-1] in "12":
            piece[0] = [_CODES[vowel[:2] + stress] for stress in "12"]
        return self._words(self.phones.find([piece]))

    def nearest(self, pronunciations: Sequence[Pronunciation], count: int) -> list[str]:
        """Return at least `count` words, if there are so many, in order of their distance."""
        edges = self.phones.edges
        lengths = np.diff(edges)[: len(self.keys)] - 1
        best = np.full(len(lengths), np.inf, np.float32)
        enough = min(4 * count, len(best))  # Some are variants of one word.
        for own in pronunciations if enough else ():
            query = [_CODES[phone] for phone in own]
            present = np.flatnonzero(np.bincount(lengths)).tolist()
            for length in sorted(present, key=lambda length: abs(length - len(query))):
                if abs(length - len(query)) * GAP_COST > np.partition(best, enough - 1)[enough - 1]:
                    break
                rows = np.flatnonzero(lengths == length)
                codes = self.phones.codes[edges[rows] + 1 + np.arange(length)[:, None]]
                best[rows] = np.minimum(best[rows], distances(query, codes))
        return self._words(np.argsort(best, kind="stable")[:enough])

    def _words(self, rows: NDArray[np.intp]) -> list[str]:
        keys = map(self.keys.__getitem__, rows[rows < len(self.keys)].tolist())
        return list(dict.fromkeys([headword(key) if key[-1] == ")" else key for key in keys]))


class _Text:
    def __init__(self, data: bytes) -> None:
        self.data, self.codes = data, np.frombuffer(data, np.uint8)
        self.edges = np.flatnonzero(self.codes == _EDGE)
        self.counts = np.bincount(self.codes[::17], minlength=256)  # Rough ones will do.
        self._found = {_EDGE: self.edges}

    def find(self, pieces: list[Piece]) -> NDArray[np.intp]:
        """Return the rows that hold the pieces in order, with anything between them."""
        if not pieces:
            return np.arange(len(self.edges) - 1)
        places = self._places(pieces[0])
        rows = np.searchsorted(self.edges, places, "right") - 1
        earliest = (np.diff(rows, prepend=-1) != 0) & (rows < len(self.edges) - 1)
        rows, ends = rows[earliest], places[earliest] + len(pieces[0])
        for piece in pieces[1:]:
            places = np.append(self._places(piece), len(self.codes))
            ends = places[np.searchsorted(places, ends)] + len(piece)
            inside = ends <= self.edges[rows + 1] + 1
            rows, ends = rows[inside], ends[inside]
        return rows

    def _places(self, piece: Piece) -> NDArray[np.intp]:
        allowed = np.zeros((len(piece), 256), bool)
        for offset, codes in enumerate(piece):
            allowed[offset, codes] = True
        # Only the rarest place is sought in the whole text; the others filter what it finds.
        first, *rest = np.argsort(allowed @ self.counts, kind="stable").tolist()
        if len(piece[first]) <= 4:
            places = np.concatenate([self._where(code) for code in piece[first]])
        else:
            places = np.flatnonzero(
                np.frombuffer(self.data.translate(allowed[first].tobytes()), bool)
            )
        places = (
            places[(places >= first) & (places - first + len(piece) <= len(self.codes))] - first
        )
        for offset in rest:
            places = places[allowed[offset].take(self.codes[offset:].take(places))]
        return np.sort(places, kind="stable")

    def _where(self, code: int) -> NDArray[np.intp]:
        if code not in self._found:
            self._found[code] = np.flatnonzero(self.codes == code)
        return self._found[code]


def _pieces(parts: Sequence[str]) -> list[Piece]:
    pieces: list[Piece] = [[]]
    for part in parts:
        if part == "*":
            pieces.append([])
        else:
            pieces[-1].append(_CLASSES[part])
    return [piece for piece in pieces if piece]


def _encoded(text: str) -> bytes:
    """Turn symbols, each followed by a space, into codes, by their first three characters."""
    raw = np.frombuffer(text.encode(), np.uint8)
    starts = np.append(0, np.flatnonzero((raw[:-1] == 32) & (raw[1:] != 32)) + 1)
    # The low five bits tell letters apart, and the digits from the space.
    first, second, third = (
        (raw[offset:].take(starts) & 31).astype(np.uint16) for offset in range(3)
    )
    table = np.full((32, 32, 32), _EDGE, np.uint8)
    for symbol, code in _CODES.items():
        place = [ord(character) & 31 for character in (symbol + " ")[:3]]
        table[tuple(place)] = code
    return table.ravel().take(first << 10 | second << 5 | third).tobytes()
