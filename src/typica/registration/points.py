"""A file of points, to be carried from the moving image to the fixed one."""

from pathlib import Path

import numpy as np

from typica import io
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.wording import listed, quoted
from typica.registration.result import Registration


class Points:
    """A table with world coordinates in columns x, y and z; its other columns are kept."""

    def __init__(self, path: PathLike, ndim: int) -> None:
        table, wanted = io.read_table(path), "xyz"[:ndim]
        known = {name.strip().lower(): name for name in table.names}
        if not set(wanted) <= set(known):
            found = listed([quoted(name) for name in table.names])
            raise InputError(
                f"{path}: it has the columns {found}. Name {listed(wanted)} among them."
            )
        self.names = [known[axis] for axis in wanted]
        self.table = table.typed({n: "number" if n in self.names else "text" for n in table.names})
        self.notes = table.notes
        for name in self.names:
            column = self.table[name]
            gaps = column.is_null().arg_true()
            if len(gaps) or column.is_empty():
                place = f"in data row {gaps[0] + 1}" if len(gaps) else "in any row"
                raise InputError(
                    f"{path}: column {quoted(name)} has no number {place}. "
                    "Give every point all its coordinates."
                )

    def write(self, result: Registration, path: Path) -> None:
        moved = result.points_to_fixed(self.table[self.names].to_numpy(), world=True)
        columns = dict(zip(self.names, np.round(moved, 8).T, strict=True))
        io.write_table(self.table.with_columns(**columns), path)
