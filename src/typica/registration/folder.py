"""The folder of results, whose inputs and names are checked before the work starts."""

from pathlib import Path

from typica.base.errors import InputError, require
from typica.base.files import PathLike, atomic_folder, check_outputs
from typica.io.images import Image, lossless_ending, write_image
from typica.registration import inputs, itk
from typica.registration.points import Points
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
        for module in "nibabel", "PIL":  # For the maps and the report; say so before the work.
            require(module, "images")
        inputs.check_pair(fixed, moving)
        self.images = {"warped": (moving, fixed), "warped_back": (fixed, moving)}
        if labels is not None:
            self.images["labels"] = (inputs.on_grid_of(moving, labels, "the labels"), fixed)
        self.points = None if points is None else Points(points, moving.ndim)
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
        """Write every file, or none."""
        fixed, moving = result.fixed, result.moving
        with atomic_folder(self.path) as scratch:
            files = {
                name: scratch / file.name if file.parent == self.path else file
                for name, file in self.files.items()
            }
            itk.save_field(result.forward, fixed, moving, files["forward"])
            itk.save_field(result.inverse, moving, fixed, files["inverse"])
            itk.save_matrix(result.matrix, fixed, moving, files["linear"])
            for name, (image, grid) in self.images.items():
                field = result.inverse if name == "warped_back" else result.forward
                write_image(carried(image, field, grid, labels=name == "labels"), files[name])
            if self.points:
                self.points.write(result, files["points"])
            result.report(files["report"])
