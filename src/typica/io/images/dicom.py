"""A DICOM series as one volume, indexed (column, row, slice) like NIfTI."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, require
from typica.base.files import PathLike
from typica.base.wording import counted, listed, quoted
from typica.io.images.image import Image, check_size, decoding
from typica.io.images.nifti import medical_image
from typica.io.sources import list_files


@dataclass(frozen=True)
class _Slice:
    pixels: NDArray[Any]
    position: NDArray[np.float64]
    steps: NDArray[np.float64]
    """Millimetres moved by one column and by one row, as the columns of a 3 x 2 matrix."""
    thickness: float


def is_dicom(path: PathLike) -> bool:
    with open(path, "rb") as file:
        return file.read(132)[128:] == b"DICM"


def read_dicom(path: PathLike) -> Image:
    """Read a folder with one series, or one file. Slices are ordered by position, not by name."""
    pydicom = require("pydicom", "images")
    files = [file for file in list_files(path, None) if is_dicom(file)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Real archives bend the standard in harmless ways.
        headers = {}
        for file in files:
            with decoding(file, "DICOM"):
                header = pydicom.dcmread(file, defer_size="64 KB")
                if "Rows" in header:  # Not a DICOMDIR or a report.
                    headers[file] = header
        first = _one_series(path, list(headers.values()))
        frames = sum(int(header.get("NumberOfFrames") or 1) for header in headers.values())
        check_size(path, (first.Columns, first.Rows, frames))
        slices: list[_Slice] = []
        for file, header in headers.items():
            with decoding(file, "DICOM"):
                slices += _slices(header)
    pixels, placement = _stacked(path, slices)
    modality = str(first.get("Modality", ""))
    about = {"name": os.fspath(path), "files": tuple(files), "modality": modality}
    return medical_image(pixels, placement, format="DICOM", **about)


def _one_series(path: PathLike, headers: list[Any]) -> Any:
    if not headers:
        raise InputError(f"{path}: there are no DICOM images here. Name a series or an image file.")
    series = Counter(
        (str(header.get("SeriesInstanceUID")), str(header.get("SeriesDescription", "")))
        for header in headers
    )
    if len(series) > 1:
        names = [f"{quoted(name)} ({counted(n, 'file')})" for (_, name), n in series.items()]
        raise InputError(
            f"{path}: this folder holds {len(series)} series: {listed(names)}. "
            "Put the one that you want in a folder of its own."
        )
    return headers[0]


def _slices(header: Any) -> Iterator[_Slice]:
    count = int(header.get("NumberOfFrames") or 1)
    frames = header.pixel_array if count > 1 else [header.pixel_array]
    for index, frame in enumerate(frames):
        tags = _frame_tags(header, index)
        directions = np.reshape(tags.get("ImageOrientationPatient", [1, 0, 0, 0, 1, 0]), (2, 3))
        steps = directions.T.astype(float) * np.array(tags.get("PixelSpacing", [1, 1]), float)[::-1]
        thickness = float(tags.get("SpacingBetweenSlices") or tags.get("SliceThickness") or 1)
        position = np.array(tags.get("ImagePositionPatient", [0, 0, 0]), float)
        if "PerFrameFunctionalGroupsSequence" not in header:
            position += index * thickness * np.cross(*directions.astype(float))
        slope, intercept = tags.get("RescaleSlope", 1), tags.get("RescaleIntercept", 0)
        values = _rescaled(frame, float(slope), float(intercept))
        yield _Slice(values.swapaxes(0, 1), position, steps, thickness)


def _frame_tags(header: Any, index: int) -> dict[str, Any]:
    """Gather a frame's tags, which multi-frame and nuclear-medicine files nest in sequences."""
    groups = [
        *header.get("SharedFunctionalGroupsSequence", []),
        *header.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1],
    ]
    nested = [item for group in groups for tag in group if tag.VR == "SQ" for item in tag.value]
    wanted = [
        *["ImageOrientationPatient", "ImagePositionPatient", "PixelSpacing", "SliceThickness"],
        *["SpacingBetweenSlices", "RescaleSlope", "RescaleIntercept"],
    ]
    places = [*header.get("DetectorInformationSequence", [])[:1], header, *nested]
    return {
        name: place.get(name)
        for place in places
        for name in wanted
        if place.get(name) not in (None, "")
    }


def _rescaled(frame: NDArray[Any], slope: float, intercept: float) -> NDArray[Any]:
    if (slope, intercept) == (1, 0):
        return frame
    values = frame.astype(np.float32) * slope + intercept
    is_whole = slope.is_integer() and intercept.is_integer()
    fits = is_whole and values.min() >= -(2**15) and values.max() < 2**15
    return values.astype(np.int16) if fits else values


def _stacked(path: PathLike, slices: list[_Slice]) -> tuple[NDArray[Any], NDArray[np.float64]]:
    first = slices[0]
    for other in slices:
        if other.pixels.shape != first.pixels.shape or abs(other.steps - first.steps).max() > 1e-3:
            raise InputError(
                f"{path}: the slices differ in size or orientation. Take out any scout images."
            )
    normal = np.cross(*first.steps.T)
    normal /= np.linalg.norm(normal) or 1
    slices = sorted(slices, key=lambda one: one.position @ normal)
    step = normal * first.thickness
    if len(slices) > 1:
        moves = np.diff([one.position for one in slices], axis=0)
        step, gaps = moves.mean(axis=0), moves @ normal
        if gaps.min() <= 0.9 * gaps.max():
            raise InputError(
                f"{path}: the slices lie from {gaps.min():.3g} to {gaps.max():.3g} mm apart, so "
                "some are missing or repeated. Give one whole, evenly spaced series."
            )
    placement = np.eye(4)
    placement[:3] = np.column_stack([first.steps, step, slices[0].position])
    return np.stack([one.pixels for one in slices], axis=2), placement
