"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Output = Annotated[Path, Parameter(name=["--output", "-o"], allow_leading_hyphen=True)]


@Parameter(name="*", group="Reading files")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a file may leave open; the fields are those of `io.ReadOptions`.

    Parameters
    ----------
    encoding
        The text encoding, such as cp1252, where it is told wrongly.
    sheet
        The name or number of the sheet of a workbook.
    header
        Whether the table has a row of column names.
    decimal
        The decimal mark: '.' or ','.
    day_first
        Whether 01/02/2024 starts with the day or the month.
    """

    encoding: str | None = None
    sheet: str | None = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    decimal: str | None = None
    day_first: Annotated[bool | None, Parameter(negative="--month-first")] = None


PLAINLY = Reading()
