"""A whole log in memory, as shapes and numbers; its text is not kept."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import listed
from typica.monitor.logs.merging import Templates
from typica.monitor.logs.reader import Events, Layout, Reader, Records, Shape
from typica.monitor.sessions.source import text_sources

MOST_SHAPES = 200_000

Visitor = Callable[[Records, str | None], object]
"""Is shown each block of records, with its file."""


class Corpus:
    def __init__(self, source: Any, encoding: str | None, visit: Visitor | None = None) -> None:
        self.shapes: list[Shape] = []
        self.files: list[str | None] = []
        self.layout = Layout.of(b"")
        known: dict[int, int] = {}
        parts, lines, self.sizes, count, jumps = [], [], [], 0, 0
        for file, blocks in text_sources(source, encoding):
            first = next(blocks, b"")
            self.layout = self.layout if count else Layout.of(first)
            self.files.append(file)
            reader, before = Reader(self.layout), count
            for records in reader.read(chain([first], blocks)):
                for which, key in enumerate(records.keys):
                    if known.setdefault(key, len(known)) == len(self.shapes):
                        self.shapes.append(records.shape(which))
                if len(known) > MOST_SHAPES:
                    raise InputError(
                        f"{file or 'The data'}: it has more than the limit of {MOST_SHAPES:,} "
                        "different messages. Check that it is a log, or learn from a part of it."
                    )
                ids = np.array([known[key] for key in records.keys], np.int32)
                shapes, owners = ids[records.events.shapes], records.events.owners + count
                parts.append(records.events._replace(shapes=shapes, owners=owners))
                lines.append(records.lines)
                count += len(records)
                if visit:
                    visit(records, file)
            self.sizes.append(count - before)
            jumps += reader.jumps
        self.events = Events(*map(np.concatenate, zip(*parts, strict=True)))
        self.lines, self.name = np.concatenate(lines), listed([f for f in self.files if f], 2)
        self.timed = self.layout.lead >= 0 and jumps <= max(1, 0.002 * count)
        """Whether the lines have times and are in their order."""

    def times(self) -> Any:
        """Return seconds from the start, with the files end to end."""
        return np.cumsum(np.fmax(self.events.gaps, 0))


def grouped(source: Any, encoding: str | None) -> pl.DataFrame:
    corpus = Corpus(source, encoding)
    templates, ids = Templates.of(corpus.shapes, np.bincount(corpus.events.shapes))
    ids, files = ids[corpus.events.shapes], np.repeat(np.arange(len(corpus.files)), corpus.sizes)
    return pl.DataFrame(
        {
            "file": pl.Series(corpus.files, dtype=pl.String).gather(files),
            "line": corpus.lines,
            "template_id": ids,
            "template": pl.Series(templates.texts, dtype=pl.String).gather(ids),
        }
    )
