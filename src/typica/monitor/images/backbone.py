"""Patch features from a pretrained network, which the model file names but does not hold."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, require
from typica.base.neighbors import Floats32
from typica.monitor.images import weights

_CONVOLUTION_STRIDE = 16
_TILE, _MARGIN = 24, 2  # In patches. Attention costs the square of a tile's area.


class Backbone:
    """A vision transformer or a convolutional network, by its name on huggingface.co or its folder.

    Attributes
    ----------
    revision : str
        The commit, or for a folder a digest of the weights.
    precision : str
        The number type, which every later device must use too for the calibration to hold.
    stride : int
        Pixels from one patch to the next.
    """

    def __init__(self, name: str | os.PathLike[str] | None = None) -> None:
        name = os.path.expanduser(name or weights.DEFAULT)
        self.local = os.path.isdir(name)
        self.name = os.path.abspath(name) if self.local else name
        self.precision = _quickest_precision()
        folder = Path(self.name) if self.local else weights.hub_folder(name)
        self.revision = weights.digest_of(folder) if self.local else folder.name
        if not self.revision:
            raise InputError(f"{name}: there are no .safetensors weights of a backbone here.")
        config = weights.load(folder, self.revision, self.precision).network.config
        has_patches = isinstance(getattr(config, "patch_size", None), int)
        self.transformer = has_patches and not hasattr(config, "depths")
        self.stride = config.patch_size if self.transformer else _CONVOLUTION_STRIDE

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_loaded"}

    def patches(self, pixels: NDArray[np.uint8]) -> Floats32:
        """Return unit vectors, shape (rows, columns, depth), for RGB `pixels` in whole strides.

        Each tile goes through the network alone, so a photo's features never depend on a batch.
        """
        rows, columns = (side // self.stride for side in pixels.shape[:2])
        bands = []
        for top, bottom, keep_rows in _spans(rows):
            band = pixels[top * self.stride : bottom * self.stride]
            tiles = [
                self._tile(band[:, left * self.stride : right * self.stride])[keep_rows, keep]
                for left, right, keep in _spans(columns)
            ]
            bands.append(np.concatenate(tiles, axis=1))
        return np.concatenate(bands)

    def _tile(self, pixels: NDArray[np.uint8]) -> Floats32:
        torch = require("torch", "vision")
        network, mean, deviation = self._loaded
        grid = [side // self.stride for side in pixels.shape[:2]]
        scaled = (pixels / np.float32(255) - mean) / deviation
        batch = torch.from_numpy(scaled).permute(2, 0, 1)[None]
        options = {"interpolate_pos_encoding": True} if network.config.model_type == "vit" else {}
        with torch.inference_mode():
            output = network(
                batch.to(network.device, network.dtype), output_hidden_states=True, **options
            )
            states, depth = output.hidden_states, len(output.hidden_states) - 1
            if self.transformer:
                # Early layers see texture, late ones what is there. Class tokens come first.
                chosen = (
                    states[max(depth // 4, 1)],
                    states[max(depth // 2, 1)],
                    output.last_hidden_state,
                )
                maps = [
                    state[0, -grid[0] * grid[1] :].float().reshape(*grid, -1) for state in chosen
                ]
            else:
                pool = torch.nn.functional.adaptive_avg_pool2d
                maps = [pool(state.float(), grid)[0].permute(1, 2, 0) for state in states[-3:-1]]
            unit = [
                torch.nn.functional.normalize(m - m.mean(-1, keepdim=True), dim=-1) for m in maps
            ]
            return (torch.cat(unit, -1) / len(unit) ** 0.5).cpu().numpy()

    @cached_property
    def _loaded(self) -> weights.Loaded:
        find = weights.local_folder if self.local else weights.hub_folder
        return weights.load(find(self.name, self.revision), self.revision, self.precision)


def _quickest_precision() -> str:
    torch = require("torch", "vision")
    if torch.cuda.is_available():
        return "float32"  # Quick enough there, and the model then suits every CPU too.
    able = torch.cpu.get_capabilities()
    return "bfloat16" if able.get("avx512_bf16") or able.get("amx_bf16") else "float32"


def _spans(count: int) -> list[tuple[int, int, slice]]:
    """Cut `count` patches into overlapping tiles: start, end, and the part of each that is kept."""
    tiles = 1 if count <= _TILE + 2 * _MARGIN else -(-count // (_TILE - 2 * _MARGIN))
    spans = []
    for tile in range(tiles):
        first, last = count * tile // tiles, count * (tile + 1) // tiles
        start, end = max(first - _MARGIN, 0), min(last + _MARGIN, count)
        spans.append((start, end, slice(first - start, last - start)))
    return spans
