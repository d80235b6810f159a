"""Finding a backbone's weights, in a folder or on the hub, and loading them."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from typica.base.errors import InputError, require
from typica.base.neighbors import Floats32
from typica.base.wording import quoted

DEFAULT = "facebook/dinov2-small"

_MOVED_TO = "TYPICA_BACKBONE"
_FILES = ["config.json", "preprocessor_config.json", "*.safetensors", "*.safetensors.index.json"]
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


class Loaded(NamedTuple):
    network: Any
    mean: Floats32
    deviation: Floats32


def digest_of(folder: Path) -> str:
    """Return a digest of the weights in a folder, or '' if it has none."""
    digest, files = hashlib.sha256(), sorted(folder.glob("*.safetensors"))
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest() if files else ""


def local_folder(learned_from: str, digest: str) -> Path:
    """Return the folder that has these very weights: the recorded one, or where they now are."""
    for name in filter(None, [learned_from, os.environ.get(_MOVED_TO)]):
        folder = Path(name).expanduser()
        if (found := digest_of(folder)) == digest:
            return folder
    cause = "these are not the weights" if found else "there are none of the weights"
    raise InputError(
        f"{folder}: {cause} that the model was learned with. Copy its backbone's folder, "
        f"{learned_from}, to any place, and name that in the environment variable {_MOVED_TO}."
    )


def hub_folder(name: str, commit: str | None = None) -> Path:
    """Return the cached copy of a commit, by default the latest, downloading it if need be."""
    hub = require("huggingface_hub", "vision")
    with suppress(ValueError):  # The download says what is wrong with the name.
        cached = hub.try_to_load_from_cache(name, "model.safetensors", revision=commit)
        if isinstance(cached, str) and Path(cached).with_name("config.json").exists():
            return Path(cached).parent
    try:
        return Path(hub.snapshot_download(name, revision=commit, allow_patterns=_FILES))
    except Exception as error:  # The hub's errors share no base with its HTTP client's.
        raise InputError(
            f"The backbone {quoted(name)} is not a folder and cannot be downloaded "
            f"({_first_line(error)}). Check the name and the connection to huggingface.co, or "
            "learn with --backbone FOLDER."
        ) from error


@cache
def load(folder: Path, revision: str, precision: str) -> Loaded:
    """Load once for each process; `revision` tells apart what a folder has held."""
    torch, transformers = require("torch", "vision"), require("transformers", "vision")
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        settings = folder / "preprocessor_config.json"
        scaling = _IMAGENET | (json.loads(settings.read_bytes()) if settings.exists() else {})
        mean, deviation = (np.array(scaling[key], np.float32) for key in _IMAGENET)
        network, loading = transformers.AutoModel.from_pretrained(
            folder,
            dtype=getattr(torch, precision),
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:  # Each library that reads a part of the folder has its own.
        raise InputError(
            f"{folder}: this backbone cannot be loaded ({_first_line(error)}). Copy it again."
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    missing = [key for key in loading["missing_keys"] if "pooler" not in key]
    if network.main_input_name != "pixel_values" or missing:
        raise InputError(f"{folder}: this is not a whole network for images. Try {DEFAULT}.")
    return Loaded(
        network.eval().to("cuda" if torch.cuda.is_available() else "cpu"), mean, deviation
    )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
