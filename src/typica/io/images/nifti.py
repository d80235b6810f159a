"""NIfTI volumes and slices. The format's world is RAS; ours, as in DICOM and ITK, is LPS."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, require
from typica.base.files import PathLike
from typica.io.images.image import Image, check_size, decoding, size_in_words

_FLIP = np.diag([-1.0, -1.0, 1.0, 1.0])
_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
_RGB = np.dtype([("R", "u1"), ("G", "u1"), ("B", "u1")])


def read_nifti(path: PathLike) -> Image:
    nibabel = require("nibabel", "images")
    with decoding(path, "a NIfTI image"):
        file = nibabel.load(path, mmap=False)
        check_size(path, file.shape)
        pixels: Any = np.asarray(file.dataobj)
        placement = _FLIP @ file.affine
        placement[:3] *= _MILLIMETRES.get(file.header.get_xyzt_units()[0], 1.0)
    pixels = pixels.reshape(pixels.shape + (1,) * (5 - pixels.ndim))
    if pixels.shape[3] > 1 or pixels.ndim > 5:
        raise InputError(
            f"{path}: this is a series of volumes ({size_in_words(file.shape)}). "
            "Save one of them, or their mean, as a file of its own."
        )
    pixels = pixels[:, :, :, 0]
    if pixels.dtype.names:
        pixels = np.concatenate([pixels[colour] for colour in "RGB"], axis=-1)
    stored = file.get_data_dtype().newbyteorder("=")
    is_scaled = stored.kind in "iu" and pixels.dtype.kind == "f"
    dtype = np.dtype(np.float32) if is_scaled else pixels.dtype.newbyteorder("=")
    if file.ndim == 5 and pixels.shape[-1] > 1:  # A field is used a component at a time, as stored.
        pixels = pixels.astype(dtype, copy=False)
    else:
        pixels = pixels.astype(dtype, order="C")
    return medical_image(
        pixels[..., 0] if pixels.shape[-1] == 1 else pixels,
        placement,
        name=os.fspath(path),
        files=(os.fspath(path),),
        format="NIfTI",
        stored_as=stored if is_scaled else None,
    )


def medical_image(pixels: NDArray[Any], placement: NDArray[np.float64], **about: Any) -> Image:
    """Make a volume, or a 2-D image where there is one slice."""
    if not np.isfinite(placement).all() or np.linalg.matrix_rank(placement[:3, :3]) < 3:
        raise InputError(
            f"{about['name']}: its header gives no usable spacing and orientation. Export it again."
        )
    if pixels.shape[2] > 1:
        return Image(pixels, placement, placement=placement, **about)
    affine = placement[np.ix_([0, 1, 3], [0, 1, 3])]
    if not np.allclose(placement[2, :2], 0, atol=1e-6):  # Not axial: the slice is its own plane.
        affine = np.diag([*np.linalg.norm(placement[:3, :2], axis=0), 1.0])
    return Image(pixels[:, :, 0], affine, placement=placement, **about)


def write_nifti(image: Image, path: Path) -> None:
    nibabel = require("nibabel", "images")
    placement = image.placement
    if placement is None:
        placement = np.eye(4)
        axes = [*range(image.ndim), 3]
        placement[np.ix_(axes, axes)] = image.affine
    pixels = image.pixels
    is_colour = image.channels == 3 and pixels.dtype == np.uint8
    if is_colour:
        pixels = np.ascontiguousarray(pixels).view(_RGB)[..., 0]
    elif image.channels > 1:
        pixels = pixels.reshape(*image.shape, *[1] * (4 - image.ndim), image.channels)
    dtype = pixels.dtype if image.stored_as is None else image.stored_as
    file = nibabel.Nifti1Image(pixels, _FLIP @ placement, dtype=dtype)
    file.set_qform(file.affine, "scanner")
    file.set_sform(_FLIP @ placement, "scanner")
    file.header.set_xyzt_units("mm")
    if pixels.ndim == 5:
        file.header.set_intent("vector")
    nibabel.save(file, path)
