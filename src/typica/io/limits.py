"""Limits on input, set well above what users bring. Past them a file is refused at once."""

from typica.base.errors import InputError

MOST_COLUMNS = 50_000
MOST_CELL_CHARACTERS = 1_000_000
MOST_LINE_BYTES = 32 * 2**20
MOST_JSON_DEPTH = 32
MOST_EXPANSION = 400  # Unpacked bytes for each packed one.
MOST_WHOLE_BYTES = 2**30  # Of a file that cannot be read in parts: JSON, Excel, a piped Parquet.
MOST_SHEET_CELLS = 100_000_000
MOST_TABLE_CELLS = 1_000_000_000  # Of a table that is held in memory.


def check_columns(name: str, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{name}: it has {count:,} columns, past the limit of {MOST_COLUMNS:,}. "
            "Check that rows end in line breaks, or keep fewer columns."
        )


def cell_too_long(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a cell is longer than the limit of {MOST_CELL_CHARACTERS:,} "
        "characters. Close any open quote there, or shorten the cell."
    )


def unpacks_too_far(name: str) -> InputError:
    return InputError(
        f"{name}: it unpacks to more than the limit of {MOST_EXPANSION} times its size. "
        "If it is what you expect, unpack it and pass the data as a plain CSV file."
    )


def too_large_whole(name: str) -> InputError:
    return InputError(
        f"{name}: it must be read whole, and is past the limit of {MOST_WHOLE_BYTES >> 30} GB for "
        "that. Save it as a CSV, JSON Lines or Parquet file, which are read in parts."
    )
