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
_BATCH = 4096
_PARTNERS = 3000
_MOST_BITS = 64
_FEW = 8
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
        for bits in range(1, _MOST_BITS):
            start = len(self._seen)
            for place, leaf in enumerate(self._leaves):
                if language.price(leaf) == bits:
                    self._keep(leaves[leaf][None], np.array([[-1, place, 0]]), bits)
            for kind, operator in enumerate(self._operators):
                for parts in _arguments(
                    operator, bits - len(language.words[operator.name]), levels
                ):
                    parts = [part[: steps - self.steps] for part in parts]
                    values = _vector(operator)(*(self._values[part] for part in parts))
                    kinds = np.full(len(values), kind)
                    self._keep(values, np.column_stack([kinds, parts[0], parts[-1]]), bits)
                    self.steps += len(values)
                    self.finished = time.perf_counter() < deadline
                    if self.steps >= steps or not self.finished:
                        return
            if len(self._seen) > start:
                levels[bits] = np.arange(start, len(self._seen))

    def _keep(self, values: Floats, origins: NDArray[Any], bits: int) -> None:
        usable = np.flatnonzero((np.abs(values) < LARGEST).all(axis=1))
        start, fresh, seen = len(self._seen), [], self._seen
        for place, key in zip(usable.tolist(), _keys(values[usable]).tolist(), strict=True):
            if key not in seen:
                seen.add(key)
                fresh.append(place)
        self._values[start : len(seen)] = values[fresh]
        self._origins[start : len(seen)], self._bits[start : len(seen)] = origins[fresh], bits

    def term(self, place: int) -> Node:
        kind, *parts = self._origins[place].tolist()
        if kind < 0:
            return self._leaves[parts[0]]
        operator = self._operators[kind]
        return apply(operator.name, *map(self.term, parts[: operator.arity]))

    def equal(self, target: Floats, most: int = _FEW) -> Iterator[Node]:
        """Yield the shortest formulas whose values start with `target`."""
        keys, order = self._by_key(len(target))
        key = _keys(target)
        found = order[keys.searchsorted(key) : keys.searchsorted(key, "right")]
        return map(self.term, np.sort(found)[:most])

    def pairs(self, target: Floats) -> Iterator[Node]:
        """Yield sums, differences, products and remainders, by meeting in the middle."""
        keys, order = self._by_key(len(target))
        if not len(keys):
            return
        short = self._values[:_PARTNERS, : len(target)]
        key, own, everyone = _keys(target), _keys(short), np.arange(len(short))
        with np.errstate(all="ignore"):
            quotients = target / short
        whole = np.flatnonzero((np.isfinite(quotients) & (quotients == np.floor(quotients))).all(1))
        for name, wanted, partners, swapped in [
            ("+", key - own, everyone, False),
            ("-", key + own, everyone, False),
            ("-", own - key, everyone, True),
            ("*", _keys(quotients[whole]), whole, False),
        ]:
            places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            met = keys[places] == wanted
            left, right = order[places[met]], partners[met]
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

    def _by_key(self, length: int) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        if length not in self._sorted:
            keys = _keys(self._values[:, :length])
            order = np.argsort(keys, kind="stable")
            self._sorted[length] = keys[order], order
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


def _arguments(operator: Operator, bits: int, levels: dict[int, Any]) -> Iterator[list[Any]]:
    """Yield, in batches, the places of all arguments whose lengths add up to `bits`."""
    if operator.arity == 1:
        places = levels.get(bits, ())
        yield from ([places[i : i + _BATCH]] for i in range(0, len(places), _BATCH))
        return
    for left_bits, left in levels.items():
        right = levels.get(bits - left_bits)
        if right is not None and not (operator.commutes and 2 * left_bits < bits):
            for start in range(0, len(left) * len(right), _BATCH):
                pairs = np.arange(start, min(start + _BATCH, len(left) * len(right)))
                yield [left[pairs // len(right)], right[pairs % len(right)]]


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
