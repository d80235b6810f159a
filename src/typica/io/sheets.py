"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from typica.base.errors import InputError
from typica.base.wording import listed, quoted
from typica.io import limits
from typica.io.chunk import Chunk, ReadOptions, Spelling, Wanted
from typica.io.layout import SAMPLE_ROWS, find_layout
from typica.io.text import BLOCK_BYTES


def read_sheet(data: bytes, name: str, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    """Yield the chosen sheet or, where none is chosen, the only one that holds a table."""
    import fastexcel

    try:
        if data.startswith(b"PK"):
            _check_size(data, name)
        book = fastexcel.read_excel(data)
        sheet = _choose(book, name, options.sheet)
        text, exact = (
            book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
            for dtype in ("string", "float")
        )
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{name}: this is not a workbook that can be opened ({str(error).splitlines()[0]}). "
            "Save it again as .xlsx or CSV, without a password."
        ) from error
    frame = pl.DataFrame([_unrounded(*pair) for pair in zip(text, exact, strict=True)])
    used = frame.select(pl.any_horizontal(pl.all().str.strip_chars() != "", False)).to_series()
    if not frame.width or not used.any():
        return
    top = used.arg_true()[0]
    rows = frame.slice(top, SAMPLE_ROWS).fill_null("").rows()
    names, named, start = find_layout(rows, options.header, wanted.names)
    frame = frame.slice(top + start).rename(dict(zip(frame.columns, names, strict=True)))
    lines = np.arange(frame.height) + top + start + 1
    yield Chunk(frame, name, lines, named, spelling=Spelling("sheet"))


def _unrounded(text: pl.Series, exact: pl.Series) -> pl.Series:
    # As text, the library rounds numbers to 9 decimals; as floats, it turns '007' into 7.
    rounded = text.cast(pl.Float64, strict=False) != exact
    return exact.cast(pl.String).zip_with(rounded.fill_null(False), text).rename(text.name)


def _choose(book: Any, name: str, sheet: str | int | None) -> str:
    names: list[str] = book.sheet_names
    choices = listed([quoted(sheet_name) for sheet_name in names], 12)
    if sheet is not None:
        numbered = {str(position + 1): title for position, title in enumerate(names)}
        titles = numbered | {title.strip().casefold(): title for title in names}
        if found := titles.get(str(sheet).strip().casefold()):
            return found
        raise InputError(f"{name}: there is no sheet {quoted(sheet)}. It has {choices}.")
    if len(names) > 1:
        sheets = [book.load_sheet(title, header_row=None, n_rows=5) for title in names]
        shown = [s for s in sheets if s.visible == "visible" and s.total_height]
        names = [s.name for s in [s for s in shown if s.width > 1 and s.total_height > 1] or shown]
    if len(names) > 1:
        raise InputError(f"{name}: it has several sheets ({choices}). Choose one with --sheet.")
    return (names or book.sheet_names)[0]


def _check_size(data: bytes, name: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > BLOCK_BYTES + limits.MOST_EXPANSION * len(data):
            raise limits.unpacks_too_far(name)
        if unpacked > limits.MOST_WHOLE_BYTES:
            raise limits.too_large_whole(name)
        for entry in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", entry):
                _check_extent(archive.read(entry), name)


def _check_extent(sheet: bytes, name: str) -> None:
    # The library fills the whole rectangle, so one stray cell in a far corner costs gigabytes.
    last_row = re.compile(rb'<row [^>]*?r="(\d{1,9})"').match(sheet, max(sheet.rfind(b"<row "), 0))
    letters = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>', sheet))
    widths = (sum((c - 64) * 26**i for i, c in enumerate(word[::-1])) for word in letters)
    if last_row and int(last_row[1]) * max(widths, default=26) > limits.MOST_SHEET_CELLS:
        raise InputError(
            f"{name}: a sheet spans more than the limit of {limits.MOST_SHEET_CELLS:,} cells. "
            "Delete stray cells far below or to the right of the table."
        )
