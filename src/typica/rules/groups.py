"""A few conditions that set a group of marked rows apart from the others, beyond chance.

This describes and does not predict, so a condition is judged by its likelihood ratio. It is plain
NumPy, for callers that cannot wait for a compiler.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.rules.conditions import Among, Condition, Range, roundest

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Group = dict[int, Condition]
"""Conditions by the position of their column. Those on categories list codes."""

_MOST_CONDITIONS, _MOST_VALUES = 3, 4
_MOST_COLUMNS = 40  # Those that are tried after the first condition.
_DOUBT = 0.001
_LEAST_RISE = 0.03  # The share of a group's evidence that one more condition must add.
_NEARLY_ALL = 0.97


class GroupFinder:
    """`columns` holds one row for each column: numbers or codes of categories, and NaN for gaps."""

    def __init__(self, columns: Floats, categorical: Sequence[bool]) -> None:
        self.columns, self.categorical = columns, categorical
        self.orders = np.argsort(columns, axis=1)
        # A condition is the best of about as many as there are columns, times ten.
        self.price = math.log(10 * len(columns) / _DOUBT)

    def meets(self, group: Group, columns: Floats | None = None) -> Mask:
        columns = self.columns if columns is None else columns
        met = np.ones(columns.shape[1], bool)
        for position, condition in group.items():
            values = columns[position]
            if isinstance(condition, Among):
                met &= np.isin(values, condition.values) | (np.isnan(values) & condition.or_empty)
            else:
                met &= ~np.isnan(values)
                met &= True if condition.low is None else values > condition.low
                met &= True if condition.high is None else values <= condition.high
        return met

    def find(self, marked: Mask, others: Mask) -> Group:
        """Return the group with the most evidence that a greedy search finds; empty if none."""
        totals, score = (int(marked.sum()), int(others.sum())), 0.0
        group: Group = {}
        promising: Sequence[int] = range(len(self.columns))
        for _ in range(_MOST_CONDITIONS + 1):
            full = len(group) == _MOST_CONDITIONS
            inside = self.meets(group)
            options = [
                (*self._best(position, marked & inside, others & inside, totals), position)
                for position in (group if full else promising)
                if position not in group or isinstance(group[position], Range)
            ]
            options.sort(key=lambda option: -option[0])
            if not group:
                promising = [position for _, _, position in options[:_MOST_COLUMNS]]
            better, condition, position = options[0] if options else (0.0, None, 0)
            if condition is None or better < score + max(self.price, _LEAST_RISE * score):
                break
            group[position] = _both(group.get(position), condition)
            group, score = self._revised(group, marked, others, totals)
        return group

    def with_traits(self, group: Group, marked: Mask, others: Mask) -> Group:
        """Add categories that nearly all of the group share, though it is set apart without them."""
        for position in np.flatnonzero(self.categorical).tolist():
            if position in group or len(group) > _MOST_CONDITIONS:
                continue
            own = self.columns[position][marked & self.meets(group)]
            codes, counts = np.unique(own, return_counts=True)
            code, count = float(codes[np.argmax(counts)]), int(counts.max())
            usual = (np.sum(self.columns[position][others] == code) + 1) / (others.sum() + 2)
            shared = count >= _NEARLY_ALL * len(own) and usual <= 0.7 and not math.isnan(code)
            if shared and -count * math.log(usual) > self.price:
                group = {position: Among("", (code,)), **group}
        return group

    def _revised(
        self, group: Group, marked: Mask, others: Mask, totals: tuple[int, int]
    ) -> tuple[Group, float]:
        """Choose each earlier condition anew, or drop it, now that the others are known."""

        def evidence(conditions: Group) -> float:
            met = self.meets(conditions)
            return float(_evidence((met & marked).sum(), (met & others).sum(), totals))

        score = evidence(group)
        for position in list(group)[:-1]:
            rest = {other: condition for other, condition in group.items() if other != position}
            inside = self.meets(rest)
            better, condition = self._best(position, marked & inside, others & inside, totals)
            if condition is not None and better > score:
                group, score = group | {position: condition}, better
            if score - evidence(rest) < self.price:
                group, score = rest, evidence(rest)
        return group, score

    def _best(
        self, position: int, marked: Mask, others: Mask, totals: tuple[int, int]
    ) -> tuple[float, Condition | None]:
        order = self.orders[position]
        order = order[(marked | others)[order]]
        values, hits = self.columns[position][order], marked[order]
        filled = int(np.searchsorted(values, np.nan))
        gap_hits, all_hits = int(hits[filled:].sum()), int(hits[:filled].sum())
        options: list[tuple[Any, Condition | None]] = [(0.0, None)]
        if filled < len(values):
            gaps = len(values) - filled
            options += [
                (_evidence(gap_hits, gaps - gap_hits, totals), Among("", (), or_empty=True))
            ]
            options += [(_evidence(all_hits, filled - all_hits, totals), Range(""))]
        if filled:
            ends = np.flatnonzero(np.append(values[1:filled] > values[: filled - 1], True))
            runs = values[ends], np.cumsum(hits)[ends], ends + 1
            options.append((_levels if self.categorical[position] else _threshold)(*runs, totals))
        score, condition = max(options, key=lambda option: option[0])
        return float(score), condition


def _levels(
    codes: Floats, hits_up_to: NDArray[Any], rows_up_to: NDArray[Any], totals: tuple[int, int]
) -> tuple[float, Condition | None]:
    hits, rows = np.diff(hits_up_to, prepend=0), np.diff(rows_up_to, prepend=0)
    order = np.argsort(-hits / (rows + 2), kind="stable")[:_MOST_VALUES]
    hits, rows = np.cumsum(hits[order]), np.cumsum(rows[order])
    choosing = (math.log(len(codes)) + 2) * np.arange(len(order))
    scores = _evidence(hits, rows - hits, totals) - choosing
    count = int(np.argmax(scores)) + 1
    return scores[count - 1], Among("", tuple(sorted(codes[order[:count]].tolist())))


def _threshold(
    values: Floats, hits: NDArray[Any], rows: NDArray[Any], totals: tuple[int, int]
) -> tuple[float, Condition | None]:
    """`hits` and `rows` count those at or below each of the distinct `values`."""
    misses = rows - hits
    # A best threshold never lies between two values of which neither is marked.
    has_hit = np.diff(hits, prepend=0) > 0
    cuts = np.flatnonzero((has_hit[:-1] | has_hit[1:]) & np.isfinite(values[:-1]))
    if values[0] == -np.inf and len(values) > 1:
        cuts = np.append(0, cuts)
    if not len(cuts):
        return 0.0, None
    below = _evidence(hits[cuts], misses[cuts], totals)
    above = _evidence(hits[-1] - hits[cuts], misses[-1] - misses[cuts], totals)
    scores = below if below.max() > above.max() else above
    cut = cuts[np.argmax(scores)]
    low, high = np.clip(values[cut : cut + 2], -1e308, 1e308).tolist()
    if math.isinf(values[cut]) or math.isinf(values[cut + 1]):
        near = min(low, high, key=abs)
        low, high = max(low, near - abs(near) - 1), min(high, near + abs(near) + 1)
    bound = roundest(low, high)
    return scores.max(), Range("", high=bound) if scores is below else Range("", low=bound)


def _both(earlier: Condition | None, later: Condition) -> Condition:
    if not (isinstance(earlier, Range) and isinstance(later, Range)):
        return later
    return (
        replace(earlier, high=later.high) if later.low is None else replace(earlier, low=later.low)
    )


def _evidence(hits: Any, misses: Any, totals: tuple[int, int]) -> Any:
    """Return the log likelihood ratio for a higher share of marked rows inside than outside."""

    def fit(first: Any, second: Any) -> Any:
        both = np.maximum(first + second, 1)
        return sum(count * np.log(np.maximum(count, 1) / both) for count in (first, second))

    marked, others = totals
    ratio = fit(hits, misses) + fit(marked - hits, others - misses) - fit(marked, others)
    return np.where(hits * others > misses * marked, ratio, 0.0)
