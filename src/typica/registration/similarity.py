"""Measures of match, and the force on each cell that would raise them.

A measure gives its value and its *pulls*: the derivatives by each voxel of the two images.
The pulls are scaled to grow alike with misalignment, so that one step size serves all measures.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from typica.base.kernel import kernel
from typica.registration.sampling import Floats, as_volumes
from typica.registration.smoothing import smooth

Measure = Callable[[Floats, Floats, Floats], tuple[float, Floats]]

_WINDOW = 2.0  # The sigma of local correlation, in cells.
_FLAT = 1e-4  # A local variance that is mere noise, for values from 0 to 1.
_BINS = 32
_CURVATURE = 0.3  # About that of local correlation on an edge, for each voxel of misalignment.


def match_and_force(
    measure: Measure, pictures: list[Floats], weights: Floats
) -> tuple[float, Floats]:
    """Return the match, and its gradient by a move of the second image against the first."""
    value, pulls = measure(pictures[0], pictures[1], weights)
    force = np.empty((weights.ndim - 1, *weights.shape[1:]), np.float32)
    first, second = (as_volumes(picture)[0] for picture in pictures)
    _force(first, second, as_volumes(pulls), as_volumes(force))
    return value, force


def local_correlation(first: Floats, second: Floats, weights: Floats) -> tuple[float, Floats]:
    """The squared correlation in a Gaussian window (Avants et al., 2008)."""
    moments = _local_fits(first, second, weights, _WINDOW)
    one, other, counted = (as_volumes(stack)[0] for stack in (first, second, weights))
    value = float(np.vdot(moments[5], weights)) / (float(weights.sum()) + 1e-9)
    pulls = np.empty((2, *first.shape[1:]), np.float32)
    _linear_pulls(one, other, as_volumes(moments), counted, as_volumes(pulls))
    return value, pulls


def contrast_agreement(first: Floats, second: Floats, weights: Floats) -> float:
    """From 0, where bright is dark as often as not, to 1, where contrast runs one way throughout."""
    fits = _local_fits(first, second, weights, 1.0)
    strength = fits[5] ** 2 * weights[0]
    return abs(float(np.vdot(np.sign(fits[2]), strength))) / (float(strength.sum()) + 1e-9)


def _local_fits(first: Floats, second: Floats, weights: Floats, window: float) -> Floats:
    moments = np.empty((6, *weights.shape[1:]), np.float32)
    _cell_moments(*(as_volumes(one)[0] for one in (first, second, weights)), as_volumes(moments))
    moments = smooth(moments, window)
    _regress(*moments.reshape(6, -1))
    return moments


def squared_difference(first: Floats, second: Floats, weights: Floats) -> tuple[float, Floats]:
    difference = first - second
    pull = difference * _on_voxels(weights)
    value = -float(np.vdot(pull, difference)) / (float(weights.sum()) * 2 ** (pull.ndim - 1) + 1e-9)
    pull *= 2 * _CURVATURE / (_edge_strength(first) + _edge_strength(second))
    return value, np.concatenate([-pull, pull])


def mutual_information(first: Floats, second: Floats, weights: Floats) -> tuple[float, Floats]:
    """Mutual information, in nats, of a smoothed joint histogram."""
    counted = _on_voxels(weights).ravel()
    counts = _joint_histogram(first.ravel(), second.ravel(), counted)
    counts = (counts / (counts.sum() + 1e-9)).astype(np.float32)
    joint = smooth(counts[None], 0.7)[0] + np.float32(1e-7)
    gain = np.log(joint / joint.sum(axis=0) / joint.sum(axis=1, keepdims=True))
    slopes = np.array(np.gradient(smooth(gain[None], 0.7)[0], 1 / (_BINS - 1)), np.float32)
    fisher = (counts * slopes**2).sum(axis=(1, 2))
    curvature = fisher @ [_edge_strength(first), _edge_strength(second)] + 1e-9
    pulls = _looked_up(
        first.ravel(), second.ravel(), counted, slopes * np.float32(_CURVATURE / curvature)
    )
    return float((joint * gain).sum()), pulls.reshape(2, *first.shape[1:])


MEASURES: dict[str, Measure] = {
    "correlation": local_correlation,
    "difference": squared_difference,
    "information": mutual_information,
}


def _on_voxels(cells: Floats) -> Floats:
    for axis in range(cells.ndim - 1, 0, -1):
        cells = cells.repeat(2, axis=axis)
    return cells


def _edge_strength(picture: Floats) -> float:
    """The squared gradient, averaged over edges rather than over the empty background."""
    inner: tuple[Any, ...] = (0, *[slice(None, -1, 2)] * (picture.ndim - 1))
    squares = np.zeros_like(picture[inner])
    for axis in range(1, picture.ndim):
        shifted = (*inner[:axis], slice(1, None, 2), *inner[axis + 1 :])
        squares += (picture[shifted] - picture[inner]) ** 2
    return float(squares.sum() / (np.sqrt(squares).sum() + 1e-9)) ** 2 + 1e-9


@kernel(fastmath={"contract"})
def _cell_moments(first: Floats, second: Floats, weights: Floats, moments: Floats) -> None:
    depth, height, width = weights.shape
    layers = len(first) // depth
    sums = np.empty((5, 2 * width), np.float32)
    mean = np.float32(1 / (4 * layers))
    for z in range(depth):
        for y in range(height):
            sums[:] = 0
            for layer in range(layers * z, layers * (z + 1)):
                for row in range(2 * y, 2 * y + 2):
                    for x in range(2 * width):
                        one, other = first[layer, row, x], second[layer, row, x]
                        sums[0, x] += one
                        sums[1, x] += other
                        sums[2, x] += one * one
                        sums[3, x] += other * other
                        sums[4, x] += one * other
            for k in range(5):
                for x in range(width):
                    total = sums[k, 2 * x] + sums[k, 2 * x + 1]
                    moments[k, z, y, x] = mean * weights[z, y, x] * total
            for x in range(width):
                moments[5, z, y, x] = weights[z, y, x]


@kernel(fastmath={"contract"})
def _regress(
    one: Floats, other: Floats, one_2: Floats, other_2: Floats, cross: Floats, mass: Floats
) -> None:
    """Turn moments, in place, into means, slopes, the pulls' scale and the squared correlation."""
    flat, zero = np.float32(_FLAT), np.float32(0)
    for i in range(len(mass)):
        scale = np.float32(1) / (mass[i] + np.float32(1e-12))
        mean_one, mean_other = one[i] * scale, other[i] * scale
        spread_one = max(one_2[i] * scale - mean_one * mean_one, zero) + flat
        spread_other = max(other_2[i] * scale - mean_other * mean_other, zero) + flat
        covariance = cross[i] * scale - mean_one * mean_other
        one[i], other[i] = mean_one, mean_other
        one_2[i], other_2[i] = covariance / spread_one, covariance / spread_other
        cross[i] = one_2[i] / spread_other
        mass[i] = covariance * cross[i]


