"""Tests of whether one item belongs to a Gaussian sample."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtrc, stdtr


class Discordancy(NamedTuple):
    statistic: Any
    p_value: Any


class Extreme(NamedTuple):
    statistic: float
    p_value: float
    position: int
    """Of the value that was tested."""


def grubbs(sample: ArrayLike, alternative: str = "two-sided") -> Extreme:
    """Test whether the most extreme value of a Gaussian `sample` is an outlier (Grubbs, 1950).

    `alternative` is "two-sided", "greater" (the largest value) or "less" (the smallest).

    Examples
    --------
    >>> found = grubbs([5.1, 4.9, 5.0, 5.2, 4.8, 7.5])
    >>> found.position, found.p_value < 0.001
    (5, True)
    """
    values = np.asarray(sample, np.float64)
    if values.ndim != 1 or len(values) < 3 or not np.isfinite(values).all():
        raise ValueError(f"Grubbs' test needs 3 or more finite numbers, not shape {values.shape}.")
    offsets, count = values - values.mean(), len(values)
    sides = {"two-sided": np.abs, "greater": np.positive, "less": np.negative}
    if alternative not in sides:
        raise ValueError(f"alternative must be one of {tuple(sides)}, not {alternative!r}.")
    position = int(sides[alternative](offsets).argmax())
    if np.ptp(values) == 0:
        return Extreme(0.0, 1.0, position)
    statistic = float(abs(offsets[position]) / math.sqrt(offsets @ offsets / (count - 1)))
    room = (count - 1) ** 2 - count * statistic**2
    t = statistic * math.sqrt(count * (count - 2) / room) if room > 0 else math.inf
    chances = count * (2 if alternative == "two-sided" else 1)
    return Extreme(statistic, min(1.0, chances * float(stdtr(count - 2, -t))), position)


def hotelling(good: ArrayLike, items: ArrayLike) -> Discordancy:
    """Test whether each new item comes from the Gaussian law of the `good` rows.

    The statistic is Hotelling's T² for one new observation, and its p-value is exact. `items` is
    one row, or rows by columns. An item that breaks an exact relation of the good rows, such as a
    constant, has the p-value 0.

    Examples
    --------
    >>> good = np.random.default_rng(0).normal(size=(50, 2))
    >>> hotelling(good, [[0, 1], [5, 5]]).p_value < 0.01
    array([False,  True])
    """
    rows, new = np.asarray(good, np.float64), np.asarray(items, np.float64)
    if rows.ndim == 1:
        rows, new = rows[:, None], new[..., None]
    if rows.ndim != 2 or new.shape[-1:] != rows.shape[1:] or len(rows) <= rows.shape[1]:
        raise ValueError(
            f"Hotelling's test needs more good rows than columns, and items as wide; the shapes "
            f"are {rows.shape} and {new.shape}. For wide data, use Gaussian().p_values."
        )
    if not (np.isfinite(rows).all() and np.isfinite(new).all()):
        raise ValueError("Hotelling's test needs finite numbers. Drop or fill the gaps.")
    # Column by column, since NumPy is slow along a short axis. A constant stays exactly zero.
    count, shape, first = len(rows), new.shape[:-1], rows[0][:, None]
    columns = np.subtract(rows.T, first, order="C")
    mean = columns.mean(axis=1, keepdims=True)
    columns -= mean
    scale = np.sqrt(np.einsum("ij,ij->i", columns, columns) / count)
    scale[scale == 0] = 1
    variances, axes = np.linalg.eigh(columns @ columns.T / np.outer(scale, scale))
    if variances[0] < 1e-6 * variances[-1]:  # Squaring has cost too many digits.
        axes, roots, _ = np.linalg.svd(columns / scale[:, None], full_matrices=False)
        variances = roots**2
    offsets = np.subtract(new.reshape(-1, len(scale)).T, first, order="C")
    offsets -= mean
    along = (axes.T / scale) @ offsets
    along *= along
    real = variances > 1e-18 * variances.max()
    rank = max(int(real.sum()), 1)
    statistic = (count - 1) * count / (count + 1) / np.where(real, variances, np.inf) @ along
    statistic[(along[~real] > 1e-12).any(axis=0) | np.isnan(statistic)] = np.inf
    statistic = statistic.reshape(shape)[()]
    ratio = statistic * (count - rank) / (rank * (count - 1))
    return Discordancy(statistic, fdtrc(rank, count - rank, ratio))
