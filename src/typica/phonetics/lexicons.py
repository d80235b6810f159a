"""Lexicons for a word list, as speech recognisers and synthesisers read them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.base.wording import printable, quoted
from typica.phonetics.arpabet import Pronunciation
from typica.phonetics.cmu_format import Entry, entry_lines, variant_key
from typica.phonetics.dictionary import normal_form
from typica.phonetics.words import lookup

Lexicon = Mapping[str, list[Pronunciation]]


def export_lexicon(
    words: Iterable[str], path: PathLike, format: str = "sphinx", **how: Any
) -> dict[str, list[Pronunciation]]:
    """Write the pronunciations of `words` to a file, and return them by word.

    `format` is "sphinx", "festival", "cmudict" or "0.7b"; the keywords are those of `pronounce`.
    """
    check_format(format)
    words = words.split() if isinstance(words, str) else words
    lexicon, problems = lookup(words, **how)
    if problems:
        raise InputError(problems[0])
    text = lexicon_text(lexicon, format)
    with atomic_output(path) as scratch:
        scratch.write_text(text, "utf-8", newline="\n")
    return lexicon


def lexicon_text(lexicon: Lexicon, format: str) -> str:
    """Words go into lower case, with _ for spaces, and are sorted."""
    check_format(format)
    named = {
        printable("_".join(normal_form(word).split())): found for word, found in lexicon.items()
    }
    return "".join(
        line + "\n" for word in sorted(named) for line in _WRITERS[format](word, named[word])
    )


def check_format(format: str) -> None:
    if format not in _WRITERS:
        raise InputError(f"Unknown lexicon format {quoted(format)}. Use {', '.join(_WRITERS)}.")


def _sphinx(word: str, variants: list[Pronunciation]) -> Iterator[str]:
    # Sphinx's acoustic models know no stress, and without it some variants coincide.
    for variant, phones in enumerate(dict.fromkeys(own.unstressed for own in variants)):
        yield f"{variant_key(word, variant)} {' '.join(phones)}"


def _festival(word: str, variants: list[Pronunciation]) -> Iterator[str]:
    # Festival tells a word's entries apart by part of speech, so only the first can be reached.
    for own in variants[:1]:
        syllables = [
            "(({}) {:d})".format(
                " ".join("ax" if phone == "AH0" else phone.rstrip("012").lower() for phone in part),
                Pronunciation(part).stress in ("1", "2"),
            )
            for part in own.syllables
        ]
        name = word.replace("\\", "\\\\").replace('"', '\\"')
        yield f'("{name}" nil ({" ".join(syllables)}))'


def _cmudict(word: str, variants: list[Pronunciation], form: str = "current") -> Iterator[str]:
    for variant, own in enumerate(variants):
        yield from entry_lines(Entry(word, str(own), "guess" * own.guessed), variant, form)


_WRITERS: dict[str, Any] = {
    "sphinx": _sphinx,
    "festival": _festival,
    "cmudict": _cmudict,
    "0.7b": lambda word, variants: _cmudict(word, variants, "0.7b"),
}
