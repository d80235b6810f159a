"""An even sample of rows that pass by in chunks."""

import numpy as np
from numpy.typing import NDArray

from typica.calibration.tail import Floats


class EvenSample:
    """At most `size` rows: each has drawn a random lot, and those below `share` are kept."""

    def __init__(self, size: int, width: int) -> None:
        self.size, self.share, self.seen = size, 1.0, 0
        self.lots, self.rows = np.empty(0), np.empty((0, width))

    def drawn(self, lots: Floats, among: NDArray[np.bool_] | bool = True) -> NDArray[np.intp]:
        """Make room for the rows that are drawn, and return them; `add` must follow."""
        self.seen += len(lots)
        rows = np.flatnonzero(among & (lots < self.share))
        if len(rows) + len(self.lots) > self.size:
            everyone = np.concatenate([self.lots, lots[rows]])
            self.share = float(np.partition(everyone, self.size)[self.size])
            kept = self.lots < self.share
            self.lots, self.rows = self.lots[kept], self.rows[kept]
            rows = rows[lots[rows] < self.share]
        return rows

    def add(self, lots: Floats, rows: Floats) -> None:
        self.lots, self.rows = np.concatenate([self.lots, lots]), np.vstack([self.rows, rows])

    def shuffled(self) -> Floats:
        return self.rows[np.argsort(self.lots)]
