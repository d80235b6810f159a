"""Words as people type them: looked up, or else guessed from their spelling."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.phonetics.arpabet import Pronunciation
from typica.phonetics.dictionary import Dictionary, normal_form

if TYPE_CHECKING:
    from typica.phonetics.letters.model import LetterToSound

_PUNCTUATION = '.,;:!?"“”‘„«»()[]{}…*'
_JOINS = re.compile(r"[\s_/–—‐‑-]+")
_UNACCENTED = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "th", "þ": "th", "ı": "i"}
)


@cache
def default_dictionary() -> Dictionary:
    return Dictionary()


def pronounce(
    word: str,
    *,
    guesses: int = 1,
    dictionary: Dictionary | None = None,
    model: "LetterToSound | None" = None,
) -> list[Pronunciation]:
    """Return a word's pronunciations, the usual one first.

    For a word that the dictionary lacks, they are up to `guesses` guesses from its spelling, with
    `guessed` set. Unless `model` is given, the first guess ever trains one on the CMU dictionary
    and keeps it in the user's cache folder. With `guesses=0`, such a word has none.

    >>> [str(variant) for variant in pronounce("Tomato")]
    ['T AH0 M EY1 T OW2', 'T AH0 M AA1 T OW2']
    """
    if not isinstance(word, str):
        raise InputError(
            f"A word is a str, and this is a {type(word).__name__}. Pass one at a time."
        )
    if guesses < 0:
        raise InputError(f"The number of guesses is {guesses}. Give a whole number from 0 up.")
    dictionary = default_dictionary() if dictionary is None else dictionary
    typed = normal_form(word)
    bare = typed.strip(_PUNCTUATION)
    for spelling in (typed, bare, bare.strip("'"), _unaccented(bare)):
        if found := dictionary.get(spelling):
            return found
    parts = [part for part in _JOINS.split(bare) if part.strip(_PUNCTUATION + "'")]
    if parts and parts != [bare]:
        return _joined(
            [pronounce(p, guesses=guesses, dictionary=dictionary, model=model) for p in parts]
        )
    if not guesses:
        return []
    if model is None:
        bare = _unaccented(bare)
        if not re.fullmatch(r"[a-z'.]*[a-z][a-z'.]*", bare):
            raise InputError(
                f"{quoted(word)} is not in the dictionary, and only Latin letters can be sounded "
                "out. Spell out numbers and symbols, or add the word with its phones."
            )
        from typica.phonetics.cached import default_model

        model = default_model()
    return model.predict_nbest([bare], guesses)[0]


def lookup(words: Iterable[str], **how: Any) -> tuple[dict[str, list[Pronunciation]], list[str]]:
    """`pronounce` many words; return those that it could, and a message for each of the rest."""
    lexicon, problems = {}, []
    for word in dict.fromkeys(words):
        try:
            if found := pronounce(word, **how):
                lexicon[word] = found
            else:
                problems.append(
                    f"{quoted(word)} is not in the dictionary. Add it, or allow guesses."
                )
        except InputError as error:
            problems.append(str(error))
    return lexicon, list(dict.fromkeys(problems))


def rhymes(word: str) -> list[str]:
    """Return the words of the CMU dictionary that rhyme with `word`.

    >>> rhymes("failings")
    ['mailings', 'railings', "retailing's", 'tailings']
    """
    return default_dictionary().rhymes(word)


def homophones(word: str) -> list[str]:
    """Return the other words of the CMU dictionary that sound the same.

    >>> homophones("flour")
    ['flower']
    """
    return default_dictionary().homophones(word)


def sounds_like(word: str, count: int = 10) -> list[str]:
    """Return the `count` words of the CMU dictionary that sound most like `word`, closest first."""
    return default_dictionary().sounds_like(word, count)


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFKD", word.translate(_UNACCENTED))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _joined(parts: Sequence[list[Pronunciation]]) -> list[Pronunciation]:
    """Join the first pronunciation of each part of a compound or a phrase."""
    if not all(parts):
        return []
    phones = [phone for variants in parts for phone in variants[0]]
    guessed = any(variants[0].guessed for variants in parts)
    return [Pronunciation.guess(phones, None) if guessed else Pronunciation(phones)]
