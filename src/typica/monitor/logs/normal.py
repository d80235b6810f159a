"""Learning and checking a log line by line."""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.wording import counted, shortened
from typica.calibration.tail import Floats
from typica.monitor.kind import Examples, Finding, Follower, Following, Inspection, Request
from typica.monitor.logs import portrait
from typica.monitor.logs.corpus import Corpus
from typica.monitor.logs.following import LogFollower
from typica.monitor.logs.lines import EVIDENCE, HANDICAPS, TEMPLATE, TEXT, LineJudge, LineModel
from typica.monitor.logs.reader import Layout, Reader, Records
from typica.monitor.sessions.source import text_sources
from typica.monitor.sessions.weighing import Mask, WeighedNormal, Weighing, calibrate, require_items
from typica.report.blocks import Block, Listing, Section, Text

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_BLOCKS = 5
_MOST_TALLIED = 10_000


@dataclass
class LogNormal(WeighedNormal):
    kind = "logs"
    noun = "log line"

    layout: Layout
    model: LineModel
    weighing: Weighing

    def inspect(self, request: Request) -> Inspection:
        return _Inspection(self, request)

    def follow(self, following: Following) -> Follower:
        return _Follower(self, following)

    def sections(self, pictures: bool) -> Sequence[Section]:
        return [
            portrait.messages(self.model.content, self.weighing, self.noun, pictures),
            portrait.timing(self.model, self.layout),
        ]


def learn_lines(examples: Examples) -> LogNormal:
    corpus = Corpus(examples.source, examples.reading.encoding)
    shapes, events, timed = corpus.shapes, corpus.events, corpus.timed
    require_items(corpus.name, len(corpus.lines), "line")

    def held_out(kept: Mask, held: Mask) -> Floats:
        # Logs drift, so a block is judged by its past alone. Only the first has none.
        past = kept & (np.arange(len(kept)) < held.argmax())
        model = LineModel(shapes, events.take(past if past.any() else kept), timed)
        return model.held_out(shapes, events.take(held))

    times = corpus.times() if timed else None
    weighing = calibrate(len(corpus.lines), held_out, HANDICAPS, _BLOCKS, times)
    weighing.value_kind = EVIDENCE.index("odd value")
    return LogNormal(corpus.layout, LineModel(shapes, events, timed), weighing)


class _Inspection(Inspection):
    def __init__(self, normal: LogNormal, request: Request) -> None:
        self.normal, self.request = normal, request
        self.new: Counter[str] = Counter()

    def batches(self) -> Iterator[pl.DataFrame]:
        normal, request = self.normal, self.request
        judge = LineJudge(normal.model, normal.weighing, request.rate)
        for file, blocks in text_sources(request.source, request.reading.encoding):
            for records in Reader(normal.layout).read(blocks):
                yield judge.batch(records, file, request.with_columns)
                for text, count in judge.interpreter.new_messages(records):
                    tallied = len(self.new) < _MOST_TALLIED or text in self.new
                    self.new[text if tallied else "…"] += count

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        lines = [Text(shortened(line.expandtabs(4), 600)) for line in row[TEXT].splitlines()[:30]]
        return [*lines, Text(f"Message: {shortened(row[TEMPLATE], 300)}", quiet=True)]

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        sections = [portrait.whereabouts(findings)] if pictures and findings.flagged_count else []
        if self.new:
            words = (
                f"{counted(len(self.new), 'message')} in {counted(self.new.total(), 'line')} did not "
                "occur in the good log. That alone flags a line only where new messages were rare."
            )
            most = self.new.most_common(200 if pictures else 5)
            rows: Any = [[(f"{count:,}", count), shortened(text, 140)] for text, count in most]
            listing = Listing(["lines", "message"], rows)
            sections.append(Section("New messages", [Text(words, quiet=True), listing]))
        return sections


class _Follower(LogFollower):
    def __init__(self, normal: LogNormal, following: Following) -> None:
        super().__init__(normal.layout, following)
        self._judge = LineJudge(normal.model, normal.weighing, following.rate)

    def judge(self, records: Records) -> list[Finding]:
        return self._judge.findings(records, self.file, self.following.flagged_only)

    def state(self) -> Any:
        return super().state() | {"judge": copy.deepcopy(self._judge.state)}

    def restore(self, state: Any) -> None:
        super().restore(state)
        self._judge.state = copy.deepcopy(state["judge"])
