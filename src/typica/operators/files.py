"""Fields in `.npz` files, under the names `x` and `y`, with `points` where there is no grid."""

import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.base.wording import listed, quoted
from typica.operators.layout import Fields, as_fields

_MOST_BYTES = 16 * 2**30


def read_fields(path: PathLike, *needed: str) -> dict[str, Fields]:
    """Return whichever of `x`, `y` and `points` the file has; a `.npy` file is `x`."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file. Check the spelling.")
    try:
        stored = np.load(path, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            arrays = {"x": stored}
        else:
            with stored:
                if sum(entry.file_size for entry in stored.zip.infolist()) > _MOST_BYTES:
                    raise ValueError(f"past the limit of {_MOST_BYTES >> 30} GB unpacked")
                arrays = {name.lower(): stored[name] for name in stored.files}
    except (EOFError, OSError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read as NumPy arrays ({str(error).split('.')[0]}). Write it with "
            "numpy.savez(path, x=..., y=...)."
        ) from error
    if missing := [name for name in needed if name not in arrays]:
        held = listed([quoted(name) for name in arrays])
        raise InputError(f"{path}: it holds {held}, and no array {missing[0]!r}. Rename one.")
    return {n: as_fields(arrays[n], f"{path}: {n}") for n in ("x", "y", "points") if n in arrays}


def write_fields(path: PathLike, inputs: Iterable[PathLike] = (), **arrays: Any) -> None:
    with atomic_output(path, inputs) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
