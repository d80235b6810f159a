"""What the hashing indexes share: keys, growth in segments, hits, and the file."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from typica import storage
from typica.base.files import PathLike

Segment = dict[str, NDArray[Any]]
Found = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]
"""Positions of queries, positions of items, and their similarities."""

Hit = tuple[Any, float]


class Pairs(NamedTuple):
    """Similar pairs, each once, as three arrays of equal length; `first` was added earlier."""

    first: NDArray[Any]
    second: NDArray[Any]
    similarity: NDArray[np.float64]


class HashIndex(ABC):
    """Items lie in segments that at least halve in size, so that single inserts stay cheap."""

    def __init__(self, threshold: float, recall: float, seed: int) -> None:
        if not 0 < threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, not {threshold}.")
        if not 0 < recall < 1:
            raise ValueError(f"recall must lie between 0 and 1, not {recall}.")
        self.threshold, self.recall, self.seed = float(threshold), float(recall), seed
        self._segments: list[Segment] = []
        self._sizes: list[int] = []
        self._keys: list[Any] | None = None

    def __len__(self) -> int:
        return sum(self._sizes)

    def __repr__(self) -> str:
        settings = f"threshold={self.threshold}, recall={self.recall}"
        return f"<{type(self).__name__} of {len(self):,} items, {settings}>"

    @property
    def nbytes(self) -> int:
        """The size of the index's arrays."""
        return sum(array.nbytes for segment in self._segments for array in segment.values())

    def add(self, items: Any, keys: Iterable[Any] | None = None) -> Self:
        """Add many items. Hits name them by their `keys`, by default by their positions."""
        (segment, size), before = self._segment(items), len(self)
        names = range(before, before + size) if keys is None else list(keys)
        if len(names) != size:
            raise ValueError(f"There are {size:,} items and {len(names):,} keys.")
        # Merging comes first: if it fails or is interrupted, the index is still whole.
        kept = len(self._sizes)
        while kept and self._sizes[kept - 1] < 2 * size:
            kept -= 1
            segment = self._merged(self._segments[kept], segment)
            size += self._sizes[kept]
        if keys is not None or self._keys is not None:
            self._keys = list(range(before)) if self._keys is None else self._keys
            self._keys += [name.item() if isinstance(name, np.generic) else name for name in names]
        if size:
            self._segments[kept:], self._sizes[kept:] = [segment], [size]
        return self

    def insert(self, item: Any, key: Any = None) -> Self:
        """Add one item."""
        return self.add([item], None if key is None else [key])

    def save(self, path: PathLike) -> None:
        """Write the index atomically. Keys must be text, numbers or tuples of them."""
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike, *, mmap: bool = True, verify: bool = True) -> Self:
        """Open a saved index, which can be added to; the file is never changed.

        With `mmap`, its arrays stay on disk and are shared between processes. `verify=False` then
        skips the checksums and reads nothing until it is needed; use it on files that you trust.
        """
        return storage.load(path, cls, mmap=mmap, verify=verify)

    @abstractmethod
    def _segment(self, items: Any) -> tuple[Segment, int]: ...

    @abstractmethod
    def _merged(self, older: Segment, newer: Segment) -> Segment: ...

    def _placed(self) -> list[tuple[int, Segment]]:
        return list(zip(np.cumsum([0, *self._sizes]).tolist(), self._segments, strict=False))

    def _named(self, positions: NDArray[np.int64]) -> list[Any]:
        keys = self._keys
        return positions.tolist() if keys is None else [keys[i] for i in positions.tolist()]

    def _hits(self, parts: list[Found], count: int, most: int | None) -> list[list[Hit]]:
        if most is not None and most < 1:
            raise ValueError(f"k must be 1 or more, not {most}.")
        queries, items, similarities = _joined(parts)
        order = np.lexsort((items, -similarities, queries))
        hits = list(zip(self._named(items[order]), similarities[order].tolist(), strict=True))
        edges = np.searchsorted(queries[order], np.arange(count + 1)).tolist()
        return [hits[start:stop][:most] for start, stop in pairwise(edges)]

    def _pairs(self, parts: list[Found]) -> Pairs:
        second, first, similarities = _joined(parts)
        _, order = np.unique(first * len(self) + second, return_index=True)
        first, second = first[order], second[order]
        if self._keys is not None:
            first, second = (np.fromiter(self._named(side), object) for side in (first, second))
        return Pairs(first, second, similarities[order])


def _joined(parts: list[Found]) -> Found:
    nothing = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
    queries, items, similarities = map(np.concatenate, zip(nothing, *parts, strict=True))
    return queries, items, similarities
