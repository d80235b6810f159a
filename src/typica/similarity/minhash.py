"""Similar sets and texts, by banded MinHash."""

import math
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import in_threads, kernel
from typica.similarity.index import Found, HashIndex, Hit, Pairs, Segment
from typica.similarity.shingles import Hashes, Starts, hashed_sets

_LANES, _MOST_BANDS = 32, 4096
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_PARTS = ("buckets", "items", "tags", "tokens", "starts")
_PER_BUCKET = 6


class MinHashIndex(HashIndex):
    """Find sets or texts whose Jaccard similarity reaches `threshold`.

    Every hit is verified against the stored set, so none is false and its similarity is exact,
    up to collisions of 32-bit token hashes. An empty item is similar to nothing.

    Parameters
    ----------
    items : iterable, optional
        The first items. Each is a text, or a collection of strings, bytes, numbers or tuples.
    threshold : float, default=0.8
    recall : float, default=0.99
        The chance to find a pair right at the threshold; more similar pairs are found more surely.
    shingle : int, optional
        A text is the set of its runs of this many units: by default 3 words or 5 characters.
    unit : {"word", "char"}
        Case, punctuation and spacing are ignored either way.
    n_hashes : int, default=128
        More hashes give fewer candidates to verify. A low threshold takes as many as it needs.
    keys : iterable, optional
        As in `add`.
    seed : int, default=0
    n_jobs : int, default=-1

    Attributes
    ----------
    bands, rows : int
        Items are candidates when all `rows` hashes of any one band agree.

    Examples
    --------
    >>> index = MinHashIndex([{1, 2, 3, 4}, {7, 8}], threshold=0.5, keys=["a", "b"])
    >>> index.query({1, 2, 3})
    [('a', 0.75)]
    """

    def __init__(
        self,
        items: Iterable[Any] = (),
        *,
        threshold: float = 0.8,
        recall: float = 0.99,
        shingle: int | None = None,
        unit: str = "word",
        n_hashes: int = 128,
        keys: Iterable[Any] | None = None,
        seed: int = 0,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(threshold, recall, seed)
        if unit not in ("word", "char") or (shingle is not None and shingle < 1):
            raise ValueError(
                f"unit is 'word' or 'char' and shingle is 1 or more; got {unit!r}, {shingle}."
            )
        self.unit, self.shingle = unit, shingle or (3 if unit == "word" else 5)
        self.n_jobs = n_jobs
        self.bands, self.rows = _banding(self.threshold, self.recall, n_hashes)
        count = -(-self.bands * self.rows // _LANES) * _LANES
        self._mixers = (
            np.random.default_rng(seed).integers(2**32, size=(2, count), dtype=np.uint32) | 1
        )
        self.add(items, keys)

    def query(self, item: Any, k: int | None = None) -> list[Hit]:
        """Return (key, similarity) of the items that reach the threshold: all, or the best `k`."""
        return self.query_many([item], k)[0]

    def query_many(self, items: Iterable[Any], k: int | None = None) -> list[list[Hit]]:
        """Do as `query` for each of `items`."""
        tokens, starts = self._sets(items)
        return self._hits(self._search(tokens, starts, None), len(starts) - 1, k)

    def pairs(self) -> Pairs:
        """Return all pairs of stored items that reach the threshold."""
        parts = []
        for first, segment in self._placed():
            found = self._search(segment["tokens"], segment["starts"], first)
            parts += [(queries + first, items, values) for queries, items, values in found]
        return self._pairs(parts)

    def _sets(self, items: Iterable[Any]) -> tuple[Hashes, Starts]:
        if isinstance(items, str):
            raise TypeError("This takes many items. For one text, use insert or query.")
        if hasattr(items, "columns") or isinstance(items, Mapping):  # These iterate over names.
            raise TypeError(
                f"Give the items themselves, not a {type(items).__name__}: one column or the "
                "values, with their names as keys=."
            )
        if hasattr(items, "tocsr"):  # A sparse row is the set of its non-zero columns.
            rows = items.tocsr() != 0
            items = np.split(rows.indices, rows.indptr[1:-1])[: rows.shape[0]]
        return hashed_sets(list(items), self.shingle, self.unit == "word")

    def _band_keys(self, tokens: Hashes, starts: Starts) -> Hashes:
        keys = np.empty((len(starts) - 1, self.bands), np.uint32)

        def work(part: slice) -> None:
            _sign(tokens, starts[part.start :], self._mixers, self.rows, keys[part])

        in_threads(work, len(keys), self.n_jobs, least=4096)
        return keys

    def _segment(self, items: Any) -> tuple[Segment, int]:
        tokens, starts = self._sets(items)
        return self._filed(tokens, starts), len(starts) - 1

    def _merged(self, older: Segment, newer: Segment) -> Segment:
        starts = np.concatenate([older["starts"][:-1], newer["starts"] + len(older["tokens"])])
        return self._filed(np.concatenate([older["tokens"], newer["tokens"]]), starts)

    def _filed(self, tokens: Hashes, starts: Starts) -> Segment:
        if len(starts) * self.bands >= 2**32:
            raise ValueError(f"An index of {self.bands} bands holds {2**32 // self.bands:,} items.")
        table = _file(self._band_keys(tokens, starts), starts)
        return dict(zip(_PARTS, (*table, tokens, starts), strict=True))

    def _search(self, tokens: Hashes, starts: Starts, own: int | None) -> list[Found]:
        """Search for sets; for stored ones, of which the first is `own`, only among earlier items."""
        keys = self._band_keys(tokens, starts)

        def work(part: slice) -> list[Found]:
            found = []
            for first, segment in self._placed():
                if own is None or first <= own:
                    stored = (segment[name] for name in _PARTS)
                    queries, items, values = _verified(
                        keys[part],
                        part.start,
                        tokens,
                        starts,
                        *stored,
                        self.threshold,
                        first == own,
                    )
                    found.append((queries, items + first, values))
            return found

        return list(chain.from_iterable(in_threads(work, len(keys), self.n_jobs, least=4096)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        fitting = self._mixers.ndim == 2 and len(self._mixers) == 2 and self.rows > 0
        fitting = fitting and self.bands * self.rows <= self._mixers.shape[1] // _LANES * _LANES
        for size, segment in zip(self._sizes, self._segments, strict=True):
            starts = segment["starts"]
            fitting = fitting and len(starts) == size + 1 and starts[-1] == len(segment["tokens"])
            fitting = fitting and len(segment["buckets"]) > 1
            fitting = fitting and len(segment["items"]) == len(segment["tags"])
            fitting = fitting and bool((np.diff(starts, prepend=0) >= 0).all())
        if not fitting:
            raise ValueError("the index does not match its sets")


def _banding(threshold: float, recall: float, budget: int) -> tuple[int, int]:
    """Return the longest bands that reach `recall` within `budget` hashes, and their number.

    >>> _banding(0.8, 0.99, 128)
    (16, 6)
    """

    def bands(rows: int) -> int:
        hit = max(threshold**rows, 1e-300)
        return math.ceil(math.log1p(-recall) / math.log1p(-hit)) if hit < 1 else 1

    rows = 1
    while rows < budget and bands(rows + 1) * (rows + 1) <= budget:
        rows += 1
    if bands(rows) > _MOST_BANDS:
        raise ValueError(f"threshold={threshold} is too low for hashing at recall={recall}.")
    return bands(rows), rows


@kernel
def _sign(tokens: Hashes, starts: Starts, mixers: Hashes, rows: int, keys: Hashes) -> None:
    count = mixers.shape[1] // _LANES * _LANES
    least, scale, shift = np.empty(count, np.uint32), mixers[0].copy(), mixers[1].copy()
    for i in range(len(keys)):
        least[:] = 2**32 - 1
        start, last = starts[i], starts[i + 1] - 1
        for place in range(start, last + 1, 4):  # Four at a time spares loads and stores.
            a, b = tokens[place], tokens[min(place + 1, last)]
            c, d = tokens[min(place + 2, last)], tokens[min(place + 3, last)]
            for k in range(count):
                ab = min(np.uint32(a * scale[k] + shift[k]), np.uint32(b * scale[k] + shift[k]))
                cd = min(np.uint32(c * scale[k] + shift[k]), np.uint32(d * scale[k] + shift[k]))
                least[k] = min(least[k], min(ab, cd))
        for band in range(keys.shape[1]):
            key = np.uint64(band)
            for k in range(band * rows, (band + 1) * rows):
                key = (key ^ (key >> _HALF) ^ np.uint64(least[np.uint64(k)])) * _MIXER
            keys[i, band] = key >> _HALF


@kernel(forceinline=True)
def _bucket(key: np.uint32, count: int) -> np.uint64:
    return (np.uint64(key) * np.uint64(count)) >> _HALF


@kernel
def _file(keys: Hashes, starts: Starts) -> tuple[Hashes, Hashes, NDArray[np.uint8]]:
    """Return where each bucket starts, the items in it in order, and a byte of each one's key."""
    count = keys.size // _PER_BUCKET + 1
    buckets = np.zeros(count + 1, np.uint32)
    for i in range(len(keys)):
        for band in range(keys.shape[1] if starts[i + 1] > starts[i] else 0):
            buckets[_bucket(keys[i, band], count)] += 1
    for bucket in range(count):
        buckets[bucket + 1] += buckets[bucket]
    items, tags = np.empty(buckets[count], np.uint32), np.empty(buckets[count], np.uint8)
    for i in range(len(keys) - 1, -1, -1):
        for band in range(keys.shape[1] if starts[i + 1] > starts[i] else 0):
            place = _bucket(keys[i, band], count)
            buckets[place] -= 1
            items[buckets[place]], tags[buckets[place]] = i, np.uint8(keys[i, band])
    return buckets, items, tags


@kernel
def _verified(
    keys: Hashes,
    first: int,
    tokens: Hashes,
    starts: Starts,
    buckets: Hashes,
    filed: Hashes,
    tags: NDArray[np.uint8],
    stored: Hashes,
    stored_starts: Starts,
    threshold: float,
    earlier_only: bool,
) -> Found:
    queries, items, values = [0][:0], [0][:0], [0.0][:0]
    members = np.zeros(0, np.uint32)
    # A direct-mapped note of the items already tried; a lost note only costs a repeat.
    tried, stored_count = np.full(1024, -1, np.int64), len(stored_starts) - 1
    candidates = np.empty(64, np.int64)
    for row in range(len(keys)):
        query, count = first + row, 0
        size = starts[query + 1] - starts[query]
        for band in range(keys.shape[1] if size else 0):
            bucket, tag = (
                np.int64(_bucket(keys[row, band], len(buckets) - 1)),
                np.uint8(keys[row, band]),
            )
            stop = min(buckets[bucket + 1], len(filed))
            for place in range(np.int64(buckets[bucket]), np.int64(stop)):
                if tags[place] != tag:
                    continue
                item = np.int64(filed[place])
                if item >= (query if earlier_only else stored_count):
                    break
                if tried[item & 1023] != (row << 32) | item:
                    tried[item & 1023] = (row << 32) | item
                    if count == len(candidates):
                        candidates = np.concatenate((candidates, candidates))
                    candidates[count] = item
                    count += 1
        if not count:
            continue
        slots = 64
        while slots < 8 * size:
            slots *= 2
        if slots > len(members):
            members = np.zeros(slots, np.uint32)
        members[:slots] = 0
        mask = np.uint64(slots - 1)
        for place in range(starts[query], starts[query + 1]):
            slot = np.uint64(tokens[place]) & mask
            while members[slot]:
                slot = (slot + np.uint64(1)) & mask
            members[slot] = tokens[place]
        if count > 1:
            candidates[:count].sort()
        for i in range(count):
            item = candidates[i]
            other = stored_starts[item + 1] - stored_starts[item]
            if (i and item == candidates[i - 1]) or min(size, other) / max(size, other) < threshold:
                continue
            spare, missed = other - int(threshold * (size + other) / (1 + threshold)) + 1, 0
            for place in range(np.uint64(stored_starts[item]), np.uint64(stored_starts[item + 1])):
                slot = np.uint64(stored[place]) & mask
                while (members[slot] != 0) & (members[slot] != stored[place]):
                    slot = (slot + np.uint64(1)) & mask
                missed += members[slot] == 0
                if missed > spare:
                    break
            similarity = (other - missed) / (size + missed)
            if missed <= spare and similarity >= threshold:
                queries.append(query)
                items.append(item)
                values.append(similarity)
    return np.array(queries), np.array(items), np.array(values)
