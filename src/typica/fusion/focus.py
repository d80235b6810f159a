"""Focus stacking: each place is taken from the photo that is sharpest there."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.fusion.common import Floats, Images, box_mean, opencv, several
from typica.io.images import Image, as_image, cast, luminance
from typica.io.images.image import size_in_words

_KEPT_BYTES = 2**29  # Of aligned photos held between the two passes; the rest are read again.
_MOST_PHOTOS = 2**16
# Resampling softens a whole photo, and blur alone can look like a small shift. So a shift of under
# half a pixel is left, and one of under two is undone only if it removes much of the difference.
_NEGLIGIBLE_SHIFT, _DOUBTFUL_SHIFT, _CONVINCING = 0.5, 2.0, 0.8
_FOCUS_RADIUS, _VOTE_RADIUS, _SEAM_RADIUS = 4, 8, 3  # The first two grow with the photo.
_FLAT = 1e-3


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


class FocusSeries:
    """Photos in the first one's frame, each with where it covers that; it can be read twice."""

    def __init__(self, images: Images, align: bool) -> None:
        self.sources, self.align = several(images), align
        if len(self.sources) > _MOST_PHOTOS:
            raise InputError(f"There are over {_MOST_PHOTOS:,} photos. Stack them in groups.")
        self.first = as_image(self.sources[0], "photo 1")
        if self.first.ndim == 3:
            if len(self.sources) > 1:
                raise InputError(f"{self.first.name}: this is a volume. Give it alone, or photos.")
            self.sources = list(self.first.pixels)
            self.first = as_image(self.sources[0], "photo 1")
        self._matrices = [np.eye(3)]
        self._kept: dict[int, tuple[NDArray[Any], NDArray[np.bool_] | None]] = {}

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[tuple[NDArray[Any], NDArray[np.bool_] | None]]:
        previous = self.first
        for index in range(len(self)):
            if index in self._kept:
                yield self._kept[index]
                continue
            photo = self._read(index) if index else self.first
            if index == len(self._matrices):
                self._matrices.append(self._step(previous, photo) @ self._matrices[-1])
            previous, aligned = photo, _resampled(photo, self._matrices[index], self.first)
            if (index + 1) * photo.pixels.nbytes <= _KEPT_BYTES:
                self._kept[index] = aligned
            yield aligned

    def _read(self, index: int) -> Image:
        photo, first = as_image(self.sources[index], f"photo {index + 1}"), self.first
        if (photo.pixels.shape, photo.pixels.dtype) != (first.pixels.shape, first.pixels.dtype):
            one, other = (
                f"{size_in_words(p.pixels.shape)} {p.pixels.dtype}" for p in (photo, first)
            )
            raise InputError(
                f"{photo.name}: it is {one}, but {first.name} is {other}. "
                "Give photos of one size and depth."
            )
        return photo

    def _step(self, previous: Image, photo: Image) -> NDArray[np.float64]:
        """Neighbours in the series are blurred most alike, so each is matched to the one before."""
        from typica.registration import find_linear_map

        if (
            not self.align
            or min(photo.shape) < 16
            or 0 in (np.ptp(previous.pixels), np.ptp(photo.pixels))
        ):
            return np.eye(3)
        most = int(np.clip(np.prod(photo.shape) / 3.6, 20_000, 1_000_000))
        return find_linear_map(
            previous, photo, "similarity", metric="correlation", search=False, most_voxels=most
        )


