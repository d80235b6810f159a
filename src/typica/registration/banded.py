"""Filtering and resampling along one axis, as small float32 matrix products."""

import math

import numpy as np
from numpy.typing import NDArray


class Banded:
    """Output `i` is the sum of `weights[i] * input[taps[i]]`, the input mirrored at its ends.

    The band is cut into dense blocks of `block` outputs, so the cost stays linear in the length.
    """

    def __init__(
        self, taps: NDArray[np.int_], weights: NDArray[np.floating], length: int, block: int = 64
    ) -> None:
        taps = taps % (2 * length)
        taps = np.minimum(taps, 2 * length - 1 - taps)
        self.size, self.blocks = len(taps), []
        for start in range(0, self.size, block):
            rows = slice(start, start + block)
            columns = slice(taps[rows].min(), taps[rows].max() + 1)
            dense = np.zeros((len(taps[rows]), columns.stop - columns.start), np.float32)
            places = np.arange(len(dense))[:, None], taps[rows] - columns.start
            np.add.at(dense, places, weights[rows].astype(np.float32))
            self.blocks.append((rows, columns, dense, dense.T.copy()))

    @classmethod
    def gaussian(
        cls, centres: NDArray[np.floating], sigma: float, length: int, block: int = 64
    ) -> "Banded":
        reach = math.ceil(3 * sigma)
        taps = np.floor(centres).astype(int)[:, None] + np.arange(-reach, reach + 2)
        gaps = np.abs(taps - centres[:, None])
        weights = np.exp(-0.5 * (gaps / sigma) ** 2) * (gaps < reach + 0.501)
        return cls(taps, weights / weights.sum(axis=1, keepdims=True), length, block)

    def along(self, values: NDArray[np.float32], axis: int) -> NDArray[np.float32]:
        axis %= values.ndim
        result = np.empty((*values.shape[:axis], self.size, *values.shape[axis + 1 :]), np.float32)
        outer = math.prod(values.shape[:axis])
        source = values.reshape(outer, values.shape[axis], -1)
        out = result.reshape(outer, self.size, -1)
        for rows, columns, dense, transposed in self.blocks:
            if axis == values.ndim - 1:
                np.matmul(source[:, columns, 0], transposed, out=out[:, rows, 0])
            else:
                np.matmul(dense, source[:, columns], out=out[:, rows])
        return result
