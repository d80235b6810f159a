import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="session")
def phantom():
    """Make a textured, lopsided body on a black background, with values from 0 to 1."""

    def make(shape, seed=0, grain=2.0):
        texture = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), grain)
        axes = [(x - n / 2) / n for x, n in zip(np.indices(shape), shape, strict=True)]
        body = sum((x / (0.36 - 0.03 * k)) ** 2 for k, x in enumerate(axes)) < 1
        shades = 0.6 + 0.3 * np.tanh(texture / texture.std()) + 0.2 * axes[0]
        return ndimage.gaussian_filter(body * shades, 0.6).astype(np.float32)

    return make


@pytest.fixture(scope="session")
def smooth_field():
    def make(shape, reach, seed=1):
        noise = np.random.default_rng(seed).normal(size=(*shape, len(shape)))
        field = ndimage.gaussian_filter(noise, [min(shape) / 7] * len(shape) + [0], mode="wrap")
        return field * reach / np.abs(field).max()

    return make


@pytest.fixture(scope="session")
def pulled():
    """SciPy's version of `image[x + field[x]]`."""

    def pull(image, field, order=1):
        places = np.indices(field.shape[:-1]) + np.moveaxis(field, -1, 0)
        return ndimage.map_coordinates(image, places, order=order, mode="nearest")

    return pull
