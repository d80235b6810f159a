"""From shapes to templates: a word becomes a value where many others take its place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, count

import numpy as np

from typica.monitor.logs.reader import TRACED, VALUE, Shape
from typica.monitor.logs.scanning import Array
from typica.monitor.logs.vocabulary import is_telling

Tokens = tuple[str, ...]

OPEN = "<?>"
"""Stands for any value or ordinary word."""

_AMONG_TWINS = 4  # Different words in one place of shapes that are otherwise the same.
_AMONG_NEIGHBORS = 8  # The same, of shapes that only share the words on either side.
_ROUNDS = 3


@dataclass
class Templates:
    tokens: list[Tokens]
    texts: list[str]
    counts: Array

    @classmethod
    def of(cls, shapes: Sequence[Shape], counts: Array) -> tuple["Templates", Array]:
        """Merge the shapes that occur; return the templates, commonest first, and each shape's."""
        present = np.flatnonzero(counts).tolist()
        merged = [shapes[place].tokens for place in present]
        for _ in range(_ROUNDS):
            opened = _opened(dict.fromkeys(merged))
            if not opened:
                break
            merged = [opened.get(tokens, tokens) for tokens in merged]
        # A rare shape joins a template that covers it, as it would in a later check.
        general = cls([t for t in dict.fromkeys(merged) if OPEN in t], [], np.zeros(0))
        members = defaultdict(list)
        for place, tokens in zip(present, merged, strict=True):
            cover = general.match(tokens)
            members[tokens if cover < 0 else general.tokens[cover]].append(place)
        totals = {tokens: int(counts[places].sum()) for tokens, places in members.items()}
        order, ids = sorted(totals, key=lambda t: -totals[t]), np.full(len(counts), -1, np.int32)
        for number, tokens in enumerate(order):
            ids[members[tokens]] = number
        texts = [text_of(Shape(tokens, shapes[members[tokens][0]].between)) for tokens in order]
        return cls(order, texts, np.array([totals[tokens] for tokens in order], np.int64)), ids

    def __getstate__(self) -> dict[str, object]:
        return {"tokens": self.tokens, "texts": self.texts, "counts": self.counts}

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def _index(self) -> tuple[dict[Tokens, int], dict[int, list[tuple[int, ...]]]]:
        masks = defaultdict(set)
        for tokens in self.tokens:
            masks[len(tokens)].add(tuple(i for i, token in enumerate(tokens) if token == OPEN))
        widest_first = {size: sorted(of, key=lambda m: (-len(m), m)) for size, of in masks.items()}
        return {tokens: number for number, tokens in enumerate(self.tokens)}, widest_first

    def match(self, tokens: Tokens) -> int:
        """Return the most general template that covers a shape, or -1."""
        numbers, masks = self._index
        for mask in masks.get(len(tokens), ()):
            if (number := numbers.get(_with_open(tokens, mask), -1)) >= 0:
                return number
        return -1


def text_of(shape: Shape) -> str:
    tokens = [VALUE if token == OPEN else token for token in shape.tokens]
    return "".join(map("".join, zip(shape.between, [*tokens, ""], strict=True))).strip()


@lru_cache(2**16)
def _may_vary(token: str) -> bool:
    return not (is_telling(token) or token.startswith(TRACED)) and (
        token in (VALUE, OPEN) or any(map(str.isalpha, token))
    )


def _with_open(tokens: Tokens, places: Iterable[int]) -> Tokens:
    opened = list(tokens)
    for place in places:
        if _may_vary(tokens[place]):
            opened[place] = OPEN
    return tuple(opened)


def _opened(shapes: Iterable[Tokens]) -> dict[Tokens, Tokens]:
    """Return the shapes that change in one round, with what they become."""
    by_length, changed = defaultdict(list), {}
    for tokens in shapes:
        by_length[len(tokens)].append(tokens)
    for length, alike in by_length.items():
        if length > 2 and len(alike) > 1:
            varying = _varying(alike)
            for row in np.flatnonzero(varying.any(axis=1)).tolist():
                changed[alike[row]] = _with_open(alike[row], np.flatnonzero(varying[row]).tolist())
    return {before: after for before, after in changed.items() if before != after}


def _varying(shapes: list[Tokens]) -> Array:
    """Mark the tokens in whose place many others stand, among shapes of one length."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(shapes)), np.intp)
    ids = ids.reshape(len(shapes), -1)
    sorts = np.array([(t in (VALUE, OPEN), is_telling(t), _may_vary(t)) for t in numbers])
    value, telling, may_vary = sorts.T[:, ids]
    fixed = ~(value | telling)
    others = fixed.sum(axis=1, keepdims=True) - fixed
    free = may_vary & (others >= 2)

    # Sums of random numbers, which wrap around, stand for the sets of tokens that they came from.
    random = np.random.default_rng(0)
    codes = random.integers(2**63, size=len(numbers))[ids]
    places, weights = random.integers(2**63, size=(2, ids.shape[1])) | 1
    terms, padded = codes * weights, np.pad(codes, ((0, 0), (1, 1)))
    twins = np.unique_inverse((terms.sum(axis=1, keepdims=True) - terms + places)[free])[1]
    size, has_value = np.bincount(twins)[twins], np.bincount(twins, value[free])[twins] > 0
    chosen = (size >= _AMONG_TWINS) | ((size > 1) & has_value & (others[free] >= 3))

    sides = padded[:, :-2] * weights[0] + padded[:, 2:] * weights[1] + places
    neighbors = np.unique_inverse(sides[free])[1]
    pairs = np.sort(neighbors * len(numbers) + ids[free])
    variety = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] // len(numbers))[neighbors]
    before_value = np.pad(value[:, 1:], ((0, 0), (0, 1)))[free]
    varying = np.zeros(ids.shape, bool)
    varying[free] = chosen | ((variety >= _AMONG_NEIGHBORS) & ~before_value)
    return varying
