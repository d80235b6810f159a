import lzma
import math
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica

SYMPY = """
from sympy import sequence
terms = list(map(int, open("terms.txt").read().split()))
factors = sequence(tuple(terms), (0, len(terms) - 1)).find_linear_recurrence(len(terms))
for _ in range(5):
    terms.append(sum(factor * terms[-lag] for lag, factor in enumerate(factors, 1)))
print(terms[-5:])
"""


def prose(count, seed, tongue=0):
    """Return bytes of made-up words, each of which depends on the one before."""
    rng = np.random.default_rng(tongue)
    words = [bytes(97 + rng.zipf(1.3, rng.integers(2, 9)).astype("u1") % 26) for _ in range(997)]
    ranks = np.random.default_rng(seed).zipf(1.4, count // 3) % 997
    return b" ".join(words[i] for i in (ranks + 7 * (np.roll(ranks, 1) % 3)) % 997)[:count]


def sequences(count, length, seed):
    """Return recurrences, polynomials, sums of binomials and rounded ratios, in turn."""
    rng, found = np.random.default_rng(seed), []
    for kind in range(count):
        a, b, c = rng.integers(2, 9, 3).tolist()
        terms = [a, b]
        while len(terms) < length:
            terms.append(c * terms[-1] - terms[-2])
        places = range(length)
        kinds = [
            terms,
            [a * n**3 - b * n + c for n in places],
            list(accumulate(a * math.comb(2 * n, n) for n in places)),
            [n * n // b + a * n.bit_count() for n in places],
        ]
        found.append(kinds[kind % 4])
    return found


@case("induction.ContextTree", size="100 kB of text", peer="pyppmd", quality="bits a byte")
def context_tree(scale):
    text = prose(100_000 * scale, scale)

    def ours():
        from typica.induction import ContextTree

        return ContextTree().code_length(text)

    def peer():
        import pyppmd

        return 8 * len(pyppmd.compress(text))

    return Work(ours, peer, lambda bits: bits / len(text))


@case(
    *("induction.distance", "induction.complexity"),
    size="10 pairs of 2 kB",
    peer="compression distance by lzma",
    quality="margin of related pairs",
)
def distance(scale):
    size = 2000 * scale
    pairs = [(prose(size, i), prose(size, i + 10, tongue=i % 2)) for i in range(10)]

    def ours():
        from typica.induction import distance

        return [distance(*pair) for pair in pairs]

    def peer():
        sizes = [[len(lzma.compress(text)) for text in (a, b, a + b)] for a, b in pairs]
        return [(both - min(a, b)) / max(a, b) for a, b, both in sizes]

    return Work(ours, peer, lambda apart: np.mean(apart[1::2]) - np.mean(apart[::2]))


@case(*("induction.Hypotheses", "induction.Theory"), size="50 theories, 2,000 outcomes")
def hypotheses(scale):
    throws = np.random.default_rng(scale).choice(["H", "T"], 2000 * scale, p=[0.3, 0.7]).tolist()

    def ours():
        from typica.induction import Hypotheses, Theory

        coins = [Theory(f"{k}/50", 6, {"H": k / 50, "T": 1 - k / 50}) for k in range(1, 50)]
        sticky = Theory(
            "sticky", 6, lambda past: {"H": 0.2, "T": 0.2} | dict.fromkeys(past[-1:], 0.8)
        )
        return Hypotheses([*coins, sticky]).update(throws).predict()

    return Work(ours)


@case(
    "induction.PolynomialMDL",
    size="20,000 points",
    peer="NumPy fits with BIC",
    quality="true degree found",
)
def polynomial(scale):
    rng = np.random.default_rng(scale)
    x = rng.beta(2, 3, 20_000 * scale) * 40
    y = np.polyval([2e-5, -1e-3, 0.01, 0.3, 5], x) + rng.normal(0, 0.5, len(x))

    def ours():
        from typica.induction import PolynomialMDL

        return PolynomialMDL().fit(x, y).degree_

    def peer():
        fit, count = np.polynomial.Chebyshev.fit, len(x)
        squares = [fit(x, y, degree, full=True)[1][0][0] for degree in range(13)]
        return np.argmin(count * np.log(squares) + np.log(count) * np.arange(13))

    return Work(ours, peer, lambda degree: degree == 4)


@case(
    *("induction.ProgramMixture", "induction.Language", "induction.Operator"),
    size="4 sequences of 20 terms",
    peer="SymPy linear recurrences",
    quality="next term right",
)
def programs(scale):
    whole = sequences(4, 20 * scale + 1, scale)

    def ours():
        from typica.induction import Language, Operator, ProgramMixture

        language = Language(operators=[Operator("double", 1, lambda k: 2 * k)])
        return [ProgramMixture(language).fit(terms[:-1]).predict()[0] for terms in whole]

    def peer():
        from sympy import sequence

        guesses = []
        for *terms, _ in whole:
            factors = sequence(tuple(terms), (0, len(terms) - 1)).find_linear_recurrence(len(terms))
            guesses.append(sum(factor * terms[-lag] for lag, factor in enumerate(factors, 1)))
        return guesses

    def score(guesses):
        return np.mean([guess == terms[-1] for guess, terms in zip(guesses, whole, strict=True)])

    return Work(ours, peer if scale == 1 else None, score)


@case("typica induce", size="20 terms", peer="SymPy linear recurrences")
def induce(scale):
    Path("terms.txt").write_text(" ".join(map(str, sequences(1, 20 * scale, scale)[0])))
    return Work(typica("induce --file terms.txt"), script(SYMPY))
