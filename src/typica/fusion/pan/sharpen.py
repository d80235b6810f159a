"""Run a method over a scene, tile by tile, into an array or a file."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output, check_outputs
from typica.base.progress import report_progress
from typica.fusion.common import Floats, chosen, off_nodata
from typica.fusion.pan.methods import METHODS, Method
from typica.fusion.pan.scenes import Pair, Window, opened_pair
from typica.fusion.pan.survey import Survey
from typica.io.images import ImageLike, as_image, cast, check_image_name, rasters, write_image
from typica.io.images.files import files_among
from typica.io.images.image import check_size

_BLOCK = 256


def pansharpen(
    pan: ImageLike,
    ms: ImageLike,
    method: str = "sensor",
    *,
    weights: ArrayLike | None = None,
    mtf: float | None = None,
    deblur: bool = True,
    tile: int = 768,
) -> NDArray[Any]:
    """Return the bands `ms` on the grid of `pan`, as `(rows, columns, bands)` in their own type.

    Parameters
    ----------
    pan, ms
        Arrays that cover one area, bands last, or files. GeoTIFFs are placed by their references.
    method
        'sensor', 'average', 'brovey', 'ihs', 'pca', 'hpf' or 'wavelet'.
    weights
        Each band's part in the intensity, for 'brovey' and 'ihs'; equal by default.
    mtf
        The gain of the bands' sensor at its Nyquist frequency; by default it is estimated.
    deblur
        Let 'sensor' restore some of the finest detail that the optics of `pan` lost.
    tile
        The side of the pieces that the work is done in. The result does not depend on it.

    Examples
    --------
    >>> pansharpen([[10, 30], [20, 20]], [[[30, 10]]], "brovey")[0].tolist()
    [[15, 5], [45, 15]]
    """
    with opened_pair(pan, ms) as pair:
        return _in_memory(Survey(pair, weights, mtf, deblur), chosen(METHODS, method), tile)


def pansharpen_file(
    pan: ImageLike,
    ms: ImageLike,
    output: PathLike,
    method: str = "sensor",
    *,
    weights: ArrayLike | None = None,
    mtf: float | None = None,
    deblur: bool = True,
    tile: int = 768,
) -> None:
    """Do as `pansharpen`, into a file. From TIFFs to a TIFF, memory does not grow with the scene."""
    inputs = files_among([pan, ms])
    check_outputs([output], inputs)
    is_tiff, how = check_image_name(output) == "TIFF", chosen(METHODS, method)
    with opened_pair(pan, ms) as pair:
        survey = Survey(pair, weights, mtf, deblur)
        if not is_tiff:
            if pair.pan.affine is not None:
                raise InputError(
                    f"{output}: only a TIFF keeps the reference system. End it in .tif."
                )
            write_image(as_image(_in_memory(survey, how, tile), ndim=2), output, inputs)
            return
        with (
            atomic_output(output, inputs) as scratch,
            rasters.create_tiff(scratch, **_profile(pair)) as file,
        ):
            _describe(file, pair)
            for window, bands in _sharpened(survey, how, tile):
                spans = tuple((part.start, part.stop) for part in window)
                for index, band in enumerate(bands, 1):
                    file.write(band, index, window=spans)


def _in_memory(survey: Survey, method: Method, side: int) -> NDArray[Any]:
    pair = survey.pair
    check_size(pair.pan.name, pair.pan.shape)
    shape, dtype = (pair.ms.count, *pair.pan.shape), pair.ms.dtype
    result = np.full(shape, _gap(pair), dtype) if pair.may_lack_data else np.empty(shape, dtype)
    for window, bands in _sharpened(survey, method, side):
        for plane, band in zip(result, bands, strict=True):
            plane[window] = band
    return np.moveaxis(result, 0, -1)


def _sharpened(
    survey: Survey, method: Method, side: int
) -> Iterator[tuple[Window, Iterator[NDArray[Any]]]]:
    if side < 16:
        raise InputError(f"A tile of {side} pixels is too small. Choose 16 or more.")
    pair, found = survey.pair, False
    windows = list(pair.windows(side, math.ceil(method.reach * pair.ratio)))
    for done, (inner, outer) in enumerate(windows, 1):
        keep = tuple(
            slice(i.start - o.start, i.stop - o.start) for i, o in zip(inner, outer, strict=True)
        )
        if tile := pair.tile(outer):
            found, valid = True, None if tile.valid is None else tile.valid[keep]
            yield inner, (_finished(band[keep], valid, pair) for band in method.bands(tile, survey))
        else:
            blank = np.full([i.stop - i.start for i in inner], _gap(pair), pair.ms.dtype)
            yield inner, iter([blank] * pair.ms.count)
        report_progress("Sharpening", done, len(windows))
    if not found:
        raise InputError(f"{pair.pan.name} and {pair.ms.name} have data at no common place.")


def _finished(band: Floats, valid: NDArray[np.bool_] | None, pair: Pair) -> NDArray[Any]:
    result = cast(band, pair.ms.dtype)
    if pair.may_lack_data:
        off_nodata(result, _gap(pair))
    if valid is not None:
        result[~valid] = _gap(pair)
    return result


def _gap(pair: Pair) -> float:
    """The value of places without data."""
    if pair.ms.nodata is not None:
        return pair.ms.nodata
    return np.nan if pair.ms.dtype.kind == "f" else np.iinfo(pair.ms.dtype).min


def _profile(pair: Pair) -> dict[str, Any]:
    height, width = pair.pan.shape
    profile = {"height": height, "width": width, "count": pair.ms.count, "dtype": pair.ms.dtype}
    profile |= {"tiled": True, "blockxsize": _BLOCK, "blockysize": _BLOCK, "interleave": "band"}
    profile["photometric"] = "rgb" if pair.ms.count == 3 and not pair.ms.dataset else "minisblack"
    if pair.may_lack_data or pair.ms.dtype.kind == "f":
        profile["nodata"] = _gap(pair)
    if pair.pan.affine is not None:
        profile |= {"crs": pair.pan.crs, "transform": rasters.map_transform(pair.pan.affine)}
    return profile


def _describe(file: Any, pair: Pair) -> None:
    """Carry over what the bands mean, and the sensor geometry of a scene that is not yet a map."""
    if bands := pair.ms.dataset:
        for about in ("descriptions", "scales", "offsets", "units", "colorinterp"):
            setattr(file, about, [getattr(bands, about)[index - 1] for index in pair.ms.bands])
    if pan := pair.pan.dataset:
        if pan.rpcs:
            file.rpcs = pan.rpcs
        if pan.gcps[0]:
            file.gcps = pan.gcps
