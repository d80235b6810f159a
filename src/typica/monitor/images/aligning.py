"""Parts in a fixture: each photo is turned and shifted onto a reference."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.io.images import cast
from typica.monitor.images.camera import resized
from typica.registration import register, warp

Pixels = NDArray[np.uint8]


def align(pixels: Pixels, reference: Pixels) -> tuple[Pixels, Callable[[Any], Any]]:
    """Return the photo in the reference's pose, and a function that takes a map back.

    The motion is rigid, since a deformation would also mend the fault. What the photo does not
    show is taken from the reference.
    """
    grey = [image.mean(axis=2, dtype=np.float32) for image in (reference, pixels)]
    if min(np.ptp(image) for image in grey) < 1:  # A blank photo has no pose.
        return pixels, lambda heat: heat
    found = register(*grey, stages="rigid")
    shown = warp(np.ones_like(grey[1]), found.forward)[..., None]
    moved = warp(pixels.astype(np.float32), found.forward)
    aligned = cast(moved + (1 - shown) * reference, np.uint8)
    return aligned, lambda heat: warp(heat, found.inverse)


def fused_reference(photos: Sequence[Pixels]) -> Pixels:
    """Return the median of the photos, aligned to the most typical one."""
    stack = np.array([resized(pixels, photos[0].shape) for pixels in photos])
    middle = np.median(stack, axis=0)
    typical = stack[np.argmin([np.abs(pixels - middle).mean() for pixels in stack])]
    return cast(np.median([align(pixels, typical)[0] for pixels in stack], axis=0), np.uint8)
