"""Every row against every reference: Gaussian sums and nearest neighbours, in float32.

Rows lie in tiles, dimension by dimension, so that one tile meets four references at a time in
vector registers. Differences are taken before squaring and each row keeps to its own lane, so
nothing is lost to cancellation and a row's result never depends on its batch.
"""

import math

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import aligned, in_threads, kernel
from typica.base.neighbors import Floats32
from typica.calibration.tail import Floats

_LANES = 128
_FAR = 1e15  # Coordinates stop here, so that squared distances fit float32.
_RUN = 64  # References whose terms are added in float32 before they move to float64.
_QUERIES = 256  # They stay in the cache while the tiles pass.
_PAIRS_FOR_A_THREAD = 2_000_000
_ROUNDER = np.float32(1.5 * 2**23)  # Added to a float32, it leaves the integer in the low bits.
_SERIES = tuple(np.float32(math.log(2) ** power / math.factorial(power)) for power in range(7))
_EXACT = {"contract"}


class Tiles:
    """`rows`, measured from `origin` in steps of `unit`."""

    def __init__(self, rows: Floats, origin: Floats, unit: float, n_jobs: int | None = -1) -> None:
        self.count, self.origin, self.unit, self.n_jobs = len(rows), _plain(origin), unit, n_jobs
        self.width = -(-rows.shape[1] // 4) * 4
        flat = aligned(-(-len(rows) // _LANES) * self.width * _LANES)
        self.tiles = flat.reshape(-1, self.width * _LANES)
        _lay_out(_plain(rows), self.origin, 1 / unit, self.tiles)

    def halvings(self, references: Floats, weights: Floats, lifts: Floats | None = None) -> Floats:
        """Return for each row the weighted sum of `2 ** (lift - squared distance in units)`."""
        packed, sums = self._packed(references), np.zeros((len(self.tiles), _LANES))
        factors, raised = np.zeros(len(packed), np.float32), np.zeros(sums.shape, np.float32)
        factors[: len(weights)] = weights
        if lifts is not None:
            raised.ravel()[: self.count] = lifts
        in_threads(
            lambda part: _sums(
                self.tiles[part], packed, factors, raised[part], aligned(6 * _LANES), sums[part]
            ),
            len(self.tiles),
            self.n_jobs,
            self._least(references),
        )
        return sums.ravel()[: self.count]

    def matrix(self, references: Floats) -> Floats:
        """Return `2 ** -(squared distance in units)`: references by rows, with spare columns."""
        packed = self._packed(references)
        matrix = np.empty((len(packed), len(self.tiles) * _LANES))
        _matrix(self.tiles, packed, aligned(4 * _LANES), matrix)
        return matrix[: len(references)]

    def closest(self, references: Floats) -> tuple[Floats, NDArray[np.int32]]:
        """Return each row's squared distance in units to its closest reference, and which it is."""
        references = _plain(references)
        squared, winners = self.results()

        def work(part: slice) -> None:
            find_closest(references, *self.for_kernel(part), squared[part], winners[part])

        in_threads(work, len(self.tiles), self.n_jobs, self._least(references))
        return squared.ravel()[: self.count], winners.ravel()[: self.count]

    def for_kernel(self, part: slice = slice(None)) -> tuple[Floats32, Floats, float, Floats32]:
        """Return what `find_closest` takes after the references, for some of the tiles."""
        return self.tiles[part], self.origin, 1 / self.unit, aligned(6 * _LANES)

    def results(self) -> tuple[Floats, NDArray[np.int32]]:
        """Return the two arrays that `find_closest` fills."""
        return np.empty((len(self.tiles), _LANES)), np.empty((len(self.tiles), _LANES), np.int32)

    def nearest(self, queries: Floats, count: int) -> NDArray[np.int32]:
        """Return for each query the positions of the `count` nearest rows, nearest first."""
        packed = self._packed(queries)
        keys = np.full((len(packed), count), np.iinfo(np.int64).max)

        def work(fours: slice) -> None:
            part = slice(4 * fours.start, 4 * fours.stop)
            _nearest(self.tiles, self.count, packed[part], aligned(4 * _LANES), keys[part])

        in_threads(work, len(packed) // 4, self.n_jobs, 1 + _PAIRS_FOR_A_THREAD // 4 // self.count)
        return keys[: len(queries)].astype(np.int32)

    def _packed(self, references: Floats) -> Floats32:
        packed = np.zeros((-(-len(references) // 4) * 4, self.width), np.float32)
        _pack(_plain(references), self.origin, 1 / self.unit, packed)
        return packed

    def _least(self, references: Floats) -> int:
        return 1 + _PAIRS_FOR_A_THREAD // (_LANES * max(len(references), 1))


def frame_of(rows: Floats) -> tuple[Floats, float]:
    """Return an origin and a unit that bring `rows` well within the reach of float32."""
    sample = rows[:: 1 + len(rows) // 128]
    origin = np.sort(sample, axis=0)[len(sample) // 2]
    reach = np.abs(sample - origin).max(axis=1)
    reach = np.sort(reach[reach > 0])
    return origin, 2.0 ** round(math.log2(reach[len(reach) // 2])) if len(reach) else 1.0


def _plain(values: Floats) -> Floats:
    """One array type for the kernels, so that each compiles once."""
    values = np.ascontiguousarray(values, np.float64)
    return values if values.flags.writeable else values.copy()


@kernel
def _lay_out(rows: Floats, origin: Floats, scale: float, tiles: Floats32) -> None:
    for row in range(len(rows)):
        for c in range(rows.shape[1]):
            value = min(max((rows[row, c] - origin[c]) * scale, -_FAR), _FAR)
            tiles[row // _LANES, c * _LANES + row % _LANES] = value


@kernel
def _pack(rows: Floats, origin: Floats, scale: float, packed: Floats32) -> None:
    for row in range(len(packed)):
        for c in range(rows.shape[1]):
            value = (rows[min(row, len(rows) - 1), c] - origin[c]) * scale
            packed[row, c] = min(max(value, -_FAR), _FAR)


@kernel(fastmath=_EXACT, forceinline=True)
def _added(total: float, x: tuple, y: tuple) -> float:
    d0, d1, d2, d3 = x[0] - y[0], x[1] - y[1], x[2] - y[2], x[3] - y[3]
    return total + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3


@kernel(forceinline=True)
def _four(values: Floats32, row: int, first: int, step: int) -> tuple:
    return (
        values[np.uint64(row), np.uint64(first)],
        values[np.uint64(row), np.uint64(first + step)],
        values[np.uint64(row), np.uint64(first + 2 * step)],
        values[np.uint64(row), np.uint64(first + 3 * step)],
    )


@kernel(fastmath=_EXACT, forceinline=True)
def _measure(tiles: Floats32, tile: int, packed: Floats32, first: int, squared: Floats32) -> None:
    for j in range(4 * _LANES):
        squared[j] = 0
    for block in range(packed.shape[1] // 4):
        c = 4 * block
        r0, r1 = _four(packed, first, c, 1), _four(packed, first + 1, c, 1)
        r2, r3 = _four(packed, first + 2, c, 1), _four(packed, first + 3, c, 1)
        for j in range(_LANES):
            x = _four(tiles, tile, c * _LANES + j, _LANES)
            squared[j] = _added(squared[j], x, r0)
            squared[j + _LANES] = _added(squared[j + _LANES], x, r1)
            squared[j + 2 * _LANES] = _added(squared[j + 2 * _LANES], x, r2)
            squared[j + 3 * _LANES] = _added(squared[j + 3 * _LANES], x, r3)


@kernel(fastmath=_EXACT, forceinline=True)
def _exp2(power: np.float32) -> np.float32:
    """Good to the last bit or two from -100 to 60, and constant beyond; unlike libm, it vectorises."""
    power = power if power > np.float32(-100) else np.float32(-100)
    power = power if power < np.float32(60) else np.float32(60)
    rounded = np.float32(power + _ROUNDER)
    rest = power - (rounded - _ROUNDER)
    value = ((_SERIES[6] * rest + _SERIES[5]) * rest + _SERIES[4]) * rest + _SERIES[3]
    value = ((value * rest + _SERIES[2]) * rest + _SERIES[1]) * rest + _SERIES[0]
    bits = np.float32(value).view(np.int32) + (rounded.view(np.int32) << 23)
    return np.int32(bits).view(np.float32)


@kernel(fastmath=_EXACT)
def _sums(
    tiles: Floats32,
    packed: Floats32,
    weights: Floats32,
    lifts: Floats32,
    scratch: Floats32,
    sums: Floats,
) -> None:
    running, raised = 4 * _LANES, 5 * _LANES
    for tile in range(len(tiles)):
        for j in range(_LANES):
            scratch[raised + j] = lifts[tile, j]
        for first in range(0, len(packed), 4):
            _measure(tiles, tile, packed, first, scratch)
            w0, w1 = weights[first], weights[first + 1]
            w2, w3 = weights[first + 2], weights[first + 3]
            for j in range(_LANES):
                lift = scratch[raised + j]
                scratch[running + j] += (
                    w0 * _exp2(lift - scratch[j])
                    + w1 * _exp2(lift - scratch[j + _LANES])
                    + w2 * _exp2(lift - scratch[j + 2 * _LANES])
                    + w3 * _exp2(lift - scratch[j + 3 * _LANES])
                )
            if (first + 4) % _RUN == 0 or first + 4 == len(packed):
                for j in range(_LANES):
                    sums[tile, j] += scratch[running + j]
                    scratch[running + j] = 0


@kernel(fastmath=_EXACT)
def _matrix(tiles: Floats32, packed: Floats32, scratch: Floats32, matrix: Floats) -> None:
    for tile in range(len(tiles)):
        for first in range(0, len(packed), 4):
            _measure(tiles, tile, packed, first, scratch)
            for i in range(4):
                for j in range(_LANES):
                    place = np.uint64(tile * _LANES + j)
                    matrix[first + i, place] = _exp2(-scratch[np.uint64(i * _LANES + j)])


@kernel(fastmath=_EXACT)
def find_closest(
    references: Floats,
    tiles: Floats32,
    origin: Floats,
    scale: float,
    scratch: Floats32,
    squared: Floats,
    winners: NDArray[np.int32],
) -> None:
    """`Tiles.closest` on one thread, which other kernels can call."""
    packed = np.zeros((-(-len(references) // 4) * 4, tiles.shape[1] // _LANES), np.float32)
    _pack(references, origin, scale, packed)
    # Non-negative floats sort as their bits do.
    bits, least, which = scratch.view(np.int32), 4 * _LANES, 5 * _LANES
    for tile in range(len(tiles)):
        for j in range(_LANES):
            bits[least + j] = np.iinfo(np.int32).max
        for first in range(0, len(packed), 4):
            _measure(tiles, tile, packed, first, scratch)
            for j in range(_LANES):
                best, winner = bits[least + j], bits[which + j]
                for i in range(4):
                    found = bits[i * _LANES + j]
                    winner = np.int32(first + i) if found < best else winner
                    best = min(best, found)
                bits[least + j], bits[which + j] = best, winner
        for j in range(_LANES):
            squared[tile, j], winners[tile, j] = scratch[least + j], bits[which + j]


@kernel(fastmath=_EXACT)
def _nearest(
    tiles: Floats32, count: int, packed: Floats32, scratch: Floats32, keys: NDArray[np.int64]
) -> None:
    bits, last = scratch.view(np.int32), keys.shape[1] - 1
    taken, coarse = np.int32(np.iinfo(np.int32).max), np.int32(-_LANES)
    for start in range(0, len(packed), _QUERIES):
        for tile in range(len(tiles)):
            filled = min(_LANES, count - tile * _LANES)
            for first in range(start, min(start + _QUERIES, len(packed)), 4):
                _measure(tiles, tile, packed, first, scratch)
                for i in range(4):
                    query, lanes = np.uint64(first + i), np.uint64(i * _LANES)
                    for j in range(filled, _LANES):
                        bits[i * _LANES + j] = taken
                    for _ in range(filled):
                        # The lane takes the place of the last bits, so one minimum finds both.
                        least = taken
                        for j in range(_LANES):
                            least = min(least, np.int32(bits[lanes + np.uint64(j)] & coarse | j))
                        if (least & coarse) >= (keys[query, last] >> 32):
                            break
                        lane = least & ~coarse
                        key = (np.int64(bits[i * _LANES + lane]) << 32) | (tile * _LANES + lane)
                        bits[i * _LANES + lane] = taken
                        for place in range(last + 1):
                            held = keys[query, place]
                            keys[query, place], key = min(held, key), max(held, key)
