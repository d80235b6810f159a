from pathlib import Path
from typing import Literal

import typica
from typica.cli.console import note, note_saved, show
from typica.cli.options import Output


def command(
    fixed: Path,
    moving: Path,
    /,
    *,
    output: Output,
    stages: str = "affine,deformable",
    metric: Literal["auto", "correlation", "difference", "information"] = "auto",
    fixed_mask: Path | None = None,
    moving_mask: Path | None = None,
    labels: Path | None = None,
    points: Path | None = None,
    stiffness: float = 1.0,
    consistency_rounds: int = 3,
    report: Path | None = None,
) -> None:
    """Align two pictures or volumes, and write the map in both directions.

    Parameters
    ----------
    fixed
        The image that stays: PNG, JPEG, TIFF, GeoTIFF, NIfTI, or a DICOM file or folder.
    moving
        The image to bring onto it.
    output
        A folder for the warped images, the maps and the report.
    stages
        Any of rigid, similarity, affine and deformable, with commas between them.
    metric
        What counts as a match; information suits CT to MR.
    fixed_mask
        An image on the fixed grid; where it is zero, nothing drives the match.
    moving_mask
        The same, on the moving grid.
    labels
        Labels on the moving grid, to carry onto the fixed one.
    points
        A table of points x, y (and z) of the moving image, to carry onto the fixed one.
    stiffness
        From 0.25 to 64; higher gives a smoother deformation.
    consistency_rounds
        Steps that take the remaining round-trip error off both maps.
    report
        Write the HTML report here, and not in the folder.
    """
    from typica.io.images import read_image
    from typica.registration.folder import Folder

    images, masks = (read_image(fixed), read_image(moving)), (fixed_mask, moving_mask)
    folder = Folder(output, *images, labels=labels, points=points, report=report, also_read=masks)
    for remark in folder.points.notes if folder.points else ():
        note(remark)
    result = typica.registration.register(
        *images,
        stages=stages,
        metric=metric,
        fixed_mask=fixed_mask,
        moving_mask=moving_mask,
        stiffness=stiffness,
        consistency_rounds=consistency_rounds,
    )
    folder.write(result)
    show(result.page(pictures=False))
    note_saved(results=output, report=folder.files["report"])
