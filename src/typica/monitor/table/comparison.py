"""New rows against the good ones: a single row's values, and whole columns that have shifted."""

import math
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np

from typica.base.wording import listed, number, percent, shortened
from typica.calibration.tail import Floats
from typica.monitor.table.features import FAR_DATES, Feature
from typica.monitor.table.normal import TableNormal
from typica.monitor.table.reasons import usual_ranges
from typica.monitor.table.sample import EvenSample
from typica.oneclass.guarded.model import bounded
from typica.report.blocks import Listing, Section, Spread, Spreads, Text

_SAMPLE_ROWS, _SAMPLE_CELLS = 4000, 1_000_000
_MOST_SPREADS = 10
_LEAST_SHIFT = 0.15  # The share of rows that must have moved for a shift to be worth telling.
_DOUBT = 0.005  # For each of the two tests behind the verdict.
_LEAST_ROWS = 30
_QUESTION = "A few odd rows, or a change in the process?"
_STEADY = "No sign of a change: any odd rows aside, the batch is spread like the good rows."
_UNKNOWN = "There are too few rows to tell."


class Comparison:
    def __init__(self, normal: TableNormal) -> None:
        self.normal, self.features = normal, normal.schema.features
        self.size = max(200, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.features)))
        self.samples: dict[int, EvenSample] = {}
        self._random = np.random.default_rng(0)
        self._usual = cache(self._describe_usual)

    def observe(self, group: int, values: Floats) -> None:
        """Keep an even sample of a group's rows, each followed by its place among them."""
        sample = self.samples.setdefault(group, EvenSample(self.size, len(self.features) + 1))
        lots, before = self._random.random(len(values)), sample.seen
        drawn = sample.drawn(lots)
        sample.add(lots[drawn], np.column_stack([values[drawn], drawn + before]))

    def spreads(self, position: int, values: Floats, blamed: Sequence[int]) -> Spreads:
        """Show the blamed values, then those farthest from the nearest good row."""
        group = self.normal.groups[position]
        encoding = group.model.encoding
        encoded = encoding.transform(bounded(values[None]))
        nearest = group.model.joint.nearest(encoded)[0]
        twin = group.good[nearest]
        apart = np.bincount(
            encoding.owners, (encoded - encoding.transform(bounded(twin[None])))[0] ** 2
        )
        first = [column for column in blamed if column >= 0]
        rest = [c for c in np.argsort(-apart).tolist() if self.features[c].aspect != FAR_DATES]
        spreads = []
        for column in list(dict.fromkeys([*first, *rest]))[:_MOST_SPREADS]:
            feature, (usual, marks) = self.features[column], self._usual(position, column)
            pair = float(values[column]), float(twin[column])
            value, good = (feature.show(cell, marks[3] - marks[0] if marks else 0) for cell in pair)
            marked = (*marks, *pair) if marks else ()
            spreads.append(Spread(feature.name, value, usual, good, column in blamed[:3], marked))
        file, line = group.origins[nearest]
        files = self.normal.files
        return Spreads(spreads, f"line {line} of {files[file]}" if files else f"good row {line}")

    def _describe_usual(self, position: int, column: int) -> tuple[str, tuple[float, ...]]:
        group, feature = self.normal.groups[position], self.features[column]
        good = group.good[: self.size, column]
        if feature.levels is not None:
            codes, counts = np.unique(good, return_counts=True)
            return listed([feature.show(code) for code in codes[np.argsort(-counts)]], 2), ()
        if not np.isfinite(good).any():
            return "empty", ()
        low, high = (ends[column] for ends in usual_ranges(group.model, len(self.features)))
        first, third = np.quantile(good[np.isfinite(good)], [0.25, 0.75]).tolist()
        words = " to ".join(dict.fromkeys(number(end, high - low) for end in (low, high)))
        return words, (low, first, third, high)

    def shifts(self, pictures: bool) -> list[Section]:
        """Say whether the process has moved, and list the columns whose whole distribution has."""
        found, most = sorted(self._shifted(), reverse=True), 30 if pictures else 5
        verdicts = self._movements[:most] or ["The process has moved."] * bool(found)
        if not verdicts:
            enough = any(len(sample.rows) >= _LEAST_ROWS for sample in self.samples.values())
            return [Section(_QUESTION, [Text(_STEADY if enough else _UNKNOWN)])] * (
                enough or pictures
            )
        listing = Listing(["column", "good rows", "these rows"], [row[1:] for row in found[:most]])
        rest = [Text(f"And {len(found) - most:,} more.", quiet=True)] * (len(found) > most)
        columns = Section("Columns that have shifted as a whole", [listing, *rest])
        return [Section(_QUESTION, list(map(Text, verdicts))), *[columns] * bool(found)]

    @cached_property
    def _movements(self) -> list[str]:
        from typica.monitor.table.moving import moved_in_words

        samples = {position: sample.shuffled() for position, sample in self.samples.items()}
        said = (
            moved_in_words(self.normal, position, new[:, :-1], new[:, -1], _DOUBT / len(samples))
            for position, new in samples.items()
            if len(new) >= _LEAST_ROWS
        )
        return [words for words in said if words]

    def _shifted(self) -> Iterator[tuple[float, str, str, str]]:
        tests = 2 * len(self.features) * len(self.samples)
        for position, sample in self.samples.items():
            group, new = self.normal.groups[position], sample.rows[:, :-1]
            good = group.good[: self.size]
            for feature, before, after in zip(self.features, good.T, new.T, strict=True):
                # Kolmogorov and Smirnov's bound, which also covers the share of any one category.
                chance = math.sqrt(math.log(tests / _DOUBT) / 2 * (1 / len(good) + 1 / len(new)))
                size, *words = _shift(feature, before, after)
                if size > max(chance, _LEAST_SHIFT):
                    label = f" for {shortened(group.label)}" if group.label else ""
                    yield size, feature.name + label, words[0], words[1]


def _shift(feature: Feature, before: Floats, after: Floats) -> tuple[float, str, str]:
    """Return the largest change of share between two samples, and each sample in words."""
    samples = np.sort(before), np.sort(after)
    points = np.unique(np.concatenate(samples))
    below = [np.searchsorted(sample, points, side="right") / len(sample) for sample in samples]
    shares = [np.diff(share, prepend=0) for share in below]
    top = np.abs(shares[0] - shares[1]).argmax()
    single, overall = abs(shares[0][top] - shares[1][top]), np.abs(below[0] - below[1]).max()
    known = [sample[np.isfinite(sample)] for sample in samples]
    if feature.levels is not None or single > 0.8 * overall or not all(map(len, known)):
        old, new = (f"{percent(share[top])} are {feature.show(points[top])}" for share in shares)
        return float(single), old, new
    spread = float(np.ptp(np.quantile(known[0], [0.1, 0.9])))
    old, new = (
        "mostly " + " to ".join(number(end, spread) for end in np.quantile(part, [0.1, 0.9]))
        for part in known
    )
    return float(overall), old, new
