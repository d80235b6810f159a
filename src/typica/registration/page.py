"""The summary and the report of a registration."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from typica.base.wording import listed, percent
from typica.io.images import cast, encoded, luminance, middle_slices, to_bytes_range
from typica.registration.fields import coordinates
from typica.registration.quality import Quality
from typica.registration.sampling import sample
from typica.report import Gallery, Listing, Page, Picture, Section, Text, Verdict

if TYPE_CHECKING:
    from typica.registration.result import Registration

_METRICS = {
    "correlation": "local correlation",
    "difference": "squared difference",
    "information": "mutual information",
}
_WEAK_CORRELATION, _WEAK_INFORMATION = 0.7, 0.35
_BLUE, _WHITE, _RED, _GREY = (33, 102, 172), (247, 247, 247), (200, 30, 40), (150, 150, 150)
_SIDE = 500


def registration_page(result: "Registration", pictures: bool) -> Page:
    quality, unit = result.quality, "voxel" if result.fixed.ndim == 3 else "pixel"
    trip = quality.round_trip
    rows = [
        ["Match", "correlation", "{:.3f} before, {:.3f} after".format(*quality.correlation)],
        ["", "mutual information", "{:.2f} bits before, {:.2f} after".format(*quality.information)],
        ["", "foreground covered", percent(quality.overlap)],
        ["Folding", f"folded {unit}s", percent(quality.folded) if quality.folded else "none"],
        ["", "sd of log Jacobian", f"{quality.log_jacobian_sd:.3f}"],
        [
            "Consistency",
            "round-trip error",
            f"mean {trip.mean:.3f}, at most {trip.max:.3f} {unit}s",
        ],
    ]
    sections = [Section("", [_verdict(result, unit), Listing(["Check", "Measure", "Value"], rows)])]
    if pictures:
        sections += _picture_sections(result, unit)
    return Page("Registration", sections, f"{result.moving.name} onto {result.fixed.name}")


def _verdict(result: "Registration", unit: str) -> Verdict:
    quality = result.quality
    headline, cures = "Registered, with no folds.", []
    if quality.folded:
        headline = "Registered, but the map folds."
        cures.append("Raise the stiffness, or mask what is in only one of the images.")
    if _is_weak(quality):
        headline = "The images still match poorly."
        cures.append(
            "Look at the checkerboard. For unlike contrasts, use the metric 'information'."
        )
    figures = [
        (f"{quality.correlation[1]:.3f}", "correlation"),
        (percent(quality.folded), "folded"),
        (f"{quality.round_trip.mean:.3f}", f"{unit}s of round-trip error"),
    ]
    method = f"Stages: {listed(result.stages)}, by {_METRICS[result.metric]}."
    return Verdict(headline, "alarm" if cures else "calm", figures, [*cures, method])


def _is_weak(quality: Quality) -> bool:
    is_linear = abs(quality.correlation[1]) >= _WEAK_CORRELATION
    return not (is_linear or quality.information[1] >= _WEAK_INFORMATION) or quality.overlap < 0.1


def _picture_sections(result: "Registration", unit: str) -> list[Section]:
    quality, image = result.quality, result.fixed
    after = luminance(result.warped, image.ndim)
    targets = np.stack(np.broadcast_arrays(*coordinates(image.shape)), -1) + result.forward
    layers = [image.grey(), quality.unregistered, after, targets, quality.volume_change]
    top = max(np.nan_to_num(quality.round_trip.max), 0.1)
    sections = []
    for view, aspect, cuts in middle_slices(image, *layers, quality.round_trip.map):
        step = max(
            1, min(max(cuts[0].shape) // _SIDE, min(cuts[0].shape) // 2)
        )  # No more is shown.
        fixed, before, warped, places, volume, misses = (cut[::step, ::step] for cut in cuts)
        fixed, before, warped = map(to_bytes_range, (fixed, before, warped))
        change = _coloured(np.log2(volume.clip(1e-3)), [-2, 0, 2], [_BLUE, _WHITE, _RED])
        change[volume <= 0] = 0
        shown = {
            "Checkerboard before": _checkerboard(fixed, before),
            "Checkerboard after": _checkerboard(fixed, warped),
            "Fixed in magenta, warped in green": np.dstack([fixed, warped, fixed]),
            "The moving image's grid, warped": _grid(places, warped),
            "Volume in the moving image: blue ¼, red 4 times; folds black": change,
            f"Round-trip error: white 0, red {top:.2f} {unit}s; grey not measured": _coloured(
                misses, [0, top], [_WHITE, _RED]
            ),
        }
        gallery = [Picture(text, image=encoded(one, _SIDE, aspect)) for text, one in shown.items()]
        sections.append(Section(view or "Pictures", [Gallery(gallery)]))
    caution = "A consistent map may match nothing. Edges should run on across the checkerboard."
    return [*sections, Section("", [Text(caution, quiet=True)])]


def _checkerboard(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.uint8]:
    rows, columns = np.ogrid[: first.shape[0], : first.shape[1]]
    is_odd = (8 * rows // first.shape[0] + 8 * columns // first.shape[1]) % 2
    return np.where(is_odd, second, first)


def _coloured(values: NDArray[Any], stops: list[float], colours: list[Any]) -> NDArray[np.uint8]:
    shades = np.dstack([np.interp(values, stops, channel) for channel in np.transpose(colours)])
    shades[np.isnan(values)] = _GREY
    return cast(shades, np.uint8)


def _grid(places: NDArray[np.float32], backdrop: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Draw contours of the two moving coordinates that vary most over this slice."""
    spans = np.array([np.ptp(place) for place in np.moveaxis(places, -1, 0)])
    zoom = _SIDE / max(backdrop.shape)
    shape = tuple(max(2, round(side * zoom)) for side in backdrop.shape)
    layers = np.stack([*(places[..., axis] for axis in np.argsort(spans)[-2:]), backdrop])
    *axes, shade = sample(layers, shape, np.diag([1 / zoom, 1 / zoom, 1]))
    ink = np.zeros((*shape, 1))
    for place in axes:
        cycles = place / (max(spans.max(), 1) / 24)
        distance = np.abs(cycles % 1 - 0.5) / (np.hypot(*np.gradient(cycles)) + 1e-9)
        ink[..., 0] = np.maximum(ink[..., 0], (1.1 - distance).clip(0, 1))
    return cast((1 - ink) * 0.6 * shade[..., None] + ink * [255, 200, 60], np.uint8)
