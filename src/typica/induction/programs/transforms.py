"""Maps from whole sequences to sequences, each with the inverse that the search applies to data."""

import math
import operator
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, count, cycle, pairwise, repeat

Terms = list[int]
Stream = Iterator[int]
Preimages = Iterator[tuple[tuple[int, ...], list[Terms]]]
"""The numbers of a transform, and the sequences that it would turn into the data."""

_MOST_SPAN = 400  # Of data that is read as places or as runs.


@dataclass(frozen=True)
class Transform:
    name: str
    weight: float
    words: str
    """With {0}, {1} for the sequences and {k} for the numbers."""
    forward: Callable[..., Stream]
    inverse: Callable[[Terms], Preimages]
    numbers: str = ""
    """As in `language.Token`."""
    arity: int = 1
    quadratic: bool = False


def _dot(left: Terms, right: Terms) -> int:
    """Return the coefficient of a product of series: `right` is read backwards."""
    return sum(map(operator.mul, left, reversed(right)))


def _differences(terms: Terms) -> Preimages:
    yield (), [[after - before for before, after in pairwise([0, *terms])]]


def _strided_sums(inner: Stream, *strides: int) -> Stream:
    rows: list[Terms] = [[] for _ in strides]
    for term in inner:
        for stride, sums in zip(strides, rows, strict=True):
            term += sums[-stride] if 0 < stride <= len(sums) else 0
            sums.append(term)
        yield term


def _strided_differences(terms: Terms) -> Preimages:
    yield (2,), [[term - before for term, before in zip(terms, [0, 0, *terms], strict=False)]]


