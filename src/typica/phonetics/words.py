"""Words as people type them: looked up, or else guessed from their spelling."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.phonetics.arpabet import Pronunciation
from typica.phonetics.dictionary import Dictionary, normal_form
from typica.phonetics.spelling import without_accents

if TYPE_CHECKING:
    from typica.phonetics.letters.model import LetterToSound

Outcome = list[Pronunciation] | InputError

_LATIN = re.compile(r"['.]*[a-z][a-z'.]*")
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
    [found] = _pronounce_all([word], guesses, dictionary, model).values()
    if isinstance(found, InputError):
        raise found
    return found


def lookup(
    words: Iterable[str],
    *,
    guesses: int = 1,
    dictionary: Dictionary | None = None,
    model: "LetterToSound | None" = None,
) -> tuple[dict[str, list[Pronunciation]], list[str]]:
    """`pronounce` many words; return those that it could, and a message for each of the rest."""
    lexicon, problems = {}, []
    for word, found in _pronounce_all(words, guesses, dictionary, model).items():
        if isinstance(found, InputError):
            problems.append(str(found))
        elif found:
            lexicon[word] = found
        else:
            problems.append(f"{quoted(word)} is not in the dictionary. Add it, or allow guesses.")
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


def _pronounce_all(
    words: Iterable[str], guesses: int, dictionary: Dictionary | None, model: "LetterToSound | None"
) -> dict[str, Outcome]:
    if guesses < 0:
        raise InputError(f"The number of guesses is {guesses}. Give a whole number from 0 up.")
    dictionary = default_dictionary() if dictionary is None else dictionary
    outcomes: dict[str, Outcome] = {}
    spellings = {word: _spellings(word, dictionary, outcomes) for word in words}
    if unknown := [spelling for spelling, found in outcomes.items() if guesses and not found]:
        outcomes.update(zip(unknown, _guessed(unknown, guesses, model), strict=True))
    return {word: _joined([outcomes[part] for part in own]) for word, own in spellings.items()}


def _spellings(word: str, dictionary: Dictionary, outcomes: dict[str, Outcome]) -> list[str]:
    """Return the spellings that make up a word, and put what the dictionary has in `outcomes`."""
    if not isinstance(word, str):
        raise InputError(
            f"A word is a str, and this is a {type(word).__name__}. Pass one at a time."
        )
    typed = normal_form(word)
    bare = typed.strip(_PUNCTUATION)
    for spelling in (typed, bare, bare.strip("'"), _unaccented(bare)):
        if found := dictionary.get(spelling):
            outcomes[spelling] = found
            return [spelling]
    parts = [part for part in _JOINS.split(bare) if part.strip(_PUNCTUATION + "'")]
    if parts and parts != [bare]:
        return [spelling for part in parts for spelling in _spellings(part, dictionary, outcomes)]
    outcomes[bare or typed] = []
    return [bare or typed]


def _guessed(spellings: list[str], count: int, model: "LetterToSound | None") -> list[Outcome]:
    """Guess in one batch, which is far quicker; one that fails is halved to find the bad words."""
    try:
        if model is not None:
            return [*model.predict_nbest(spellings, count)]
        latin = list(map(_latin, spellings))
        from typica.phonetics.cached import default_model

        return [*default_model().predict_nbest(latin, count)]
    except InputError as error:
        if len(spellings) == 1:
            return [error]
    half = len(spellings) // 2
    return _guessed(spellings[:half], count, model) + _guessed(spellings[half:], count, model)


def _latin(spelling: str) -> str:
    if not _LATIN.fullmatch(letters := _unaccented(spelling)):
        raise InputError(
            f"{quoted(spelling)} is not in the dictionary, and only Latin letters can be sounded "
            "out. Spell out numbers and symbols, or add the word with its phones."
        )
    return letters


def _unaccented(word: str) -> str:
    return word if word.isascii() else without_accents(word.translate(_UNACCENTED))


def _joined(parts: Sequence[Outcome]) -> Outcome:
    """Join the first pronunciation of each part of a compound or a phrase."""
    if len(parts) == 1:
        return parts[0]
    firsts = []
    for part in parts:
        if isinstance(part, InputError) or not part:
            return part
        firsts.append(part[0])
    phones = [phone for first in firsts for phone in first]
    guessed = any(first.guessed for first in firsts)
    return [Pronunciation.guess(phones, None) if guessed else Pronunciation(phones)]
