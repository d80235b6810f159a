"""Next-term prediction on a sample of the OEIS, against differences and linear recurrences."""

import csv
import time
from fractions import Fraction
from itertools import pairwise

import numpy as np

from benchmarks.harness import options, print_table
from typica.induction import ProgramMixture


def by_differences(terms, count):
    rows = [list(terms)]
    while len(rows[-1]) >= 3 and len(set(rows[-1])) > 1:
        rows.append([after - before for before, after in pairwise(rows[-1])])
    if len(rows[-1]) < 3:
        return None
    for _ in range(count):
        rows[-1].append(rows[-1][-1])
        for lower, upper in pairwise(rows[::-1]):
            upper.append(upper[-1] + lower[-1])
    return rows[0][-count:]


def by_recurrence(terms, count):
    """Berlekamp and Massey's method over the rationals."""
    current, previous, order, shift, last = [Fraction(1)], [Fraction(1)], 0, 1, Fraction(1)
    for place in range(len(terms)):
        if miss := sum(c * terms[place - lag] for lag, c in enumerate(current[: place + 1])):
            mended = current + [0] * (len(previous) + shift - len(current))
            for lag, c in enumerate(previous, shift):
                mended[lag] -= miss / last * c
            if 2 * order <= place:
                previous, order, shift, last = current, place + 1 - order, 0, miss
            current = mended
        shift += 1
    if 2 * order >= len(terms):
        return None
    terms = list(terms)
    for _ in range(count):
        terms.append(-sum(c * terms[-lag] for lag, c in enumerate(current[1 : order + 1], 1)))
    return terms[-count:]


def main():
    given = options(__doc__, shown=25)
    with open(given.data / "sequences" / "oeis.csv") as file:
        sequences = [list(map(int, row["terms"].split())) for row in csv.DictReader(file)]
    methods = {
        "ProgramMixture": lambda terms: ProgramMixture().fit(terms).predict(10),
        "differences, recurrences": lambda t: by_differences(t, 10) or by_recurrence(t, 10) or [],
    }
    rows = []
    for name, predict in methods.items():
        results = []
        for terms in sequences:
            start = time.perf_counter()
            guess, truth = predict(terms[: given.shown]), terms[given.shown : given.shown + 10]
            results.append((guess[:1] == truth[:1], guess == truth, time.perf_counter() - start))
        one, ten, seconds = np.array(results).T
        halves = ten[::2].mean(), ten[1::2].mean()
        rows.append([name, one.mean(), ten.mean(), *halves, seconds.mean(), seconds.max()])
    columns = ["next 1", "next 10", "of rows 1, 3, ...", "of rows 2, 4, ...", "mean s", "most s"]
    print_table(["method", *columns], rows)


if __name__ == "__main__":
    main()
