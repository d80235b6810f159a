"""How alike two pronunciations sound: an edit distance in which near phones are cheap to swap."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from typica.phonetics.arpabet import SYMBOLS

GAP_COST = 0.8
_STRESS_COST = 0.1

# Place of articulation from the lips back, manner, and voice.
_CONSONANTS = {
    phone: (place, manner, voiced)
    for manner, phones in {
        "stop": {"P B": 0, "T D": 3, "K G": 6},
        "fricative": {"F V": 1, "TH DH": 2, "S Z": 3, "SH ZH": 4, "HH -": 7},
        "affricate": {"CH JH": 4},
        "nasal": {"- M": 0, "- N": 3, "- NG": 6},
        "approximant": {"- W": 0, "- L": 3, "- R": 4, "- Y": 5},
    }.items()
    for pair, place in phones.items()
    for voiced, phone in enumerate(pair.split())
    if phone != "-"
}
# Height and backness of the tongue, at the start and at the end of the vowel.
_VOWELS = {
    "IY": (3, 0, 3, 0),
    "IH": (2.4, 0.4, 2.4, 0.4),
    "EY": (2, 0, 2.6, 0.2),
    "EH": (1.2, 0.2, 1.2, 0.2),
    "AE": (0.4, 0.2, 0.4, 0.2),
    "AA": (0, 1.8, 0, 1.8),
    "AO": (0.8, 2, 0.8, 2),
    "OW": (1.8, 2, 2.5, 1.8),
    "UH": (2.4, 1.6, 2.4, 1.6),
    "UW": (3, 2, 3, 2),
    "AH": (1.3, 1.2, 1.3, 1.2),
    "ER": (1.6, 1, 2.2, 1),
    "AY": (0, 0.8, 2.4, 0.4),
    "AW": (0, 0.8, 2.4, 1.6),
    "OY": (1, 2, 2.4, 0.4),
}
_GLIDES = [{"ER", "R"}, {"IY", "Y"}, {"UW", "W"}]


def swap_cost(one: str, other: str) -> float:
    """Return 0 for the same symbol, up to 1 within consonants or vowels, and more across them."""
    a, b = one.rstrip("012"), other.rstrip("012")
    if a in _VOWELS and b in _VOWELS:
        apart = sum(abs(x - y) for x, y in zip(_VOWELS[a], _VOWELS[b], strict=True))
        return (a != b) * min(0.3 + 0.07 * apart, 0.9) + _STRESS_COST * (one[2:] != other[2:])
    if a in _CONSONANTS and b in _CONSONANTS:
        (place, manner, voice), (place_b, manner_b, voice_b) = _CONSONANTS[a], _CONSONANTS[b]
        apart = 0.07 * min(abs(place - place_b), 4) + 0.12 * (voice != voice_b)
        return (a != b) * (0.25 + apart + 0.35 * (manner != manner_b))
    return 0.6 if {a, b} in _GLIDES else 2 * GAP_COST


def distances(query: Sequence[int], codes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return the distance from `query` to each column of `codes`; both are places in `SYMBOLS`."""
    gap = np.float32(GAP_COST)
    row = np.repeat(gap * np.arange(len(codes) + 1, dtype=np.float32)[:, None], codes.shape[1], 1)
    for phone in query:
        swapped = row[:-1] + _costs(phone).take(codes)
        row += gap
        np.minimum(row[1:], swapped, out=row[1:])
        for place in range(len(codes)):
            np.minimum(row[place + 1], row[place] + gap, out=row[place + 1])
    return row[-1]


@cache
def _costs(phone: int) -> NDArray[np.float32]:
    return np.array([swap_cost(SYMBOLS[phone], other) for other in SYMBOLS], np.float32)
