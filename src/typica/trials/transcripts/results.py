"""The results of a transcript test, read from its records."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from typica.base.wording import counted
from typica.report.blocks import Block, Listing, Section
from typica.storage.records import VERDICT, Records
from typica.trials import statistics
from typica.trials.results import (
    MOST_LISTED,
    Cell,
    Results,
    conversation_blocks,
    first_listed,
    p_cell,
)
from typica.trials.scores import Outcome
from typica.trials.transcripts.reading import PEOPLE, Transcript

PURPOSE = "transcript test"
TEXTS, PAIRS = "texts", "pairs"
SIDES = ("A", "B")
RATINGS = (0, 9)


def rating_name(quality: int, side: str) -> str:
    return f"rating_{quality}_{side}"


def stored_pairs(records: Records) -> dict[str, list[dict[str, int]]]:
    """Return each judge's pairs: for each side, the number of its transcript."""
    return {judge: own for record in records.read(PAIRS) for judge, own in record.body.items()}


def shown_pair(texts: Sequence[Transcript], dealt: dict[str, int]) -> dict[str, Transcript]:
    """Cut both transcripts to the shorter one's length, which would otherwise be a clue."""
    pair = {side: texts[dealt[side]] for side in SIDES}
    length = min(len(own.exchanges) for own in pair.values())
    return {side: own._replace(exchanges=own.exchanges[:length]) for side, own in pair.items()}


@dataclass(frozen=True)
class Comparison:
    """The ratings of two sources on one quality, paired by judge."""

    quality: str
    first: str
    second: str
    judges: int
    means: tuple[float, float]
    interval: statistics.Interval
    """Of the first mean less the second, at 95%."""
    p_value: float
    """With Holm's correction for all comparisons."""


class TranscriptResults(Results):
    purpose, title, noun = PURPOSE, "Transcript test", "pair"

    def _read(self, records: Records) -> None:
        stored = [own for record in records.read(TEXTS) for own in record.body["transcripts"]]
        self._texts = [Transcript(**own) for own in stored]
        self._dealt, self._verdicts = stored_pairs(records), records.read(VERDICT)
        self.planned = self.plan["judges"] * self.plan["pairs"]

    def _described(self) -> Iterator[dict[str, Any]]:
        for record in self._verdicts:
            body = record.body
            texts = shown_pair(self._texts, self._dealt[record.who][int(record.item) - 1])
            yield {
                "time": record.time,
                "judge": record.who,
                "pair": int(record.item),
                "program": next(t.source for t in texts.values() if t.source != PEOPLE),
                "choice": body["choice"],
                "fooled": texts[body["choice"]].source == PEOPLE,
                "reason": body["reason"],
                "sides": {
                    side: {
                        "transcript": text.name,
                        "source": text.source,
                        "ratings": {
                            quality: int(body[rating_name(place, side)])
                            for place, quality in enumerate(self.plan["qualities"])
                        },
                        "exchanges": text.exchanges,
                    }
                    for side, text in texts.items()
                },
            }

    def outcomes(self) -> list[Outcome]:
        return [Outcome(row["program"], row["judge"], row["fooled"]) for row in self.rows()]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each program against people and against each other program, on each quality."""
        given: dict[tuple[str, str], dict[str, list[int]]] = {}
        for row in self.rows():
            for side in row["sides"].values():
                for quality, rating in side["ratings"].items():
                    by_judge = given.setdefault((quality, side["source"]), {})
                    by_judge.setdefault(row["judge"], []).append(rating)
        programs = list(self.scores)
        rivals = [*((name, PEOPLE) for name in programs), *itertools.combinations(programs, 2)]
        found, p_values = [], []
        for quality, (first, second) in itertools.product(self.plan["qualities"], rivals):
            ours, theirs = given[quality, first], given[quality, second]
            if judges := [judge for judge in ours if judge in theirs]:
                left, right = ([fmean(own[judge]) for judge in judges] for own in (ours, theirs))
                gaps = [a - b for a, b in zip(left, right, strict=True)]
                interval = statistics.cluster_interval(gaps, judges)
                means = fmean(left), fmean(right)
                found.append((quality, first, second, len(judges), means, interval))
                p_values.append(statistics.cluster_p(gaps, judges))
        corrected = statistics.holm(p_values)
        return [Comparison(*own, p) for own, p in zip(found, corrected, strict=True)]

    def _remarks(self) -> list[str]:
        scope = (
            f"The intervals allow for other judges, but not for other transcripts than these "
            f"{counted(len(self._texts), 'transcript')}."
        )
        return [scope]

    def _sections(self, pictures: bool) -> list[Section]:
        rows: list[list[Cell]] = []
        for own in self.comparisons:
            low, high = max(own.interval.low, -RATINGS[1]), min(own.interval.high, RATINGS[1])
            gap = own.means[0] - own.means[1]
            rows.append(
                [
                    own.quality,
                    f"{own.first} {own.means[0]:.1f}",
                    f"{own.second} {own.means[1]:.1f}",
                    (f"{gap:+.1f}", gap),
                    f"{low:+.1f} to {high:+.1f}"
                    if math.isfinite(own.interval.low)
                    else "one judge",
                    p_cell(own.p_value),
                    (f"{own.judges:,}", own.judges),
                ]
            )
        columns = ["quality", "mean of", "against", "difference", "95% interval", "p", "judges"]
        sections = [Section("Ratings from 0 to 9, paired by judge", [Listing(columns, rows)])]
        return sections * bool(rows) + ([Section("Verdicts", self._listing())] if pictures else [])

    def _listing(self) -> list[Block]:
        rows = self.rows()[:MOST_LISTED]
        cells = [
            [row["judge"], row["program"], "fooled" if row["fooled"] else "right", row["reason"]]
            for row in rows
        ]
        details = [
            conversation_blocks(
                {
                    f"{side}: {own['source']}, {own['transcript']}": own["exchanges"]
                    for side, own in row["sides"].items()
                }
            )
            for row in rows
        ]
        listing = Listing(["judge", "program", "verdict", "reason"], cells, details)
        return first_listed(listing, len(self._verdicts))
