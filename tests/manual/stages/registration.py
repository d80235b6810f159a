from pathlib import Path
from runpy import run_path

import numpy as np

from typica.io.images import as_image, write_image

scans = run_path(str(Path(__file__).with_name("_scans.py")))


def stage():
    body = scans["body"]()
    write_image(as_image(body), "atlas.nii.gz")
    write_image(as_image(np.roll(body, 2, axis=1)), "patient.nii.gz")
    write_image(as_image(np.roll(body, 2, axis=1) // 200), "patient_labels.nii.gz")
    scans["write_series"]("ct_series", body, "CT")
    scans["write_series"]("mr_series", np.roll(body, 1, axis=2) // 2, "MR")
    yield {}
