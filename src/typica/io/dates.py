"""Dates and times in any common spelling, as UTC where they name a zone."""

import polars as pl

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.io.cells import as_text
from typica.io.chunk import Chunk

MOMENT = pl.Datetime("us")

_MONTHS = {
    prefix: month
    for month, prefixes in enumerate(
        (
            *("jan ene", "feb fév", "mar mär mrz", "apr avr abr", "may mai", "jun", "jul"),
            *("aug aoû ago", "sep", "oct okt", "nov", "dec dez déc dic"),
        ),
        start=1,
    )
    for prefix in prefixes.split()
}
_CLOCK = (
    r"(?:^|[\s,t_]+|\s+at\s+|:)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})"
    r"(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?\s*(?<half>[ap])?(?:\.?m\.?)?\s*"
    r"(?:z|utc|gmt)?\s*(?:(?<sign>[+-])(?<zone_hour>[0-9]{1,2}):?(?<zone_minute>[0-9]{2})?)?$"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+"
_YEAR, _TWO, _WORD = r"(?<year>[0-9]{4}|[0-9]{2})", "[0-9]{1,2}", r"(?<word>\p{L}{3})\p{L}*\.?"
_DAY = rf"(?<day>{_TWO})(?:st|nd|rd|th|\.)?"
_DAY_AND_MONTH = rf"^(?<day>{_TWO})(?<mark>[-/.]) ?(?<month>{_TWO})[-/.] ?{_YEAR}$"
_CALENDARS = (
    rf"^(?<year>[0-9]{{4}})[-/.年](?<month>{_TWO})[-/.月](?<day>{_TWO})日?$",
    r"^(?<year>[0-9]{4})-(?<month>[0-9]{2})$",
    r"^(?<year>(?:19|20)[0-9]{2})(?<month>[0-9]{2})(?<day>[0-9]{2})$",
    rf"^{_DAY}[-/ ]?(?:of )?{_WORD}[-/, ]*{_YEAR}$",
    rf"^{_WORD}[-/ ]{_DAY}[-/, ]+{_YEAR}$",
    rf"^(?<year>[0-9]{{4}})[-/ ]{_WORD}[-/ ]{_DAY}$",
    rf"^{_WORD}[- ](?<year>[0-9]{{4}})$",
)
_ISO = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M"}


class AmbiguousDatesError(InputError):
    """No date in the column says whether the day or the month comes first."""


def parse_dates(chunk: Chunk, column: str) -> pl.Series:
    """Return the column as `Datetime("us")`, with null for gaps and for what is no date."""
    cells = chunk.frame.get_column(column)
    if cells.dtype == pl.Time:
        return (cells.cast(pl.Int64) // 1000).cast(MOMENT)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("us").cast(MOMENT)
    text = as_text(cells)
    if (quick := parse_iso(text)) is not None:
        return quick
    distinct = text.drop_nulls().unique(maintain_order=True)
    parts = _split(distinct)
    moments = _assemble(parts, _day_comes_first(chunk, text, distinct, parts))
    moments = moments.fill_null(_from_counts(distinct)) if moments.null_count() else moments
    return text.replace_strict(distinct, moments, default=None, return_dtype=MOMENT)


def looks_dated(text: pl.Series) -> pl.Series:
    """Say of each cell whether it is a date or a time in some spelling."""
    parts = _split(text)
    return _assemble(parts, True).is_not_null() | _assemble(parts, False).is_not_null()


def parse_iso(text: pl.Series) -> pl.Series | None:
    """Read a column that is all in one ISO layout with no zone; `None` for any other."""
    first = text.drop_nulls().first()
    if not isinstance(first, str) or len(first) < 10 or first[4] != "-":
        return None
    layout = _ISO.get(len(first), "%Y-%m-%d %H:%M:%S%.f").replace(" ", "T" if "T" in first else " ")
    moments = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
    whole_years = (moments.dt.epoch("d") > -350_000).all()  # The parser takes 24 as a year too.
    return moments if whole_years and moments.null_count() == text.null_count() else None


def _split(text: pl.Series) -> pl.DataFrame:
    text = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.replace(_WEEKDAY, "")
    # Compact ISO times, and the C library's spelling with the year last.
    text = text.str.replace(
        r"^([0-9]{8})[t_ ]([0-9]{2})([0-9]{2})([0-9]{2})", "${1} ${2}:${3}:${4}"
    )
    text = text.str.replace(r"^(\p{L}+ [0-9]+) ([0-9:]{8}) (?:utc )?([0-9]{4})$", "${1} ${3} ${2}")
    calendar = text.str.replace(_CLOCK, "")
    clock = text.str.extract_groups(_CLOCK).struct.unnest()
    calendar = calendar.set(((calendar == "") & (text != "")).fill_null(False), "1970-01-01")
    return clock.with_columns(calendar=calendar).hstack(
        calendar.str.extract_groups(_DAY_AND_MONTH).struct.unnest()
    )


def _assemble(parts: pl.DataFrame, day_first: bool) -> pl.Series:
    def whole(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    fields = parts.select("year", "day", "month")
    dates = _dates(fields if day_first else fields.rename({"day": "month", "month": "day"}))
    for pattern in _CALENDARS:
        if dates.null_count():
            found = parts["calendar"].str.extract_groups(pattern).struct.unnest()
            dates = dates.fill_null(_dates(found))
    half = pl.col("half")
    hour = (
        pl.when(half.is_null())
        .then(whole("hour"))
        .otherwise(whole("hour") % 12 + 12 * (half == "p"))
    )
    sign = pl.when(sign="-").then(-1).otherwise(1)
    zone = sign * (60 * whole("zone_hour") + whole("zone_minute"))
    seconds = 60 * (60 * hour + whole("minute") - zone) + whole("second")
    micro = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    valid = (whole("hour") <= 24) & (whole("minute") < 60) & (whole("second") <= 60)
    clock = parts.select(pl.when(valid).then(1_000_000 * seconds + micro)).to_series()
    return (dates.dt.epoch("us") + clock).cast(MOMENT)


def _dates(fields: pl.DataFrame) -> pl.Series:
    year = pl.col("year").cast(pl.Int64)
    year = (
        pl.when(pl.col("year").str.len_bytes() == 4).then(year).otherwise((year + 31) % 100 + 1969)
    )
    named = pl.col("word").replace_strict(_MONTHS, default=None)
    month = named if "word" in fields.columns else pl.col("month")
    day = pl.col("day") if "day" in fields.columns else pl.lit(1)
    spelled = pl.concat_str(year, month, day, separator="-")
    return fields.select(spelled.str.to_date("%Y-%m-%d", strict=False)).to_series()


def _from_counts(text: pl.Series) -> pl.Series:
    """Read spreadsheet day numbers, and seconds or their fractions since 1970."""
    count = pl.lit(text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
    micro = pl.when(count.is_between(10_000, 80_000)).then(
        ((count - 25_569) * 86_400).round() * 1e6
    )
    for per_second in (1, 1e3, 1e6, 1e9):
        micro = micro.when((count / per_second).is_between(1e8, 5e9)).then(
            count * (1e6 / per_second)
        )  # type: ignore[assignment]
    return pl.select(micro.round().cast(pl.Int64).cast(MOMENT)).to_series()


def _day_comes_first(
    chunk: Chunk, text: pl.Series, distinct: pl.Series, parts: pl.DataFrame
) -> bool:
    if chunk.options.day_first is not None:
        return chunk.options.day_first
    left, right = parts["day"].cast(pl.Int64), parts["month"].cast(pl.Int64)
    for_day, for_month = ((left > 12) & (right <= 12)).sum(), ((right > 12) & (left <= 12)).sum()
    if for_day != for_month:
        chunk.spelling.day_first = for_day > for_month
    open_rows = ((left != right) & (left <= 12) & (right <= 12) & (parts["mark"] != ".")).arg_true()
    if chunk.spelling.day_first is not None:
        return chunk.spelling.day_first
    if not len(open_rows):  # Dates with dots always start with the day.
        return True
    if chunk.learned is not None and chunk.learned.day_first is not None:
        chunk.notes.append(
            f"Dates in {chunk.name} could start with the day or the month, and were read as the "
            "good rows' were. If that is wrong, use --day-first or --month-first."
        )
        return chunk.learned.day_first
    example = distinct[open_rows[0]]
    raise AmbiguousDatesError(
        f"{chunk.place((text == example).arg_true()[0])}: {quoted(example)} in column "
        f"{quoted(text.name)} is ambiguous: the day or the month may come first. "
        "Say which with --day-first or --month-first."
    )
