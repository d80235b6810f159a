"""The quadratic programme behind SVDD and the one-class SVM.

    minimise  a.K.a / 2 + linear.a   where  low <= a <= high  and  sum(a) = total

Each round takes the rows that break the optimality conditions most, solves for them alone by
sequential minimal optimisation, and brings the gradient of all rows up to date in one sweep.
The kernel matrix is never held or cached.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.kernel import kernel
from typica.calibration.tail import Floats
from typica.oneclass.boundary.kernels import Kernel

_WORKING = 256
_MOST_WORKING = 1024
_PILOTS = 128
_PLACE = 2**11 - 1  # The low bits of a key, which hold a position in the working set.
_NONE = np.iinfo(np.int64).min
_ALL_BUT_SIGN = np.iinfo(np.int64).max


class Solution(NamedTuple):
    weights: Floats
    gradient: Floats
    level: float
    """The gradient on the boundary."""
    steps: int
    converged: bool


def solve(
    similarity: Kernel,
    rows: Floats,
    linear: Floats,
    low: Floats,
    high: Floats,
    total: float,
    tolerance: float,
    most_steps: int,
) -> Solution:
    """Solve to a largest violation of `tolerance`; `high` is 1 for good rows and 0 for the rest."""
    random, sums = np.random.default_rng(0), similarity.summer(rows)
    good = np.flatnonzero(high > 0)
    # Most support vectors lie where the good rows are thinnest, so the weight starts there.
    pilots = random.permutation(good)[:_PILOTS]
    density = sums(rows[pilots], np.full(len(pilots), total / len(pilots)))
    # Under a narrow kernel or a small total all scores are small, and need finer steps.
    own = np.abs(similarity.diagonal(rows[pilots])).mean() + 1e-300
    tolerance *= min(max(np.abs(density).mean() / own, 0.01), total, 1)
    whole = min(int(total), len(good) - 1)
    start = good[np.argpartition((density + linear)[good], whole)[: whole + 1]]
    weights = np.zeros(len(rows))
    weights[start], weights[start[-1]] = 1, total - whole
    gradient = sums(rows[start], weights[start]) + linear

    working, steps = start[:0], 0
    while True:
        rising = np.where(weights < high, gradient, np.inf)
        falling = np.where(weights > low, gradient, -np.inf)
        least, most = rising.min(), falling.max()
        if not most - least > tolerance or steps >= most_steps:
            break
        free = working[(weights[working] > low[working]) & (weights[working] < high[working])]
        size = min(_MOST_WORKING, max(_WORKING, 2 * len(free) // 128 * 128))
        working = _working_set(rising, falling, free, size, random)
        chosen = weights[working]
        # Early rounds need no precision: the next ones will undo much of their work.
        enough = (
            tolerance / 2 if len(working) == len(rows) else max(tolerance / 2, (most - least) / 30)
        )
        steps += _pairwise_descent(
            similarity.matrix(rows[working]),
            gradient[working],
            chosen,
            low[working],
            high[working],
            enough,
            min(most_steps - steps, 100 * size),
        )
        change = chosen - weights[working]
        moved = np.flatnonzero(change)
        if not len(moved):
            break
        gradient += sums(rows[working[moved]], change[moved])
        weights[working] = chosen
    if ((weights > low) & (weights < high)).any():
        level = float(least - tolerance / 20)  # Rows on the boundary count as inside.
    else:
        level = float(np.mean([end for end in (least, most) if np.isfinite(end)]))
    return Solution(weights, gradient, level, max(steps, 1), steps < most_steps)


def _working_set(
    rising: Floats, falling: Floats, free: NDArray[np.intp], size: int, random: np.random.Generator
) -> NDArray[np.intp]:
    if len(rising) <= size:
        return np.arange(len(rising))
    kept = free if len(free) <= size // 2 else random.permutation(free)[: size // 2]
    room, parts = (size - len(kept)) // 2, [kept]
    for urgency, bar in (rising, falling.max()), (-falling, -rising.min()):
        urgency[kept] = np.inf
        breaking = np.flatnonzero(urgency < bar)
        if len(breaking) > room:
            breaking = breaking[np.argpartition(urgency[breaking], room)[:room]]
        parts.append(breaking)
    return np.unique(np.concatenate(parts))


@kernel(forceinline=True)
def _key(value: float, place: int) -> np.int64:
    """An integer that sorts as `value` does and holds `place`: its maximum vectorises."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & _ALL_BUT_SIGN)) & ~_PLACE) | place


@kernel(fastmath={"contract"})
def _pairwise_descent(
    matrix: Floats,
    gradient: Floats,
    weights: Floats,
    low: Floats,
    high: Floats,
    tolerance: float,
    most_steps: int,
) -> int:
    # Pairs are chosen by their second-order gain (Fan, Chen and Lin, 2005).
    count, diagonal, flattest = len(weights), np.empty(len(weights)), 1e-300
    for t in range(count):
        diagonal[t] = matrix[t, t]
        flattest = max(flattest, 1e-14 * abs(diagonal[t]))
    for step in range(most_steps):
        best = _NONE
        for t in range(count):
            best = max(best, _key(-gradient[t], t) if weights[t] < high[t] else _NONE)
        i = best & _PLACE
        if best == _NONE:
            return step
        best, worst, own, own_diagonal = _NONE, _NONE, gradient[i], diagonal[i]
        for t in range(count):
            slope = gradient[t] - own if weights[t] > low[t] else 0.0
            curvature = max(own_diagonal + diagonal[t] - 2 * matrix[i, t], flattest)
            best = max(best, _key(slope * abs(slope) / curvature, t))
            worst = max(worst, _key(slope, t))
        if worst <= _key(tolerance, 0):
            return step
        j = best & _PLACE
        curvature = max(own_diagonal + diagonal[j] - 2 * matrix[i, j], flattest)
        up, down = high[i] - weights[i], weights[j] - low[j]
        move = min((gradient[j] - own) / curvature, up, down)
        weights[i] = high[i] if move == up else weights[i] + move
        weights[j] = low[j] if move == down else weights[j] - move
        for t in range(count):
            gradient[t] += move * (matrix[i, t] - matrix[j, t])
    return most_steps
