"""What the three kinds of fusion share."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, did_you_mean, require
from typica.base.wording import listed
from typica.io.images import PHOTO_ENDINGS, ImageLike
from typica.io.sources import list_files

Floats = NDArray[Any]  # Always float32.
Images = Sequence[ImageLike] | NDArray[Any] | str | os.PathLike[str]
Method = TypeVar("Method")


def opencv() -> Any:
    return require("cv2", "images")


def box_mean(values: Floats, radius: int) -> Floats:
    return opencv().blur(values, (2 * radius + 1,) * 2, borderType=opencv().BORDER_REFLECT)


def chosen(methods: Mapping[str, Method], name: str) -> Method:
    if name.lower() not in methods:
        raise InputError(
            f"There is no method {name!r}.{did_you_mean(name, methods)} "
            f"There are {listed(list(methods), most=10)}."
        )
    return methods[name.lower()]


def several(images: Images) -> list[Any]:
    """List the images; a lone name may be a folder of photos or a glob."""
    is_name = isinstance(images, str | os.PathLike)
    found = list_files(images, PHOTO_ENDINGS) if is_name else list(images)  # type: ignore[arg-type]
    if not found:
        raise InputError("There are no images to fuse. Give at least one.")
    return found


def off_nodata(pixels: NDArray[Any], nodata: float | None) -> None:
    """Move results that happen to equal the no-data value off it, by one level."""
    if nodata is not None and pixels.dtype.kind in "iu":
        pixels[pixels == nodata] = nodata + (1 if nodata < np.iinfo(pixels.dtype).max else -1)
