"""Writing and checking the zip itself."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import typica
from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.storage.tree import flatten, rebuild

FORMAT_VERSION = 1
Stored = TypeVar("Stored")

_INDEX = "model.json"
# Model files are written unpacked, so only one that was packed again can come near these.
_MOST_EXPANSION, _FREE_BYTES = 50, 64 * 2**20
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(model: object, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Write `model` atomically, and never over one of `inputs`."""
    tree, arrays = flatten(model)
    index = {
        "format": "typica",
        "version": FORMAT_VERSION,
        "written_by": typica.__version__,
        "arrays": len(arrays),
        "model": tree,
    }
    with atomic_output(path, inputs) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index, allow_nan=False))
        for position, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{position}.npy"), "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, version=(1, 0), allow_pickle=False)


def load(path: PathLike, expected: type[Stored] = object) -> Stored:  # type: ignore[assignment]
    """Read a model file that holds an instance of `expected`."""
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no such model file. Make one with 'typica learn'.")
    foreign = InputError(f"{path}: this is not a typica model file. Make one with 'typica learn'.")
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            raise foreign
        try:
            with zipfile.ZipFile(file) as archive:
                _refuse_bomb(path, archive)
                index = json.loads(archive.read(_INDEX)) if _INDEX in archive.namelist() else None
                if not isinstance(index, dict) or index.get("format") != "typica":
                    raise foreign
                if index["version"] > FORMAT_VERSION:
                    raise _newer(path, f"format {index['version']}")
                # Reading an entry to its end verifies its checksum.
                arrays = [_array(archive.read(f"{i}.npy")) for i in range(index["arrays"])]
            try:
                model = rebuild(index["model"], arrays)
            except KeyError as error:
                raise _newer(path, f"it holds {error}") from None
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path}: the model file is damaged ({error}). Restore a copy, or learn again."
            ) from error
    if not isinstance(model, expected):
        raise InputError(
            f"{path}: this file holds a {type(model).__name__}, and a {expected.__name__} is needed."
        )
    return model


def _newer(path: PathLike, sign: str) -> InputError:
    return InputError(f"{path}: a newer typica wrote this model file ({sign}). Upgrade typica.")


def _refuse_bomb(path: PathLike, archive: zipfile.ZipFile) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > _FREE_BYTES + _MOST_EXPANSION * os.path.getsize(path):
        raise InputError(
            f"{path}: it unpacks to {unpacked:,} bytes, past the limit of {_MOST_EXPANSION} times "
            "its size. Use the model file as typica wrote it."
        )


def _array(data: bytes) -> NDArray[Any]:
    # Not `np.load`, which would allocate whatever size the header claims.
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    flat = np.frombuffer(data, dtype, offset=stream.tell()).copy()
    return flat.reshape(shape, order="F" if fortran else "C")
