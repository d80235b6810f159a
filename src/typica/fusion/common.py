"""What the three kinds of fusion share."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, one_of
from typica.base.files import PathLike, check_outputs
from typica.io.images import PHOTO_ENDINGS, ImageLike, check_image_name
from typica.io.images.files import files_among
from typica.io.sources import list_files

Floats = NDArray[Any]  # Always float32.
Images = Sequence[ImageLike] | NDArray[Any] | str | os.PathLike[str]
Method = TypeVar("Method")


def chosen(methods: Mapping[str, Method], name: str) -> Method:
    return methods[one_of(name, methods, "method")]


def several(images: Images) -> list[Any]:
    """List the images; a lone name may be a folder of photos or a glob."""
    is_name = isinstance(images, str | os.PathLike)
    found = list_files(images, PHOTO_ENDINGS) if is_name else list(images)  # type: ignore[arg-type]
    if not found:
        raise InputError("There are no images to fuse. Give at least one.")
    return found


def several_for(images: Images, *outputs: PathLike | None) -> list[Any]:
    """Do as `several`, and refuse outputs that are no image's name or would replace an input."""
    sources = several(images)
    for output in filter(None, outputs):
        check_image_name(output)
    check_outputs(outputs, files_among(sources))
    return sources


def off_nodata(pixels: NDArray[Any], nodata: float | None) -> None:
    """Move results that happen to equal the no-data value off it, by one level."""
    if nodata is not None and pixels.dtype.kind in "iu":
        pixels[pixels == nodata] = nodata + (1 if nodata < np.iinfo(pixels.dtype).max else -1)
