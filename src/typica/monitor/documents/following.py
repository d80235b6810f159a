"""Documents as they arrive: each line is a JSON record, or else the text itself."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from typica.io.chunk import Chunk
from typica.io.json_records import records_of_lines
from typica.io.memory import from_memory
from typica.monitor.documents.inspection import DocumentsInspection
from typica.monitor.documents.normal import DocumentsNormal
from typica.monitor.documents.reading import documents_of
from typica.monitor.kind import Finding, Follower, Following, Lines, Request, findings_of


class DocumentsFollower(Follower):
    def __init__(self, normal: DocumentsNormal, following: Following) -> None:
        self.normal, self.following, self.count = normal, following, 0
        self.inspection = DocumentsInspection(normal, Request(None, rate=following.rate))

    def take_lines(self, lines: Lines) -> list[Finding]:
        found = []
        numbered = [pair for pair in enumerate(lines.texts, lines.first) if pair[1].strip()]
        for are_records, run in groupby(numbered, lambda pair: pair[1].lstrip().startswith("{")):
            numbers, texts = zip(*run, strict=True)
            if are_records:
                encoded = [text.encode(errors="replace") for text in texts]
                chunk = records_of_lines(encoded, lines.file or "the stream", 1)
            else:
                chunk = Chunk(pl.DataFrame({"text": list(texts)}))
            found += self._judge(replace(chunk, file=lines.file, lines=np.array(numbers)))
        return found

    def take_rows(self, rows: Any) -> list[Finding]:
        return self._judge(from_memory(rows))

    def _judge(self, chunk: Chunk) -> list[Finding]:
        documents = documents_of(chunk, self.normal.fields, self.count, [])
        self.count += len(chunk)
        return findings_of(self.inspection.judge(documents.frame), self.following)

    def state(self) -> Any:
        return self.count

    def restore(self, state: Any) -> None:
        self.count = state
