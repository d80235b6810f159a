"""Every short formula, in order of length, with its values; and ways to find data among them."""

import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.induction.programs.language import UNDEFINED, Language, Node, apply, constant
from typica.induction.programs.operators import Operator

Floats = NDArray[np.float64]

WINDOW = 32
LARGEST = 2**44
"""Floats hold such values exactly; what is found with them is then checked on Python integers."""

_TABULATED = 1024
_BATCH = 1024
_PARTNERS = 3000
_MOST_BITS = 64
_RANDOM = np.random.default_rng(0)
_KEYS, _DIRECTIONS = _RANDOM.integers(2**62, size=WINDOW), _RANDOM.normal(size=(WINDOW, 2))


class Bank:
    """Formulas over the `leaves`, keeping only the shortest of those with the same values.

    Attributes
    ----------
    steps : int
        How many formulas were evaluated.
    finished : bool
        False if the deadline came before the steps were spent.
    """

    def __init__(
        self, language: Language, leaves: dict[Node, Floats], steps: int, deadline: float
    ) -> None:
        width = len(next(iter(leaves.values())))
        leaves = leaves | {constant(k): np.full(width, float(k)) for k in range(1, 17)}
        self._leaves = [leaf for leaf in leaves if leaf.name in language.words]
        self._operators = list(language.operators.values())
        self._values = np.empty((steps + len(leaves), width))
        self._origins = np.empty((steps + len(leaves), 3), np.int32)
        self._bits = np.empty(steps + len(leaves))
        self._seen: set[int] = set()
        self._hashed: dict[int, NDArray[np.int64]] = {}
        self._sorted: dict[int, Any] = {}
        self._shapes: dict[int, Floats] = {}
        self.steps, self.finished = 0, True
        with np.errstate(all="ignore"):
            self._fill(language, leaves, steps, deadline)
        self._values = self._values[: len(self._seen)]
        self._seen = set()

    def _fill(
        self, language: Language, leaves: dict[Node, Floats], steps: int, deadline: float
    ) -> None:
        levels: dict[int, NDArray[np.intp]] = {}
        prices = list(map(language.price, self._leaves))
        for bits in range(1, _MOST_BITS):
            start = len(self._seen)
            for place, leaf in enumerate(self._leaves):
                if prices[place] == bits:
                    self._keep(leaves[leaf][None], -1, np.array([[place]]), bits)
            for kind, operator in enumerate(self._operators):
                rest = bits - len(language.words[operator.name])
                for parts in _arguments(operator, rest, levels):
                    parts = parts[:, : steps - self.steps]
                    values = _vector(operator)(*self._values[parts])
                    self._keep(values, kind, parts, bits)
                    self.steps += len(values)
                    self.finished = time.perf_counter() < deadline
                    if self.steps >= steps or not self.finished:
                        return
            if len(self._seen) > start:
                levels[bits] = np.arange(start, len(self._seen))

    def _keep(self, values: Floats, kind: int, parts: NDArray[np.intp], bits: int) -> None:
        usable = np.flatnonzero((np.abs(values) < LARGEST).all(axis=1))
        start, fresh, seen = len(self._seen), [], self._seen
        for place, key in zip(usable.tolist(), _keys(values[usable]).tolist(), strict=True):
            if key not in seen:
                seen.add(key)
                fresh.append(place)
        kept, new = np.array(fresh, np.intp), slice(start, len(seen))
        self._values[new], self._bits[new] = values[kept], bits
        self._origins[new, 0], self._origins[new, 1:] = kind, parts.T[kept]

    def term(self, place: int) -> Node:
        kind, *parts = self._origins[place].tolist()
        if kind < 0:
            return self._leaves[parts[0]]
        operator = self._operators[kind]
        return apply(operator.name, *map(self.term, parts[: operator.arity]))

    def equal(self, target: Floats, most: int) -> Iterator[Node]:
        """Yield the shortest formulas whose values start with `target`."""
        return map(self.term, np.flatnonzero(self._keys(len(target)) == _keys(target))[:most])

    def pairs(self, target: Floats) -> Iterator[Node]:
        """Yield sums, differences, products and remainders, by meeting in the middle."""
        if not len(self._values):
            return
        keys, shortest = self._distinct(len(target))
        short = self._values[:_PARTNERS, : len(target)]
        key, own, everyone = (
            _keys(target),
            self._keys(len(target))[:_PARTNERS],
            np.arange(len(short)),
        )
        with np.errstate(all="ignore"):
            quotients = target / short
        whole = np.flatnonzero((np.isfinite(quotients) & (quotients == np.floor(quotients))).all(1))
        for name, wanted, partners, swapped in [
            ("+", key - own, everyone, False),
            ("-", key + own, everyone, False),
            ("-", own - key, everyone, True),
            ("*", _keys(quotients[whole]), whole, False),
        ]:
            places, rising = np.empty(len(wanted), np.intp), np.argsort(wanted)
            places[rising] = keys[:-1].searchsorted(wanted[rising])  # Far quicker in order.
            met = keys[places] == wanted
            left, right = shortest[places[met]], partners[met]
            for i in np.argsort(self._bits[left] + self._bits[right], kind="stable")[:2]:
                ordered = swapped or (name != "-" and left[i] > right[i])
                pair = [self.term(left[i]), self.term(right[i])][:: -1 if ordered else 1]
                if name != "*" or constant(1) not in pair:
                    yield apply(name, *pair)
        if target.min() >= 0 and target.max() < 1000:
            for modulus in range(int(target.max()) + 1, int(target.max()) + 7):
                left = np.arange(min(len(self._values), 4 * _PARTNERS))
                for place in range(len(target) - 1, -1, -1):
                    left = left[self._values[left, place] % modulus == target[place]]
                yield from (apply("%", self.term(place), modulus) for place in left[:1])

    def alike(self, target: Floats) -> Iterator[Node]:
        """Yield formulas that give `target` once they are scaled and a line is added."""
        length = len(target)
        if length not in self._shapes:
            self._shapes[length] = _shape(self._values[:, :length])
        gaps = np.abs(self._shapes[length] - _shape(target[None]))
        return map(self.term, np.flatnonzero(gaps < 1e-10)[:3])

    def _keys(self, length: int) -> NDArray[np.int64]:
        if length not in self._hashed:
            blocks = np.array_split(self._values[:, :length], 1 + len(self._values) // _BATCH)
            self._hashed[length] = np.concatenate(list(map(_keys, blocks)))
        return self._hashed[length]

    def _distinct(self, length: int) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """Return the keys in rising order, each with its shortest formula."""
        if length not in self._sorted:
            order = np.argsort(self._keys(length))
            keys = self._keys(length)[order]
            starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
            self._sorted[length] = keys[starts], np.minimum.reduceat(order, starts)
        return self._sorted[length]


def _keys(values: Floats) -> Any:
    """Hash linearly, so that the key of a sum is the sum of the keys."""
    return values.astype(np.int64) @ _KEYS[: values.shape[-1]]


def _shape(rows: Floats) -> Floats:
    """Return a number for each row that neither its scale nor an added line changes."""
    bends = np.diff(np.eye(rows.shape[1]), 2) @ _DIRECTIONS[: rows.shape[1] - 2]
    across, along = (rows @ bends).T
    with np.errstate(all="ignore"):
        return np.where(np.abs(along) > 1e-6, np.arctan(across / along), np.nan)


def _arguments(operator: Operator, bits: int, levels: dict[int, Any]) -> Iterator[NDArray[np.intp]]:
    """Yield the places of all arguments whose lengths add up to `bits`, as (arity, batch)."""
    if operator.arity == 1:
        places = levels.get(bits, ())
        yield from (places[None, i : i + _BATCH] for i in range(0, len(places), _BATCH))
        return
    waiting, count = [], 0
    for left_bits, left in levels.items():
        right = levels.get(bits - left_bits)
        if right is not None and not (operator.commutes and 2 * left_bits < bits):
            for start in range(0, len(left) * len(right), _BATCH):
                pairs = np.arange(start, min(start + _BATCH, len(left) * len(right)))
                waiting.append([left[pairs // len(right)], right[pairs % len(right)]])
                if (count := count + len(pairs)) >= _BATCH:
                    yield np.concatenate(waiting, axis=1)
                    waiting, count = [], 0
    if waiting:
        yield np.concatenate(waiting, axis=1)


@cache
def _vector(operator: Operator) -> Callable[..., Floats]:
    """Return the operator on arrays. One with only an exact form is tabulated on small integers."""
    if operator.vector:
        return operator.vector

    def exact(*values: int) -> float:
        try:
            result = operator.exact(*values)
        except UNDEFINED:
            return np.nan
        return result if abs(result) < LARGEST else np.nan

    reach = _TABULATED if operator.arity == 1 else 64
    table = np.full((reach + 1,) * operator.arity, np.nan)
    for values in np.ndindex(*(reach,) * operator.arity):
        table[values] = exact(*values)
    return lambda *sides: table[tuple(np.clip(side, -1, reach).astype(np.intp) for side in sides)]
