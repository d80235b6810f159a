"""Fields in `.npz` files, under the names `x` and `y`, with `points` where there is no grid."""

from pathlib import Path
from typing import Any

import numpy as np

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.base.wording import listed, quoted, shortened
from typica.operators.layout import Fields, as_fields, as_points

_MOST_BYTES = 16 * 2**30
_CHECKS = {"x": as_fields, "y": as_fields, "points": as_points}


def read_fields(path: PathLike, *needed: str) -> dict[str, Fields]:
    """Return whichever of `x`, `y` and `points` the file has; a `.npy` file is `x`."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file. Check the spelling.")
    try:
        names, arrays = _arrays(path)
    except Exception as error:  # The zip, its codecs and the header's parser each have their own.
        cause = shortened(str(error).split(". ")[0], 100)
        raise InputError(
            f"{path}: cannot be read as NumPy arrays ({cause}). Write it with "
            "numpy.savez(path, x=..., y=...)."
        ) from error
    if missing := [name for name in needed if name not in arrays]:
        raise InputError(
            f"{path}: it holds {listed(list(map(quoted, names))) or 'nothing'}, and no array "
            f"{missing[0]!r}. Write it with numpy.savez(path, x=..., y=...)."
        )
    return {name: _CHECKS[name](array, f"{path}: {name}") for name, array in arrays.items()}


def _arrays(path: PathLike) -> tuple[list[str], dict[str, Any]]:
    """Return all names, and the arrays that are fields. Others may hold anything, and are not read."""
    with open(path, "rb") as file:
        stored = np.load(file, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return ["x"], {"x": stored}
        # Sorted so that `x` wins over `X`, which beside it is often a mesh of coordinates.
        wanted = {name.lower(): name for name in sorted(stored.files) if name.lower() in _CHECKS}
        if sum(entry.file_size for entry in stored.zip.infolist()) > _MOST_BYTES:
            raise ValueError(f"past the limit of {_MOST_BYTES >> 30} GB unpacked")
        return stored.files, {key: stored[name] for key, name in wanted.items()}


def write_fields(path: PathLike, **arrays: Any) -> None:
    with atomic_output(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)
