"""Outputs appear whole or not at all, and never replace an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from typica.base.errors import InputError

PathLike = str | os.PathLike[str]


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse outputs that cannot be written or would replace an input or each other."""
    sources = list(inputs)
    seen = set()
    for path in (Path(output) for output in outputs if output is not None):
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Give a file name for the output.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
        if path.exists() and any(map(path.samefile, filter(os.path.exists, sources))):
            raise InputError(f"{path}: this is also an input. Choose another name for the output.")
        if path.resolve() in seen:
            raise InputError(f"{path}: two outputs have this name. Give each its own.")
        seen.add(path.resolve())


@contextmanager
def atomic_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a scratch path, with the same ending, that becomes `path` when the block succeeds."""
    check_outputs([path], inputs)
    if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe is not replaced.
        yield Path(path)
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name[-100:]}")
    try:
        scratch.touch()
        if target.exists():
            shutil.copymode(target, scratch)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into the folder `path` when the block succeeds."""
    target = Path(path).resolve()
    home = next(folder for folder in (target, *target.parents) if folder.exists())
    scratch = home / f".{secrets.token_hex(4)}.partial"
    try:
        scratch.mkdir()
        yield scratch
        target.mkdir(parents=True, exist_ok=True)
        for file in [file for file in scratch.rglob("*") if file.is_file()]:
            place = target / file.relative_to(scratch)
            place.parent.mkdir(parents=True, exist_ok=True)
            if place.exists():
                shutil.copymode(place, file)
            file.replace(place)
    except InputError as error:
        raise InputError(str(error).replace(str(scratch), os.fspath(path))) from error
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _unwritable(path: PathLike, error: OSError) -> InputError:
    return InputError(
        f"{path}: cannot be written ({error.strerror or error}). Choose another place."
    )
