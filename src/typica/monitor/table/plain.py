"""One plainly written row, read in Python. Anything else raises, and is left to the full reader."""

import math
from array import array
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any
from weakref import WeakKeyDictionary

from typica.io.cells import GAP_WORDS
from typica.io.chunk import Chunk, ReadOptions
from typica.io.numbers import point_is_plain
from typica.monitor.table.columns import CategoryColumn
from typica.monitor.table.schema import Schema

NOT_PLAIN = (ValueError, TypeError, LookupError, OverflowError)

_GAPS = frozenset(GAP_WORDS)
_CODES: WeakKeyDictionary[CategoryColumn, dict[Any, int]] = WeakKeyDictionary()


class PlainReader:
    """Reads a dict or a list of cells that is laid out as the rows of `chunk` were."""

    def __init__(
        self,
        schema: Schema,
        options: ReadOptions,
        chunk: Chunk | None = None,
        names: dict[str, str] | None = None,
    ) -> None:
        self.places: dict[str, Any] = names or {name: name for name in schema.roles}
        self.decimal: str | None = options.decimal or "."
        if chunk is not None and chunk.lines is not None:
            comma = (options.decimal or chunk.spelling.decimal) == ","
            self.decimal = "," if comma else "." if point_is_plain(chunk) else None
            if not chunk.sparse:
                positions = {name: position for position, name in enumerate(chunk.frame.columns)}
                self.places = {own: positions[name] for own, name in self.places.items()}
        numbers = [self.places[c.name] for c in schema.columns if c.type == "number"]
        self.number_cells: Callable[[Any], Sequence[Any]] = (
            itemgetter(*numbers) if numbers[1:] else lambda cells: [cells[n] for n in numbers]
        )
        self._schema, self._item = schema, self.places.get(schema.item or "")
        self._categories = [
            (self.places[column.name], _codes(column))
            for column in schema.columns
            if isinstance(column, CategoryColumn)
        ]
        self._by = (self.places[schema.by.name], _codes(schema.by)) if schema.by else None

    def item(self, cells: Any, before: int, as_text: bool) -> Any:
        """Return what the user calls the row; `before` rows came earlier."""
        if self._item is None:
            if type(cells) is dict and self._schema.item in cells:
                raise LookupError
            return before + as_text
        item = cells[self._item]
        if as_text and type(item) not in (str, int, float):
            raise TypeError
        return str(item).strip() if as_text else item

    def group_code(self, cells: Any) -> int:
        return self._by[1][cells[self._by[0]]] if self._by else 0

    def category_codes(self, cells: Any) -> list[int]:
        return [codes[cells[place]] for place, codes in self._categories]

    def numbers(self, cells: Sequence[Any]) -> Sequence[float]:
        """Read values and gaps, unless Python would read more into them than the full reader."""
        try:
            if not cells or type(cells[0]) is not str:
                return array("d", cells)
            joined = "".join(cells)
        except TypeError:
            cells = ["" if cell is None else str(cell) for cell in cells]
            joined = "".join(cells)
        if "_" in joined or not joined.isascii() or (self.decimal != "." and "." in joined):
            raise ValueError
        if self.decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            return list(map(float, cells))
        except ValueError:
            return [math.nan if cell.lower() in _GAPS else float(cell) for cell in cells]


def _codes(column: CategoryColumn) -> dict[Any, int]:
    """Return the code of each category by its commonest spelling, and as a Python value."""
    if column not in _CODES:
        codes: dict[Any, int] = {}
        for code, key in enumerate(column.keys):
            if column.type == "boolean" and key in ("true", "false"):
                codes[key == "true"] = code
            elif key.isascii() and key.isdecimal() and len(key) < 19:
                codes[int(key)] = code
        levels = column.features[0].levels or []
        _CODES[column] = codes | {level: code for code, level in enumerate(levels)}
    return _CODES[column]
