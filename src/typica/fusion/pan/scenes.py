"""The two inputs, read window by window, and the tiles that they are cut into."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.fusion.common import Floats
from typica.fusion.pan.resampling import Axis, Resampler
from typica.io.images import ImageLike, as_image, rasters
from typica.io.images.image import decoding, size_in_words
from typica.io.images.photos import FORMATS
from typica.io.sources import ending

Window = tuple[slice, slice]
Valid = NDArray[np.bool_] | None

_MOST_RATIO = 32


class Scene:
    """Bands in memory, or in a TIFF that is never read whole."""

    def __init__(self, source: ImageLike, name: str, opened: ExitStack) -> None:
        self.dataset: Any = None
        if isinstance(source, str | os.PathLike) and FORMATS.get(ending(str(source))) == "TIFF":
            file = self.dataset = opened.enter_context(rasters.open_raster(source))
            self.bands = rasters.data_bands(file)
            self.name, self.shape, self.count = os.fspath(source), file.shape, len(self.bands)
            self.dtype, self.nodata, self.crs = np.dtype(file.dtypes[0]), file.nodata, file.crs
            self.affine = rasters.index_to_map(file) if rasters.is_georeferenced(file) else None
            self.has_mask = any(flag.name == "per_dataset" for flag in file.mask_flag_enums[0])
            return
        image = self.image = as_image(source, name, ndim=2)
        if image.ndim != 2:
            raise InputError(f"{image.name}: this is a volume. Give a picture.")
        self.name, self.shape, self.count = image.name, image.shape, image.channels
        self.dtype, self.nodata, self.crs = image.pixels.dtype, image.nodata, image.crs
        self.affine = image.affine if image.world == "earth" else None
        self.has_mask = image.alpha is not None

    def read(self, window: Window) -> tuple[Floats, Valid]:
        """Return `(bands, rows, columns)`, and where all bands have data unless that is everywhere."""
        if self.dataset is None:
            raw = np.moveaxis(np.atleast_3d(self.image.pixels[window]), -1, 0)
            tests = [] if self.image.alpha is None else [self.image.alpha[window] > 0]
        else:
            spans = tuple((part.start, part.stop) for part in window)
            with decoding(self.name, "a TIFF image"):
                raw = self.dataset.read(self.bands, window=spans)
                tests = [self.dataset.read_masks(1, window=spans) > 0] if self.has_mask else []
        if self.nodata is not None:
            tests.append((raw != self.nodata).all(axis=0))
        if raw.dtype.kind == "f":
            tests.append(np.isfinite(raw).all(axis=0))
        valid = np.logical_and.reduce(tests) if tests else None
        return raw.astype(np.float32, order="C"), None if valid is None or valid.all() else valid


@dataclass(frozen=True)
class Tile:
    pan: Floats
    ms: Floats
    grid: Resampler
    valid: Valid
    """On the panchromatic grid, where both inputs have data. Elsewhere they are filled in."""


class Pair:
    """A panchromatic scene and the bands that lie under it."""

    def __init__(self, pan: Scene, ms: Scene) -> None:
        if pan.count != 1:
            raise InputError(
                f"{pan.name}: it has {pan.count} bands. Give the one-band panchromatic image first."
            )
        self.pan, self.ms, self.axes = pan, ms, _axes(pan, ms)
        self.ratio = max(axis.ratio for axis in self.axes)
        self.covered = tuple(
            axis.covered(fine, coarse)
            for axis, fine, coarse in zip(self.axes, pan.shape, ms.shape, strict=True)
        )
        if any(part.stop <= part.start for part in self.covered):
            raise InputError(f"{pan.name} and {ms.name} do not overlap. Give two of one scene.")

    @property
    def may_lack_data(self) -> bool:
        is_whole = self.covered == tuple(slice(0, side) for side in self.pan.shape)
        return not is_whole or any(s.nodata is not None or s.has_mask for s in (self.pan, self.ms))

    def windows(self, side: int, halo: int) -> Iterator[tuple[Window, Window]]:
        """Yield each tile of the overlap, and the larger window that it is computed from."""
        rows, columns = (
            [
                (
                    slice(max(start, part.start), min(start + side, part.stop)),
                    slice(max(start - halo, part.start), min(start + side + halo, part.stop)),
                )
                for start in range(part.start // side * side, part.stop, side)
            ]
            for part in self.covered
        )
        for inner_rows, outer_rows in rows:
            for inner_columns, outer_columns in columns:
                yield (inner_rows, inner_columns), (outer_rows, outer_columns)

    def patch(self, starts: Sequence[int], side: int) -> Tile | None:
        """Read a square of the overlap, or as much of it as there is."""
        rows, columns = (
            slice(start, min(start + side, part.stop))
            for start, part in zip(starts, self.covered, strict=True)
        )
        return self.tile((rows, columns))

    def tile(self, window: Window) -> Tile | None:
        """Read a window of the panchromatic grid from both inputs; None if it has no data."""
        (rows, down), (columns, across) = (
            axis.under(part, size)
            for axis, part, size in zip(self.axes, window, self.ms.shape, strict=True)
        )
        (pan, pan_valid), (ms, ms_valid) = self.pan.read(window), self.ms.read((rows, columns))
        grid = Resampler((down, across), pan.shape[1:], ms.shape[1:])
        valid = pan_valid
        if ms_valid is not None:
            valid = grid.nearest(ms_valid) & (True if valid is None else valid)
        if valid is not None and not valid.any():
            return None
        return Tile(_filled(pan, valid)[0], _filled(ms, ms_valid), grid, valid)


@contextmanager
def opened_pair(pan: ImageLike, ms: ImageLike) -> Iterator[Pair]:
    with ExitStack() as opened:
        yield Pair(Scene(pan, "the pan image", opened), Scene(ms, "the bands", opened))


def _filled(bands: Floats, valid: Valid) -> Floats:
    """Give gaps their nearest data, so that filters carry no gap's value into the picture."""
    if valid is None:
        return bands
    from scipy.ndimage import distance_transform_edt

    rows, columns = distance_transform_edt(~valid, return_distances=False, return_indices=True)
    return np.ascontiguousarray(bands[:, rows, columns])


