"""Finding the columns that a model was learned from in a new table."""

from collections.abc import Iterable, Sequence

import polars as pl

from typica.base.errors import InputError, did_you_mean
from typica.base.wording import listed, quoted
from typica.io.chunk import Chunk, match_names
from typica.io.table import without_empty_columns


def by_position(chunk: Chunk, orders: Sequence[Sequence[str]]) -> dict[str, str] | None:
    """Map the first of `orders` that is as wide as the chunk to its columns, for lack of a header."""
    for present in chunk.frame.columns, without_empty_columns(chunk).frame.columns:
        for names in orders:
            if len(names) == len(present):
                return dict(zip(names, present, strict=True))
    return None


def by_name(
    chunk: Chunk, learned: Iterable[str], needed: Sequence[str], cure: str = ""
) -> dict[str, str]:
    """Map the `learned` names to the chunk's, which must have all that are `needed`.

    JSON leaves out what is empty, so there the missing columns are added to the chunk as gaps.
    """
    present = chunk.frame.columns
    found = match_names(learned, present)
    missing = [name for name in needed if name not in found]
    if missing and not (chunk.sparse and len(missing) < len(needed)):
        spare = set(present) - set(found.values())
        hint = did_you_mean(missing[0], spare).replace("Did you mean", "Is it")
        raise InputError(
            f"{chunk.name}: the model needs the column{'s' * (len(missing) > 1)} "
            f"{listed([quoted(name) for name in missing])}, which it lacks.{hint} "
            f"Add or rename the column{cure}."
        )
    for name in missing:
        chunk.frame = chunk.frame.hstack([pl.Series(name, [None] * len(chunk), pl.String)])
    return found | {name: name for name in missing}
