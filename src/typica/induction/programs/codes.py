"""Prefix codes, as strings of 0 and 1."""

import heapq
from collections.abc import Iterator, Mapping

from typica.base.errors import InputError
from typica.base.wording import quoted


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


def signed_length(value: int) -> int:
    """Return `len(signed(value))` without writing the digits."""
    digits = (2 * value if value > 0 else 1 - 2 * value).bit_length()
    return digits + 2 * digits.bit_length() - 2


def read_bit(bits: Iterator[str]) -> int:
    bit = next(bits, None)
    if bit not in ("0", "1"):
        found = "end in the middle of a program" if bit is None else f"hold {quoted(bit)}"
        raise InputError(f"The bits {found}. Give the 0s and 1s that `encode` returns.")
    return int(bit)


def read_natural(bits: Iterator[str]) -> int:
    def number(digits: int) -> int:
        return int("1" + "".join(str(read_bit(bits)) for _ in range(digits)), 2)

    zeros = 0
    while not read_bit(bits):
        zeros += 1
    return number(number(zeros) - 1) - 1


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
