"""Numbers with decimal points or commas, thousands separators, currency and percent signs."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.io.cells import as_text
from typica.io.chunk import Chunk

_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_EITHER = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
_SAMPLE_CELLS = 50_000


def _spelled_with(decimal: str, group: str) -> str:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}][0-9]{{2,3}})*[{group}][0-9]{{3}})"
    return rf"^[+-]?{whole}(?:[{decimal}][0-9]*)?{_EXPONENT}$"


_POINT, _COMMA = _spelled_with(".", ","), _spelled_with(",", ".")


class Numbers(NamedTuple):
    values: NDArray[np.float64]
    """NaN for a gap or for text."""
    text_rows: NDArray[np.intp]
    """The rows that hold text which is neither a number nor a word for a gap."""


def parse_numbers(chunk: Chunk, column: str) -> Numbers:
    """Read each cell by its own spelling; one like 1,234 follows its column, then its file."""
    cells = chunk.frame.get_column(column)
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 1e6
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return Numbers(cells.cast(pl.Float64).to_numpy(), np.empty(0, np.intp))
    if (values := plain_numbers(chunk, cells)) is not None:
        return Numbers(values.to_numpy(), np.empty(0, np.intp))
    text = as_text(cells)
    if (values := plain_numbers(chunk, text)) is None:
        values = _respelled(text, chunk)
    failed = (values.is_null() & text.is_not_null()).arg_true()
    return Numbers(values.to_numpy(), failed.to_numpy().astype(np.intp))


def plain_numbers(chunk: Chunk, text: pl.Series) -> pl.Series | None:
    """Read text that is all bare numbers with the file's own decimal mark; `None` for any other."""
    if text.dtype != pl.String:
        return None
    if not point_is_plain(chunk):
        if text.str.contains(".", literal=True).any():
            return None
        if (chunk.options.decimal or chunk.spelling.decimal) == ",":
            text = text.str.replace(",", ".", literal=True)
    values = text.cast(pl.Float64, strict=False)
    lost = values.null_count() - text.null_count()
    return values if not lost or lost == (text == "").sum() else None


def looks_numeric(text: pl.Series) -> pl.Series:
    """Say of each cell whether it is a number in some spelling."""
    return _values(_bare(text), ".").is_not_null()


def point_is_plain(chunk: Chunk) -> bool:
    """Say whether 1.234 can only be a little more than one in this file."""
    decimal = chunk.options.decimal or chunk.spelling.decimal
    return decimal == "." or (decimal is None and chunk.spelling.separator != ";")


def decimal_shown(frame: pl.DataFrame) -> str | None:
    """Return the decimal mark that most of the first telling cells use, if any cell tells."""
    texts = [cells for cells in frame.get_columns()[:500] if cells.dtype == pl.String]
    if not texts:
        return None
    sample = pl.concat([cells.head(_SAMPLE_CELLS // len(texts)) for cells in texts])
    return _majority(_bare(sample.filter(sample.str.contains("[.,．，]"))))


def _bare(text: pl.Series) -> pl.Series:
    """Strip currency, percent and grouping spaces, and write every minus as a leading hyphen."""
    text = text.str.replace_many(list("０１２３４５６７８９．，－＋"), list("0123456789.,-+"))
    text = text.str.replace_all(r"^'|[$€£¥₹%]|\b(?:USD|EUR|GBP|CHF)\b", "").str.strip_chars()
    text = text.str.replace(r"^[−–-]\s*", "-").str.replace(r"^\((.*)\)$|^([0-9.,]+)-$", "-${1}${2}")
    grouped = text.str.contains(r"^[+-]?[0-9]{1,3}(?:[\s'’][0-9]{3})+(?:[.,][0-9]*)?$")
    return text.str.replace_all(r"[\s'’]", "").zip_with(grouped, text) if grouped.any() else text


def _majority(bare: pl.Series) -> str | None:
    point, comma = bare.str.contains(_POINT), bare.str.contains(_COMMA)
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return None if points == commas else "." if points > commas else ","


def _values(bare: pl.Series, decimal: str) -> pl.Series:
    point, comma = bare.str.contains(_POINT), bare.str.contains(_COMMA)
    by_comma = comma if decimal == "," else comma & ~point
    plain = bare.str.replace_all(",", "", literal=True).zip_with(point, bare)
    turned = bare.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    return turned.zip_with(by_comma, plain).cast(pl.Float64, strict=False)


def _respelled(text: pl.Series, chunk: Chunk) -> pl.Series:
    bare = _bare(text)
    decimal = chunk.options.decimal
    either = bare.str.contains(_EITHER)
    if decimal is None and either.any():
        learned = chunk.learned
        same_make = learned is not None and learned.separator == chunk.spelling.separator
        decimal = _majority(bare) or chunk.spelling.decimal
        decimal = decimal or (learned.decimal if learned and same_make else None)
        if point_is_plain(chunk):
            either &= bare.str.contains(",", literal=True)
        if decimal is None and either.any():
            row = either.arg_true()[0]
            raise InputError(
                f"{chunk.place(row)}: {quoted(text[row])} in column {quoted(text.name)} is "
                "ambiguous: the mark may be a decimal or a thousands separator. "
                "Name the decimal mark with --decimal . or --decimal ,"
            )
    values = _values(bare, decimal or ".")
    percent = text.str.ends_with("%").fill_null(False)
    if percent.any():  # Through text, so that 12.3% is the very number that 0.123 is.
        hundredths = (values.cast(pl.String) + "e-2").cast(pl.Float64, strict=False)
        values = hundredths.fill_null(values / 100).zip_with(percent, values)
    return values
