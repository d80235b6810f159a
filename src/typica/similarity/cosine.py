"""Similar vectors, by the signs of random projections."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.bits import count_ones, trailing_zeros
from typica.base.kernel import aligned, in_threads, kernel
from typica.base.neighbors import Floats32
from typica.similarity.index import Found, HashIndex, Hit, Pairs, Segment

Codes = NDArray[np.uint64]
Radii = NDArray[np.int64]

_WORDS = 4  # Codes come in groups of 256 bits.
_CHUNK, _TILE, _TOGETHER = 64, 4, 16
_LEVELS = 512
_ROUNDING = 1e-6  # Of a float32 cosine.
_BANDED_FROM = 20_000


class CosineIndex(HashIndex):
    """Find the vectors nearest by cosine, or all whose cosine reaches `threshold`.

    Two vectors disagree on each bit of their codes with a chance in proportion to their angle.
    So `recall` sets how many bits may differ, and all vectors within that are verified exactly.
    A zero vector has cosine 0 with everything.

    Parameters
    ----------
    vectors : array of shape (n_items, n_features), optional
    threshold : float, default=0.9
        For `pairs`, and for `query` without `k`.
    recall : float, default=0.95
        The least chance that each true hit is found.
    n_bits : int, optional
        A multiple of 256; by default 256, or 512 above 128 features. More bits leave fewer vectors
        to verify.
    keys : iterable, optional
        As in `add`.
    seed : int, default=0
    n_jobs : int, default=-1

    Examples
    --------
    >>> CosineIndex([[1, 0], [0, 1], [-1, 0]]).query([2, 0], k=2)
    [(0, 1.0), (1, 0.0)]
    """

    def __init__(
        self,
        vectors: ArrayLike | None = None,
        *,
        threshold: float = 0.9,
        recall: float = 0.95,
        n_bits: int | None = None,
        keys: Iterable[Any] | None = None,
        seed: int = 0,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(threshold, recall, seed)
        if n_bits is not None and (n_bits % 256 or not 0 < n_bits <= 8192):
            raise ValueError(f"n_bits must be a multiple of 256 up to 8192, not {n_bits}.")
        self.n_bits, self.n_jobs = n_bits, n_jobs
        self._planes: Floats32 | None = None
        if vectors is not None:
            self.add(vectors, keys)

    def query(self, vector: ArrayLike, k: int | None = None) -> list[Hit]:
        """Return (key, cosine) of the `k` nearest items or, without `k`, of all at the threshold."""
        return self.query_many([vector], k)[0]

    def query_many(self, vectors: Any, k: int | None = None) -> list[list[Hit]]:
        """Do as `query` for each row of `vectors`."""
        if not len(self) or (k is not None and k < 1):
            return self._hits([], len(vectors), k)
        queries, count = self._segment(vectors)
        floor = self.threshold - _ROUNDING if k is None else -2.0
        return self._hits(self._search(queries, min(k or 0, len(self)), floor, None), count, k)

    def pairs(self) -> Pairs:
        """Return all pairs of stored items whose cosine reaches the threshold."""
        parts = self._banded_pairs() if len(self) >= _BANDED_FROM else None
        if parts is None:
            parts = []
            for first, segment in self._placed():
                found = self._search(segment, 0, self.threshold - _ROUNDING, first)
                parts += [(queries + first, items, values) for queries, items, values in found]
        return self._pairs(parts)

    def _segment(self, items: Any) -> tuple[Segment, int]:
        if hasattr(items, "tocsr"):
            raise TypeError("CosineIndex takes dense vectors. Reduce sparse rows first, as by SVD.")
        vectors = np.asarray(items)
        width = None if self._planes is None else len(self._planes)
        if vectors.ndim != 2 or not vectors.shape[1] or width not in (None, vectors.shape[1]):
            raise ValueError(f"Expected shape (n, {width or 'n_features'}), got {vectors.shape}.")
        units: Floats32 = np.empty(vectors.shape, np.float32)
        exact = np.float32 if vectors.dtype == np.float32 else np.float64
        if (bad := _normalise(np.ascontiguousarray(vectors, exact), units)) >= 0:
            raise ValueError(f"Vector {bad} holds NaN, infinity or a number too large to square.")
        if self._planes is None:
            self.n_bits = self.n_bits or (256 if vectors.shape[1] <= 128 else 512)
            self._planes = _planes(vectors.shape[1], self.n_bits, np.random.default_rng(self.seed))
        return {"units": units, "codes": _in_chunks(_signs(units, self._planes))}, len(units)

    def _merged(self, older: Segment, newer: Segment) -> Segment:
        codes = _in_chunks(np.vstack([_by_item(older), _by_item(newer)]))
        return {"units": np.vstack([older["units"], newer["units"]]), "codes": codes}

    def _search(self, queries: Segment, k: int, floor: float, own: int | None) -> list[Found]:
        """Search for vectors; for stored ones, of which the first is `own`, among earlier items."""
        units, codes = queries["units"], _by_item(queries)
        radii = _radii(64 * codes.shape[1], self.recall)

        def work(part: slice) -> list[Found]:
            found = []
            for first, segment in self._placed():
                if own is None or first <= own:
                    stored = segment["units"], segment["codes"]
                    offset = part.start if first == own else -1
                    rows, items, values = _scan(
                        units[part], codes[part], *stored, radii, k, floor, offset
                    )
                    found.append((rows + part.start, items + first, values))
            return found

        return [found for part in in_threads(work, len(units), self.n_jobs, 64) for found in part]

    def _banded_pairs(self) -> list[Found] | None:
        """Compare only vectors that share a short code; `None` where a full scan is cheaper."""
        units, codes = (
            np.vstack(parts) if len(parts) > 1 else parts[0]
            for parts in zip(*((s["units"], _by_item(s)) for s in self._segments), strict=True)
        )
        count, recall = len(units), math.sqrt(self.recall)
        random = np.random.default_rng(self.seed + 1)
        left, right = random.integers(count, size=(2, 5000))
        sampled = np.clip(np.einsum("ij,ij->i", units[left], units[right]), -1, 1)
        agreeing = 1 - np.arccos(sampled.astype(float)) / np.pi
        wanted = 1 - math.acos(self.threshold) / math.pi

        def bands(bits: int) -> int:
            return math.ceil(math.log1p(-recall) / math.log(1 - wanted**bits + 1e-300))

        def cost(bits: int) -> float:  # For each vector, in scanned codes.
            shared = count / 2 * np.mean(agreeing**bits)
            return bands(bits) * (200 + units.shape[1] * 3 + 10 * shared)

        bits = min(range(4, 33), key=cost)
        if cost(bits) > count / 2:
            return None
        floor, parts = self.threshold - _ROUNDING, []
        radius = _radii(64 * codes.shape[1], recall)[int((floor + 1) / 2 * _LEVELS)]
        for band in range(bands(bits)):
            if band % 2 == 0:
                planes = [_planes(units.shape[1], 32, random) for _ in range(2)]
                keys = _signs(units, np.hstack(planes)).view(np.uint32) >> (32 - bits)
            table = np.sort(
                keys[:, band % 2].astype(np.uint64) << 32 | np.arange(count, dtype=np.uint64)
            )
            order = table.astype(np.uint32)
            parts.append(_within_buckets(table >> 32, order, codes[order], units, radius, floor))
            if band % 8 == 7:  # A close pair turns up in most bands.
                later, earlier, values = map(np.concatenate, zip(*parts, strict=True))
                once = np.unique(earlier * count + later, return_index=True)[1]
                parts = [(later[once], earlier[once], values[once])]
        return parts

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for size, segment in zip(self._sizes, self._segments, strict=True):
            width, bits = state["_planes"].shape
            shapes = (size, width), (-(-size // _CHUNK), bits // 256 * _WORDS, _CHUNK)
            if bits % 256 or (segment["units"].shape, segment["codes"].shape) != shapes:
                raise ValueError("the index does not match its vectors")


def _planes(width: int, count: int, random: np.random.Generator) -> Floats32:
    # Orthogonal planes estimate an angle with less noise than independent ones.
    size = min(width, count)
    blocks = [np.linalg.qr(random.normal(size=(width, size)))[0] for _ in range(-(-count // size))]
    return np.hstack(blocks)[:, :count].astype(np.float32)


def _signs(units: Floats32, planes: Floats32) -> Codes:
    packed = np.empty((len(units), planes.shape[1] // 8), np.uint8)
    for start in range(0, len(units), 512):
        packed[start : start + 512] = np.packbits(units[start : start + 512] @ planes > 0, axis=1)
    return packed.view(np.uint64)


def _in_chunks(codes: Codes) -> Codes:
    """Lay codes out word by word within chunks, so that a chunk is compared in vector registers."""
    padded = np.zeros((-(-len(codes) // _CHUNK) * _CHUNK, codes.shape[1]), np.uint64)
    padded[: len(codes)] = codes
    chunks = aligned(padded.size, np.uint64).reshape(-1, codes.shape[1], _CHUNK)
    chunks[:] = padded.reshape(-1, _CHUNK, codes.shape[1]).transpose(0, 2, 1)
    return chunks


def _by_item(segment: Segment) -> Codes:
    codes = segment["codes"]
    rows = codes.transpose(0, 2, 1).reshape(-1, codes.shape[1])[: len(segment["units"])]
    return np.ascontiguousarray(rows)


@cache
def _radii(bits: int, recall: float) -> Radii:
    """For cosines in steps from -1 to 1: the differing bits that cover `recall` of such pairs."""
    chance = np.clip(np.arccos(np.linspace(-1, 1, _LEVELS + 1)) / np.pi, 1e-3, 1 - 1e-12)[:, None]
    counts = np.arange(bits + 1)
    ways = np.cumsum(np.log(np.concatenate([[1], (bits - counts[:-1]) / counts[1:]])))
    mass = np.exp(ways + counts * np.log(chance) + (bits - counts) * np.log1p(-chance))
    return np.minimum((np.cumsum(mass, axis=1) < recall).sum(axis=1), bits).astype(np.int64)


@kernel(fastmath={"contract", "reassoc"})
def _normalise(vectors: NDArray[Any], units: Floats32) -> int:
    for i in range(len(vectors)):
        squared = 0.0
        for c in range(vectors.shape[1]):
            squared += np.float64(vectors[i, c]) ** 2
        if not np.isfinite(squared):
            return i
        scale = 1 / np.sqrt(squared) if squared else 0.0
        for c in range(vectors.shape[1]):
            units[i, c] = vectors[i, c] * scale
    return -1


@kernel(fastmath={"contract", "reassoc"}, forceinline=True)
def _cosine(left: Floats32, i: int, right: Floats32, j: int) -> float:
    total = np.float32(0)
    for c in range(left.shape[1]):
        total += left[i, c] * right[j, c]
    return min(max(float(total), -1.0), 1.0)


@kernel
def _differences(
    codes: Codes, stored: Codes, chunks: int, apart: NDArray[np.uint16], least: NDArray[np.uint16]
) -> None:
    """Count the differing bits for a few queries at once, so that codes are fetched only once."""
    counts = np.zeros(_CHUNK, np.uint64)
    for tile in range(0, chunks, _TILE):
        for row in range(len(codes)):
            for chunk in range(np.uint64(tile), np.uint64(min(tile + _TILE, chunks))):
                for group in range(codes.shape[1] // _WORDS):
                    w = np.uint64(group * _WORDS)
                    x, y, z = w + np.uint64(1), w + np.uint64(2), w + np.uint64(3)
                    a, b, c, d = codes[row, w], codes[row, x], codes[row, y], codes[row, z]
                    carried = ~np.uint64(0) if group else np.uint64(0)
                    for j in range(_CHUNK):
                        count = count_ones(stored[chunk, w, j] ^ a)
                        count += count_ones(stored[chunk, x, j] ^ b)
                        count += count_ones(stored[chunk, y, j] ^ c)
                        count += count_ones(stored[chunk, z, j] ^ d)
                        counts[j] = (counts[j] & carried) + np.uint64(count)
                lowest = np.uint64(65535)
                for j in range(_CHUNK):
                    apart[row, chunk, j], lowest = counts[j], min(lowest, counts[j])
                least[row, chunk] = lowest


@kernel
def _scan(
    units: Floats32,
    codes: Codes,
    stored_units: Floats32,
    stored: Codes,
    radii: Radii,
    k: int,
    floor: float,
    offset: int,
) -> Found:
    """Find the best `k`, or for 0 all above `floor`; with an `offset`, only items before the query."""
    rows, items, values = [0][:0], [0][:0], [0.0][:0]
    together, bits = min(_TOGETHER, len(units)), 64 * codes.shape[1]
    apart = np.empty((together, len(stored), _CHUNK), np.uint16)
    least = np.empty((together, len(stored)), np.uint16)
    best, best_items, tally = np.empty(k), np.empty(k, np.int64), np.empty(bits + 1, np.int64)
    close = np.empty(len(stored) * _CHUNK + 1, np.int64)
    for row in range(len(units)):
        slot, end = row % together, len(stored_units) if offset < 0 else offset + row
        if slot == 0:
            chunks = len(stored) if offset < 0 else min((end + together) // _CHUNK + 1, len(stored))
            _differences(codes[row : row + together], stored, chunks, apart, least)
        chunks = -(-end // _CHUNK)
        done, radius = -1, radii[int((max(floor, -1.0) + 1) / 2 * _LEVELS)]
        if k:  # First the closest few codes; their cosines then say how far to look.
            tally[:], best[:], radius, total = 0, -2.0, -1, 0
            for chunk in range(chunks):
                tally[least[slot, chunk]] += 1
            while radius < bits and total < 3 * k:
                radius += 1
                total += tally[radius]
        while radius > done:
            count = np.uint64(0)
            for chunk in range(chunks):
                if least[slot, chunk] <= radius:
                    marks, above = np.uint64(0), np.uint16(done + 1)
                    for j in range(_CHUNK):
                        within = np.uint16(apart[slot, np.uint64(chunk), j] - above) < np.uint16(
                            radius - done
                        )
                        marks |= np.uint64(within) << np.uint64(j)
                    while marks:
                        close[count] = chunk * _CHUNK + trailing_zeros(marks)
                        count += np.uint64(close[count] < end)
                        marks &= marks - np.uint64(1)
            for item in close[:count]:
                cosine = _cosine(units, row, stored_units, item)
                if k and cosine > best[k - 1]:
                    place = k - 1
                    while place and best[place - 1] < cosine:
                        best[place], best_items[place] = best[place - 1], best_items[place - 1]
                        place -= 1
                    best[place], best_items[place] = cosine, item
                elif not k and cosine >= floor:
                    rows.append(row)
                    items.append(item)
                    values.append(cosine)
            done = radius
            if k:
                radius = radii[int((max(best[k - 1], -1.0) + 1) / 2 * _LEVELS)]
        for place in range(k):
            if best[place] > -2:
                rows.append(row)
                items.append(best_items[place])
                values.append(best[place])
    return np.array(rows), np.array(items), np.array(values)


@kernel
def _within_buckets(
    keys: Codes, order: NDArray[np.uint32], codes: Codes, units: Floats32, radius: int, floor: float
) -> Found:
    later, earlier, values = [np.int64(0)][:0], [np.int64(0)][:0], [0.0][:0]
    start = 0
    for i in range(len(keys)):
        start = start if keys[i] == keys[start] else i
        for j in range(start, i):
            apart = 0
            for word in range(codes.shape[1]):
                apart += count_ones(codes[i, word] ^ codes[j, word])
            if apart <= radius:
                cosine = _cosine(units, order[i], units, order[j])
                if cosine >= floor:
                    later.append(np.int64(order[i]))
                    earlier.append(np.int64(order[j]))
                    values.append(cosine)
    return np.array(later), np.array(earlier), np.array(values)
