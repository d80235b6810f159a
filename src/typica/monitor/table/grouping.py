"""Many findings told as a few groups, such as "212 of 240: line = B and temperature > 81"."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from typica.base.wording import percent, shortened
from typica.calibration import most_by_chance
from typica.calibration.tail import Floats
from typica.monitor.table.features import UNSEEN, Feature
from typica.monitor.table.normal import TableNormal
from typica.monitor.table.sample import EvenSample
from typica.monitor.table.schema import Rows
from typica.report.blocks import Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings
    from typica.rules.groups import Group

_SAMPLE_ROWS, _SAMPLE_CELLS = 10_000, 400_000
_MOST_GROUPS, _MOST_TRIES, _MOST_NEW_VALUES = 5, 8, 30
_LEAST_FINDINGS, _LEAST_SHARE = 8, 0.05
_LEAST_LIFT = 2.0  # How many times as common a group must be among findings as among other rows.
_DOUBT = 1e-4  # Small, because each group is the best of many that were tried.


class Grouping:
    """Keeps bounded samples while rows are checked, and looks for groups only when asked."""

    def __init__(self, normal: TableNormal, rate: float) -> None:
        self.normal, self.rate = normal, rate
        by = normal.schema.by
        self.features: list[Feature] = [*normal.schema.features, *(by.features if by else ())]
        size = max(300, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(self.features)))
        # A sampled row holds its features, then its p-value.
        self.odd, self.usual = (EvenSample(n, len(self.features) + 1) for n in (size, size // 2))
        self.new_values: dict[int, dict[str, int]] = {}
        self._random = np.random.default_rng(0)
        self._told: dict[float, list[str]] = {}

    def observe(
        self, rows: Rows, p_values: Floats, unreadable: list[int], text: Callable[[str], pl.Series]
    ) -> None:
        lots = self._random.random(len(p_values))
        lots[unreadable] = 1  # Their gaps are not the user's.
        self._told.clear()
        for sample, among in (self.odd, p_values <= self.rate), (self.usual, p_values > self.rate):
            if len(drawn := sample.drawn(lots, among)):
                parts = [rows.values, *([] if rows.groups is None else [rows.groups]), p_values]
                values = np.column_stack([part[drawn] for part in parts])
                for position in np.flatnonzero((values[:, :-1] == UNSEEN).any(axis=0)).tolist():
                    if (feature := self.features[position]).levels is not None:
                        new = np.flatnonzero(values[:, position] == UNSEEN)
                        spellings = text(feature.column).gather(drawn[new])
                        values[new, position] = self._new_codes(position, spellings)
                sample.add(lots[drawn], values)

    def _new_codes(self, position: int, spellings: pl.Series) -> list[float]:
        """Give the first few unseen values codes of their own, below `UNSEEN`."""
        codes = self.new_values.setdefault(position, {})
        counts = spellings.rename("text").value_counts().sort("count", "text", descending=True)
        for spelling in counts["text"].head(_MOST_NEW_VALUES // 3):
            if len(codes) < _MOST_NEW_VALUES:
                codes.setdefault(spelling, -2 - len(codes))
        return [codes.get(spelling, UNSEEN) for spelling in spellings]

    def sections(self, findings: "Findings") -> list[Section]:
        if findings.cutoff not in self._told:
            self._told[findings.cutoff] = list(self._describe(findings))
        lines = self._told[findings.cutoff]
        return [Section("Groups of findings", [Text(line) for line in lines])] if lines else []

    def _describe(self, findings: "Findings") -> Iterator[str]:
        total, flagged = findings.flagged_count, self.odd.rows[:, -1] <= findings.cutoff
        beyond_chance = findings.too_many or findings.standout_count >= _LEAST_FINDINGS
        if not beyond_chance or flagged.sum() < _LEAST_FINDINGS:
            return
        from typica.rules.groups import GroupFinder

        good, odd, usual = self._good(), self.odd.rows[:, :-1], self.usual.rows[:, :-1]
        columns = np.ascontiguousarray(np.vstack([odd, usual, good]).T)
        finder = GroupFinder(columns, [feature.levels is not None for feature in self.features])
        is_good = np.arange(columns.shape[1]) >= len(odd) + len(usual)
        marked = np.pad(flagged, (0, len(usual) + len(good)))
        others, share = ~marked, self.odd.share
        # What each sampled row stands for in the batch.
        stands_for = np.repeat(
            [1 / share, 1 / self.usual.share, 0], [*map(len, (odd, usual, good))]
        )
        least = max(_LEAST_FINDINGS, _LEAST_SHARE * total * share)
        found: list[tuple[int, Group, float, bool]] = []
        untold, unsearched = marked.copy(), marked.copy()
        for _ in range(_MOST_TRIES):
            if len(found) == _MOST_GROUPS or unsearched.sum() < least:
                break
            if not (group := finder.find(unsearched, others)):
                break
            group = finder.with_traits(group, unsearched, others)
            inside = finder.meets(group)
            unsearched &= ~inside
            count, members = int((inside & untold).sum()), int((inside & marked).sum())
            if count < least or members / marked.sum() < _LEAST_LIFT * inside[others].mean():
                continue
            # Chance findings lie in the tails too, so a group must outnumber them: all of them, or
            # as many as there should be rows like it, judging by the good ones.
            like_it = (inside[is_good].sum() + 1) / (len(good) + 1)
            chance = min(
                most_by_chance(len(findings), like_it, len(good), _DOUBT),
                most_by_chance(
                    len(findings), findings.cutoff, self.normal.independent_count(), _DOUBT
                ),
            )
            if count / share > chance:
                untold &= ~inside
                rate = stands_for @ (inside & marked) / (stands_for @ inside)
                found.append((count, group, rate, members > count))
        for count, group, rate, overlaps in found:
            size = f"{count:,}" if share == 1 else f"About {float(f'{count / share:.2g}'):,.0f}"
            size = size if count / share <= total * 0.995 or share == 1 else "Nearly all"
            about = "" if share == self.usual.share == 1 else "about "
            yield (
                f"{size}{' more' * overlaps} of {total:,} findings: {self._words(group)} "
                f"({about}{percent(round(rate, 2) or rate)} of such rows are flagged)"
            )

    def _good(self) -> Floats:
        """Return an even sample of the good rows, with the `by` column's codes where there is one."""
        normal, parts = self.normal, []
        share = min(1, self.usual.size / sum(len(group.good) for group in normal.groups))
        for position, group in enumerate(normal.groups):
            rows = group.good[np.random.default_rng(0).random(len(group.good)) < share]
            if normal.schema.by:
                codes = np.flatnonzero(normal.group_of_code[:-1] == position).astype(float)
                codes[codes == len(normal.group_of_code) - 2] = np.nan
                rows = np.column_stack([rows, np.resize(codes, len(rows))])
            parts.append(rows)
        return np.vstack(parts)

    def _words(self, group: "Group") -> str:
        from typica.rules.conditions import Among, word

        clauses = []
        for position, condition in sorted(group.items(), key=lambda pair: pair[0]):
            feature = self.features[position]
            if isinstance(condition, Among) and feature.levels is not None:
                names = {code: text for text, code in self.new_values.get(position, {}).items()}
                names |= {int(UNSEEN): "a new value", **dict(enumerate(feature.levels))}
                values = tuple(shortened(names[int(code)], 40) for code in condition.values)
                condition = replace(condition, values=values)
            aspect = f" ({feature.aspect})" if feature.aspect else ""
            clauses.append(condition.words(word(shortened(feature.column)) + aspect))
        return " and ".join(clauses)