def _ratios(terms: Terms) -> Preimages:
    if all(terms) and not any(after % before for before, after in pairwise(terms)):
        yield (), [[after // before for before, after in pairwise([1, *terms])]]


def _divisor_sums(inner: Stream) -> Stream:
    seen = [0]
    for place, term in enumerate(inner, 1):
        seen.append(term)
        small = [d for d in range(1, math.isqrt(place) + 1) if place % d == 0]
        yield sum(seen[d] for d in {*small, *(place // d for d in small)})


def _moebius(terms: Terms) -> Terms:
    rest = list(terms)
    for place in range(1, len(rest) + 1):
        for multiple in range(2 * place, len(rest) + 1, place):
            rest[multiple - 1] -= rest[place - 1]
    return rest


def _euler(inner: Stream) -> Stream:
    terms, sums = [1], []
    yield 1
    for total in _divisor_sums(place * term for place, term in enumerate(inner, 1)):
        sums.append(total)
        terms.append(_dot(sums, terms) // len(terms))
        yield terms[-1]


def _inverse_euler(terms: Terms) -> Preimages:
    if terms[0] == 1:
        sums: Terms = []
        for place in range(1, len(terms)):
            sums.append(place * terms[place] - _dot(sums, terms[1:place]))
        yield (), [[term // place for place, term in enumerate(_moebius(sums), 1)]]


def _reciprocal(inner: Stream) -> Stream:
    terms, seen = [1], []
    yield 1
    for term in inner:
        seen.append(term)
        terms.append(_dot(seen, terms))
        yield terms[-1]


def _inverse_reciprocal(terms: Terms) -> Preimages:
    if terms[0] == 1:
        yield (), [[-term for term in _reciprocal(-term for term in terms[1:])][1:]]


def _binomial(inner: Stream, sign: int = 1) -> Stream:
    edge: Terms = []
    for term in inner:
        edge = list(accumulate((sign * value for value in edge), initial=term))
        yield edge[-1]


def _places(inner: Stream, first: int) -> Stream:
    return (place for place, term in enumerate(inner, first) if term)


def _rises(terms: Terms) -> bool:
    return terms[-1] - terms[0] <= _MOST_SPAN and all(a < b for a, b in pairwise(terms))


def _indicator(terms: Terms) -> Preimages:
    if _rises(terms) and 0 <= terms[0] <= _MOST_SPAN:
        first, present = min(terms[0], 1), set(terms)
        yield (first,), [[int(place in present) for place in range(first, terms[-1] + 1)]]


def _missing(inner: Stream, first: int) -> Stream:
    for term in inner:
        yield from range(first, term)
        first = max(first, term + 1)


def _gaps(terms: Terms) -> Preimages:
    if _rises(terms):
        first = min(terms[0], 1) if terms[0] < _MOST_SPAN else terms[0]
        yield (first,), [sorted(set(range(first, terms[-1])) - set(terms))]


def _runs(inner: Stream, first: int) -> Stream:
    for value, times in zip(count(first), inner):
        yield from repeat(value, min(times, 2**31))


def _run_lengths(terms: Terms) -> Preimages:
    if terms == sorted(terms) and terms[-1] - terms[0] < len(terms):
        times = Counter(terms)
        yield (terms[0],), [[times[value] for value in range(terms[0], terms[-1])]]


def _interleaved(*inners: Stream) -> Stream:
    return map(next, cycle(inners))


def _strands(ways: int) -> Callable[[Terms], Preimages]:
    return lambda terms: iter([((), [terms[start::ways] for start in range(ways)])])


def _preceded(inner: Stream, *terms: int) -> Stream:
    yield from terms
    yield from inner


def _tails(terms: Terms) -> Preimages:
    zeros = next((place for place, term in enumerate(terms) if term), 0)
    for cut in sorted({1, zeros} - {0}):
        yield tuple(terms[:cut]), [terms[cut:]]


def _led_by_one(terms: Terms) -> Preimages:
    yield (), [[1, *terms]]


def _rest(inner: Stream) -> Stream:
    next(inner)
    yield from inner


def _alternating(inner: Stream) -> Stream:
    return map(operator.mul, inner, cycle((1, -1)))


def _unsigned(terms: Terms) -> Preimages:
    if min(terms) < 0:
        yield (), [list(_alternating(iter(terms)))]


def _quotients(terms: Terms) -> Preimages:
    if (factor := math.gcd(*terms)) > 1:
        yield (factor,), [[term // factor for term in terms]]


def _roots(terms: Terms) -> Preimages:
    if min(terms) >= 0 and max(terms) > 1 and all(math.isqrt(t) ** 2 == t for t in terms):
        yield (), [list(map(math.isqrt, terms))]


TRANSFORMS = (
    Transform("sums", 8, "running sums of {0}", accumulate, _differences),
    Transform("strides", 4, "{0} summed with strides {k}", _strided_sums, _strided_differences, "*"),
    Transform("products", 2, "running products of {0}", lambda b: accumulate(b, operator.mul), _ratios),
    Transform("euler", 3, "1, then the Euler transform of {0}", _euler, _inverse_euler, quadratic=True),
    Transform("divisor_sums", 2, "sums of {0} over the divisors of 1, 2, 3, ...", _divisor_sums,
              lambda terms: iter([((), [_moebius(terms)])])),
    Transform("binomial", 1, "binomial transform of {0}", _binomial,
              lambda terms: iter([((), [list(_binomial(iter(terms), -1))])]), quadratic=True),
    Transform("invert", 1, "1, then the invert transform of {0}", _reciprocal, _inverse_reciprocal,
              quadratic=True),
    Transform("places", 2, "places, counted from {k}, where {0} is not 0", _places, _indicator, "i"),
    Transform("missing", 1, "integers from {k} on that {0} skips", _missing, _gaps, "i"),
    Transform("runs", 1, "integers from {k} on, each as often as {0} says", _runs, _run_lengths, "i"),
    Transform("interleave", 2, "{0} and {1} in turn", _interleaved, _strands(2), arity=2),
    Transform("interleave3", 0.5, "{0}, {1} and {2} in turn", _interleaved, _strands(3), arity=3),
    Transform("prepend", 2, "{k}, then {0}", _preceded, _tails, "*"),
    Transform("rest", 1, "{0} without its first term", _rest, _led_by_one),
    Transform("alternate", 1, "{0} with every second sign changed", _alternating, _unsigned),
    Transform("times", 2, "{k} times {0}", lambda b, k: (k * term for term in b), _quotients, "i"),
    Transform("squares", 0.5, "squares of {0}", lambda b: (term * term for term in b), _roots),
)  # fmt: skip
