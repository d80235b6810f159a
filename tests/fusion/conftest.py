import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="session")
def scene():
    """Make patches of a few materials, with a fine shading, as `(*shape, bands)` from 0 to 1."""

    def make(shape, bands=3, seed=0):
        rng = np.random.default_rng(seed)
        material = ndimage.gaussian_filter(rng.random((5, *shape)), (0, 4, 4)).argmax(axis=0)
        spectra = rng.uniform(0.25, 0.6, (5, 1)) * rng.uniform(0.8, 1.2, (5, bands))
        shading = 1 + 0.3 * ndimage.gaussian_filter(rng.normal(size=shape), 0.8)
        return ndimage.gaussian_filter(spectra[material] * shading[..., None], (0.5, 0.5, 0))

    return make
