"""The functions on integers that formulas are made of."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

MOST_BITS = 2**16
"""A program that makes a larger integer is taken not to halt."""

_MOST_FACTORED = 10**9
_SIEVED = 2**20


@dataclass(frozen=True)
class Operator:
    """A function of one or two integers that a formula may use.

    Parameters
    ----------
    name : str
    arity : {1, 2}
    exact : callable
        On Python integers. It raises `ArithmeticError` or `ValueError` where it is undefined.
    weight : float
        Its share of the prior; addition has 8.
    vector : callable, optional
        The same on float arrays of whole numbers, with NaN where undefined. It speeds the search.
    """

    name: str
    arity: int
    exact: Callable[..., int]
    weight: float = 1.0
    vector: Callable[..., Any] | None = None
    commutes: bool = False


def _within(value: int, low: int, high: int) -> int:
    if not low <= value <= high:
        raise ArithmeticError
    return value


def _power(base: int, exponent: int) -> int:
    _within(exponent * max(abs(base).bit_length() - 1, 0), 0, MOST_BITS)
    return base ** _within(exponent, 0, 2**64)


def _choose(top: int, count: int) -> int:
    _within(min(count, top - count) * top.bit_length(), -(2**64), 8 * MOST_BITS)
    return math.comb(top, count)


@lru_cache(4096)
def _factors(value: int) -> tuple[tuple[int, int], ...]:
    found, prime = [], 2
    _within(value, 1, _MOST_FACTORED)
    while prime * prime <= value:
        times = 0
        while value % prime == 0:
            value, times = value // prime, times + 1
        if times:
            found.append((prime, times))
        prime += 1 + prime % 2
    return (*found, (value, 1)) if value > 1 else tuple(found)


def _multiplicative(on_power: Callable[[int, int], int]) -> Callable[[int], int]:
    return lambda value: math.prod(on_power(*power) for power in _factors(value))


@cache
def _primes() -> Any:
    sieve = np.ones(_SIEVED, bool)
    for factor in range(2, math.isqrt(_SIEVED) + 1):
        if sieve[factor]:
            sieve[factor * factor :: factor] = False
    return np.flatnonzero(sieve)[2:]


def _primes_up_to(value: int) -> int:
    return int(_primes().searchsorted(_within(value, 0, _SIEVED), "right"))


def _fibonacci(place: int) -> int:
    low, high = 0, 1
    for bit in f"{_within(place, 0, MOST_BITS):b}":
        low, high = low * (2 * high - low), low * low + high * high
        if bit == "1":
            low, high = high, low + high
    return low


def row(place: int) -> int:
    """Return the row of the `place`-th entry of a triangle that is read by rows, all from 0."""
    return (math.isqrt(8 * place + 1) - 1) // 2


def column(place: int) -> int:
    return place - row(place) * (row(place) + 1) // 2


def _decimal(value: int) -> str:
    return str(_within(value, 0, 10**4000))


def _on_integers(function: Any) -> Callable[..., Any]:
    return lambda *arrays: function(*(array.astype(np.int64) for array in arrays)).astype(float)


def _floored(left: Any, right: Any) -> Any:
    return np.floor(left / right)  # Exact below 2^53, and far quicker than NumPy's own.


def _powers(base: Any, exponent: Any) -> Any:
    usable = (exponent >= 0) & ((exponent < 48) | (np.abs(base) <= 1))
    return np.power(base, exponent, out=np.full(base.shape, np.nan), where=usable)


@cache
def _pascal() -> Any:
    table = np.full((129, 129), np.nan)
    table[:-1, :-1] = [[math.comb(top, count) for count in range(128)] for top in range(128)]
    return table


def _choices(top: Any, count: Any) -> Any:
    return _pascal()[tuple(np.clip(side, -1, 128).astype(np.intp) for side in (top, count))]


OPERATORS = (
    Operator("+", 2, operator.add, 8, np.add, commutes=True),
    Operator("-", 2, operator.sub, 6, np.subtract),
    Operator("*", 2, operator.mul, 8, np.multiply, commutes=True),
    Operator("//", 2, operator.floordiv, 4, _floored),
    Operator("%", 2, operator.mod, 3, lambda left, right: left - right * _floored(left, right)),
    Operator("^", 2, _power, 2, _powers),
    Operator("==", 2, lambda a, b: int(a == b), 0.7, lambda a, b: 1.0 * (a == b), commutes=True),
    Operator("choose", 2, _choose, 0.6, _choices),
    Operator("gcd", 2, math.gcd, 0.5, _on_integers(np.gcd), commutes=True),
    Operator("max", 2, max, 0.2, np.maximum, commutes=True),
    Operator("xor", 2, operator.xor, 0.2, _on_integers(np.bitwise_xor), commutes=True),
    Operator("and", 2, operator.and_, 0.2, _on_integers(np.bitwise_and), commutes=True),
    Operator("square", 1, lambda value: _power(value, 2), 2, np.square),
    Operator("abs", 1, abs, 0.3, np.abs),
    Operator("sign_of", 1, lambda value: 1 - 2 * (value % 2), 1, lambda v: 1 - 2 * (v % 2)),
    Operator("isqrt", 1, math.isqrt, 1, lambda values: np.floor(np.sqrt(values))),
    Operator("factorial", 1, lambda value: math.factorial(_within(value, 0, 5000)), 0.3),
    Operator("fibonacci", 1, _fibonacci, 0.5),
    Operator("prime", 1, lambda k: int(_primes()[_within(k, 1, len(_primes())) - 1]), 1.5),
    Operator("primes_up_to", 1, _primes_up_to, 0.3),
    Operator("divisor_count", 1, _multiplicative(lambda _, k: k + 1), 0.8),
    Operator("divisor_sum", 1, _multiplicative(lambda p, k: (p ** (k + 1) - 1) // (p - 1)), 0.8),
    Operator("totient", 1, _multiplicative(lambda p, k: p ** (k - 1) * (p - 1)), 0.6),
    Operator("moebius", 1, _multiplicative(lambda _, k: -(k == 1)), 0.3),
    Operator("radical", 1, _multiplicative(lambda p, _: p), 0.2),
    Operator("odd_part", 1, lambda value: value // (value & -value), 0.3),
    Operator("prime_count", 1, lambda value: len(_factors(value)), 0.3),
    Operator("factor_count", 1, lambda value: sum(k for _, k in _factors(value)), 0.3),
    Operator("least_factor", 1, lambda value: min(_factors(value), default=(1,))[0], 0.2),
    Operator("greatest_factor", 1, lambda value: max(_factors(value), default=(1,))[0], 0.2),
    Operator("ones", 1, lambda value: _within(value, 0, 1 << MOST_BITS).bit_count(), 0.8),
    Operator("bit_length", 1, lambda value: _within(value, 0, 1 << MOST_BITS).bit_length(), 0.6),
    Operator("digit_sum", 1, lambda value: sum(map(int, _decimal(value))), 0.5),
    Operator("reversed", 1, lambda value: int(_decimal(value)[::-1]), 0.3),
    Operator("row", 1, row, 0.6),
    Operator("column", 1, column, 0.6),
)  # fmt: skip
