"""Checking new documents, a batch at a time."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from typica.base.progress import report_progress
from typica.base.wording import shortened
from typica.calibration.conformal import SMALLEST_P
from typica.monitor.documents.normal import DocumentsNormal
from typica.monitor.documents.reading import read_documents
from typica.monitor.documents.reasons import explain, shared_words
from typica.monitor.kind import DRIVER, INTERNAL, Inspection, Request, beside
from typica.oneclass.guarded.model import IMPOSSIBLE
from typica.report.blocks import Block, Listing, Passage, Section, Text
from typica.summary import summarize

if TYPE_CHECKING:
    from typica.monitor.findings import Findings

_OPENING, _WORDS, _NEAREST = (INTERNAL + name for name in ("opening", "words", "nearest"))
_TOLD = ("reason", "digest", _OPENING, _WORDS, _NEAREST)
_SHOWN_CHARACTERS, _DIGESTED_CHARACTERS, _DIGEST_CHARACTERS = 1200, 20_000, 300
_MOST_NEW_WORDS = 500_000
_IN_TERMINAL = 5


class DocumentsInspection(Inspection):
    def __init__(self, normal: DocumentsNormal, request: Request) -> None:
        self.normal, self.request = normal, request
        self.vocabulary = normal.vocabulary.fork()
        self.notes: list[str] = []

    def batches(self) -> Iterator[pl.DataFrame]:
        request, total = self.request, 0
        for found, own in read_documents(
            request.source, request.reading, self.normal.fields, self.notes
        ):
            batch = self.judge(found)
            yield beside(batch, own) if request.with_columns else batch
            report_progress("Documents checked", total := total + batch.height)

    def judge(self, found: pl.DataFrame) -> pl.DataFrame:
        """Return the batch for the frame of some `Documents`."""
        normal, texts, faults = self.normal, found["text"].to_list(), found["fault"].to_list()
        if self.vocabulary.words_beyond(normal.vocabulary) > _MOST_NEW_WORDS:
            self.vocabulary = normal.vocabulary.fork()
        bags = self.vocabulary.bags(texts)
        strangeness, nearest, surprises = normal.topics.judge(bags)
        p_values, empty = normal.calibration.p_values(strangeness), bags.sizes == 0
        strangeness[empty], p_values[empty] = IMPOSSIBLE, SMALLEST_P
        told: list[tuple[str | None, ...]] = [(None,) * len(_TOLD)] * len(texts)
        for row in np.flatnonzero(p_values <= self.request.rate).tolist():
            if empty[row]:
                told[row] = faults[row] or "it has no words that carry content", *told[row][1:]
                continue
            text = texts[row]
            reason = explain(normal.topics, self.vocabulary, bags, surprises, row, text)
            digest = " ".join(summarize(text[:_DIGESTED_CHARACTERS], 1, format="text"))
            told[row] = (
                reason.text,
                shortened(" ".join(digest.split()), _DIGEST_CHARACTERS),
                text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS),
                " ".join(reason.words),
                normal.names[nearest[row]] if nearest[row] >= 0 else None,
            )
        explained = pl.DataFrame(told, dict.fromkeys(_TOLD, pl.String), orient="row")
        scores = pl.DataFrame({"p_value": p_values, "strangeness": strangeness})
        drivers = shared_words([(words or "").split() for words in explained[_WORDS]])
        explained = explained.with_columns(pl.Series(DRIVER, drivers, pl.String))
        return found.select("item", "file", "line").hstack(scores).hstack(explained)

    def details(self, row: dict[str, Any]) -> Sequence[Block]:
        if row[_WORDS] is None:
            return ()
        blamed = "|".join(map(re.escape, row[_WORDS].split()))
        blocks: list[Block] = [Text(f"In one sentence: {row['digest']}")]
        for paragraph in row[_OPENING].split("\n\n"):
            # A page puts spaces between runs, so a mark takes in the punctuation around its word.
            runs = re.split(rf"(?i)(?<!\S)(\S*?\b(?:{blamed})\b\S*)", " ".join(paragraph.split()))
            blocks.append(Passage([(run, bool(i % 2), "") for i, run in enumerate(runs) if run]))
        if row[_NEAREST]:
            blocks.append(Text(f"The closest good document is {row[_NEAREST]}.", quiet=True))
        return blocks

    def sections(self, findings: "Findings", pictures: bool) -> Sequence[Section]:
        digests = findings.strangest.select("item", "digest").drop_nulls()
        rows = [(shortened(item), digest) for item, digest in digests.iter_rows()]
        listing = Listing(
            ["document", "in one sentence"], rows[: None if pictures else _IN_TERMINAL]
        )
        notes = [Text(note) for note in dict.fromkeys(self.notes)][:20]
        return [Section("What they are about", [listing] * bool(rows)), Section("Notes", notes)]
