"""One measured aspect of a column, and how its values are put into words."""

import math
from dataclasses import dataclass

from typica.base.wording import number, quoted, shortened

UNSEEN = -1.0
"""The code of a category that no good row had."""
FAR_DATES = "years out of range"
"""An aspect that is zero in nearly every row, and so not worth showing."""


@dataclass
class Feature:
    column: str
    aspect: str = ""
    """Empty for the cell's own value; otherwise such as "length" or "weekday"."""
    levels: list[str] | None = None
    """For categories, the spelling of each code."""

    @property
    def name(self) -> str:
        return shortened(self.column) + (f" ({self.aspect})" if self.aspect else "")

    def show(self, value: float, spread: float = 0.0) -> str:
        if math.isnan(value):
            return "empty"
        if self.levels is None:
            return number(value, spread)
        return "a new value" if value == UNSEEN else quoted(self.levels[int(value)], 40)
