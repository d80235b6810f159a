"""Exact solvers. They only propose programs, which are then priced like any other."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement, pairwise

import numpy as np

from typica.induction.programs.algebra import relation, shortest_recurrence
from typica.induction.programs.language import (
    UNDEFINED,
    Language,
    N,
    Node,
    apply,
    constant,
    earlier,
)

Terms = list[int]
Proposals = Iterator[Node | None]

ONE = constant(1)
_SPARE = 2  # Equations beyond the unknowns, without which anything would fit.
_MOST_UNKNOWNS = 26
_MOST_DEGREE = 24
_MOST_STRIDE = 16


def quick(language: Language, terms: Terms) -> Proposals:
    """Constants, repeats, polynomials and linear recurrences."""
    last = terms[-1]
    yield language.fitted(constant(last), terms)
    if set(terms) == {0, 1}:
        period = next(p for p in range(1, len(terms) + 1) if terms[p:] == terms[:-p])
        yield Node("pattern", tuple(terms[:period])) if period + 1 < len(terms) else None
    for lag in range(1, len(terms) - 1):
        back, one_before, its_back = terms[-1 - lag], terms[-2], terms[-2 - lag]
        if last == back and one_before == its_back:
            yield language.fitted(earlier(lag), terms)
        elif last - back == one_before - its_back:
            yield language.fitted(apply("+", earlier(lag), last - back), terms)
        elif back and last % back == 0 and last * its_back == one_before * back:
            yield language.fitted(apply("*", last // back, earlier(lag)), terms)
    factors = shortest_recurrence(terms)
    if 0 < 2 * len(factors) < len(terms) + 1 and max(map(abs, factors)) < 2**100:
        yield language.fitted(Node("linear", _trimmed(factors)), terms)
    differences = terms
    for degree in range(1, min(len(terms) - 1, _MOST_DEGREE)):
        differences = [after - before for before, after in pairwise(differences[-40:])]
        if len(set(differences[-3:])) == 1 and differences[-1]:
            for first in (0, 1):
                yield combination(language, terms, _powers(degree), first=first, spare=1)
            break


def modular(language: Language, terms: Terms) -> Proposals:
    """Shift registers and other recurrences modulo a small prime."""
    prime = next((p for p in (2, 3, 5, 7, 11, 13) if p > max(terms)), None)
    if prime and min(terms) >= 0:
        factors = shortest_recurrence(terms, prime)
        if 0 < 2 * len(factors) < len(terms):
            yield language.fitted(apply("%", Node("linear", _trimmed(factors)), prime), terms)


def rounded(language: Language, terms: Terms) -> Proposals:
    """Polynomials that are divided and rounded down."""
    if len(terms) < 8 or max(map(abs, terms)) > 2**31:
        return
    values, divisors = np.array(terms), np.arange(2, 145)[:, None]
    for first in (0, 1):
        powers = np.vander(np.arange(len(terms)) + first, 4, increasing=True)
        for degree in (1, 2, 3):
            fit = np.linalg.lstsq(powers[:, : degree + 1], values)[0][1:]
            factors = np.rint(divisors * fit).astype(np.int64)
            rest = divisors * values - factors @ powers[:, 1 : degree + 1].T
            low, high = rest.max(axis=1), rest.min(axis=1) + divisors[:, 0] - 1
            for i in np.flatnonzero((low <= high) & (factors[:, -1] != 0))[:2]:
                top = Node("polynomial", (int(np.clip(0, low[i], high[i])), *factors[i].tolist()))
                yield language.fitted(apply("//", top, int(divisors[i, 0])), terms, first)


def strided(language: Language, terms: Terms) -> Proposals:
    """Generating functions whose denominator is a product of factors 1 - x^k."""
    if len(terms) < 8 or max(map(abs, terms)) > 2**50:
        return
    rows, strides = np.array([terms[:64]]), np.zeros((1, 0), np.int64)
    for depth in range(8):
        widest = min(_MOST_STRIDE if depth < 4 else 6, len(terms) - 1)
        largest = strides.max(axis=1, initial=1)
        grown, chosen = [], []
        for stride in range(1, widest + 1):
            part = rows[largest <= stride]
            part[:, stride:] = part[:, stride:] - part[:, :-stride]
            grown.append(part)
            chosen.append(np.insert(strides[largest <= stride], depth, stride, axis=1))
        rows, strides = np.concatenate(grown), np.concatenate(chosen)
        ended = np.flatnonzero(~rows[:, -3:].any(axis=1))
        sizes = np.log2(1 + 4 * np.abs(np.hstack([rows[ended], strides[ended]]))).sum(axis=1)
        for i in ended[np.argsort(sizes)[:2]]:
            if top := language.fitted(constant(0), rows[i].tolist()):
                yield Node("strides", tuple(strides[i].tolist()), (top,))


def recurrences(language: Language, terms: Terms) -> Proposals:
    """Recurrences with a forcing term, polynomial factors, products, digits or a triangle."""
    sign = apply("sign_of", N)
    forcing = [*_powers(2), sign, apply("^", 2, N)]
    for order in (1, 2, 3, 4, 6, 8):
        yield combination(language, terms, [*_powers(1), *_lags(order)])
        yield combination(language, terms, [*forcing, *_lags(order)])
    for degree in (1, 2, 3, 4):
        for order in range(1, 7):
            powers = _powers(degree)
            features = [_times(power, lag) for lag in _lags(order) for power in powers]
            if found := combination(language, terms, features, powers):
                yield found
                yield combination(language, terms, features, powers, first=1)
                break
            if order < 3 and degree < 3:
                yield combination(language, terms, [*features, *powers, sign], powers)
    for order in (1, 2, 3):
        products = [_times(*pair) for pair in combinations_with_replacement(_lags(order), 2)]
        yield combination(language, terms, [ONE, *_lags(order), *products])
    for order in range(2, 8):
        products = [_times(earlier(i), earlier(order - i)) for i in range(1, order // 2 + 1)]
        yield combination(language, terms, [*products, *_lags(order - 1), ONE], [earlier(order)])
    for first in (0, 1):
        for base in range(2, 11):
            head, digit = apply("recall", apply("//", N, base)), apply("%", N, base)
            yield combination(language, terms, [head, digit, ONE, N], first=first)
            if base < 5:
                digits = [apply("==", digit, value) for value in range(base)]
                scaled = [_times(which, what) for what in (ONE, head, N) for which in digits]
                other = apply("recall", apply("//", apply("+", N, base - 1), base))
                extra = [_times(w, x) for x in (other, earlier(1)) for w in digits if base == 2]
                yield combination(language, terms, scaled + extra, first=first)
    near = [Node("above", step) for step in [(1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (0, 1)]]
    axes = [ONE, apply("row", N), apply("column", N)]
    yield combination(language, terms, near)
    yield combination(language, terms, [_times(a, cell) for cell in near[:2] for a in axes], axes)


def combination(
    language: Language,
    terms: Terms,
    features: Sequence[Node],
    leads: Sequence[Node] = (ONE,),
    first: int = 0,
    spare: int = _SPARE,
) -> Node | None:
    """Find a(n) * (a sum of `leads`) = a sum of `features`, from the last terms."""
    unknowns = len(features) + len(leads) - 1
    if unknowns + spare > len(terms) or unknowns > _MOST_UNKNOWNS:
        return None
    rows = []
    for place in range(len(terms) - 1, max(len(terms) - 2 * unknowns - 12, -1), -1):
        try:
            values = [language.value(term, terms, place, first) for term in (*features, *leads)]
        except (*UNDEFINED, KeyError):
            break
        rows.append(values[: len(features)] + [-v * terms[place] for v in values[len(features) :]])
    if len(rows) < unknowns + spare:
        return None
    # The first terms of a sequence often break its rule.
    rows = rows[: max(unknowns + spare + 2, len(rows) - 2)]
    factors = relation(list(zip(*rows, strict=True)), len(features))
    if factors is None or max(map(abs, factors)) > 2**62:
        return None
    top, bottom = _sum(factors, features), _sum(factors[len(features) :], leads)
    return language.fitted(top if bottom == ONE else apply("//", top, bottom), terms, first)


def _powers(degree: int) -> list[Node]:
    return [ONE, N, *(Node("polynomial", (0,) * p + (1,)) for p in range(2, degree + 1))]


def _lags(order: int) -> list[Node]:
    return [earlier(lag) for lag in range(1, order + 1)]


def _times(left: Node, right: Node) -> Node:
    return right if left == ONE else left if right == ONE else apply("*", left, right)


def _trimmed(factors: Sequence[int]) -> tuple[int, ...]:
    return tuple(factors[: max((i + 1 for i, factor in enumerate(factors) if factor), default=1)])


def _sum(factors: Sequence[int], features: Sequence[Node]) -> Node:
    """Write a weighted sum briefly, collecting the powers of n before each other factor."""
    powers = {power: degree for degree, power in enumerate(_powers(_MOST_DEGREE))}
    collected: dict[Node, list[int]] = {}
    for factor, feature in zip(factors, features, strict=False):
        if feature.name == "*" and feature.parts[0] in powers:
            power, rest = feature.parts
        else:
            power, rest = (feature, ONE) if feature in powers else (ONE, feature)
        if factor:
            collected.setdefault(rest, [0] * len(powers))[powers[power]] += factor
    weights = {rest: _trimmed(polynomial) for rest, polynomial in collected.items()}
    plain = {r.numbers[0]: w[0] for r, w in weights.items() if r.name == "earlier" and len(w) == 1}
    parts = []
    if len(plain) > 1:
        parts.append(Node("linear", tuple(plain.get(lag, 0) for lag in range(1, max(plain) + 1))))
        weights = {r: w for r, w in weights.items() if r not in map(earlier, plain)}
    for rest, weight in sorted(weights.items(), key=lambda pair: pair[0] == ONE):
        scale = N if weight == (0, 1) else Node("polynomial" if weight[1:] else "constant", weight)
        parts.append(_times(scale, rest))
    return reduce(lambda left, right: apply("+", left, right), parts) if parts else constant(0)
