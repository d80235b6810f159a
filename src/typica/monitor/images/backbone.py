"""Patch features from a pretrained network, which the model file names but does not hold."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.base.errors import InputError, require
from typica.base.neighbors import Floats32
from typica.base.wording import quoted

DEFAULT = "facebook/dinov2-small"

_FILES = ["config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json"]
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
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
        name = os.fspath(name or DEFAULT)
        self.local = os.path.isdir(name)
        self.name, self.revision = os.path.abspath(name) if self.local else name, ""
        self.precision = _quickest_precision()
        folder = self._folder()
        self.revision = _digest(folder) if self.local else folder.name
        config = self._network()[0].config
        self.transformer = isinstance(getattr(config, "patch_size", None), int) and not hasattr(
            config, "depths"
        )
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
        network, mean, deviation = self._network()
        grid = [side // self.stride for side in pixels.shape[:2]]
        batch = torch.from_numpy((pixels / np.float32(255) - mean) / deviation).permute(2, 0, 1)[
            None
        ]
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

    def _network(self) -> tuple[Any, Floats32, Floats32]:
        if "_loaded" not in vars(self):
            folder = self._folder()
            if self.local and _digest(folder) != self.revision:
                raise InputError(
                    f"{folder}: these are not the weights that the model was learned with. "
                    "Put those back, or learn again."
                )
            self._loaded = _load(folder, self.revision, self.precision)
        return self._loaded

    def _folder(self) -> Path:
        if self.local:
            return Path(self.name)
        hub = require("huggingface_hub", "vision")
        wanted = {"revision": self.revision or None, "allow_patterns": _FILES}
        cached = (
            hub.try_to_load_from_cache(self.name, "model.safetensors", revision=wanted["revision"])
            if _is_name(self.name)
            else None
        )
        if isinstance(cached, str) and Path(cached).with_name("config.json").exists():
            return Path(cached).parent
        try:
            return Path(hub.snapshot_download(self.name, **wanted))
        except Exception as error:  # The hub's errors share no base with its HTTP client's.
            raise InputError(
                f"The backbone {quoted(self.name)} is not a folder and cannot be downloaded "
                f"({str(error).strip().splitlines()[0]}). Check the name and the connection to "
                "huggingface.co, or learn with --backbone FOLDER."
            ) from error


def _is_name(name: str) -> bool:
    try:
        require("huggingface_hub.utils", "vision").validate_repo_id(name)
    except ValueError:
        return False
    return True


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    weights = sorted(folder.glob("*.safetensors"))
    if not weights:
        raise InputError(f"{folder}: there are no .safetensors weights of a backbone here.")
    for path in weights:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _quickest_precision() -> str:
    torch = require("torch", "vision")
    if torch.cuda.is_available():
        return "float32"  # Quick enough there, and the model then suits every CPU too.
    able = torch.cpu.get_capabilities()
    return "bfloat16" if able.get("avx512_bf16") or able.get("amx_bf16") else "float32"


@cache
def _load(folder: Path, revision: str, precision: str) -> tuple[Any, Floats32, Floats32]:
    torch, transformers = require("torch", "vision"), require("transformers", "vision")
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        network, loading = transformers.AutoModel.from_pretrained(
            folder,
            dtype=getattr(torch, precision),
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{folder}: this backbone cannot be loaded ({cause}).") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    missing = [key for key in loading["missing_keys"] if "pooler" not in key]
    if network.main_input_name != "pixel_values" or missing:
        raise InputError(f"{folder}: this is not a whole network for images. Try {DEFAULT}.")
    settings = folder / "preprocessor_config.json"
    scaling = _IMAGENET | (json.loads(settings.read_text()) if settings.exists() else {})
    mean, deviation = (np.array(scaling[key], np.float32) for key in _IMAGENET)
    return network.eval().to("cuda" if torch.cuda.is_available() else "cpu"), mean, deviation


def _spans(count: int) -> list[tuple[int, int, slice]]:
    """Cut `count` patches into overlapping tiles: start, end, and the part of each that is kept."""
    tiles = 1 if count <= _TILE + 2 * _MARGIN else -(-count // (_TILE - 2 * _MARGIN))
    spans = []
    for tile in range(tiles):
        first, last = count * tile // tiles, count * (tile + 1) // tiles
        start, end = max(first - _MARGIN, 0), min(last + _MARGIN, count)
        spans.append((start, end, slice(first - start, last - start)))
    return spans
