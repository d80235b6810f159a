"""The kernels of the support vector methods."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from typica.calibration.tail import Floats
from typica.oneclass.tiles import Tiles

_BLOCK_CELLS = 100_000


@dataclass
class Kernel:
    """Linear, polynomial or RBF, on rows that are measured from `origin`."""

    name: str
    gamma: float
    degree: int
    coef0: float
    origin: Floats
    n_jobs: int | None

    def diagonal(self, rows: Floats) -> Floats:
        if self.name == "rbf":
            return np.ones(len(rows))
        moved = rows - self.origin
        return self._of_dots(np.einsum("ij,ij->i", moved, moved))

    def matrix(self, rows: Floats) -> Floats:
        """Return the kernel of every pair; spare columns may follow the last."""
        if self.name == "rbf":
            return self._tiles(rows).matrix(rows)
        moved = rows - self.origin
        return self._of_dots(moved @ moved.T)

    def summer(self, rows: Floats) -> Callable[[Floats, Floats], Floats]:
        """Return a function of references and weights: each row's weighted sum of kernels."""
        if self.name == "rbf":
            return self._tiles(rows).halvings
        moved = rows - self.origin

        def sums(references: Floats, weights: Floats) -> Floats:
            across = (references - self.origin).T
            if self.name == "linear":
                return moved @ (across @ weights)
            step = max(16, _BLOCK_CELLS // max(len(references), 1))
            blocks = (moved[i : i + step] @ across for i in range(0, len(moved), step))
            return np.concatenate([self._of_dots(block) @ weights for block in blocks])

        return sums

    def _tiles(self, rows: Floats) -> Tiles:
        return Tiles(rows, self.origin, math.sqrt(math.log(2) / self.gamma), self.n_jobs)

    def _of_dots(self, dots: Floats) -> Floats:
        if self.name == "linear":
            return dots
        base = self.gamma * dots + self.coef0
        power = base.copy()
        for _ in range(self.degree - 1):  # Far quicker than `**` on negative numbers.
            power *= base
        return power
