"""Focus stacking: each place is taken from the photo that is sharpest there."""

from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from typica.base.files import PathLike
from typica.base.kernel import kernel
from typica.base.progress import report_progress
from typica.fusion.common import Floats, Images, several_for
from typica.fusion.filters import GuidedFilter, box_mean, for_opencv, opencv, reduced
from typica.fusion.focus_series import FocusSeries
from typica.io.images import Image, cast, luminance, write_image
from typica.io.images.files import check_format

# Sharpness is measured on every pixel and judged on cells, which grow with the photo.
_FOCUS_RADIUS, _VOTE_RADIUS, _SEAM_RADIUS = 2, 4, 2


@overload
def focus_stack(
    images: Images, *, align: bool = ..., return_depth: Literal[False] = ...
) -> NDArray[Any]: ...
@overload
def focus_stack(
    images: Images, *, align: bool = ..., return_depth: Literal[True]
) -> tuple[NDArray[Any], NDArray[Any]]: ...
def focus_stack(images: Images, *, align: bool = True, return_depth: bool = False) -> Any:
    """Return one picture that is sharp everywhere, with the first photo's frame and type.

    Parameters
    ----------
    images
        Arrays or files in the order of focus, or the name of a folder.
    align
        First undo the shift, turn and zoom between neighbouring photos.
    return_depth
        Also return, for each pixel, the number of the photo that it comes from, counted from 0.
    """
    fused, depth = stacked(FocusSeries(images, align))
    return (fused.pixels, depth) if return_depth else fused.pixels


def focus_stack_file(
    images: Images, output: PathLike, *, align: bool = True, depth: PathLike | None = None
) -> None:
    """Do as `focus_stack`, into a file with the first photo's colour profile and resolution."""
    series = FocusSeries(several_for(images, output, depth), align)
    check_format(series.first, output)
    if depth is not None:
        check_format(series.first.holding(_blank_depth(series)), depth)
    fused, numbers = stacked(series)
    write_image(fused, output)
    if depth is not None:
        write_image(fused.holding(numbers), depth)


def stacked(series: FocusSeries) -> tuple[Image, NDArray[Any]]:
    """Return the fused photo and the depth map."""
    first = series.first
    cell = _cell_side(first.shape)
    sharpest, guide = _sharpest(series, cell)
    winners, seams = _voted(sharpest, guide), GuidedFilter(guide, _SEAM_RADIUS)
    fused = np.array(np.atleast_3d(for_opencv(first.pixels)), np.float32, order="C")
    total, most = np.zeros((2, *first.shape), np.float32)
    depth = _blank_depth(series)
    for index, (pixels, covered) in enumerate(series):
        weight = _enlarged(seams((winners == index).astype(np.float32)), cell, first.shape)
        if covered is not None:
            weight *= covered
        photo = np.require(np.atleast_3d(for_opencv(pixels)), requirements=["C", "W"])
        _mix_in(fused, total, most, depth, photo, weight, index)
        report_progress("Stacking", index + 1, len(series))
    result = cast(fused.reshape(first.pixels.shape), first.pixels.dtype)
    if (valid := first.valid()) is not None:
        np.copyto(
            np.atleast_3d(result),
            np.atleast_3d(first.pixels),
            where=(~valid & (total == 0))[..., None],
        )
    return replace(first, pixels=result), depth


def _blank_depth(series: FocusSeries) -> NDArray[Any]:
    return np.zeros(series.first.shape, np.uint8 if len(series) <= 256 else np.uint16)


def _cell_side(shape: tuple[int, ...]) -> int:
    if min(shape) < 256:
        return 1
    return 2 * max(1, min(round((np.prod(shape) / 2e6) ** 0.5), min(shape) // 256))


def _sharpest(series: FocusSeries, cell: int) -> tuple[NDArray[np.uint16], Floats]:
    """Return, for each cell, the photo with the steepest slopes around it, and its brightness."""
    cv2, shape = opencv(), tuple(side // cell for side in series.first.shape)
    best, guide = np.full((2, *shape), -np.inf, np.float32)
    sharpest = np.zeros(shape, np.uint16)
    for index, (pixels, covered) in enumerate(series):
        grey = luminance(for_opencv(pixels))
        slopes = cv2.Sobel(grey, -1, 1, 0)
        cv2.magnitude(slopes, cv2.Sobel(grey, -1, 0, 1), slopes)
        score = box_mean(reduced(slopes, cell), _FOCUS_RADIUS)
        if covered is not None:
            score[box_mean(reduced((~covered).astype(np.float32), cell), 1) > 1e-6] = -1
        wins = score > best
        sharpest[wins] = index
        np.copyto(best, score, where=wins)
        np.copyto(guide, reduced(grey, cell), where=wins)
        report_progress("Aligning and measuring", index + 1, len(series))
    return sharpest, (guide - guide.min()) / (np.ptp(guide) or 1)


def _voted(sharpest: NDArray[np.uint16], guide: Floats) -> NDArray[np.uint16]:
    """Let cells of one surface agree, which clears the specks that noise leaves in flat parts."""
    votes_of = GuidedFilter(guide, _VOTE_RADIUS)
    winners, best = sharpest.copy(), np.full(guide.shape, -np.inf, np.float32)
    for index in np.flatnonzero(np.bincount(sharpest.ravel())):
        votes = votes_of((sharpest == index).astype(np.float32))
        winners[votes > best] = index
        np.maximum(best, votes, out=best)
    return winners


def _enlarged(cells: Floats, cell: int, shape: tuple[int, ...]) -> Floats:
    cv2 = opencv()
    whole = cv2.resize(cells, None, fx=cell, fy=cell)
    if whole.shape == shape:
        return whole
    return cv2.copyMakeBorder(whole, 0, shape[0] % cell, 0, shape[1] % cell, cv2.BORDER_REPLICATE)


@kernel
def _mix_in(
    fused: Floats,
    total: Floats,
    most: Floats,
    depth: NDArray[Any],
    photo: NDArray[Any],
    weight: Floats,
    index: int,
) -> None:
    """Add one photo to a running weighted mean, and note where it weighs most."""
    for y in range(fused.shape[0]):
        for x in range(fused.shape[1]):
            if weight[y, x] > 1e-3:
                total[y, x] += weight[y, x]
                share = weight[y, x] / total[y, x]
                for k in range(fused.shape[2]):
                    fused[y, x, k] += share * (np.float32(photo[y, x, k]) - fused[y, x, k])
                if weight[y, x] > most[y, x]:
                    most[y, x], depth[y, x] = weight[y, x], index
