"""Finding the photos in what the user gave."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from typica.base.errors import InputError
from typica.io.images import PHOTO_ENDINGS, Image, is_photo, read_photo
from typica.io.images.image import pixel_grid
from typica.io.sources import list_files, names_files
from typica.io.text import display_name


class Photo(NamedTuple):
    name: str
    """Its path below the folder that all the photos share, or its position among arrays."""
    file: str | None
    read: Callable[[], Image]


def list_photos(source: Any) -> list[Photo]:
    """Return the photos in files, globs and folders, or in a sequence of arrays."""
    if not names_files(source):
        arrays = [np.asarray(pixels) for pixels in source]
        for array in arrays:
            is_photo_shaped = array.ndim > 1 and array.shape[2:] in ((), (1,), (3,), (4,))
            if not (is_photo_shaped and array.size and array.dtype.kind in "biuf"):
                raise InputError(
                    f"An array of {array.dtype} and shape {array.shape} is no photo. Give a list of "
                    "grey (rows, columns) or colour (rows, columns, 3) arrays."
                )
        return [Photo(str(i), None, partial(_from_array, array)) for i, array in enumerate(arrays)]
    files = list_files(source, PHOTO_ENDINGS)
    named = source if isinstance(source, list | tuple) else [source]
    if len(files) > 1 and not all(map(os.path.isfile, named)):  # A glob also catches strays.
        files = [file for file in files if is_photo(file)] or files
    root = os.path.commonpath([os.path.dirname(os.path.abspath(file)) for file in files])
    return [
        Photo(
            display_name(os.path.relpath(file, root)), display_name(file), partial(read_photo, file)
        )
        for file in files
    ]


def _from_array(pixels: Any) -> Image:
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        return Image(pixels[..., :3], pixel_grid(2), pixels[..., 3])
    return Image(pixels, pixel_grid(2))
