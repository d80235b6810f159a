"""A table too large to hold, cut down in one pass to a sample and the rows that no sample has."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.io.cells import as_text
from typica.io.chunk import Chunk, ReadOptions, match_names
from typica.io.numbers import parse_numbers
from typica.io.reading import read_chunks
from typica.io.table import Table, table_of

_SAMPLE_ROWS, _SAMPLE_CELLS = 150_000, 6_000_000
_EXTREMES = 8  # At each end; enough to tell a wild value from a tail.
_MOST_LEVELS = 10_000


def read_sample(
    source: Any, options: ReadOptions, head: Table, seed: int
) -> tuple[Table, NDArray[np.bool_], int]:
    """Return the kept rows, which of them are an even sample, and how many rows there were.

    Besides the sample, it keeps each number's extremes and two rows of every category and of every
    column's gaps. `head`, the table's first rows, says which columns are numbers.
    """
    size = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(head.names)), 2000)
    watchers = {name: _Watcher(head.type_of(name) == "number") for name in head.names}
    rng, cutoff, total = np.random.default_rng(seed), 1.0, 0
    kept: list[tuple[Chunk, NDArray[np.float64], NDArray[np.bool_]]] = []
    for chunk in read_chunks(source, options):
        total += len(chunk) - len(chunk.broken)
        special = np.zeros(len(chunk), bool)
        for name, found in match_names(watchers, chunk.frame.columns).items():
            for rows in watchers[name].notable(chunk, found):
                special[rows] = True
        special[list(chunk.broken)[:10]] = True
        kept.append((chunk, rng.random(len(chunk)), special))
        lots = np.concatenate([lots for _, lots, _ in kept])
        cutoff = float(np.partition(lots, size)[size]) if len(lots) > size else cutoff
        kept = [_thinned(*part, cutoff) for part in kept]
    chunks = [chunk for chunk, _, _ in kept]
    sampled = [np.delete(lots < cutoff, list(chunk.broken)) for chunk, lots, _ in kept]
    return table_of(chunks), np.concatenate(sampled), total


def _thinned(chunk: Chunk, lots: Any, special: Any, cutoff: float) -> tuple[Chunk, Any, Any]:
    keep = special | (lots < cutoff)
    if keep.all():
        return chunk, lots, special
    chunk = chunk.keeping(keep)
    # Text would otherwise hold on to the whole block that it was read from.
    chunk.frame = pl.DataFrame([s + "" if s.dtype == pl.String else s for s in chunk.frame])
    return chunk, lots[keep], special[keep]


class _Watcher:
    """Picks the rows of one column that show something for the first time."""

    def __init__(self, numeric: bool) -> None:
        self.ends = [np.empty(0), np.empty(0)] if numeric else []
        self.seen: dict[str | None, int] | None = {}
        self.gaps = 0

    def notable(self, chunk: Chunk, name: str) -> Iterator[Any]:
        cells = chunk.frame.get_column(name)
        gaps = cells.is_null().to_numpy()
        if self.ends:
            values = parse_numbers(chunk, name).values
            gaps = np.isnan(values)
            for side, signed in enumerate((values, -values)):
                best = self.ends[side]
                rows = np.flatnonzero(signed > best[0] if len(best) == _EXTREMES else ~gaps)
                rows = rows[np.argsort(signed[rows])[-_EXTREMES:]]
                self.ends[side] = np.sort(np.append(best, signed[rows]))[-_EXTREMES:]
                yield rows
        first_gaps = np.flatnonzero(gaps)[: max(2 - self.gaps, 0)]
        self.gaps += len(first_gaps)
        yield first_gaps
        if self.seen is not None:
            yield self._first_of_each(cells, self.seen)

    def _first_of_each(self, cells: pl.Series, seen: dict[str | None, int]) -> list[int]:
        frame = cells.rename("cell").to_frame().with_row_index()
        firsts = frame.group_by("cell").agg(pl.col("index").head(2))
        if max(len(firsts), len(seen)) > _MOST_LEVELS:  # These are not categories.
            self.seen = None
            return []
        rows = []
        for level, places in zip(as_text(firsts["cell"]), firsts["index"].to_list(), strict=True):
            wanted = places[: 2 - seen.get(level, 0)]
            seen[level] = seen.get(level, 0) + len(wanted)
            rows += wanted
        return rows
