from pathlib import Path

import numpy as np
import pydicom
from scipy import ndimage


def body():
    texture = ndimage.gaussian_filter(np.random.default_rng(0).random((14, 22, 24)), 1.5)
    return np.pad(1000 * (texture - texture.min()) / np.ptp(texture), 3).astype(np.uint16)


def write_series(folder, volume, modality):
    Path(folder).mkdir()
    series = pydicom.uid.generate_uid()
    for index, pixels in enumerate(volume):
        one = pydicom.Dataset()
        one.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
        one.Modality, one.SeriesInstanceUID = modality, series
        one.ImagePositionPatient = [0, 0, index]
        one.set_pixel_data(pixels, "MONOCHROME2", 16)
        one.save_as(Path(folder, f"{index}.dcm"), enforce_file_format=True)
