"""A pronouncing dictionary: words, their pronunciations, and the words for a sound."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Self

from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.base.wording import quoted
from typica.io.text import display_name, read_text
from typica.phonetics import cmu_format
from typica.phonetics.arpabet import Pronunciation, checked
from typica.phonetics.cmu_format import FORMS, Entry, headword, variant_key

if TYPE_CHECKING:
    from typica.phonetics.index import SoundIndex

Phones = str | Iterable[str]
Sounds = Phones | list[Pronunciation] | None


def normal_form(word: str) -> str:
    """Return a word as dictionaries hold it."""
    word = word.strip().lower()
    return word if word.isascii() else unicodedata.normalize("NFC", word).replace("’", "'")


class Dictionary(Mapping[str, list[Pronunciation]]):
    """Maps each word, in any letter case, to its pronunciations, the usual one first.

    Parameters
    ----------
    source : path or dict, optional
        A file in the current or the 0.7b form of CMUdict, or a dict from word to phones. By
        default, the CMU Pronouncing Dictionary that is installed with typica.

    Examples
    --------
    >>> words = Dictionary({"pump": "P AH1 M P", "sump": "S AH1 M P"})
    >>> words["Pump"], words.rhymes("pump"), words.search("^ S vowel")
    ([('P', 'AH1', 'M', 'P')], ['sump'], ['sump'])
    """

    def __init__(
        self,
        source: PathLike | Mapping[str, Phones | list[Pronunciation]] | None = None,
        *,
        encoding: str | None = None,
    ) -> None:
        # Both are keyed as in the current form: "word", "word(2)" and so on.
        self._phones: dict[str, str] = {}
        self._comments: dict[str, str] = {}
        self._index: SoundIndex | None = None
        self.notes: list[str] = []
        """The comment lines of the files read."""
        if source is None:
            self._phones, self._comments = cmu_format.bundled()
        else:
            self.update(source, encoding=encoding)

    def __getitem__(self, word: str) -> list[Pronunciation]:
        keys = self._keys(normal_form(word)) if isinstance(word, str) else []
        if not keys:
            raise KeyError(word)
        return [Pronunciation(self._phones[key]) for key in keys]

    def __iter__(self) -> Iterator[str]:
        return (key for key in self._phones if headword(key) == key)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<Dictionary of {len(self):,} words>"

    def entries(self) -> Iterator[Entry]:
        """Yield the word, the phones and the comment of every pronunciation."""
        for word in self:
            yield from self._entries(word)

    def comments(self, word: str) -> list[str]:
        """Return the comment, or "", on each of the word's pronunciations."""
        return [entry.comment for entry in self._entries(normal_form(word))]

    def add(self, word: str, phones: Phones, comment: str = "", *, replace: bool = False) -> Self:
        """Make `phones` the word's first pronunciation; with `replace`, its only one."""
        entry = Entry(_checked_word(word), checked(phones, quoted(word)), " ".join(comment.split()))
        self._put([entry], replace)
        return self

    def update(
        self,
        source: PathLike | Mapping[str, Phones | list[Pronunciation]],
        *,
        encoding: str | None = None,
    ) -> Self:
        """Add the entries of a file or a dict. They come before those that a word has already."""
        if isinstance(source, Mapping):
            entries = [
                Entry(_checked_word(word), checked(phones, quoted(word)))
                for word, given in source.items()
                for phones in variants(given)
            ]
        else:
            name = display_name(os.fspath(source))
            notes, entries = cmu_format.parse(read_text(source, encoding), name)
            self.notes += notes
        by_word: dict[str, list[Entry]] = {}
        for word, phones, comment in entries:
            word = normal_form(word)
            by_word.setdefault(word, []).append(Entry(word, phones, comment))
        for group in by_word.values():
            self._put(group)
        return self

    def save(self, path: PathLike, form: str = "current") -> None:
        """Write the dictionary in UTF-8, in the "current" or the "0.7b" form."""
        if form not in FORMS:
            raise InputError(f"Unknown form {form!r}. Use {' or '.join(FORMS)}.")
        lines = [f";;; {note}".rstrip() for note in self.notes]
        for word in sorted(self) if form == "0.7b" else self:
            for variant, entry in enumerate(self._entries(word)):
                lines += cmu_format.entry_lines(entry, variant, form)
        with atomic_output(path) as scratch:
            scratch.write_text("".join(line + "\n" for line in lines), "utf-8", newline="\n")

    def search(self, pattern: Phones) -> list[str]:
        """Return the words that hold a run of sounds, such as "^ S K R vowel * T $".

        A vowel without a digit matches any stress. `?` is one phone, `vowel` and `consonant` one of
        that class, and `*` any run; `^` and `$` are the start and the end of the word.
        """
        return self._sounds().search(pattern if isinstance(pattern, str) else " ".join(pattern))

    def search_stress(self, pattern: str) -> list[str]:
        """Return the words with a stress pattern, such as "0100"; `?` is a syllable, `*` any run."""
        return self._sounds().search_stress(pattern)

    def find(self, sounds: str | None = None, stress: str | None = None) -> list[str]:
        """Return the words that match a pattern of `search`, one of `search_stress`, or both."""
        found = list(self) if sounds is None else self.search(sounds)
        if stress is None:
            return found
        stressed = set(self.search_stress(stress))
        return [word for word in found if word in stressed]

    def rhymes(self, word: str, sounds: Sounds = None) -> list[str]:
        """Return the other words that end alike from the last stressed vowel on.

        Here and in the next two methods, `sounds` replaces the word's own pronunciations.
        """
        found = [rhyme for own in self._of(word, sounds) for rhyme in self._sounds().rhymes(own)]
        return _others(sorted(found), word)

    def homophones(self, word: str, sounds: Sounds = None) -> list[str]:
        """Return the other words with the same phones and stress."""
        found = [same for own in self._of(word, sounds) for same in self.search(f"^ {own} $")]
        return _others(sorted(found), word)

    def sounds_like(self, word: str, count: int = 10, sounds: Sounds = None) -> list[str]:
        """Return the `count` other words that sound most alike, the closest first."""
        if count < 1:
            raise InputError(f"The number of words is {count}. Give a whole number from 1 up.")
        return _others(self._sounds().nearest(self._of(word, sounds), count + 1), word)[:count]

    def _of(self, word: str, sounds: Sounds) -> list[Pronunciation]:
        from typica.phonetics.words import pronounce

        given = pronounce(word, dictionary=self) if sounds is None else variants(sounds)
        return [Pronunciation(checked(own, quoted(word))) for own in given]

    def _sounds(self) -> "SoundIndex":
        if self._index is None:
            from typica.phonetics.index import SoundIndex

            self._index = SoundIndex(self._phones)
        return self._index

    def _keys(self, word: str) -> list[str]:
        keys: list[str] = []
        while (key := variant_key(word, len(keys))) in self._phones:
            keys.append(key)
        return keys

    def _entries(self, word: str) -> list[Entry]:
        return [Entry(word, self._phones[k], self._comments.get(k, "")) for k in self._keys(word)]

    def _put(self, entries: list[Entry], replace: bool = False) -> None:
        word = entries[0].word
        if word in self._phones:
            new = {entry.phones for entry in entries}
            entries += [old for old in self._entries(word) if not replace and old.phones not in new]
            for key in self._keys(word)[len(entries) :]:
                del self._phones[key]
        for variant, entry in enumerate(entries):
            key = variant_key(word, variant)
            self._phones[key], self._comments[key] = entry.phones, entry.comment
        self._index = None


def _checked_word(word: str) -> str:
    bare = word.strip()
    marked = bare[:1] in "#;" or headword(bare) != bare or cmu_format.FIRST_CELL.fullmatch(bare)
    if marked or len(word.split()) != 1:
        raise InputError(
            f"{quoted(word)} cannot be added. A word has no spaces (join with - or _), does not "
            "begin with # or ; and does not end in a comma, a semicolon or a number in brackets."
        )
    return normal_form(word)


def variants(given: Phones | list[Pronunciation]) -> list[Phones]:
    """Tell one pronunciation from a list of them."""
    if isinstance(given, str):
        return [given]
    items: list = list(given)
    return [items] if all(isinstance(item, str) and " " not in item for item in items) else items


def _others(words: Iterable[str], word: str) -> list[str]:
    own = normal_form(word)
    return [other for other in dict.fromkeys(words) if other != own]
