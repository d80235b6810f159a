"""The two forms of a CMUdict file.

Current: `word(2) W ER1 D # comment`. Version 0.7b: `WORD(1)  W ER1 D`, and comment lines after `;;;`.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from typica.base.errors import InputError
from typica.base.wording import quoted
from typica.phonetics.arpabet import checked

FORMS = ("current", "0.7b")
BUNDLED = Path(__file__).with_name("cmu")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")
# Some words of 0.7b begin with a mark: ";SEMI-COLON", "#HASH-MARK".
_COMMENT_LINE = re.compile(r";;+|##+|#(?![A-Za-z-]+(?:\(\d+\))?(?:\s+[A-Z]{1,2}\d?)+(?:\s+#|$))")
# As a spreadsheet saves two columns.
FIRST_CELL = re.compile(r"^([\w'.-]+)[,;]")
_CELLS = re.compile(FIRST_CELL.pattern + r"\s*(?=[A-Z]{1,2}\d?(?: \w|$))")
_TRAILING_COMMENT = re.compile(r"\s#")


class Entry(NamedTuple):
    word: str
    phones: str
    comment: str = ""


def parse(text: str, name: str) -> tuple[list[str], list[Entry]]:
    """Return the comment lines and the entries of either form."""
    notes, entries = [], []
    for number, line in enumerate(text.splitlines(), 1):
        if not (line := line.strip()):
            continue
        if line[0] in ";#" and (mark := _COMMENT_LINE.match(line)):
            notes.append(line[mark.end() :].strip())
            continue
        line, *comment = _TRAILING_COMMENT.split(line, 1) if "#" in line else [line]
        key, *phones = (_CELLS.sub(r"\1 ", line) if "," in line or ";" in line else line).split()
        place, word = f"{name}, line {number}", headword(key)
        if headword(word) != word:
            raise InputError(f"{place}: {quoted(key)} has two numbers in brackets. Keep one.")
        if FIRST_CELL.fullmatch(word):
            raise InputError(f"{place}: the word {quoted(word)} ends in a separator. Remove it.")
        entries.append(Entry(word, checked(phones, place), "".join(comment).strip()))
    return notes, entries


def headword(key: str) -> str:
    """Drop the mark of a variant."""
    return _VARIANT.sub("", key) if key[-1] == ")" else key


def variant_key(word: str, variant: int, first_mark: int = 2) -> str:
    """Name a word's pronunciation number `variant`, counted from 0."""
    return f"{word}({variant - 1 + first_mark})" if variant else word


def entry_lines(entry: Entry, variant: int, form: str) -> Iterator[str]:
    if form == "current":
        comment = f" # {entry.comment}" if entry.comment else ""
        yield f"{variant_key(entry.word, variant)} {entry.phones}{comment}"
        return
    # Upper case would turn "straße" into another word.
    word = entry.word.upper() if entry.word.upper().lower() == entry.word else entry.word
    if entry.comment:
        yield f";;; {word}: {entry.comment}"
    yield f"{variant_key(word, variant, first_mark=1)}  {entry.phones}"


def bundled() -> tuple[dict[str, str], dict[str, str]]:
    """Return the phones and the comments of CMU's file by key. The build has checked its bytes."""
    try:
        lines = (BUNDLED / "cmudict.dict").read_text("utf-8").splitlines()
    except FileNotFoundError:
        raise InputError(
            f"{BUNDLED}: the pronouncing dictionary is missing. It is put there on installing, "
            "so in the typica folder run: pip install -e ."
        ) from None
    phones, comments = {}, {}
    for line in lines:
        key, _, sounds = line.partition(" ")
        if "#" in sounds:
            sounds, _, comments[key] = sounds.partition(" # ")
        phones[key] = sounds
    return phones, comments
