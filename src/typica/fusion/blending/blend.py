"""Blend brightness by one of the methods, and keep the colour of whichever image has some."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.files import PathLike
from typica.base.progress import report_progress
from typica.fusion.blending import curvelets, rules, transforms
from typica.fusion.blending.layers import Layers, layers_of
from typica.fusion.common import Floats, Images, chosen, several_for
from typica.io.images import Image, luminance, write_image

Rule = Callable[[Sequence[Floats]], Floats]

_NOTHING = np.zeros(1, np.float32)
_WEIGHTINGS: dict[str, Rule] = {"average": rules.equal_weights, "pca": rules.principal_weights}
METHODS: dict[str, Rule] = {
    **_WEIGHTINGS,
    "laplacian": partial(rules.by_bands, transforms.laplacian),
    "wavelet": partial(rules.by_bands, transforms.wavelet),
    "curvelet": partial(rules.by_bands, curvelets.curvelet),
    "rational": partial(rules.by_bands, transforms.rational),
    "frequency": rules.by_spatial_frequency,
}


def blend(
    images: Images,
    method: str = "laplacian",
    *,
    register: bool | str = False,
    rescale: bool | None = None,
) -> NDArray[Any]:
    """Return one picture or volume, on the first one's grid, with the detail of all.

    Parameters
    ----------
    images
        Arrays or files: grey, or colour beside grey, as PET beside MR.
    method
        'average', 'pca', 'laplacian', 'wavelet', 'curvelet', 'rational' or 'frequency'.
    register
        Align the others to the first by mutual information: True or 'rigid', 'affine' or
        'deformable'.
    rescale
        Bring all to one range of values. By default, scans and images of unlike types are.

    Examples
    --------
    >>> blend([[[0, 10]], [[20, 30]]], "average").tolist()
    [[10, 20]]
    """
    rule = chosen(METHODS, method)
    return _blended(layers_of(images, register, rescale), rule).pixels


def blend_file(
    images: Images,
    output: PathLike,
    method: str = "laplacian",
    *,
    register: bool | str = False,
    rescale: bool | None = None,
) -> None:
    """Do as `blend`, into a file with the first image's geometry."""
    rule = chosen(METHODS, method)
    write_image(_blended(layers_of(several_for(images, output), register, rescale), rule), output)


def _blended(layers: Layers, rule: Rule) -> Image:
    values, ndim = layers.values, layers.frame.ndim
    channels = max(layer.shape[-1] for layer in values)
    if rule in _WEIGHTINGS.values():
        weights = rule([luminance(layer, ndim) for layer in values])
        parts = (weight * layer for weight, layer in zip(weights, values, strict=True))
        return layers.image(sum(parts, _NOTHING))
    across = int(np.argmax(layers.frame.spacing.round(4)))
    if channels == 3:
        greys = [luminance(layer, ndim) for layer in values]
        fused = _by_slices(rule, greys, across)[..., None] + _colour(values, greys)
    else:
        bands = [[layer[..., k % layer.shape[-1]] for layer in values] for k in range(channels)]
        fused = np.stack([_by_slices(rule, band, across) for band in bands], axis=-1)
    return layers.image(fused.clip(min(map(np.min, values)), max(map(np.max, values)), out=fused))


def _by_slices(rule: Rule, greys: list[Floats], across: int) -> Floats:
    if greys[0].ndim == 2:
        return rule([np.ascontiguousarray(grey) for grey in greys])
    slices, count = [], greys[0].shape[across]
    for index in range(count):
        slices.append(rule([grey.take(index, across) for grey in greys]))
        report_progress("Blending", index + 1, count)
    return np.stack(slices, across)


def _colour(values: list[Floats], greys: list[Floats]) -> Floats:
    """Average the departures from grey by their own size, so that a grey image dilutes nothing."""
    tints = [layer - grey[..., None] for layer, grey in zip(values, greys, strict=True)]
    sizes = [np.abs(tint).sum(axis=-1, keepdims=True) + np.float32(1e-20) for tint in tints]
    total = sum(sizes)
    return sum((tint * (size / total) for tint, size in zip(tints, sizes, strict=True)), _NOTHING)
