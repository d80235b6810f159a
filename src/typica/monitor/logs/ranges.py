"""The usual range of each number in each message."""

from dataclasses import dataclass

import numpy as np

from typica.calibration.tail import few
from typica.monitor.logs.reader import Events
from typica.monitor.logs.scanning import MOST_PIECES, RUN, Array
from typica.monitor.sessions.weighing import value_evidence

PLACES = MOST_PIECES * RUN

_LEAST_SEEN = 10
_LEAST_SHARE = 0.8  # A value that is only sometimes a plain number is an id in hexadecimal.
_MOST_TREND = 0.6  # Rank correlation with time; above it, a number is a counter.
_STEADY_SPREAD = 0.05
_MOST_SAMPLED = 5000


@dataclass
class Ranges:
    """Ranges are compared on a scale that is logarithmic above a number's typical size."""

    keys: Array
    """Template times `PLACES` plus place, in order; the last is above all."""
    table: Array
    """Rows of lowest, highest, typical size and spread."""

    @classmethod
    def of(cls, events: Events, ids: Array, counts: Array) -> "Ranges":
        keys = ids[events.owners].astype(np.int64) * PLACES + events.places
        order = np.argsort(keys, kind="stable")
        keys, values = keys[order], events.values[order]
        edges = np.flatnonzero(np.diff(keys, prepend=-1, append=-1))
        starts, sizes = edges[:-1], np.diff(edges)
        enough = sizes >= np.maximum(_LEAST_SEEN, _LEAST_SHARE * counts[keys[starts] // PLACES])
        rows = {
            int(keys[start]): row
            for start, size in zip(starts[enough], sizes[enough], strict=True)
            if (row := _range(values[start : start + size]))
        }
        return cls(np.array([*rows, 2**62]), np.array([*rows.values(), (0, 0, 1, 1)], float))

    def evidence(self, events: Events, ids: Array) -> tuple[Array, Array, Array]:
        """Return for each record its evidence, the number to blame, and that number's range."""
        keys = ids[events.owners].astype(np.int64) * PLACES + events.places
        rows = self.keys.searchsorted(keys)
        nearest = np.clip(events.values, self.table[rows, 0], self.table[rows, 1])
        odd = np.flatnonzero((self.keys[rows] == keys) & (nearest != events.values))
        size, spread = self.table[rows[odd], 2:].T
        excess = np.abs(np.arcsinh(events.values[odd] / size) - np.arcsinh(nearest[odd] / size))
        weights = value_evidence(excess / spread)
        order = np.argsort(weights, kind="stable")  # So that a record's strangest is written last.
        evidence, blamed = np.zeros(len(ids)), np.zeros(len(ids), np.intp)
        owners = events.owners[odd[order]]
        evidence[owners], blamed[owners] = weights[order], odd[order]
        return evidence, blamed, rows


def _range(values: Array) -> tuple[float, float, float, float] | None:
    sample = values[:: len(values) // _MOST_SAMPLED + 1]
    ordered = np.sort(sample)
    if ordered[0] < ordered[-1]:
        ranks = ordered.searchsorted(sample) + ordered.searchsorted(sample, "right")
        if np.corrcoef(ranks, np.arange(len(sample)))[0, 1] > _MOST_TREND:
            return None
    size = float(np.median(np.abs(sample))) or float(np.abs(sample).mean()) or 1.0
    wild = few(len(values) // 8)
    low, high = np.partition(values, [wild, -1 - wild])[[wild, -1 - wild]].tolist()
    spread = float(np.arcsinh(np.clip(sample, low, high) / size).std())
    return low, high, size, spread if low < high and spread > 1e-12 else _STEADY_SPREAD
