"""B-splines over one or more axes, repeated for each channel, and quadrature weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from typica.modes.curves import Floats, Positions


@dataclass
class Basis:
    """A tensor product of splines. Coefficients run over the axes in order, then the channels."""

    breaks: list[Floats]
    degrees: list[int]
    channels: int

    @property
    def size(self) -> int:
        sizes = [len(b) + d - 1 for b, d in zip(self.breaks, self.degrees, strict=True)]
        return int(np.prod(sizes)) * self.channels

    def support(self, axes: Sequence[Floats]) -> tuple[Positions, Floats]:
        """Return, for each place and channel, the splines that reach it and their heights."""
        from scipy.interpolate import BSpline

        columns, heights = np.zeros((1, 1), np.intp), np.ones((1, 1))
        for at, breaks, degree in zip(axes, self.breaks, self.degrees, strict=True):
            inside = np.clip(at, breaks[0], breaks[-1])
            design = BSpline.design_matrix(inside, _knots(breaks, degree), degree, extrapolate=True)
            shape = (len(columns) * len(at), -1)
            own_columns, own = (a.reshape(len(at), 1, -1) for a in (design.indices, design.data))
            columns = (columns[:, None, :, None] * design.shape[1] + own_columns).reshape(shape)
            heights = (heights[:, None, :, None] * own).reshape(shape)
        columns = columns[:, None] * self.channels + np.arange(self.channels)[:, None]
        return columns.reshape(-1, heights.shape[1]), heights.repeat(self.channels, axis=0)

    def design(self, axes: Sequence[Floats]) -> Any:
        """Return the sparse matrix that turns coefficients into values on the product of `axes`."""
        return sparse_rows(*self.support(axes), self.size)

    def integrals(self) -> tuple[Floats, Floats]:
        """Return the integrals of products of the splines, and of their second derivatives.

        Each axis counts as one unit long.
        """
        from scipy.interpolate import BSpline

        nodes, weights = np.polynomial.legendre.leggauss(4)
        plain, bent = [], []
        for breaks, degree in zip(self.breaks, self.degrees, strict=True):
            unit = (breaks - breaks[0]) / (breaks[-1] - breaks[0])
            halves = np.diff(unit)[:, None] / 2
            at = (unit[:-1, None] + halves * (nodes + 1)).ravel()
            roots = np.sqrt(halves * weights).reshape(-1, 1)
            splines = BSpline(_knots(unit, degree), np.eye(len(unit) + degree - 1), degree)
            values, bends = roots * splines(at), roots * splines(at, nu=2)
            plain.append(values.T @ values)
            bent.append(bends.T @ bends)
        each = np.eye(self.channels)
        roughness = [
            reduce(np.kron, [*plain[:axis], bent[axis], *plain[axis + 1 :], each])
            for axis in range(len(plain))
        ]
        return reduce(np.kron, [*plain, each]), np.sum(roughness, axis=0)


def sparse_rows(columns: Positions, entries: Floats, width: int) -> Any:
    from scipy.sparse import csr_array

    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return csr_array((entries.ravel(), columns.ravel(), starts), (len(columns), width))


def quadrature(axes: Sequence[Floats], channels: int = 1) -> Floats:
    """Return trapezoid weights on the product of `axes`, flat and repeated for each channel.

    >>> quadrature([np.array([0.0, 1.0, 4.0])])
    array([0.5, 2. , 1.5])
    """
    weights = [np.convolve(np.abs(np.diff(axis)), [0.5, 0.5]) for axis in axes]
    return reduce(np.multiply.outer, weights).ravel().repeat(channels)


def _knots(breaks: Floats, degree: int) -> Floats:
    return np.concatenate([[breaks[0]] * degree, breaks, [breaks[-1]] * degree])
