"""Seeded pictures and volumes for the cases on images."""

import numpy as np


def grown(shape, scale):
    """Return a shape with `scale` times the cells."""
    return tuple(round(side * scale ** (1 / len(shape))) for side in shape)


def blurred(values, sigma, ndim=2):
    """Smooth the first `ndim` axes, which wrap round."""
    axes, shape = range(ndim), values.shape[:ndim]
    waves = np.ix_(*map(np.fft.fftfreq, shape[:-1]), np.fft.rfftfreq(shape[-1]))
    gain = np.exp(-2 * (np.pi * sigma) ** 2 * sum(wave**2 for wave in waves)).astype(np.float32)
    gain = gain.reshape(gain.shape + (1,) * (values.ndim - ndim))
    return np.fft.irfftn(np.fft.rfftn(values, axes=axes) * gain, shape, axes)


def noise(shape, sigma, seed):
    """Return smooth noise with a spread of 1."""
    values = np.random.default_rng(seed).standard_normal(shape, np.float32)
    values = blurred(values, sigma, len(shape))
    return (values - values.mean()) / values.std()


def marble(shape, seed=0):
    """Return sharp-edged blotches with a fine grain, from 0 to 1."""
    blotches = np.tanh(3 * noise(shape, min(shape) / 25, seed))
    return (0.5 + 0.25 * blotches + 0.06 * noise(shape, 1.2, seed + 100)).clip(0, 1)


def coloured(shape, bands=3):
    tints = [noise(shape, 12, seed) for seed in (7, 8)]
    grey, turns = marble(shape), np.arange(bands, dtype=np.float32)
    gains = 0.8 + 0.05 * (tints[0][..., None] * np.cos(turns) + tints[1][..., None] * np.sin(turns))
    return (grey[..., None] * gains).clip(0, 1)


def as_bytes(picture):
    return np.rint(255 * picture).clip(0, 255).astype(np.uint8)


def bending(shape):
    """Return a smooth displacement of up to 3% of the grid, shape `(*shape, ndim)`."""
    places = [x / side for x, side in zip(np.indices(shape, np.float32, True), shape, strict=True)]
    waves = [np.sin(7 * places[k - 1] + k) * np.sin(np.pi * places[k]) for k in range(len(shape))]
    return np.stack([np.broadcast_to(0.03 * min(shape) * wave, shape) for wave in waves], -1)