def _axes(pan: Scene, ms: Scene) -> tuple[Axis, Axis]:
    both = f"{pan.name} and {ms.name}"
    if pan.affine is not None and ms.affine is not None:
        between = np.linalg.solve(pan.affine, ms.affine)
        drift = max(abs(between[0, 1]), abs(between[1, 0])) * max(ms.shape)
        if (
            (pan.crs and ms.crs and pan.crs != ms.crs)
            or drift > 0.1
            or between.diagonal().min() < 0
        ):
            raise InputError(
                f"{both} differ in reference system or rotation. Reproject one to the other's first."
            )
        ratios, offsets = between.diagonal()[:2], between[:2, 2]
    else:
        ratios = np.divide(pan.shape, ms.shape)
        if np.ptp(ratios) > ratios.max() * max(0.02, 1 / min(ms.shape)):
            raise InputError(
                f"{both} are {size_in_words(pan.shape)} and {size_in_words(ms.shape)}, so they do "
                "not cover one area. Crop them alike, and put the bands on an array's last axis."
            )
        offsets = (ratios - 1) / 2
    if not 0.99 < ratios.min() <= ratios.max() <= _MOST_RATIO:
        raise InputError(
            f"{both}: the bands' pixels are {ratios.max():.3g} times the size of the panchromatic "
            f"ones, not from 1 to {_MOST_RATIO}. Give the sharper image first."
        )
    rows, columns = (Axis(float(r), float(o)) for r, o in zip(ratios, offsets, strict=True))
    return rows, columns
