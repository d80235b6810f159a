"""The letter-to-sound model of the CMU dictionary: trained on first use, then read from a cache."""

import os
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from typica.base.errors import InputError
from typica.phonetics.dictionary import Dictionary
from typica.phonetics.letters.model import LetterToSound

_TASK = "Learning to guess pronunciations, on this first run only"
_FILE = "letter-to-sound-1.typica"  # A new number makes every user train again.


def cache_file() -> Path:
    return Path(os.environ.get("TYPICA_CACHE") or user_cache_path("typica")) / _FILE


def default_model() -> LetterToSound:
    return _model(cache_file())


@cache
def _model(path: Path) -> LetterToSound:
    with suppress(InputError, OSError):  # A missing or damaged file is made anew.
        return LetterToSound.load(path)
    model = LetterToSound()._fit(Dictionary(), None, _TASK)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path)
    except (InputError, OSError):
        warnings.warn(
            f"{path} cannot be written, so the letter-to-sound model will be trained again next "
            "time. Set TYPICA_CACHE to a folder that you can write to.",
            stacklevel=2,
        )
    return model
