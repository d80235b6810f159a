"""The photos of a focus series, brought into the first one's frame one at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.fusion.common import Floats, Images, several
from typica.fusion.filters import box_mean, for_opencv, opencv, reduced
from typica.io.images import Image, as_image, cast, luminance
from typica.io.images.image import size_in_words

Aligned = tuple[NDArray[Any], NDArray[np.bool_] | None]

_MOST_PHOTOS = 2**16
_KEPT_BYTES = 2**29  # Of aligned photos held between the two passes; the rest are read again.
_MOST_MATCHED_PIXELS = 1_000_000
# Resampling softens a whole photo, and blur alone can look like a small shift. So a shift of under
# half a pixel is left, and one of under two is undone only if it removes much of the difference.
_NEGLIGIBLE_SHIFT, _DOUBTFUL_SHIFT, _CONVINCING = 0.5, 2.0, 0.8


class FocusSeries:
    """Yields each photo with where it covers the frame (None for all over), as often as asked."""

    def __init__(self, images: Images, align: bool) -> None:
        self.sources = several(images)
        if len(self.sources) > _MOST_PHOTOS:
            raise InputError(f"There are over {_MOST_PHOTOS:,} photos. Stack them in groups.")
        self.first = as_image(self.sources[0], "photo 1")
        if self.first.ndim == 3:
            if len(self.sources) > 1:
                raise InputError(f"{self.first.name}: this is a volume. Give it alone, or photos.")
            self.sources = list(self.first.pixels)
            self.first = as_image(self.sources[0], "photo 1")
        side, size = min(self.first.shape), math.prod(self.first.shape)
        self._factor = max(1 + (side >= 256), math.ceil((size / _MOST_MATCHED_PIXELS) ** 0.5))
        self._aligns = align and side >= 16 * self._factor
        self._first_sketch: Any = self._sketch(self.first) if self._aligns else None
        self._last_sketch: Any = self._first_sketch
        self._chain = np.eye(3)
        self._matrices: list[NDArray[Any] | None] = [None]
        self._kept: dict[int, Aligned] = {0: (self.first.pixels, self.first.valid())}

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Aligned]:
        for index in range(len(self)):
            if index in self._kept:
                yield self._kept[index]
                continue
            photo = self._read(index)
            if index == len(self._matrices):
                self._matrices.append(self._next_matrix(photo) if self._aligns else None)
            aligned = _resampled(photo, self._matrices[index])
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

    def _sketch(self, photo: Image) -> Any:
        """A small grey copy for matching, with NaN where the photo has no data."""
        sketch = luminance(reduced(for_opencv(photo.pixels), self._factor))
        if (valid := photo.valid()) is not None:
            sketch[reduced(valid.astype(np.float32), self._factor) < 0.99] = np.nan
        return sketch

    def _next_matrix(self, photo: Image) -> NDArray[Any] | None:
        """Neighbours in the series are blurred most alike, so each is matched to the one before."""
        from typica.registration import find_linear_map

        pair = self._last_sketch, self._sketch(photo)
        self._last_sketch = pair[1]
        if all(np.fmax.reduce(one, None) > np.fmin.reduce(one, None) for one in pair):
            step = find_linear_map(*pair, "similarity", metric="correlation", search=False)
            self._chain = step @ self._chain
        height, width = pair[1].shape
        corners = np.array([[0, 0, height, height], [0, width, 0, width], [1, 1, 1, 1]])
        shift = self._factor * np.abs(self._chain @ corners - corners).max()
        if shift < _NEGLIGIBLE_SHIFT or (shift < _DOUBTFUL_SHIFT and not self._helps(pair[1])):
            return None
        enlarge = np.diag([self._factor, self._factor, 1.0])
        enlarge[:2, 2] = (self._factor - 1) / 2
        return enlarge @ self._chain @ np.linalg.inv(enlarge)

    def _helps(self, sketch: Floats) -> bool:
        before, after = (
            np.abs(box_mean(np.nan_to_num(one - self._first_sketch), 4 // self._factor + 1)).mean()
            for one in (sketch, _moved(sketch, self._chain, "INTER_LINEAR"))
        )
        return after < _CONVINCING * before


def _moved(
    values: NDArray[Any], matrix: NDArray[Any], how: str, border: str = "BORDER_REPLICATE"
) -> NDArray[Any]:
    cv2, in_xy = opencv(), matrix[np.ix_([1, 0], [1, 0, 2])]
    flags, mode = getattr(cv2, how) | cv2.WARP_INVERSE_MAP, getattr(cv2, border)
    return cv2.warpAffine(values, in_xy, values.shape[1::-1], flags=flags, borderMode=mode)


def _resampled(photo: Image, matrix: NDArray[Any] | None) -> Aligned:
    valid = photo.valid()
    if matrix is None:
        return photo.pixels, valid
    pixels = _moved(for_opencv(photo.pixels), matrix, "INTER_CUBIC").reshape(photo.pixels.shape)
    inside = np.ones(photo.shape, np.uint8) if valid is None else valid.view(np.uint8)
    covered = _moved(inside, matrix, "INTER_NEAREST", "BORDER_CONSTANT") > 0
    return cast(pixels, photo.pixels.dtype), covered
