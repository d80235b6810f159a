"""A series of any length in a few hundred points, each of which keeps its rows' extremes."""

import numpy as np

from typica.calibration.tail import Floats
from typica.monitor.series import layout as at

ROW, TIME, AGE, FLAGGED, VALUES = range(5)

_MOST_POINTS = 1200


class Sketch:
    def __init__(self) -> None:
        self.count, self.size = 0, 1
        self.low = self.high = np.empty((0, 0))

    def add(self, rows: Floats, results: Floats) -> None:
        """Append rows of the kernel's input, with their results."""
        places = self.count + np.arange(len(rows))
        self.count += len(rows)
        while self.count > self.size * _MOST_POINTS:
            self.size *= 2
        firsts = np.flatnonzero(np.diff(places // self.size, prepend=-1))
        columns = places, rows[:, at.TIME], results[:, at.ROW_AGE], results[:, at.INCIDENT]

        def merged(old: Floats, pick: np.ufunc) -> Floats:
            parts = (*columns, rows[:, at.VALUES :])
            points = np.column_stack([pick.reduceat(part, firsts) for part in parts])
            return np.vstack([old, points]) if len(old) else points

        low, high = merged(self.low, np.fmin), merged(self.high, np.fmax)
        firsts = np.flatnonzero(np.diff(low[:, ROW] // self.size, prepend=-1))
        self.low, self.high = np.fmin.reduceat(low, firsts), np.fmax.reduceat(high, firsts)
