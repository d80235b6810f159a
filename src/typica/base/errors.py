"""Errors that the user can cure. The command line prints them as one message and exits with 2."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType

from typica.base.wording import listed, quoted


class InputError(ValueError):
    """Bad input or usage. The message names the file, the place, the cause and the cure."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which of the project's extras provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}. In the typica folder, run: pip install '.[{extra}]'"
        ) from None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence, with its leading space, that offers the closest known word, or ''."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def one_of(word: object, known: Iterable[str], what: str) -> str:
    """Return the known word that `word` spells, in any letter case, or refuse it."""
    words, wish = list(known), str(word).strip().lower()
    if wish not in words:
        hint = did_you_mean(wish, words)
        raise InputError(f"There is no {what} {quoted(word)}.{hint} There are {listed(words, 20)}.")
    return wish
