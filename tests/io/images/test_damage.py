"""Damaged files and full disks give one message, in every format."""

import os
from dataclasses import replace

import numpy as np
import pydicom
import pytest

from typica import InputError
from typica.io.images import as_image, read_image, write_image

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))


def noise(shape, dtype=np.uint8):
    return as_image(np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype))


IMAGES = {
    **dict.fromkeys(["a.png", "a.jpg", "a.tif", "a.bmp", "a.webp"], noise((30, 40, 3))),
    **dict.fromkeys(["deep.png", "deep.tif"], noise((30, 40, 3), np.uint16)),
    **dict.fromkeys(["stack.tif", "a.nii", "a.nii.gz"], noise((6, 20, 30), np.uint16)),
    "map.tif": replace(noise((30, 40, 2), np.int16), format="GeoTIFF", crs="EPSG:32633", nodata=0),
}


def write_dicom(path):
    one = pydicom.Dataset()
    one.SOPClassUID, one.Modality = pydicom.uid.CTImageStorage, "CT"
    one.ImageOrientationPatient, one.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [1, 2, 3]
    one.PixelSpacing, one.RescaleSlope, one.RescaleIntercept = [0.5, 0.8], 1, -1024
    one.set_pixel_data(np.ones((3, 4, 5), np.uint16), "MONOCHROME2", 16)
    one.save_as(path, enforce_file_format=True)


@pytest.mark.parametrize("name", [*IMAGES, "a.dcm"])
def test_a_damaged_file_is_an_image_or_a_message(tmp_path, name):
    path, rng, refused = tmp_path / name, np.random.default_rng(0), 0
    write_image(IMAGES[name], path) if name in IMAGES else write_dicom(path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(ROUNDS):
        data = whole.copy()
        data[rng.integers(min(len(data), rng.choice([100, 800])), size=3)] = rng.integers(
            256, size=3
        )
        path.write_bytes(data[: rng.choice([len(data)] * 4 + [rng.integers(len(data))])])
        try:
            image = read_image(path)
        except InputError as error:
            assert name in str(error) and "\n" not in str(error)
            refused += 1
        else:
            assert image.pixels.size and len(image.shape) == image.ndim
    assert refused


@pytest.mark.parametrize("room", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("name", IMAGES)
def test_a_full_disk_keeps_the_earlier_file(tmp_path, full_disk, name, room):
    write_image(IMAGES[name], path := tmp_path / name)
    before = path.read_bytes()
    with full_disk(int(room * len(before))), pytest.raises(InputError, match="cannot be written"):
        write_image(IMAGES[name], path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)
