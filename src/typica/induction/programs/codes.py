"""Prefix codes, as strings of 0 and 1."""

import heapq
from collections.abc import Iterator, Mapping
from itertools import islice


def natural(value: int) -> str:
    """Return Elias's delta code of `value + 1`.

    >>> natural(0), natural(1), natural(4)
    ('1', '0100', '01101')
    """
    digits = f"{value + 1:b}"
    width = f"{len(digits):b}"
    return "0" * (len(width) - 1) + width + digits[1:]


def signed(value: int) -> str:
    """Return the code of `value` in the order 0, 1, -1, 2, -2 and so on."""
    return natural(2 * value - 1 if value > 0 else -2 * value)


def read_natural(bits: Iterator[str]) -> int:
    zeros = 0
    while next(bits) == "0":
        zeros += 1
    width = int("1" + "".join(islice(bits, zeros)), 2)
    return int("1" + "".join(islice(bits, width - 1)), 2) - 1


def read_signed(bits: Iterator[str]) -> int:
    value = read_natural(bits)
    return (value + 1) // 2 if value % 2 else -value // 2


def huffman(weights: Mapping[str, float]) -> dict[str, str]:
    """Return a code word for each name; a lone name gets one bit."""
    heap = [(weight, [name]) for name, weight in weights.items()]
    words = dict.fromkeys(weights, "" if len(heap) > 1 else "0")
    heapq.heapify(heap)
    while len(heap) > 1:
        pair = heapq.heappop(heap), heapq.heappop(heap)
        for bit, (_, names) in zip("01", pair, strict=True):
            words |= {name: bit + words[name] for name in names}
        heapq.heappush(heap, (pair[0][0] + pair[1][0], pair[0][1] + pair[1][1]))
    return words
