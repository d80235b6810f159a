"""Every method on one input, with its measures and a picture, side by side."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import typica.report as pages
from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.base.wording import listed
from typica.fusion import metrics
from typica.fusion.blending import blend as blending
from typica.fusion.blending.layers import layers_of
from typica.fusion.common import Images
from typica.fusion.focus_series import FocusSeries
from typica.io.images import cast, encoded, middle_slices, to_bytes_range

SIDE = 1024  # Of the part of a large scene or photo that is compared.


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
    from typica.fusion.focus import stacked  # It loads Numba, which the others do without.

    series = FocusSeries(images, align)
    photos = [_middle(pixels).copy() for pixels, _ in series]
    names = [
        str(one) if isinstance(one, str | os.PathLike) else "a photo" for one in series.sources
    ]
    stack = {"focus": lambda: stacked(FocusSeries(photos, align=False))[0].pixels}
    return _compared("Focus stacking and blending", photos, names, stack)


def _middle(pixels: NDArray[Any]) -> NDArray[Any]:
    top, left = (max(0, side - SIDE) // 2 for side in pixels.shape[:2])
    return pixels[top : top + SIDE, left : left + SIDE]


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
        shown[name] = to_bytes_range(showable(fused), everything)
        report_progress("Comparing", done, len(methods))
    note = (
        "Higher is better. One source alone can score well, so read 'Least kept', the Q_AB/F of "
        "the source that fares worst."
    )
    if any(max(picture.shape[:2]) > SIDE for picture in pictures):
        note += f" The middle {SIDE} pixels are compared."
    return Comparison(title, scores, shown, note, names, aspect)


def showable(bands: NDArray[Any]) -> NDArray[Any]:
    """Grey or RGB. Scenes with more bands mostly begin with blue, green and red."""
    count = np.atleast_3d(bands).shape[-1]
    return bands if count == 3 else bands[..., 2::-1] if count > 3 else np.atleast_3d(bands)[..., 0]
