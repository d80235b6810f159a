"""The fixed list of classes that a model file may hold.

Each package named here keeps its part of the list in a module `_stored`, as `CLASSES`: the name in
the file, which never changes, and the `module:Class` within the package, which may.
"""

import importlib
from functools import cache

from typica.base.errors import InputError

_PACKAGES = (
    "agents",
    "base",
    "calibration",
    "io",
    "oneclass",
    "monitor",
    "monitor.images",
    "monitor.table",
    "monitor.series",
    "monitor.curves",
    "monitor.logs",
    "monitor.sessions",
    "monitor.documents",
    "monitor.surrogate",
    "modes",
    "operators",
    "hebbian",
    "similarity",
    "rules",
    "induction",
    "summary",
    "phonetics",
)


class UnstorableError(InputError, TypeError):
    pass


@cache
def _listed(package: str) -> dict[str, str]:
    return importlib.import_module(f"typica.{package}._stored").CLASSES


@cache
def name_of(cls: type) -> str:
    for package in _PACKAGES:
        place = f"{cls.__module__.removeprefix(f'typica.{package}.')}:{cls.__qualname__}"
        if cls.__module__.startswith(f"typica.{package}."):
            for name, listed_place in _listed(package).items():
                if listed_place == place:
                    return f"{package}.{name}"
    if reason := getattr(cls, "_why_unstorable", None):
        raise UnstorableError(f"A model file cannot hold {reason}")
    raise UnstorableError(
        f"A model file cannot hold a {cls.__module__}.{cls.__qualname__}, since it names only "
        "typica's own classes. Use one of those, or keep the model in memory."
    )


def stored_names() -> list[str]:
    return [f"{package}.{name}" for package in _PACKAGES for name in _listed(package)]


def class_named(name: str) -> type:
    """Return the class; `KeyError` where the list lacks it."""
    package, _, short = name.rpartition(".")
    if package not in _PACKAGES:
        raise KeyError(name)
    module, _, attribute = _listed(package)[short].partition(":")
    return getattr(importlib.import_module(f"typica.{package}.{module}"), attribute)
