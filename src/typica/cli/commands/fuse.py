from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

import typica
from typica.base.errors import InputError
from typica.base.files import PathLike, check_outputs
from typica.cli.console import note_saved, show
from typica.cli.options import Output

command = App(help="Fuse images: sharpen satellite bands, stack focus, or blend modalities.")


@command.command
def pansharpen(
    pan: Path,
    ms: Path,
    /,
    *,
    output: Output | None = None,
    method: Literal["sensor", "average", "brovey", "ihs", "pca", "hpf", "wavelet"] = "sensor",
    weights: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    mtf: float | None = None,
    deblur: Annotated[bool, Parameter(negative="--no-deblur")] = True,
    tile: int = 768,
    compare: bool = False,
    report: Path | None = None,
) -> None:
    """Give coarse bands the detail of a panchromatic image.

    Parameters
    ----------
    pan
        The sharp image, with one band.
    ms
        The coarser bands, in one file.
    output
        The sharpened bands; a .tif is written tile by tile.
    method
        How the detail is added.
    weights
        Each band's part in the intensity, for brovey and ihs.
    mtf
        The gain of the bands' sensor at its Nyquist frequency; by default it is estimated.
    deblur
        Let the sensor method restore some of the finest detail that the optics lost.
    tile
        The side of the pieces that the work is done in.
    compare
        Run every method, and print their measures.
    report
        Write the comparison, with pictures, as one HTML file.
    """
    _check([pan, ms], output, compare, report)
    if output is not None:
        typica.fusion.pansharpen_file(
            pan, ms, output, method, weights=weights, mtf=mtf, deblur=deblur, tile=tile
        )
    _finish(lambda: typica.fusion.compare_pansharpen(pan, ms), compare, report, image=output)


@command.command
def focus(
    images: list[str],
    /,
    *,
    output: Output | None = None,
    depth: Path | None = None,
    align: Annotated[bool, Parameter(negative="--no-align")] = True,
    compare: bool = False,
    report: Path | None = None,
) -> None:
    """Make one sharp picture from photos focused at different depths.

    Parameters
    ----------
    images
        Photos in the order of focus, or a glob or folder of them.
    output
        The sharp picture.
    depth
        Also write, for each pixel, the number of the photo that it comes from, counted from 0.
    align
        First undo the shift, turn and zoom between the photos.
    compare
        Run the blending methods too, and print their measures.
    report
        Write the comparison, with pictures, as one HTML file.
    """
    from typica.io.images import PHOTO_ENDINGS

    photos = typica.io.list_files(images, PHOTO_ENDINGS)
    if depth is not None and output is None:
        raise InputError("A depth map comes with the sharp picture. Name that with -o.")
    _check(photos, output, compare, report)
    check_outputs([depth, report], photos)
    if output is not None:
        typica.fusion.focus_stack_file(photos, output, align=align, depth=depth)
    saved = {"image": output, "depth map": depth}
    _finish(lambda: typica.fusion.compare_focus(photos, align=align), compare, report, **saved)


@command.command
def blend(
    images: list[Path],
    /,
    *,
    output: Output | None = None,
    method: Literal[
        "laplacian", "average", "pca", "wavelet", "curvelet", "rational", "frequency"
    ] = "laplacian",
    register: bool = False,
    stages: Literal["rigid", "affine", "deformable"] | None = None,
    rescale: Annotated[bool | None, Parameter(negative="--no-rescale")] = None,
    compare: bool = False,
    report: Path | None = None,
) -> None:
    """Blend pictures or volumes of one scene, such as CT, MR, PET and SPECT.

    Parameters
    ----------
    images
        Two or more files or DICOM folders. The first gives the grid.
    output
        The blend.
    method
        How the detail is chosen.
    register
        First align the others to the first image, rigidly, by mutual information.
    stages
        Register as far as this stage.
    rescale
        Bring all to one range of values; by default, scans and images of unlike types.
    compare
        Run every method, and print their measures.
    report
        Write the comparison, with pictures, as one HTML file.
    """
    if len(images) < 2:
        raise InputError("Give two or more images to blend.")
    _check(images, output, compare, report)
    how: dict[str, Any] = {"register": stages or register, "rescale": rescale}
    if output is not None:
        typica.fusion.blend_file(images, output, method, **how)
    _finish(lambda: typica.fusion.compare_blend(images, **how), compare, report, image=output)


def _check(
    inputs: Sequence[PathLike], output: Path | None, compare: bool, report: Path | None
) -> None:
    if output is None and not (compare or report):
        raise InputError("Name the result with -o, or ask for --compare.")
    check_outputs([output, report], inputs)


def _finish(
    comparison: Callable[[], Any], compare: bool, report: Path | None, **saved: Path | None
) -> None:
    note_saved(**saved)
    if compare or report:
        compared = comparison()
        if report is not None:
            compared.report(report)
        show(compared.page(pictures=False))
        note_saved(report=report)
