"""Shadow clustering: implicants that cover the wanted rows and none of the others."""

import numpy as np
from numpy.typing import NDArray

from typica.base.bits import count_ones, trailing_zeros
from typica.base.kernel import kernel
from typica.rules.binning import Bits, Coded, Integers, Mask

_MOST_COLUMNS = 12  # In a candidate.
_LOOKS = 4  # How often the bins are weighed anew while one implicant grows.


def shadow_clustering(coded: Coded, wanted: int, odds: float, seeds: int) -> Integers:
    """Return implicants, one in each row, that cover the first `wanted` rows.

    Each of the other rows weighs `odds` times as much as one of those.
    """
    codes, bits, starts, ordered = coded
    sides = np.zeros((2, 64 * bits.shape[1]), bool)
    sides[0, :wanted] = sides[1, wanted : len(codes)] = True
    left, others = np.packbits(sides, axis=1, bitorder="little").view("<u8")
    pool, filled = np.zeros((seeds * _MOST_COLUMNS, len(ordered)), np.int64), 0
    implicant = np.zeros(len(ordered), np.int64)
    for _ in range(seeds):  # Compiling this loop would add a second to the first run.
        seed = _most_typical(codes, bits, starts, left, others, wanted)
        if seed < 0:
            break
        grow(codes, bits, starts, ordered, left, others, seed, implicant)
        filled = _shorten(bits, starts, left, others, odds, seed, implicant, pool, filled)
    return pool[:filled]


@kernel
def _most_typical(
    codes: NDArray[np.uint8], bits: Bits, starts: Integers, left: Bits, others: Bits, wanted: int
) -> int:
    """Return the uncovered row whose bins speak most for its side; -1 where none is left."""
    evidence = np.zeros(len(bits))
    for bin_ in range(len(bits)):
        own = against = 1
        for word in range(len(left)):
            own += count_ones(bits[bin_, word] & left[word])
            against += count_ones(bits[bin_, word] & others[word])
        evidence[bin_] = np.log(own / against)
    best, seed = -np.inf, -1
    for row in range(wanted):
        if left[row >> 6] & np.uint64(1 << (row & 63)):
            total = 0.0
            for column in range(codes.shape[1]):
                total += evidence[starts[column] + codes[row, column]]
            if total > best:
                best, seed = total, row
    return seed


