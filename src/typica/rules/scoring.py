"""The net gain of an implicant: the gains of the rows that it covers, less its conditions' price."""

import numpy as np
from numpy.typing import NDArray

from typica.base.bits import trailing_zeros
from typica.base.kernel import kernel
from typica.rules.binning import Bits, Floats, Integers, Mask

# In conditions. Every further choice is another chance to fit noise, and more to read.
_FURTHER_VALUE = 0.3
_OR_EMPTY = 0.4
_NEGATION = 0.01
_RULE = 0.5

_MOST_MOVES = 40


@kernel
def length(implicant: Integers, starts: Integers, ordered: Mask) -> float:
    """Return how many conditions an implicant counts as."""
    total = 0.0
    for column in range(len(implicant)):
        total += _length(implicant[column], starts[column + 1] - starts[column], ordered[column])
    return total + _RULE * (total > 0)


@kernel
def best_places(
    bits: Bits,
    starts: Integers,
    ordered: Mask,
    pool: Integers,
    gain: Floats,
    deciders: Integers,
    rule_count: int,
    price: float,
) -> tuple[Floats, Integers]:
    """Return each candidate's net gain at its best place in a list of rules, and that place.

    `deciders` holds the place of the rule that now decides each row. Put at some place, a
    candidate takes over the rows that are decided there or later.
    """
    nets, places = np.zeros(len(pool)), np.zeros(len(pool), np.int64)
    matter, sums = _nonzero(gain), np.zeros(rule_count + 1)
    barred = np.zeros(len(matter), np.uint64)
    for candidate in range(len(pool)):
        for word in range(len(matter)):
            barred[word] = 0
        for column in range(len(ordered)):
            if pool[candidate, column]:
                _bar(bits, starts[column], pool[candidate, column], barred)
        for word in range(len(matter)):
            rows = matter[word] & ~barred[word]
            while rows:
                row = 64 * word + trailing_zeros(rows)
                rows &= rows - np.uint64(1)
                sums[deciders[row]] += gain[row]
        total, best = 0.0, -np.inf
        for place in range(rule_count, -1, -1):
            total += sums[place]
            sums[place] = 0.0
            if total > best + 1e-9 * price:
                best, places[candidate] = total, place
        nets[candidate] = best - price * length(pool[candidate], starts, ordered)
    return nets, places


@kernel
def refine(
    codes: NDArray[np.uint8],
    bits: Bits,
    starts: Integers,
    ordered: Mask,
    implicant: Integers,
    gain: Floats,
    price: float,
) -> float:
    """Add, drop or change one condition at a time, in place, while that helps; return the net gain."""
    width, words, matter = len(ordered), bits.shape[1], _nonzero(gain)
    barred = np.zeros((width, words), np.uint64)
    once, twice = np.zeros(words, np.uint64), np.zeros(words, np.uint64)
    sums, total = np.zeros((width, 64)), 0.0
    for column in range(width):
        _bar(bits, starts[column], implicant[column], barred[column])
    for move in range(_MOST_MOVES + 1):
        for word in range(words):
            once[word] = twice[word] = ~matter[word]
        for column in range(width):
            for bin_ in range(starts[column + 1] - starts[column]):
                sums[column, bin_] = 0.0
            if implicant[column]:
                for word in range(words):
                    twice[word] |= once[word] & barred[column, word]
                    once[word] |= barred[column, word]
        # In each column, sum the gains by bin over the rows that all other columns let in.
        total = 0.0
        for word in range(words):
            rows = ~once[word]
            while rows:
                row = 64 * word + trailing_zeros(rows)
                rows &= rows - np.uint64(1)
                own = gain[row]
                total += own
                for column in range(width):
                    sums[column, codes[row, column]] += own
        best, changed, new = 1e-7 * price, -1, 0
        for column in range(width):
            if implicant[column]:
                for word in range(words):
                    rows = barred[column, word] & ~twice[word]
                    while rows:
                        row = 64 * word + trailing_zeros(rows)
                        rows &= rows - np.uint64(1)
                        sums[column, codes[row, column]] += gain[row]
            size = starts[column + 1] - starts[column]
            net, mask = _best_condition(sums[column], size, ordered[column], price)
            rise = net - total + price * _length(implicant[column], size, ordered[column])
            if rise > best + 1e-9 * price:
                best, changed, new = rise, column, mask
        if changed < 0 or move == _MOST_MOVES:
            break
        implicant[changed] = new
        for word in range(words):
            barred[changed, word] = 0
        _bar(bits, starts[changed], implicant[changed], barred[changed])
    return total - price * length(implicant, starts, ordered)


