"""How a case of the sweep is declared. The cases are under `cases`, one module for each package."""

import importlib
import pkgutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import TYPICA

CASES = {}


@dataclass
class Work:
    """The same job done by us and by the peer: each a function, or the words of a whole process.

    A function imports its library itself, so that its first call pays for that. `score` takes what
    a function returned (None for a process) and gives the figure that the case calls `quality`.
    """

    ours: Callable | list
    peer: Callable | list | None = None
    score: Callable | None = None


@dataclass
class Case:
    names: tuple[str, ...]
    size: str
    doing: str
    peer: str | None
    peer_environment: tuple[str, ...]
    quality: str | None
    prepare: Callable[[int], Work]


def case(*names, size, doing="", peer=None, peer_environment=(), quality=None):
    """Declare `prepare(scale)`, which makes the inputs, in a scratch folder, and returns `Work`.

    `names` are what the work runs, as 'oneclass.SVDD' or 'typica fuse blend'. `size` says what
    scale 1 is. `peer_environment` holds the arguments of `harness.peer_python`, for a peer that
    cannot share ours; `prepare` then runs there too.
    """

    def declare(prepare):
        key = f"{prepare.__module__.rpartition('.')[2]}.{prepare.__name__}"
        CASES[key] = Case(names, size, doing, peer, peer_environment, quality, prepare)
        return prepare

    return declare


def load(key):
    importlib.import_module(f"benchmarks.sweep.cases.{key.partition('.')[0]}")
    return CASES[key]


def load_all():
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("cases"))]):
        importlib.import_module(f"benchmarks.sweep.cases.{module.name}")
    return CASES


def typica(words):
    return [*TYPICA, *words.split()]


def served(words):
    """Return a process that runs a command until its first page has loaded, then stops it."""
    return [sys.executable, Path(__file__).with_name("_visit.py"), *typica(words)]


def script(source):
    """Return a process that does a command's job with a peer, as its user would write it."""
    return [sys.executable, "-c", source]