@kernel(fastmath={"contract"})
def _linear_pulls(
    first: Floats, second: Floats, fit: Floats, weights: Floats, pulls: Floats
) -> None:
    depth, height, width = weights.shape
    layers = len(first) // depth
    wide = np.empty((6, 2 * width), np.float32)
    for z in range(depth):
        for y in range(height):
            for k in range(6):
                narrow = fit[k, z, y] if k < 5 else weights[z, y]
                for x in range(width):
                    wide[k, 2 * x] = wide[k, 2 * x + 1] = narrow[x]
            for layer in range(layers * z, layers * (z + 1)):
                for row in range(2 * y, 2 * y + 2):
                    for x in range(2 * width):
                        one = first[layer, row, x] - wide[0, x]
                        other = second[layer, row, x] - wide[1, x]
                        scale = wide[4, x] * wide[5, x]
                        pulls[0, layer, row, x] = scale * (other - wide[2, x] * one)
                        pulls[1, layer, row, x] = scale * (one - wide[3, x] * other)


@kernel(fastmath={"contract"})
def _force(first: Floats, second: Floats, pulls: Floats, force: Floats) -> None:
    ndim, depth, height, width = force.shape
    layers = len(first) // depth
    sums = np.empty((3, 2 * width), np.float32)
    mean = np.float32(0.5 / (4 * layers))
    for z in range(depth):
        for y in range(height):
            sums[:] = 0
            for k in range(layers * z, layers * (z + 1)):
                front, back = max(k - 1, 0), min(k + 1, len(first) - 1)
                for j in range(2 * y, 2 * y + 2):
                    up, down = max(j - 1, 0), min(j + 1, 2 * height - 1)
                    one, other = pulls[0, k, j], pulls[1, k, j]
                    for x in range(2 * width if ndim == 3 else 0):
                        sums[0, x] += other[x] * (second[back, j, x] - second[front, j, x])
                        sums[0, x] -= one[x] * (first[back, j, x] - first[front, j, x])
                    for x in range(2 * width):
                        sums[1, x] += other[x] * (second[k, down, x] - second[k, up, x])
                        sums[1, x] -= one[x] * (first[k, down, x] - first[k, up, x])
                    for x in range(2 * width - 2):
                        sums[2, x + 1] += other[x + 1] * (second[k, j, x + 2] - second[k, j, x])
                        sums[2, x + 1] -= one[x + 1] * (first[k, j, x + 2] - first[k, j, x])
            for axis in range(ndim):
                total = sums[3 - ndim + axis]
                for x in range(width):
                    force[axis, z, y, x] = mean * (total[2 * x] + total[2 * x + 1])


@kernel(inline="always")
def _bin(value: float) -> tuple[int, float]:
    place = min(max(value, 0.0), 0.99999) * (_BINS - 1)
    return int(place), place - int(place)


@kernel
def _joint_histogram(first: Floats, second: Floats, weights: Floats) -> np.ndarray:
    counts = np.zeros((_BINS, _BINS))
    for k in range(len(first)):
        (i, down), (j, right) = _bin(first[k]), _bin(second[k])
        counts[i, j] += weights[k] * (1 - down) * (1 - right)
        counts[i, j + 1] += weights[k] * (1 - down) * right
        counts[i + 1, j] += weights[k] * down * (1 - right)
        counts[i + 1, j + 1] += weights[k] * down * right
    return counts


@kernel
def _looked_up(first: Floats, second: Floats, weights: Floats, tables: Floats) -> Floats:
    values = np.empty((2, len(first)), np.float32)
    for k in range(len(first)):
        (i, down), (j, right) = _bin(first[k]), _bin(second[k])
        for side in range(2):
            top = (1 - right) * tables[side, i, j] + right * tables[side, i, j + 1]
            bottom = (1 - right) * tables[side, i + 1, j] + right * tables[side, i + 1, j + 1]
            values[side, k] = weights[k] * (top + down * (bottom - top))
    return values
