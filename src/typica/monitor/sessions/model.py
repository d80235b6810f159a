"""What good sessions look like: how often each event occurs, and in which order."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from typica.base.neighbors import NeighborIndex
from typica.base.wording import counted, listed
from typica.calibration.tail import Floats
from typica.induction import ContextTree

Ints = NDArray[Any]
Namer = Callable[[int], str]

ORDER_HANDICAP = 1.5
"""Concurrent steps reorder freely, so order gets about a quarter of the others' false alarms."""

_MOST_COLUMNS = 256  # Rarer events share columns.
_AT_ONCE = 16_384
_DEPTH = 4
_ORDINARY_BITS = 4
_MOST_ORDER_EVENTS = 400_000
_NEIGHBOR_BUDGET = 4096


class Sequences(NamedTuple):
    """Sessions end to end. Events count from 0, and a negative one is unknown."""

    events: Ints
    lengths: Ints

    def take(self, mask: Ints) -> "Sequences":
        return Sequences(self.events[np.repeat(mask, self.lengths)], self.lengths[mask])

    def starts(self) -> Ints:
        return np.cumsum(self.lengths) - self.lengths

    def distinct(self) -> tuple["Sequences", Ints]:
        """Return each different session once, and the position among them of every session."""
        starts, random = self.starts(), np.random.default_rng(0)
        places = np.arange(len(self.events)) - np.repeat(starts, self.lengths)
        events, steps = (
            (random.integers(2**63, size=part.max(initial=0) + 2) | 1)[part]
            for part in (self.events, places)
        )
        keys = np.add.reduceat(events * steps, starts)
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        kept = np.bincount(first, minlength=len(keys)) > 0
        return self.take(kept), (np.cumsum(kept) - 1)[first][which]

    def peaks(self, values: Floats) -> Floats:
        """Return the largest of each session's `values`."""
        return np.maximum.reduceat(values, self.starts()) if len(values) else np.zeros(0)


def order_tree(symbols: int, depth: int) -> ContextTree:
    """Return a context tree for a steady source: it forgets nothing."""
    return ContextTree(symbols, depth, decay=1, switching=0, memory_mb=32, undo_limit=0)


class SessionModel:
    def __init__(self, good: Sequences, kinds: int) -> None:
        self.totals = np.bincount(good.events, minlength=kinds)
        self.width = min(kinds, _MOST_COLUMNS)
        ranks, half = np.argsort(np.argsort(-self.totals, kind="stable")), _MOST_COLUMNS // 2
        self.columns = np.where(ranks < half, ranks, half + ranks % half)
        distinct = [_distinct(counts)[0] for counts in self._counts(good)]
        self.patterns = _distinct(np.concatenate(distinct))[0]
        self.index = NeighborIndex(np.log1p(self.patterns))
        recent = np.cumsum(good.lengths[::-1])[::-1] - good.lengths < _MOST_ORDER_EVENTS
        self.order = order_tree(kinds + 2, _DEPTH).update_each(*self._ended(good.take(recent)))

    def unknown(self, events: Ints) -> Ints:
        return (events < 0) | (self.totals[events] == 0)

    def evidence(self, sessions: Sequences) -> Floats:
        """Return the distance to the nearest good counts, and the greatest surprise in the order."""
        sessions, which = sessions.distinct()
        distances = [np.zeros(0)]
        for counts in self._counts(sessions):
            patterns, pattern = _distinct(counts)
            distances.append(self._nearest(patterns)[0][pattern])
        ended = self._ended(sessions)
        bits = np.maximum(ended.peaks(self._surprise(ended)) - _ORDINARY_BITS, 0)
        return np.array([np.concatenate(distances), bits / 2])[:, which]

    def why_counts(self, events: Ints, name: Namer) -> str:
        own = next(self._counts(Sequences(events, np.array([len(events)]))))
        usual = self.patterns[self._nearest(own)[1][0]]
        gaps = np.abs(np.log1p(own[0]) - np.log1p(usual))
        parts = []
        for column in np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)].tolist():
            members = np.flatnonzero(self.columns == column)
            event = name(int(members[np.isin(members, events).argmax()]))
            count, wanted = own[0, column], usual[column]
            times = f"occurs {counted(count, 'time')}" if count else "is missing"
            parts.append(f"{event} {times} (not {wanted})" if count else f"{event} {times}")
        return f"compared with the most similar good session, {listed(parts, 3)}"

    def why_order(self, events: Ints, name: Namer) -> str:
        ended = self._ended(Sequences(events, np.array([len(events)])))
        place, end = int(self._surprise(ended).argmax()), len(self.totals)
        symbols = ended.events[max(0, place - 1) : place + 1].tolist()
        usual = int(self.order.probabilities(ended.events[:place])[: end + 1].argmax())
        *before, event, expected = (
            "the end" if s == end else "a new event" if s > end else name(s)
            for s in (*symbols, usual)
        )
        where = f"after {before[0]}" if before else "first"
        return f"{event} comes {where} (step {place + 1}), where {expected} is usual"

    def _nearest(self, counts: Ints) -> tuple[Floats, Ints]:
        budget = None if len(self.index) <= _NEIGHBOR_BUDGET else _NEIGHBOR_BUDGET
        distances, found = self.index.search(np.log1p(counts), 1, budget=budget)
        return distances[:, 0].astype(float), found[:, 0]

    def _counts(self, sessions: Sequences) -> Any:
        edges = np.append(sessions.starts(), len(sessions.events))
        for first in range(0, len(sessions.lengths), _AT_ONCE):
            lengths = sessions.lengths[first : first + _AT_ONCE]
            events = sessions.events[edges[first] : edges[first + len(lengths)]]
            cells = np.repeat(np.arange(len(lengths)) * self.width, lengths) + self.columns[events]
            counts = np.bincount(cells[~self.unknown(events)], minlength=len(lengths) * self.width)
            yield counts.reshape(-1, self.width)

    def _ended(self, sessions: Sequences) -> Sequences:
        """Close each session with a symbol of its own, so that stopping early is a surprise."""
        end = len(self.totals)
        events = np.where(self.unknown(sessions.events), end + 1, sessions.events)
        return Sequences(np.insert(events, np.cumsum(sessions.lengths), end), sessions.lengths + 1)

    def _surprise(self, ended: Sequences) -> Floats:
        return self.order.surprise_each(*ended) * (ended.events <= len(self.totals))


def _distinct(counts: Ints) -> tuple[Ints, Ints]:
    keys = counts @ np.random.default_rng(0).integers(2**62, size=counts.shape[1])
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return counts[first], which
