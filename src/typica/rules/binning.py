"""Discretisation, and the coded rows that the search works on.

Bin 0 of every column is the gap. The other bins of a number are its intervals, in order. For a
category, bin 1 is every value that has no bin of its own, and the rest are single values.

In the inverse only-one code, a row is all ones but for a zero at its bin in each column. An
implicant is one integer for each column, and covers a row when none of its ones meets a zero of
the row. So its ones are the bins that it bars, and 0 asks nothing of the column.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Bits = NDArray[np.uint64]

_MOST_LEVELS = 61  # With the gap and the rest, they fill the 63 bits of a positive integer.
_LEAST_INTERVALS, _MOST_INTERVALS = 10, 48
_SMALL_BIN = 0.002  # The share of rows below which a bin is more likely an outlier's than a rule's.


class Coded(NamedTuple):
    """Rows in both forms that the kernels need."""

    codes: NDArray[np.uint8]
    """The bin of each row in each column."""
    bits: Bits
    """For each bin of each column, the set of its rows."""
    starts: Integers
    """Where each column's bins start in `bits`; the last entry is their number."""
    ordered: Mask

    def covers(self, implicant: Integers) -> Mask:
        covered = np.ones(len(self.codes), bool)
        _narrow(self.codes, implicant, covered)
        return covered


class Target(NamedTuple):
    """What the cuts should tell apart: each row adds `amounts` to the sum of its slot."""

    slots: Integers
    amounts: Floats
    weights: Floats


class Bins:
    """`edges` holds, for each column, the top value of each interval but the last, or the levels.

    `values` has one row for each column: numbers, or the codes of categories, with NaN for gaps.
    """

    def __init__(self, values: list[Floats], ordered: Mask, target: Target) -> None:
        self.ordered = ordered
        slots, amounts, weights = target
        total, slot_count = weights.sum(), int(slots.max()) + 1
        most = int(
            min(max(_LEAST_INTERVALS, 2 * slot_count, round(total ** (1 / 3))), _MOST_INTERVALS)
        )
        means = np.bincount(slots, amounts * weights) / total
        self.edges = [
            _cuts(column, np.argsort(column), *target, slot_count, most, _SMALL_BIN * total)
            if is_ordered
            else _levels(column, target, means)
            for column, is_ordered in zip(values, ordered, strict=True)
        ]
        sizes = [len(edges) + 2 for edges in self.edges]
        self.starts = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)

    def column_codes(self, position: int, column: Floats) -> NDArray[np.uint8]:
        return _codes(column, self.edges[position], self.ordered[position])

    def codes(self, values: list[Floats]) -> NDArray[np.uint8]:
        return np.stack([self.column_codes(*pair) for pair in enumerate(values)], axis=1)