@kernel
def grow(
    codes: NDArray[np.uint8],
    bits: Bits,
    starts: Integers,
    ordered: Mask,
    left: Bits,
    others: Bits,
    seed: int,
    implicant: Integers,
) -> None:
    """Start from the seed's own code, and clear bits for as long as none of `others` gets in."""
    count, width = codes.shape
    distances, at_edge = np.zeros(count, np.int64), np.zeros(len(left), np.uint64)
    undecided, best_bins = np.zeros(width, np.int64), np.zeros(width, np.int64)
    ratios, against, best_ratios = np.zeros(len(bits)), np.zeros(len(bits)), np.zeros(width)
    for column in range(width):
        all_ones = ~(-1 << (starts[column + 1] - starts[column]))
        undecided[column] = implicant[column] = all_ones & ~(1 << np.int64(codes[seed, column]))
    for row in range(count):
        distance = 0
        for column in range(width):
            distance += codes[row, column] != codes[seed, column]
        distances[row] = distance
        if distance == 1:  # Rows at distance 0 are coded like the seed, and cannot be kept out.
            at_edge[row >> 6] |= np.uint64(1 << (row & 63))
    fading = np.zeros(width + 1)
    for distance in range(width + 1):
        fading[distance] = fading[distance - 1] * 0.25 + 1e-280 if distance else 1.0
    for step in range(len(bits)):
        look = step % (len(bits) // _LOOKS + 1) == 0
        if look:
            for bin_ in range(len(bits)):
                ratios[bin_] = against[bin_] = 1e-290
            for row in range(count):
                bit, weight = np.uint64(1 << (row & 63)), fading[distances[row]]
                if distances[row] and (left[row >> 6] | others[row >> 6]) & bit:
                    sums = ratios if left[row >> 6] & bit else against
                    for column in range(width):
                        sums[starts[column] + codes[row, column]] += weight
            for bin_ in range(len(bits)):
                ratios[bin_] /= against[bin_]
        chosen = 0
        for column in range(width):
            if look or best_ratios[column] == 0:
                free = undecided[column]
                if ordered[column]:  # The zeros must stay one interval; the gap stands apart.
                    zeros = ~implicant[column] & ~(-1 << (starts[column + 1] - starts[column])) & ~1
                    free &= (zeros << 1) | (zeros >> 1) | 1 if zeros else -1
                best_ratios[column] = -1.0
                while free:
                    bin_ = trailing_zeros(free)
                    free &= free - 1
                    if ratios[starts[column] + bin_] > best_ratios[column]:
                        best_ratios[column], best_bins[column] = ratios[starts[column] + bin_], bin_
            if best_ratios[column] > best_ratios[chosen]:
                chosen = column
        if best_ratios[chosen] < 0:
            break
        bin_, best_ratios[chosen] = starts[chosen] + best_bins[chosen], 0.0
        undecided[chosen] &= ~(1 << best_bins[chosen])
        intruders = np.uint64(0)
        for word in range(len(left)):
            intruders |= bits[bin_, word] & at_edge[word] & others[word]
        if not intruders:
            implicant[chosen] &= ~(1 << best_bins[chosen])
            for word in range(len(left)):
                rows = bits[bin_, word]
                while rows:
                    place = trailing_zeros(rows)
                    rows &= rows - np.uint64(1)
                    distances[64 * word + place] -= 1
                    at_edge[word] |= np.uint64(np.int64(distances[64 * word + place] == 1) << place)


@kernel
def _shorten(
    bits: Bits,
    starts: Integers,
    left: Bits,
    others: Bits,
    odds: float,
    seed: int,
    implicant: Integers,
    pool: Integers,
    filled: int,
) -> int:
    """Drop columns one by one, least missed first, and add each stage to the pool.

    The seed and the rows of the best stage are then taken out of `left`.
    """
    width, words = len(implicant), len(left)
    barred = np.zeros((width, words), np.uint64)
    once, twice = np.zeros(words, np.uint64), np.zeros(words, np.uint64)
    best_cover, best_net, columns = np.zeros(words, np.uint64), -np.inf, 0
    for column in range(width):
        columns += implicant[column] != 0
        for bin_ in range(starts[column + 1] - starts[column]):
            if (implicant[column] >> bin_) & 1:
                for word in range(words):
                    barred[column, word] |= bits[starts[column] + bin_, word]
    for remaining in range(columns, 0, -1):
        for word in range(words):
            once[word] = twice[word] = 0
        for column in range(width):
            if implicant[column]:
                for word in range(words):
                    twice[word] |= once[word] & barred[column, word]
                    once[word] |= barred[column, word]
        if remaining <= _MOST_COLUMNS:
            for column in range(width):
                pool[filled, column] = implicant[column]
            filled += 1
        net = 0.0
        for word in range(words):
            net += count_ones(left[word] & ~once[word]) - odds * count_ones(
                others[word] & ~once[word]
            )
        if net > best_net:
            best_net = net
            for word in range(words):
                best_cover[word] = ~once[word]
        best, dropped = -1.0, 0
        for column in range(width):
            if implicant[column]:
                right = wrong = 0.0
                for word in range(words):
                    covered = ~once[word] | (barred[column, word] & ~twice[word])
                    right += count_ones(covered & left[word])
                    wrong += count_ones(covered & others[word])
                precision = (right + 1) / (right + wrong + 2)
                if precision > best:
                    best, dropped = precision, column
        implicant[dropped] = 0
    for word in range(words):
        left[word] &= ~best_cover[word]
    left[seed >> 6] &= ~np.uint64(1 << (seed & 63))
    return filled
