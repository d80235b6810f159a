"""GeoTIFF, and the pixel layouts that only GDAL handles."""

import base64
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import require
from typica.base.files import PathLike
from typica.io.images.image import Image, check_size, decoding, pixel_grid

# GDAL counts (column, row) from a pixel's corner; an index is (row, column) of its centre.
_INDEX_TO_CORNER = np.array([[0, 1, 0.5], [1, 0, 0.5], [0, 0, 1]])
_DRIVERS = {"TIFF": "GTiff", "PNG": "PNG"}


@contextmanager
def _gdal() -> Iterator[Any]:
    rasterio = require("rasterio", "images")
    with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=256 * 2**20):
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        yield rasterio


@contextmanager
def open_raster(path: PathLike, format: str = "TIFF") -> Iterator[Any]:
    """Open a local file with one fixed driver, so that neither name nor content can fetch a URL."""
    with _gdal() as rasterio:
        with decoding(path, f"a {format} image"):
            os.stat(path)
            dataset = rasterio.open(Path(path).resolve(), driver=_DRIVERS[format])
        with dataset:
            yield dataset


@contextmanager
def create_tiff(path: Path, **profile: Any) -> Iterator[Any]:
    """Yield a TIFF to write in parts, then check it: GDAL drops errors that come on closing."""
    with _gdal() as rasterio:
        with rasterio.open(path.resolve(), "w", driver="GTiff", **profile) as dataset:
            yield dataset
        with rasterio.open(path.resolve(), driver="GTiff") as dataset:
            size = path.stat().st_size
            for band, ((row, column), _) in product(dataset.indexes, dataset.block_windows(1)):
                start, length = (
                    int(dataset.get_tag_item(f"BLOCK_{tag}_{column}_{row}", "TIFF", band) or 0)
                    for tag in ("OFFSET", "SIZE")
                )
                if not length or start + length > size:
                    raise OSError("it was cut short, as by a full disk")


def is_georeferenced(dataset: Any) -> bool:
    return not dataset.transform.is_identity


def index_to_map(dataset: Any) -> NDArray[np.float64]:
    if not is_georeferenced(dataset):
        return pixel_grid(2)
    return np.reshape(tuple(dataset.transform), (3, 3)) @ _INDEX_TO_CORNER


def map_transform(affine: NDArray[np.float64]) -> Any:
    corner = affine @ np.linalg.inv(_INDEX_TO_CORNER)
    return require("rasterio", "images").Affine(*corner[:2].ravel())


def data_bands(dataset: Any) -> list[int]:
    return [i for i, use in enumerate(dataset.colorinterp, 1) if use.name != "alpha"]


def read_bands(path: PathLike, format: str) -> NDArray[Any]:
    with open_raster(path, format) as dataset:
        return np.moveaxis(dataset.read(), 0, -1)


def read_raster(path: PathLike) -> Image:
    with open_raster(path) as dataset, decoding(path, "a TIFF image"):
        check_size(path, (*dataset.shape, dataset.count))
        bands = data_bands(dataset)
        pixels = np.ascontiguousarray(np.moveaxis(dataset.read(bands), 0, -1))
        alphas = [band for band in dataset.indexes if band not in bands]
        return Image(
            pixels[..., 0] if len(bands) == 1 else pixels,
            index_to_map(dataset),
            dataset.read(alphas[0]) if alphas else None,
            name=os.fspath(path),
            files=(os.fspath(path),),
            format="GeoTIFF" if is_georeferenced(dataset) else "TIFF",
            crs=dataset.crs,
            nodata=dataset.nodata,
        )


def raster_bytes(image: Image, format: str = "TIFF") -> bytes:
    bands = np.dstack([image.pixels] + ([] if image.alpha is None else [image.alpha]))
    height, width, count = bands.shape
    profile = {"height": height, "width": width, "count": count, "dtype": bands.dtype}
    if image.colour_profile and image.channels == 3:
        profile["source_icc_profile"] = base64.b64encode(image.colour_profile).decode()
    if format == "TIFF":
        profile |= {"nodata": image.nodata, "bigtiff": "if_safer"}
        profile["photometric"] = "rgb" if image.channels == 3 else "minisblack"
        if image.alpha is not None:
            profile["alpha"] = "yes"
        if image.format == "GeoTIFF":
            profile |= {"crs": image.crs, "transform": map_transform(image.affine)}
    with _gdal() as rasterio, rasterio.MemoryFile() as file:
        with file.open(driver=_DRIVERS[format], **profile) as dataset:
            dataset.write(np.moveaxis(bands, -1, 0))
        return file.read()
