from pathlib import Path
from runpy import run_path

import numpy as np
from scipy import ndimage

from typica.io.images import as_image, write_image

scans = run_path(str(Path(__file__).with_name("_scans.py")))


def stage():
    scene = ndimage.gaussian_filter(np.random.default_rng(0).random((64, 64, 3)), (1, 1, 0.7))
    Path("photos").mkdir()
    for name, picture in {
        "pan.tif": scene.mean(axis=2),
        "bands.tif": scene.reshape(16, 4, 16, 4, 3).mean(axis=(1, 3)),
        "photos/1.png": scene,
        "photos/2.png": ndimage.gaussian_filter(scene, (2, 2, 0)),
        "mr.png": scene[..., 0],
        "ct.png": scene[..., 2],
    }.items():
        write_image(as_image((255 * picture).astype(np.uint8)), name)
    scans["write_series"]("mr_series", scans["body"](), "MR")
    scans["write_series"]("pet_series", ndimage.gaussian_filter(scans["body"](), 1), "PT")
    yield {}
