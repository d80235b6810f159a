"""The theory that the terms are just random, against which every program must compete."""

import math
from collections.abc import Sequence

from typica.induction.hypotheses import weigh
from typica.induction.programs.codes import signed_length

_ORDERS = 3


class Chance:
    """An even mixture of coins and, for integers, of noise whose size drifts.

    The noise is in the terms, their differences or their second differences. Each value is sent
    as the change in its number of binary digits, then its sign and digits; or else just as a
    program would list it.
    """

    def __init__(self, terms: Sequence[int], only_bits: bool) -> None:
        self.only_bits = only_bits
        self._edge = [0] * _ORDERS
        self._ones = self._count = 0
        self._bits = [1.0, 1.0] if only_bits else [3.0] * (2 + 2 * _ORDERS)
        for term in terms:
            self.add(term)

    @property
    def bits(self) -> float:
        """The code length of the terms so far."""
        return weigh(self._bits)[1]

    def add(self, term: int) -> None:
        self._bits, self._edge = self._after(term), self._differences(term)
        self._ones, self._count = self._ones + (term == 1), self._count + 1

    def probability(self, term: int) -> float:
        after = self._after(term)
        return 0.0 if min(after) == math.inf else 2 ** (self.bits - weigh(after)[1])

    def likely(self) -> list[int]:
        """Return some of the likeliest next terms."""
        if self.only_bits:
            return [0, 1]
        return list(dict.fromkeys([sum(self._edge), sum(self._edge[:2]), self._edge[0], 0, 1]))

    def _differences(self, term: int) -> list[int]:
        return [term - sum(self._edge[:order]) for order in range(_ORDERS)]

    def _after(self, term: int) -> list[float]:
        costs = [math.inf, math.inf]
        if term in (0, 1):
            alike = self._ones if term else self._count - self._ones
            costs = [1, -math.log2((alike + 0.5) / (self._count + 1))]
        for before, value in zip(self._edge, self._differences(term), strict=True):
            width = value.bit_length()
            costs += [signed_length(width - before.bit_length()) + width, signed_length(value)]
        return [bits + cost for bits, cost in zip(self._bits, costs, strict=False)]