@kernel
def _best_condition(sums: Floats, size: int, ordered: bool, price: float) -> tuple[float, int]:
    """Return the best net gain that one column can give, and the bins that it must bar for that."""
    all_ones, filled, margin = ~(-1 << size), 0.0, 1e-9 * price
    for bin_ in range(1, size):
        filled += sums[bin_]
    best, admitted = -np.inf, 0
    if ordered:
        below, start, start_value = 0.0, 1, 0.0
        for last in range(1, size):
            if last > 1 and -below - price > start_value + margin:
                start, start_value = last, -below - price
            below += sums[last]
            net = below + start_value - price * (last < size - 1)
            if net > best + margin and (start > 1 or last < size - 1):
                best, admitted = net, ~(-1 << (last + 1)) & (-1 << start)
    else:
        further = price * _FURTHER_VALUE
        for sign in (1, -1):  # List the values that are let in, or those that are kept out.
            listed, net, top = 0, further - price, 2
            for bin_ in range(2, size):
                if sign * sums[bin_] > further:
                    listed |= 1 << bin_
                    net += sign * sums[bin_] - further
                if sign * sums[bin_] > sign * sums[top] + margin:
                    top = bin_
            if not listed and size > 2:
                listed, net = 1 << top, sign * sums[top] - price
            net += (filled - price * _NEGATION) * (sign < 0)
            if listed and net > best + margin:
                best, admitted = net, listed if sign > 0 else all_ones & ~listed & ~1
    if sums[0] > price * _OR_EMPTY:
        best, admitted = best + sums[0] - price * _OR_EMPTY, admitted | 1
    if filled - price > best + margin:
        best, admitted = filled - price, all_ones & ~1
    if sums[0] - price > best + margin:
        best, admitted = sums[0] - price, 1
    if filled + sums[0] > best - margin:
        best, admitted = filled + sums[0], all_ones
    return best, all_ones & ~admitted


@kernel
def _length(barred: int, size: int, ordered: bool) -> float:
    if not barred:
        return 0.0
    all_filled = ~(-1 << size) & ~1
    if barred & all_filled == 0 or barred & all_filled == all_filled:
        return 1.0
    total = 0.0 if barred & 1 else _OR_EMPTY
    if ordered:
        return total + ((barred >> 1) & 1) + ((barred >> (size - 1)) & 1)
    negated = (barred >> 1) & 1 == 0
    listed = (barred if negated else ~barred) & all_filled
    while listed:
        listed &= listed - 1
        total += _FURTHER_VALUE
    return total + 1 - _FURTHER_VALUE + _NEGATION * negated


@kernel
def _bar(bits: Bits, start: int, barred: int, rows: Bits) -> None:
    """Add to `rows` those in the `barred` bins of the column whose bins begin at `start`."""
    while barred:
        bin_ = start + trailing_zeros(barred)
        barred &= barred - 1
        for word in range(len(rows)):
            rows[word] |= bits[bin_, word]


@kernel
def _nonzero(gain: Floats) -> Bits:
    rows = np.zeros((len(gain) + 63) // 64, np.uint64)
    for row in range(len(gain)):
        rows[row >> 6] |= np.uint64(np.int64(gain[row] != 0) << (row & 63))
    return rows