def stacked(series: FocusSeries) -> tuple[Image, NDArray[Any]]:
    """Return the fused photo and the depth map."""
    first = series.first
    grey = np.nan_to_num(first.grey())
    scale = np.float32(1 / (np.ptp(grey) or 1))
    zoom = max(1, round((grey.size / 1e6) ** 0.5))
    best = np.full(first.shape, -np.inf, np.float32)
    sharpest = np.zeros(first.shape, np.uint8 if len(series) <= 256 else np.uint16)
    guide = grey * scale
    for index, (pixels, covered) in enumerate(series):
        grey = np.nan_to_num(luminance(pixels) * scale, copy=False)
        score = _sharpness(grey, zoom)
        if covered is not None:
            score[~covered] = -1
        wins = score > best
        sharpest[wins] = index
        np.copyto(best, score, where=wins)
        np.copyto(guide, grey, where=wins)
        report_progress("Aligning and measuring", index + 1, len(series))

    coarse, fine = _GuidedFilter(guide, _VOTE_RADIUS * zoom), _GuidedFilter(guide, _SEAM_RADIUS)
    depth = sharpest.copy()
    best[:] = -np.inf
    for index in range(len(series)):
        votes = coarse((sharpest == index).astype(np.float32))
        np.copyto(depth, index, where=votes > best)
        np.maximum(best, votes, out=best)

    total, weights = np.zeros((*first.shape, first.channels), np.float32), np.zeros_like(best)
    for index, (pixels, covered) in enumerate(series):
        weight = fine((depth == index).astype(np.float32)).clip(1e-6, 1)
        if covered is not None:
            weight *= covered
        weights += weight
        total += weight[..., None] * np.nan_to_num(np.atleast_3d(pixels))
        report_progress("Stacking", index + 1, len(series))
    total /= np.maximum(weights, 1e-12)[..., None]
    pixels = cast(total.reshape(first.pixels.shape), first.pixels.dtype)
    pixels[weights == 0] = first.pixels[weights == 0]
    return replace(first, pixels=pixels), depth


def _sharpness(grey: Floats, zoom: int) -> Floats:
    cv2 = opencv()
    slopes = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    return box_mean(slopes, _FOCUS_RADIUS * zoom)


class _GuidedFilter:
    """Smooths a map, but not across the edges of `guide` (He, Sun and Tang, 2013)."""

    def __init__(self, guide: Floats, radius: int) -> None:
        self.guide, self.radius = guide, radius
        self.mean = box_mean(guide, radius)
        self.precision = 1 / (box_mean(guide * guide, radius) - self.mean**2 + np.float32(_FLAT))

    def __call__(self, values: Floats) -> Floats:
        mean = box_mean(values, self.radius)
        slope = (box_mean(values * self.guide, self.radius) - mean * self.mean) * self.precision
        offset = box_mean(mean - slope * self.mean, self.radius)
        return box_mean(slope, self.radius) * self.guide + offset


def _resampled(
    photo: Image, matrix: NDArray[np.float64], first: Image
) -> tuple[NDArray[Any], NDArray[np.bool_] | None]:
    (height, width), cv2, valid = photo.shape, opencv(), photo.valid()
    in_xy = matrix[np.ix_([1, 0], [1, 0, 2])]

    def moved(values: NDArray[Any], how: int, border: int = cv2.BORDER_REPLICATE) -> NDArray[Any]:
        flags = how | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values, in_xy, (width, height), flags=flags, borderMode=border)

    corners = np.array([[0, 0, height, height], [0, width, 0, width], [1, 1, 1, 1]])
    shift = np.abs(matrix @ corners - corners).max()
    if shift < _NEGLIGIBLE_SHIFT:
        return photo.pixels, valid
    if shift < _DOUBTFUL_SHIFT:
        grey, wanted = photo.grey(), first.grey()
        before, after = (
            np.abs(box_mean(one - wanted, 4)).mean()
            for one in (grey, moved(grey, cv2.INTER_LINEAR))
        )
        if after > _CONVINCING * before:
            return photo.pixels, valid
    pixels = moved(np.nan_to_num(photo.pixels.astype(np.float32), copy=False), cv2.INTER_CUBIC)
    inside = np.ones(photo.shape, np.uint8) if valid is None else valid.view(np.uint8)
    covered = moved(inside, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT) > 0
    return cast(pixels.reshape(photo.pixels.shape), photo.pixels.dtype), covered
