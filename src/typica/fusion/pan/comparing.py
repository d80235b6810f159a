"""Every method of pan-sharpening on one scene, judged at a coarser scale and at its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.base.wording import listed
from typica.fusion import metrics
from typica.fusion.comparison import SIDE, Comparison, showable
from typica.fusion.pan.methods import METHODS
from typica.fusion.pan.resampling import PAN_MTF, Resampler
from typica.fusion.pan.scenes import Tile, opened_pair
from typica.fusion.pan.sharpen import pansharpen
from typica.fusion.pan.survey import USUAL_MTF
from typica.io.images import ImageLike, to_bytes_range


def compare_pansharpen(pan: ImageLike, ms: ImageLike) -> Comparison:
    """Run every method of `pansharpen` on the middle of the scene."""
    with opened_pair(pan, ms) as pair:
        starts = [max(part.start, (part.start + part.stop - SIDE) // 2) for part in pair.covered]
        tile, names = pair.patch(starts, SIDE), [pair.pan.name, pair.ms.name]
    if tile is None or min(tile.grid.coarse) < 4 * tile.grid.ratio:
        raise InputError(
            f"{listed(names)} have too little data in their middle to compare methods."
        )
    fine, truth = _nested(tile)
    ratio = tile.grid.ratio
    full = Resampler.nested(truth.shape[:2], fine.shape)
    lower = Resampler.nested(tuple(round(side / ratio) for side in full.coarse), full.coarse)
    degraded = full.down(fine, PAN_MTF), np.moveaxis(lower.down(tile.ms, USUAL_MTF), 0, -1)
    if tile.valid is not None:
        has_data = tile.grid.down(tile.valid.astype(np.float32), USUAL_MTF) > 0.99
        truth = np.where(has_data[..., None], truth, np.nan)
    bands = np.moveaxis(tile.ms, 0, -1)
    like = showable(bands)
    close = tuple(slice(max(0, side // 2 - 200), side // 2 + 200) for side in fine.shape)
    shown = {"pan": to_bytes_range(fine[close])}
    shown["bands, enlarged"] = _balanced(np.moveaxis(full.up(tile.ms), 0, -1)[close], like)
    scores = {}
    for name in METHODS:
        fused, again = pansharpen(fine, bands, name), pansharpen(*degraded, name)
        scores[name] = {
            "ERGAS": metrics.ergas(again, truth, ratio),
            "SAM": metrics.sam(again, truth),
            "QNR": metrics.qnr(fused, fine, bands),
        }
        shown[name] = _balanced(fused[close], like)
        report_progress("Comparing", len(scores), len(METHODS))
    note = (
        "ERGAS and SAM (lower is better) compare the real bands with a fusion of both inputs made "
        "coarser. QNR (higher is better) judges the fusion at full size, with no reference."
    )
    return Comparison("Pan-sharpening methods", scores, shown, note, names)


def _nested(tile: Tile) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the panchromatic image, cut and shifted to the bands' own extent, and the bands."""
    from scipy.ndimage import affine_transform

    (ratios, offsets), coarse = (
        np.transpose([(a.ratio, a.offset) for a in tile.grid.axes]),
        tile.grid.coarse,
    )
    shape = np.rint(ratios * coarse).astype(int)
    steps = ratios * coarse / shape
    start = offsets - (ratios - steps) / 2
    fine = affine_transform(tile.pan, steps, start, tuple(shape), mode="nearest")
    return fine, np.moveaxis(tile.ms, 0, -1)


def _balanced(bands: NDArray[Any], like: NDArray[Any]) -> NDArray[np.uint8]:
    """Stretch each shown band by itself, and alike for all methods."""
    shown, like = np.atleast_3d(showable(bands)), np.atleast_3d(like)
    return np.dstack(
        [to_bytes_range(shown[..., k], like[..., k]) for k in range(like.shape[-1])]
    ).squeeze()
