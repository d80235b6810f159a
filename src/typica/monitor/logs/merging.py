"""From shapes to templates: a word becomes a value where many others take its place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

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
    twins, neighbors = defaultdict(list), defaultdict(list)
    for tokens in shapes:
        fixed = [token not in (VALUE, OPEN) and not is_telling(token) for token in tokens]
        padded, words = ("", *tokens, ""), sum(fixed)
        for place, token in enumerate(tokens):
            others = words - fixed[place]
            if others >= 2 and _may_vary(token):
                twins[hash(tokens[:place] + tokens[place + 1 :]), place, others].append(tokens)
                neighbors[len(tokens), place, padded[place], padded[place + 2]].append(tokens)
    places = defaultdict(set)
    for (_, place, others), group in twins.items():
        has_value = len(group) > 1 and any(tokens[place] in (VALUE, OPEN) for tokens in group)
        if len(group) >= _AMONG_TWINS or (has_value and others >= 3):
            for tokens in group:
                places[tokens].add(place)
    for (_, place, _, after), group in neighbors.items():
        if len(group) >= _AMONG_NEIGHBORS and len({t[place] for t in group}) >= _AMONG_NEIGHBORS:
            for tokens in group if after not in (VALUE, OPEN) else ():
                places[tokens].add(place)
    changed = {tokens: _with_open(tokens, chosen) for tokens, chosen in places.items()}
    return {before: after for before, after in changed.items() if before != after}
