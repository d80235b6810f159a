"""Between a table and the search: weights, a sample and bins going in, conditions coming out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from typica.rules.binning import Bins, Floats, Integers, Mask, Target, pack
from typica.rules.conditions import Among, Condition, Level, Range, roundest
from typica.rules.frames import Column

_SEARCH_ROWS, _SEARCH_CELLS = 100_000, 4_000_000
_REACH = 2  # How many bins a threshold may move, once the bins have done their work.


class Training:
    """The rows to learn from. `coded`, `targets` and `weights` are the search's share of them."""

    def __init__(
        self,
        columns: Sequence[Column],
        cells: Sequence[pl.Series],
        target: Target,
        strata: Integers,
        seed: int | None,
    ) -> None:
        self.columns, self.levels = columns, {}
        self.values: list[Floats] = []
        for column, series in zip(columns, cells, strict=True):
            if column.kind == "date":
                series = series.dt.epoch("us")
            elif column.kind == "text":
                levels = series.drop_nulls().unique().sort()
                self.levels[column.name] = levels
                series = series.cast(pl.Enum(levels)).to_physical()
            elif not column.ordered:
                self.levels[column.name] = series.drop_nulls().unique().sort()
                series = series.rank("dense") - 1
            self.values.append(np.array(series.cast(pl.Float64).to_numpy()))

        most = max(10_000, min(_SEARCH_ROWS, _SEARCH_CELLS // len(columns)))
        rows, weights = _sample(strata, target.weights, most, seed)
        values = [column[rows] for column in self.values]
        slots, amounts = target.slots[rows], target.amounts[rows]
        # Rare classes get as much say in the cuts as common ones.
        totals = np.bincount(slots, weights)
        even = weights * (totals.sum() / np.count_nonzero(totals) / totals[slots])
        ordered = np.array([column.ordered for column in columns])
        self.bins = Bins(values, ordered, Target(slots, amounts, even))

        # Merging like rows, in the order of a hash, makes the rules independent of the rows' order.
        codes = self.bins.codes(values)
        mixers = np.random.default_rng(0).integers(2**63, size=len(columns) + 2) | 1
        keys = (
            codes @ mixers[2:] + slots * mixers[0] + np.rint(amounts * 1e9).astype(int) * mixers[1]
        )
        _, first, like = np.unique((keys ^ keys >> 31) * mixers[0], True, True)
        self.coded = pack(codes[first], self.bins.starts, ordered)
        self.target = Target(slots[first], amounts[first], np.bincount(like, weights).astype(float))


def _sample(
    strata: Integers, weights: Floats, most: int, seed: int | None
) -> tuple[Integers | slice, Floats]:
    """Draw about `most` rows, sparing the small strata, and weigh them up to stand for the rest."""
    if len(strata) <= most:
        return slice(None), weights
    counts = np.bincount(strata)
    shares = np.minimum(
        1, (most / 2 / len(strata)) + most / 2 / len(counts) / np.maximum(counts, 1)
    )
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(strata)) < shares[strata])
    factors = 1 / shares[strata[rows]]
    drawn = weights[rows] * factors
    return rows, drawn * (drawn.sum() / (drawn @ factors))


class Draft:
    """An implicant as conditions on the raw values, whose thresholds can still move."""

    def __init__(self, training: Training, implicant: Integers) -> None:
        self.training = training
        self.conditions: dict[int, Condition] = {}
        self.masks: dict[int, Mask] = {}
        for position in np.flatnonzero(implicant).tolist():
            barred = int(implicant[position])
            self.conditions[position] = self._condition(position, barred)
            admitted = np.array([not barred >> bin_ & 1 for bin_ in range(63)])
            codes = training.bins.column_codes(position, training.values[position])
            self.masks[position] = admitted[codes]

    def covers(self, without: int = -1) -> Mask:
        covered = np.ones(len(self.training.values[0]), bool)
        for position, mask in self.masks.items():
            if position != without:
                covered &= mask
        return covered

    def settle(self, gain: Floats, slack: float) -> Mask:
        """Move each threshold to the roundest number that gains within `slack` of the best one."""
        matter = gain != 0
        for position, condition in self.conditions.items():
            if isinstance(condition, Range) and (condition.low, condition.high) != (None, None):
                values, rows = self.training.values[position], self.covers(position) & matter
                inside, own = values[rows], gain[rows]
                low = -np.inf if condition.low is None else condition.low
                high = np.inf if condition.high is None else condition.high
                if condition.low is not None:
                    low = self._threshold(position, low, (-np.inf, high), inside, -own, slack)
                    condition = replace(condition, low=low)
                if condition.high is not None:
                    high = self._threshold(position, high, (low, np.inf), inside, own, slack)
                    condition = replace(condition, high=high)
                met = values <= high if condition.low is None else (values > low) & (values <= high)
                self.masks[position] = met | np.isnan(values) if condition.or_empty else met
                self.conditions[position] = condition
        return self.covers()

    def _threshold(
        self,
        position: int,
        now: float,
        limits: tuple[float, float],
        values: Floats,
        gain: Floats,
        slack: float,
    ) -> float:
        """Return the new place of the threshold at `now`; rows at or below it earn their `gain`."""
        edges = self.training.bins.edges[position]
        place = int(np.searchsorted(edges, now))
        if not _REACH <= place < len(edges) - _REACH:
            column = self.training.values[position]
            column = column[np.isfinite(column)]
        first = edges[place - _REACH] if place >= _REACH else column.min()
        last = edges[place + _REACH] if place + _REACH < len(edges) else column.max()
        first, last = max(first, np.nextafter(limits[0], now)), min(last, limits[1])
        if first >= last:
            return now
        near = (values > first) & (values < last)
        distinct, like = np.unique(values[near], return_inverse=True)
        marks = np.concatenate([[first], distinct, [last]])
        earned = np.concatenate([[0], np.cumsum(np.bincount(like, gain[near]))])
        stretch = min(max(int(np.searchsorted(marks, now, "right")) - 1, 0), len(distinct))
        if earned.max() > earned[stretch] + slack:
            stretch = int(np.argmax(earned >= earned.max() - 1e-9 * slack))
        worse = np.flatnonzero(earned < min(earned[stretch], earned.max() - slack) - 1e-9 * slack)
        split = np.searchsorted(worse, stretch)
        low = marks[worse[split - 1] + 1] if split else first
        high = marks[worse[split]] if split < len(worse) else last
        return roundest(low, high, self.training.columns[position].kind == "date")

    def _condition(self, position: int, barred: int) -> Condition:
        column, edges = self.training.columns[position], self.training.bins.edges[position]
        admitted = [bin_ for bin_ in range(1, len(edges) + 2) if not barred >> bin_ & 1]
        or_empty = not barred & 1
        if not admitted:
            return Among(column.name, (), or_empty=True, numeric=column.kind in ("number", "code"))
        if column.ordered:
            low = float(edges[admitted[0] - 2]) if admitted[0] > 1 else None
            high = float(edges[admitted[-1] - 1]) if admitted[-1] <= len(edges) else None
            return Range(column.name, low, high, or_empty, column.kind == "date")
        negated, levels = admitted[0] == 1, self.training.levels[column.name]
        values: list[Level] = [
            levels[int(code)] for bin_, code in enumerate(edges, 2) if (bin_ in admitted) != negated
        ]
        if column.kind == "boolean":
            values = [bool(value) for value in values]
        return Among(column.name, tuple(values), negated, or_empty)
