"""The peers. Each returns its CPU seconds and its forward field."""

import logging
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from dipy.align.imaffine import AffineRegistration, transform_centers_of_mass
from dipy.align.imwarp import SymmetricDiffeomorphicRegistration
from dipy.align.metrics import CCMetric
from dipy.align.transforms import AffineTransform2D

from benchmarks.harness import peer_python

logging.getLogger("dipy").setLevel(logging.ERROR)


def dipy(fixed, moving):
    """SyN with CC at its defaults. The volumes come affinely aligned; the slices need that stage."""
    start, ndim = time.process_time(), fixed.ndim
    matrix = _dipy_affine(fixed, moving) if ndim == 2 else None
    syn = SymmetricDiffeomorphicRegistration(CCMetric(ndim))
    syn.verbosity = 0
    mapping = syn.optimize(fixed, moving, prealign=matrix)
    seconds = time.process_time() - start
    places = np.indices(fixed.shape).reshape(ndim, -1).T.astype(float)
    return seconds, (mapping.transform_points(places) - places).reshape(*fixed.shape, ndim)


def _dipy_affine(fixed, moving):
    search = AffineRegistration(verbosity=0)
    matrix = transform_centers_of_mass(fixed, None, moving, None).affine
    return search.optimize(fixed, moving, AffineTransform2D(), None, starting_affine=matrix).affine


def demons(fixed, moving):
    """SimpleITK's fast symmetric demons on three levels, with the inverse that a user then needs."""
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    start, field = time.process_time(), None
    one, other = map(sitk.GetImageFromArray, (fixed, moving))
    other = sitk.HistogramMatching(other, one, 256, 16)
    for factor, steps in [(4, 50), (2, 40), (1, 15)]:
        pair = [sitk.BinShrink(image, [factor] * 3) for image in (one, other)]
        solver = sitk.FastSymmetricForcesDemonsRegistrationFilter()
        solver.SetNumberOfIterations(steps)
        solver.SetStandardDeviations(1.1)
        solver.SetMaximumRMSError(0)
        if field is not None:
            pair.append(sitk.Resample(field, pair[0], useNearestNeighborExtrapolator=True))
        field = solver.Execute(*pair)
    sitk.InvertDisplacementField(field)
    return time.process_time() - start, sitk.GetArrayFromImage(field)[..., ::-1]


def ants(fixed, moving, metric="default"):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{name}.npy" for name in ("fixed", "moving", "field")]
        np.save(paths[0], fixed)
        np.save(paths[1], moving)
        script = Path(__file__).with_name("_ants.py")
        printed = subprocess.check_output([peer_python("ants", "antspyx"), script, *paths, metric])
        return float(printed), np.load(paths[2])
