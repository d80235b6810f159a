"""Focus stacking and blending from files to a file."""

import os

from typica.base.files import PathLike, check_outputs
from typica.fusion.blending.blend import METHODS, blended
from typica.fusion.blending.layers import layers_of
from typica.fusion.common import Images, chosen, several
from typica.fusion.focus import stacked
from typica.fusion.focus_series import FocusSeries
from typica.io.images import check_image_name, write_image
from typica.io.images.files import check_format


def focus_stack_file(
    images: Images, output: PathLike, *, align: bool = True, depth: PathLike | None = None
) -> None:
    """Do as `focus_stack`, into a file with the first photo's colour profile and resolution."""
    sources = _checked(images, [output, depth])
    series = FocusSeries(sources, align)
    check_format(series.first, output)
    fused, numbers = stacked(series)
    write_image(fused, output)
    if depth is not None:
        write_image(fused.holding(numbers), depth)


def blend_file(
    images: Images,
    output: PathLike,
    method: str = "laplacian",
    *,
    register: bool | str = False,
    rescale: bool | None = None,
) -> None:
    """Do as `blend`, into a file with the first image's geometry."""
    chosen(METHODS, method)
    layers = layers_of(_checked(images, [output]), register, rescale)
    write_image(layers.image(blended(layers, method)), output)


def _checked(images: Images, outputs: list[PathLike | None]) -> Images:
    sources = several(images)
    for output in filter(None, outputs):
        check_image_name(output)
    check_outputs(outputs, [one for one in sources if isinstance(one, str | os.PathLike)])
    return sources
