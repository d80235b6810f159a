"""Tables written in parts as CSV, Parquet, JSON Lines or Excel, with users' text kept as text."""

import io
import re
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.base.wording import quoted
from typica.io.cells import as_text

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^[+-][0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?$"
_EXACT_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767


def check_table_name(path: PathLike) -> None:
    if str(path) != "-" and Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: unknown ending. Use one of {', '.join(_WRITERS)}.")


def write_table(
    frames: pl.DataFrame | Iterable[pl.DataFrame], path: PathLike, inputs: Iterable[PathLike] = ()
) -> None:
    """Write frames that share a schema, in the format of the ending; `-` is CSV on stdout."""
    check_table_name(path)
    parts = [frames] if isinstance(frames, pl.DataFrame) else frames
    if str(path) == "-":
        controls = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
        for position, frame in enumerate(parts):
            text = _for_spreadsheets(frame).write_csv(include_header=not position)
            sys.stdout.write(re.sub(controls, "\ufffd", text))
        return
    with atomic_output(path, inputs) as scratch, scratch.open("wb") as file:
        _WRITERS[Path(path).suffix.lower()](parts, file, path)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    other = (pl.Categorical, pl.Enum, pl.Binary, pl.Duration, pl.Object)
    return pl.DataFrame(
        [as_text(s) if s.dtype.is_nested() or s.dtype in other else s for s in frame]
    )


def _for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    def disarmed(text: pl.Series) -> pl.Series:
        risky = text.str.contains(_FORMULA)
        if not risky.any():
            return text
        risky &= ~text.str.contains(_SIGNED_NUMBER)
        return ("'" + text).zip_with(risky, text).rename(text.name)

    safe = pl.DataFrame([disarmed(s) if s.dtype == pl.String else s for s in _flat(frame)])
    safe.columns = disarmed(pl.Series(frame.columns)).to_list()
    return safe


def _delimited(separator: str) -> Callable[..., None]:
    def write(parts: Iterable[pl.DataFrame], file: IO[bytes], path: PathLike) -> None:
        for position, frame in enumerate(parts):
            _for_spreadsheets(frame).write_csv(
                file, include_header=not position, separator=separator
            )

    return write


def _json_lines(parts: Iterable[pl.DataFrame], file: IO[bytes], path: PathLike) -> None:
    for frame in parts:
        frame.write_ndjson(file)


def _parquet(parts: Iterable[pl.DataFrame], file: IO[bytes], path: PathLike) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pieces = []
        for position, frame in enumerate(parts):
            pieces.append(Path(folder, f"{position}.arrow"))
            frame.write_ipc(pieces[-1], compression="lz4")
        pl.scan_ipc(pieces).sink_parquet(file)


def _workbook(parts: Iterable[pl.DataFrame], file: IO[bytes], path: PathLike) -> None:
    import xlsxwriter

    settings = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
        "nan_inf_to_errors": True,
        "remove_timezone": True,
    }
    frames = map(_flat, parts)
    first = next(frames)
    with tempfile.TemporaryDirectory() as folder:
        packed = io.BytesIO()  # The library leaves its zip open where writing fails.
        book = xlsxwriter.Workbook(packed, settings | {"tmpdir": folder})
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(first.columns):
            sheet.set_column(column, column, 70 if name == "reason" else max(12, len(name) + 3))
            sheet.write_string(0, column, name, bold)
        row = 0
        for frame in chain([first], frames):
            if row + frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
                raise InputError(f"{path}: the table is too large for Excel. Use .csv or .parquet.")
            for row, cells in enumerate(frame.iter_rows(), row + 1):  # noqa: B020
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, path)
        sheet.autofilter(0, 0, row, first.width - 1)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            traceback.clear_frames(error.args[0].__traceback__)  # Closes that zip.
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _write_cell(sheet: Any, row: int, column: int, cell: Any, path: PathLike) -> None:
    if isinstance(cell, int) and abs(cell) >= 10**15:
        cell = str(cell)
    if not isinstance(cell, str):
        sheet.write(row, column, cell)
    elif len(cell) > _SHEET_CELL:
        raise InputError(f"{path}: {quoted(cell)} is too long for Excel. Use .csv or .parquet.")
    elif _EXACT_NUMBER.fullmatch(cell):
        sheet.write_number(row, column, float(cell))
    else:
        sheet.write_string(row, column, cell)


_WRITERS = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".parquet": _parquet,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
}
