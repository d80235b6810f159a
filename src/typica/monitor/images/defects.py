"""From the distances of a photo's patches to its strangeness, its defect and words for it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from typica.base.neighbors import Floats32
from typica.base.wording import counted, percent
from typica.monitor.images.camera import View, resized

_WORST_PATCHES = 3
_PLACES = (
    ("upper left", "top", "upper right"),
    ("left", "centre", "right"),
    ("lower left", "bottom", "lower right"),
)
_MAP_SIDE = 384


class Defect(NamedTuple):
    box: tuple[int, int, int, int]
    """Left, top, right and bottom of the strangest spot, in the upright photo's pixels."""
    place: str
    reason: str


def strangeness_of(distances: Floats32) -> float:
    worst = np.sort(distances, axis=None)[-_WORST_PATCHES:]
    return round(math.log(float(worst.mean()) + 1e-3), 4)


def heat_map(distances: Floats32, view: View) -> Floats32:
    """Return a smooth map of the distances over the photo in its own pose, at a modest size."""
    scale = min(1, _MAP_SIDE / max(view.pixels.shape[:2]))
    # The wide blur lets a faint, spread-out fault add up; the sharp half keeps a small one's edge.
    distances = (distances + ndimage.gaussian_filter(distances, 2.0)) / 2
    heat = resized(distances, view.pixels.shape[:2])
    heat = heat if view.undo is None else view.undo(heat)
    heat = resized(heat, [max(1, round(side * scale)) for side in heat.shape])
    return ndimage.gaussian_filter(heat, 0.3 * len(heat) / len(distances))


def outline(heat: Floats32, usual: float) -> NDArray[np.bool_]:
    """Mark what is at least 60% of the way from a good patch's `usual` distance to the peak."""
    peak = float(heat.max())
    return heat >= peak - 0.4 * max(peak - usual, 0)


def describe(heat: Floats32, usual: float, shape: tuple[int, ...]) -> Defect:
    spots, count = ndimage.label(outline(heat, usual))
    worst = int(spots.flat[heat.argmax()])
    rows, columns = ndimage.find_objects(spots)[worst - 1]
    down, across = shape[0] / heat.shape[0], shape[1] / heat.shape[1]
    box = (
        math.floor(columns.start * across),
        math.floor(rows.start * down),
        min(math.ceil(columns.stop * across), shape[1]),
        min(math.ceil(rows.stop * down), shape[0]),
    )
    share = float((spots == worst).mean())
    if (spots > 0).mean() > 0.5:
        return Defect(box, "all over", "most of the photo is unlike the good ones")
    row, column = np.argwhere(spots == worst).mean(axis=0) / heat.shape
    place = _PLACES[int(3 * row)][int(3 * column)]
    where = "in" if place == "centre" else "at"
    reason = f"an unusual patch {where} the {place}, {percent(share)} of the image"
    return Defect(box, place, reason + f", and {counted(count - 1, 'other spot')}" * (count > 1))
