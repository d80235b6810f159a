"""The folder of results, whose inputs and names are checked before the work starts."""

from pathlib import Path

import numpy as np

from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.base.wording import listed, quoted
from typica.io.images import Image, lossless_ending, write_image
from typica.registration import inputs, itk
from typica.registration.result import Registration, carried


class Folder:
    """Where a registration of `moving` to `fixed` goes, with the labels and points to carry."""

    def __init__(
        self,
        path: PathLike,
        fixed: Image,
        moving: Image,
        *,
        labels: PathLike | None = None,
        points: PathLike | None = None,
        report: PathLike | None = None,
        also_read: tuple[PathLike | None, ...] = (),
    ) -> None:
        self.path = Path(path)
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{path}: this is a file. Name a folder for the results.")
        inputs.check_pair(fixed, moving)
        self.images = {"warped": (moving, fixed), "warped_back": (fixed, moving)}
        if labels is not None:
            self.images["labels"] = (inputs.on_grid_of(moving, labels, "the labels"), fixed)
        self.points = None if points is None else _Points(points, moving.ndim)
        names = [
            name + lossless_ending(grid.holding(image.pixels))
            for name, (image, grid) in self.images.items()
        ]
        names += ["forward.nii", "inverse.nii", "linear.tfm"] + ["points.csv"] * bool(self.points)
        self.files = {name.split(".")[0]: self.path / name for name in names}
        self.files["report"] = Path(report or self.path / "report.html")
        read = [file for image, _ in self.images.values() for file in image.files]
        pending = [] if self.path.exists() else [self.path]
        check_outputs(
            [file for file in self.files.values() if file.parent not in pending],
            [file for file in (*read, points, *also_read) if file is not None],
        )

    def write(self, result: Registration) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        fixed, moving = result.fixed, result.moving
        itk.save_field(result.forward, fixed, moving, self.files["forward"])
        itk.save_field(result.inverse, moving, fixed, self.files["inverse"])
        itk.save_matrix(result.matrix, fixed, moving, self.files["linear"])
        for name, (image, grid) in self.images.items():
            field = result.inverse if name == "warped_back" else result.forward
            write_image(carried(image, field, grid, labels=name == "labels"), self.files[name])
        if self.points:
            self.points.write(result, self.files["points"])
        result.report(self.files["report"])


class _Points:
    """A table with world coordinates in columns x, y and z; its other columns are kept."""

    def __init__(self, path: PathLike, ndim: int) -> None:
        from typica.io import read_table

        table, wanted = read_table(path), "xyz"[:ndim]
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
        from typica.io import write_table

        moved = result.points_to_fixed(self.table[self.names].to_numpy(), world=True)
        columns = dict(zip(self.names, np.round(moved, 8).T, strict=True))
        write_table(self.table.with_columns(**columns), path)