def pack(codes: NDArray[np.uint8], starts: Integers, ordered: Mask) -> Coded:
    bits = np.zeros((starts[-1], (len(codes) + 63) // 64), np.uint64)
    _set_bits(codes, starts, bits)
    return Coded(codes, bits, starts, ordered)


def _levels(column: Floats, target: Target, means: Floats) -> Floats:
    """Return the values that get a bin: those seen twice or, of too many, the most telling."""
    known = ~np.isnan(column)
    codes, weights = column[known].astype(np.intp), target.weights[known]
    totals = np.bincount(codes, weights)
    levels = np.flatnonzero(totals > 0)
    if len(levels) > 12:  # In a short list, such as a truth table's, a single row is no accident.
        levels = levels[np.bincount(codes)[levels] > 1]
    if len(levels) > _MOST_LEVELS:
        pairs, pair = np.unique(codes * len(means) + target.slots[known], return_inverse=True)
        sums = np.bincount(pair, target.amounts[known] * weights)
        level, slot = np.divmod(pairs, len(means))
        squares = np.bincount(level, sums**2 / totals[level] - 2 * sums * means[slot])
        telling = squares + totals * (means @ means)
        levels = np.sort(levels[np.argsort(-telling[levels], kind="stable")[:_MOST_LEVELS]])
    return levels.astype(np.float64)


@kernel
def _cuts(
    column: Floats,
    order: Integers,
    slots: Integers,
    amounts: Floats,
    weights: Floats,
    slot_count: int,
    most: int,
    small: float,
) -> Floats:
    """Split best first, by the fall in the sum of squares (for classes, in Gini impurity).

    The last cuts halve the largest bins, for a column that matters only together with others.
    """
    first, last = 0, len(order)
    while first < last and column[order[first]] == -np.inf:
        first += 1
    while first < last and not np.isfinite(column[order[last - 1]]):
        last -= 1
    bounds, places = np.empty(most + 1, np.int64), np.empty(most, np.int64)
    gains, left, right = np.empty(most), np.empty(slot_count), np.empty(slot_count)
    bounds[0], bounds[1], gains[0], count = first, last, np.nan, 1
    telling = most - max(3, most // 3)
    while count < most:
        best, halving = 0, count >= telling
        for part in range(count):
            if np.isnan(gains[part]) or count == telling:
                for slot in range(slot_count):
                    left[slot] = right[slot] = 0.0
                total = below = left_squares = right_squares = 0.0
                for place in range(bounds[part], bounds[part + 1]):
                    row = order[place]
                    right[slots[row]] += amounts[row] * weights[row]
                    total += weights[row]
                for slot in range(slot_count):
                    right_squares += right[slot] ** 2
                whole, gains[part] = right_squares / total, 0.0
                for place in range(bounds[part], bounds[part + 1] - 1):
                    row = order[place]
                    slot, moved = slots[row], amounts[row] * weights[row]
                    left_squares += moved * (2 * left[slot] + moved)
                    right_squares -= moved * (2 * right[slot] - moved)
                    left[slot] += moved
                    right[slot] -= moved
                    below += weights[row]
                    if column[row] < column[order[place + 1]] and below < total:
                        above = total - below
                        gain = left_squares / below + right_squares / above - whole
                        size = below * above / total
                        gain = size if halving else gain * size / (size + small) + 1e-9 * size
                        if gain > gains[part] * (1 + 1e-9):
                            gains[part], places[part] = gain, place + 1
            if gains[part] > gains[best] * (1 + 1e-9):
                best = part
        if gains[best] <= 0:
            break
        for part in range(count, best, -1):
            bounds[part + 1] = bounds[part]
            gains[part], places[part] = gains[part - 1], places[part - 1]
        bounds[best + 1] = places[best]
        gains[best] = gains[best + 1] = np.nan
        count += 1
    cuts = np.empty(count - 1)
    for part in range(1, count):
        cuts[part - 1] = column[order[bounds[part] - 1]]
    return cuts


@kernel
def _codes(column: Floats, edges: Floats, ordered: bool) -> NDArray[np.uint8]:
    codes = np.empty(len(column), np.uint8)
    for row in range(len(column)):
        value, below = column[row], 0
        for edge in range(len(edges)):
            below += edges[edge] < value
        if np.isnan(value):
            codes[row] = 0
        elif ordered:
            codes[row] = below + 1
        else:
            codes[row] = below + 2 if below < len(edges) and edges[below] == value else 1
    return codes


@kernel
def _set_bits(codes: NDArray[np.uint8], starts: Integers, bits: Bits) -> None:
    for row in range(len(codes)):
        for column in range(codes.shape[1]):
            bits[starts[column] + codes[row, column], row >> 6] |= np.uint64(1 << (row & 63))


@kernel
def _narrow(codes: NDArray[np.uint8], implicant: Integers, covered: Mask) -> None:
    for column in range(len(implicant)):
        if implicant[column]:
            for row in range(len(codes)):
                covered[row] &= (implicant[column] >> codes[row, column]) & 1 == 0
