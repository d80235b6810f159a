"""Every method on one input, with its measures and a picture, side by side."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import typica.report as pages
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.base.wording import listed
from typica.fusion import metrics
from typica.fusion.blending import blend as blending
from typica.fusion.blending.layers import layers_of
from typica.fusion.common import Images
from typica.fusion.focus import stacked
from typica.fusion.focus_series import FocusSeries
from typica.fusion.pan.methods import METHODS
from typica.fusion.pan.resampling import Resampler
from typica.fusion.pan.scenes import Tile, opened_pair
from typica.fusion.pan.sharpen import pansharpen
from typica.fusion.pan.survey import USUAL_MTF
from typica.io.images import ImageLike, cast, encoded, middle_slices, to_bytes_range

_SIDE = 1024  # Of the part of a large scene or photo that is compared.
_PAN_MTF = 0.15


@dataclass(frozen=True, repr=False)
class Comparison:
    title: str
    scores: dict[str, dict[str, float]]
    """For each method, its measures by name."""
    pictures: dict[str, NDArray[np.uint8]]
    note: str
    names: list[str]
    aspect: float = 1.0

    def page(self, pictures: bool = True) -> pages.Page:
        measures = list(next(iter(self.scores.values())))
        rows: list[Any] = [
            [method, *((f"{value:.3f}", value) for value in row.values())]
            for method, row in self.scores.items()
        ]
        table = pages.Listing(["Method", *measures], rows)
        sections = [pages.Section("", [table, pages.Text(self.note, quiet=True)])]
        if pictures:
            shown = [
                pages.Picture(name, image=encoded(one, 700, self.aspect))
                for name, one in self.pictures.items()
            ]
            sections.append(pages.Section("Side by side", [pages.Gallery(shown)]))
            sections.append(pages.Section("One at a time", [pages.Slides("Picture", shown)]))
        return pages.Page(self.title, sections, listed(self.names))

    def report(self, path: PathLike) -> None:
        """Write the table and the pictures as one HTML file."""
        pages.write_page(self.page(), path, self.names)

    def __repr__(self) -> str:
        return pages.page_text(self.page(pictures=False))

    def _repr_html_(self) -> str:
        return pages.notebook_html(self.page())


def compare_blend(
    images: Images, *, register: bool | str = False, rescale: bool | None = None
) -> Comparison:
    """Run every method of `blend`. Volumes are compared on their middle slice."""
    layers = layers_of(images, register, rescale)
    _, aspect, cuts = next(middle_slices(layers.frame, *layers.values))
    cuts = [cast(cut, layers.units.pixels.dtype) for cut in cuts]
    return _compared("Blending methods", cuts, layers.names, {}, aspect)


def compare_focus(images: Images, *, align: bool = True) -> Comparison:
    """Run focus stacking, and every method of `blend`, on the aligned photos."""
    series = FocusSeries(images, align)
    photos = [_middle(pixels).copy() for pixels, _ in series]
    names = [
        str(one) if isinstance(one, str | os.PathLike) else "a photo" for one in series.sources
    ]
    stack = {"focus": lambda: stacked(FocusSeries(photos, align=False))[0].pixels}
    return _compared("Focus stacking and blending", photos, names, stack)


def _middle(pixels: NDArray[Any]) -> NDArray[Any]:
    top, left = (max(0, side - _SIDE) // 2 for side in pixels.shape[:2])
    return pixels[top : top + _SIDE, left : left + _SIDE]


def _compared(
    title: str,
    pictures: list[NDArray[Any]],
    names: list[str],
    methods: dict[str, Callable[[], NDArray[Any]]],
    aspect: float = 1.0,
) -> Comparison:
    sources = [_middle(picture) for picture in pictures]
    methods |= {name: partial(blending.blend, sources, name) for name in blending.METHODS}
    methods["first image alone"] = lambda: sources[0]
    if len(sources) == 2:
        methods["second image alone"] = lambda: sources[1]
    everything = np.concatenate([source.ravel()[::7] for source in sources])
    scores, shown = {}, {}
    for done, (name, method) in enumerate(methods.items(), 1):
        fused = method()
        scores[name] = {
            "Q_AB/F": metrics.qabf(fused, sources),
            "Least kept": min(metrics.qabf(fused, source) for source in sources),
            "SSIM": metrics.ssim(fused, sources),
            "VIF": metrics.vif(fused, sources),
            "Mutual information": metrics.mutual_information(fused, sources),
            "Entropy": metrics.entropy(fused),
        }
        shown[name] = to_bytes_range(_showable(fused), everything)
        report_progress("Comparing", done, len(methods))
    note = (
        "Higher is better. One source alone can score well, so read 'Least kept', the Q_AB/F of "
        "the source that fares worst."
    )
    if any(max(picture.shape[:2]) > _SIDE for picture in pictures):
        note += f" The middle {_SIDE} pixels are compared."
    return Comparison(title, scores, shown, note, names, aspect)


def _showable(bands: NDArray[Any]) -> NDArray[Any]:
    """Grey or RGB. Scenes with more bands mostly begin with blue, green and red."""
    count = np.atleast_3d(bands).shape[-1]
    return bands if count == 3 else bands[..., 2::-1] if count > 3 else np.atleast_3d(bands)[..., 0]


def compare_pansharpen(pan: ImageLike, ms: ImageLike) -> Comparison:
    """Run every method of `pansharpen` on the middle of the scene."""
    with opened_pair(pan, ms) as pair:
        starts = [max(part.start, (part.start + part.stop - _SIDE) // 2) for part in pair.covered]
        rows, columns = (
            slice(start, min(start + _SIDE, part.stop))
            for start, part in zip(starts, pair.covered, strict=True)
        )
        tile, names = pair.tile((rows, columns)), [pair.pan.name, pair.ms.name]
    if tile is None or min(tile.grid.coarse) < 4 * tile.grid.ratio:
        raise InputError(
            f"{listed(names)} have too little data in their middle to compare methods."
        )
    fine, truth = _nested(tile)
    ratio = tile.grid.ratio
    full = Resampler.nested(truth.shape[:2], fine.shape)
    lower = Resampler.nested(tuple(round(side / ratio) for side in full.coarse), full.coarse)
    degraded = full.down(fine, _PAN_MTF), np.moveaxis(lower.down(tile.ms, USUAL_MTF), 0, -1)
    if tile.valid is not None:
        has_data = tile.grid.down(tile.valid.astype(np.float32), USUAL_MTF) > 0.99
        truth = np.where(has_data[..., None], truth, np.nan)
    bands = np.moveaxis(tile.ms, 0, -1)
    like = _showable(bands)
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
    shown, like = np.atleast_3d(_showable(bands)), np.atleast_3d(like)
    return np.dstack(
        [to_bytes_range(shown[..., k], like[..., k]) for k in range(like.shape[-1])]
    ).squeeze()
