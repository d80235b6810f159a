"""Bring the images to be blended onto one grid and one scale of values."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.fusion.common import Floats, Images, off_nodata, several
from typica.io.images import Image, as_image, cast
from typica.io.images.image import size_in_words

_TRACERS = ("PT", "NM")  # DICOM's words for PET and SPECT.


@dataclass(frozen=True)
class Layers:
    values: list[Floats]
    """Each `(*grid, channels)`; a layer is grey, or has the channels of the result."""
    frame: Image
    """The first image, which gives the grid."""
    units: Image
    """The image that gives the type and the scale of values."""
    names: list[str]

    def image(self, fused: Floats) -> Image:
        pixels = cast(fused[..., 0] if fused.shape[-1] == 1 else fused, self.units.pixels.dtype)
        result = self.frame.holding(pixels, self.units)
        if result.channels != self.units.channels:
            result = replace(result, colour_profile=None)
        off_nodata(pixels, self.units.nodata)
        if self.frame.alpha is not None:
            return replace(result, alpha=_opacity(self.frame.alpha, pixels.dtype))
        if (valid := self.frame.valid()) is not None and result.nodata is not None:
            pixels[~valid] = result.nodata
        return result


def _opacity(alpha: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    opaque = [np.iinfo(kind).max if kind.kind in "iu" else 1 for kind in (dtype, alpha.dtype)]
    return cast(alpha * (opaque[0] / opaque[1]), dtype)


def layers_of(sources: Images, register: bool | str, rescale: bool | None) -> Layers:
    images = [as_image(source, f"image {k}") for k, source in enumerate(several(sources), 1)]
    first, channels = images[0], max(image.channels for image in images)
    for image in images:
        if image.ndim != first.ndim or image.channels not in (1, channels):
            raise _unlike(
                image, first, "Give all pictures or all volumes, in grey or the same bands."
            )
    units = max(images, key=lambda image: image.pixels.itemsize)
    if rescale is None:
        is_scan = any(image.placement is not None for image in images)
        rescale = is_scan or any(image.pixels.dtype != units.pixels.dtype for image in images)
    if first.placement is not None:
        units = first
    in_heat = [image.modality in _TRACERS and channels == 1 for image in images]
    if any(in_heat) and not all(in_heat):
        units, rescale = as_image(np.array([[0, 255]], np.uint8)), True
    low, high = _value_range(units)
    values: list[Floats] = []
    for image, is_tracer in zip(images, in_heat, strict=True):
        layer = image.pixels.reshape(*image.shape, -1).astype(np.float32)
        if (valid := image.valid()) is not None:
            layer[~valid] = np.nan
        if rescale and image is not units:
            own_low, own_high = _value_range(image)
            layer = ((layer - own_low) / (own_high - own_low)).clip(0, 1)
            if is_tracer and not all(in_heat):
                layer = (3 * layer - np.arange(3, dtype=np.float32)).clip(0, 1)
            layer = low + layer * (high - low)
        values.append(_placed(layer, image, first, register) if values else layer)
    return Layers(_without_gaps(values, low), first, units, [image.name for image in images])


def _unlike(image: Image, first: Image, cure: str) -> InputError:
    sizes = [size_in_words(one.pixels.shape) for one in (image, first)]
    return InputError(f"{image.name}: it is {sizes[0]}, but {first.name} is {sizes[1]}. {cure}")


def _value_range(image: Image) -> tuple[float, float]:
    if image.pixels.dtype == np.uint8:
        return 0.0, 255.0
    valid = image.valid()
    values = (image.pixels if valid is None else image.pixels[valid]).astype(np.float32)
    if not values.size:
        raise InputError(f"{image.name}: it holds no data.")
    low = float(values.min())
    above = values[values > low]
    return low, float(np.percentile(above, 99.9)) if above.size else low + 1


def _placed(layer: Floats, image: Image, first: Image, register: bool | str) -> Floats:
    has_world = image.world is not None and image.world == first.world
    if not register and image.shape == first.shape:
        between = np.linalg.solve(image.affine, first.affine)
        if not has_world or np.allclose(between, np.eye(len(between)), atol=1e-4):
            return layer
    from typica import registration
    from typica.registration import fields, inputs

    if register:
        stages = {True: "rigid", "deformable": "affine,deformable"}.get(register, str(register))
        is_map = has_world or image.shape == first.shape
        stages = "similarity" if stages == "rigid" and not is_map else stages
        field = registration.register(first, image, stages=stages, metric="information").forward
    elif has_world:
        inputs.check_pair(first, image)
        field = np.moveaxis(
            fields.linear_field(inputs.header_map(first, image), first.shape), 0, -1
        )
    else:
        raise _unlike(image, first, "Give images of one size, or have them registered first.")
    placed = fields.warp(layer, field, fill=np.nan)
    if np.isnan(placed).all():
        raise InputError(f"{image.name}: it does not overlap {first.name}. Have them registered.")
    return placed


def _without_gaps(values: list[Floats], lowest: float) -> list[Floats]:
    """Where one layer has no data, it repeats another, which then comes through unchanged."""
    filled = []
    for layer in values:
        for other in values:
            if other is not layer and np.isnan(layer).any():
                spare = other if other.shape == layer.shape else other.mean(axis=-1, keepdims=True)
                layer = np.where(np.isnan(layer), spare, layer)
        filled.append(layer if np.isfinite(layer).all() else np.nan_to_num(layer, nan=lowest))
    return filled
