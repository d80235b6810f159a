"""Gaps, booleans and categories in the spellings that people use."""

import polars as pl

GAP_WORDS = (
    *("", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "null", "(null)", "none", "nil"),
    *("missing", "(blank)", "<na>", "\\n", "?", "-", "--", "–", "—", ".", "#n/a", "#na"),
)
_TRUE, _FALSE = ("true", "yes", "on", "t", "y", "wahr"), ("false", "no", "off", "f", "n", "falsch")
_TRUTH = dict.fromkeys((*_TRUE, "1"), "true") | dict.fromkeys((*_FALSE, "0"), "false")


def as_text(cells: pl.Series) -> pl.Series:
    """Return trimmed text with null for every kind of gap; whole floats lose their '.0'."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        texts = [None if cell is None else str(cell) for cell in cells.to_list()]
        cells = pl.Series(cells.name, texts, pl.String)
    text = cells.cast(pl.String).str.strip_chars()
    short = text.filter(text.str.len_bytes() <= 7).unique()
    gaps = short.filter(short.str.to_lowercase().is_in(GAP_WORDS))
    return text.set(text.is_in(gaps.to_list()).fill_null(False), None) if len(gaps) else text


def level_keys(text: pl.Series, *, boolean: bool = False) -> pl.Series:
    """Return what is left of categories once letter case, spacing and number format are gone."""
    keys = text.str.normalize("NFC").str.to_lowercase().str.replace_all(r"\s+", " ")
    keys = keys.str.replace_many(["ß", "ς"], ["ss", "σ"])  # Lost on the way through upper case.
    keys = keys.str.replace(r"^\+?0*([0-9]+?)(?:[.,]0{1,2})?$", "${1}")
    keys = keys.str.replace(r"^(-?[0-9]+),([0-9]+)$", "${1}.${2}")
    return keys.replace(_TRUTH) if boolean else keys


def is_boolean(distinct: pl.Series) -> bool:
    """Say whether these distinct texts are all words for true and false."""
    if len(distinct) > 24:
        return False
    words = set(distinct.str.to_lowercase())
    if all(len(word) == 1 for word in words):  # Alone, a letter may be any code.
        return words in ({"t", "f"}, {"y", "n"})
    return words <= _TRUTH.keys()
