"""Writing and checking the zip itself."""

import io
import json
import mmap as memory_maps
import os
import struct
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

_INDEX, _SEAL = "model.json", "checksums.json"
_ALIGNMENT = 64
_HEADER, _ZIP64_FIELD, _PADDING_FIELD = 30, 20, 0xD935  # Two sizes and an id of the zip format.
_LONGEST_NPY_HEADER = 2**16 + 10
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
    struct.error,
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
            info = _aligned(f"{position}.npy", archive.start_dir)
            with archive.open(info, "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, version=(1, 0), allow_pickle=False)
        archive.writestr(zipfile.ZipInfo(_SEAL), json.dumps(_checksums(archive)))


def _checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    return {entry.filename: entry.CRC for entry in archive.infolist() if entry.filename != _SEAL}


def _check_seal(archive: zipfile.ZipFile) -> None:
    """A zip program renews the checksum of an edited entry, and kernels trust what they are given."""
    if _SEAL in archive.namelist():
        found = _checksums(archive)
        for name, checksum in json.loads(archive.read(_SEAL)).items():
            if found.get(name) != checksum:
                raise ValueError(f"its {name} was changed")


def _aligned(name: str, offset: int) -> zipfile.ZipInfo:
    """Return an entry, to be written at `offset`, padded so that its array can be mapped."""
    info = zipfile.ZipInfo(name)
    spare = -(offset + _HEADER + len(name) + 6 + _ZIP64_FIELD) % _ALIGNMENT
    info.extra = struct.pack("<HHH", _PADDING_FIELD, 2 + spare, _ALIGNMENT) + bytes(spare)
    return info


def load(
    path: PathLike,
    expected: type[Stored] = object,  # type: ignore[assignment]
    *,
    mmap: bool = False,
    verify: bool = True,
) -> Stored:
    """Read a model file that holds an instance of `expected`.

    With `mmap`, arrays stay on disk, and changes to them never reach the file. Only then can
    their checksums be skipped.
    """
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
                _check_seal(archive)
                mapped = mmap and memory_maps.mmap(file.fileno(), 0, access=memory_maps.ACCESS_COPY)
                arrays = [
                    _read(archive, f"{i}.npy", mapped, verify) for i in range(index["arrays"])
                ]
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


def _read(archive: zipfile.ZipFile, name: str, mapped: Any, verify: bool) -> NDArray[Any]:
    info = archive.getinfo(name)
    if mapped and info.compress_type == zipfile.ZIP_STORED:
        lengths = struct.unpack_from("<HH", mapped, info.header_offset + _HEADER - 4)
        start = info.header_offset + _HEADER + sum(lengths)
        data = memoryview(mapped)[start : start + info.file_size]
        if verify and zlib.crc32(data) != info.CRC:
            raise zipfile.BadZipFile(f"Bad CRC-32 for file {name!r}")
        if (array := _array(data)).flags.aligned:
            return array
    # Reading an entry to its end verifies its checksum.
    return _array(memoryview(archive.read(name))).copy(order="K")


def _array(data: memoryview) -> NDArray[Any]:
    # Not `np.load`, which would allocate whatever size the header claims.
    stream = io.BytesIO(data[:_LONGEST_NPY_HEADER])
    np.lib.format.read_magic(stream)
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    flat = np.frombuffer(data, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C")
