"""Incomplete items as two matrices of items by places, dense for a grid and sparse otherwise."""

from typing import Any, NamedTuple

import numpy as np

from typica.modes.curves import Curves, Floats


class Sample(NamedTuple):
    axes: list[Floats]
    """The places are the product of these, and then of the channels."""
    seen: Any
    """1 where an item has a value."""
    values: Any
    """0 where it has none."""

    @classmethod
    def on_grid(cls, axes: list[Floats], values: Floats) -> "Sample":
        flat = values.reshape(len(values), -1)
        seen = ~np.isnan(flat)
        return cls(axes, seen.astype(np.float64), np.where(seen, flat, 0.0))

    @classmethod
    def of(cls, curves: Curves) -> "Sample":
        if curves.starts is None:
            return cls.on_grid([curves.times], curves.values)
        from scipy.sparse import csr_array

        flat = curves.values.ravel()
        places = np.flatnonzero(~np.isnan(flat))
        pattern = (places, np.searchsorted(places, curves.starts * curves.channels))
        shape = (len(curves), len(flat))
        seen = csr_array((np.ones(len(places)), *pattern), shape)
        return cls([curves.times], seen, csr_array((flat[places], *pattern), shape))

    def standardised(self, centre: Floats, scale: Floats) -> Any:
        """Return `(values - centre) / scale` where there are values, given both for each place."""
        if isinstance(self.values, np.ndarray):
            return (self.values - centre) * self.seen / scale
        result, places = self.values.copy(), self.values.indices
        result.data = (result.data - centre[places]) / scale[places]
        return result


def dense(matrix: Any) -> Floats:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def inverted(stack: Floats) -> Floats:
    """Invert positive definite matrices stacked along the last axis, overwriting them.

    One sweep of Gauss-Jordan over all of them beats a LAPACK call for each while they are small.
    """
    if len(stack) > 12:
        return np.ascontiguousarray(np.linalg.inv(stack.T).T)
    for k in range(len(stack)):
        pivot = 1 / stack[k, k]
        column = stack[:, k].copy()
        column[k], stack[:, k], stack[k, k] = 0, 0, 1
        stack[k] *= pivot
        stack -= column[:, None] * stack[k]
    return stack
