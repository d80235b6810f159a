"""Word lists read from files, and pronunciations laid out as lines of text."""

import json
from collections.abc import Iterator

from typica.base.wording import counted, printable
from typica.io.text import read_text
from typica.phonetics.arpabet import Pronunciation
from typica.phonetics.lexicons import Lexicon, lexicon_text


def read_words(path: str, encoding: str | None = None) -> list[str]:
    """Return the words of a list or a running text, each once, without marks that stand alone."""
    found = read_text(path, encoding).replace(",", " ").replace(";", " ").split()
    return list(
        dict.fromkeys(word.strip('.:!?"“”()[]') for word in found if any(map(str.isalnum, word)))
    )


def listing(lexicon: Lexicon, format: str) -> str:
    """Lay out a "table", "json" lines, or one of the lexicon formats."""
    if format not in ("table", "json"):
        return lexicon_text(lexicon, format)
    pairs = [(word, own) for word, variants in lexicon.items() for own in variants]
    lines = _table(pairs) if format == "table" else (json.dumps(_record(*pair)) for pair in pairs)
    return "".join(line + "\n" for line in lines)


def _record(word: str, own: Pronunciation) -> dict[str, object]:
    return {
        "word": word,
        "phones": own,
        "ipa": own.ipa,
        "syllables": own.syllables,
        "stress": own.stress,
        "guessed": own.guessed,
        "probability": own.probability,
    }


def _table(pairs: list[tuple[str, Pronunciation]]) -> Iterator[str]:
    rows = [
        (printable(word), printable(str(own)), f"/{printable(own.ipa)}/", _remark(own))
        for word, own in pairs
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _remark(own: Pronunciation) -> str:
    stress = own.stress
    remark = counted(len(own.syllables), "syllable")
    return remark + f", stress {stress}" * bool(stress) + "  (guess)" * own.guessed
