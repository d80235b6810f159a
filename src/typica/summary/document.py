"""A document as sentences, and their words as arrays, on which every heuristic works."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import sentencex
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.io.prose import Block, Prose, parse_prose, read_prose
from typica.summary import languages

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Source = str | os.PathLike[str] | Sequence[str] | Prose

_LANGUAGE_SAMPLE = 1500
_LONGEST_SENTENCE = 3000  # Characters. Text with no full stops is cut at this length.
_WINDOW = 12_000
_BACK_MATTER = re.compile(
    r"[\d. ]*(?:references|bibliography|works cited|acknowledge?ments?|footnotes|see also"
    r"|external links|further reading|(?:table of )?contents)",
    re.I,
)


class Pairs(NamedTuple):
    """Each pair of neighbouring words within a sentence."""

    codes: Integers
    """Distinct pairs, sorted, as `first * len(vocabulary) + second`."""
    pair: Integers
    """For each occurrence, its place in `codes`."""
    sentence: Integers
    content: Integers
    """For each occurrence, how many of its two words carry content."""


class Document:
    """The sentences of a text, a `Path`, a list of sentences or a `typica.io.prose.Prose`.

    Attributes
    ----------
    sentences : list of str
    paragraph, section, lengths : arrays with, for each sentence, the numbers of its paragraph and
        its section, and how many words it has
    vocabulary : dict from each stem to its number
    stem, sentence, content : arrays with, for each word, its stem's number, its sentence, and
        whether it is other than a function word or a number
    """

    def __init__(
        self,
        text: Source,
        title: str | None = None,
        *,
        headings: Sequence[str] | None = None,
        language: str | None = None,
        format: str | None = None,
    ) -> None:
        self.prose = _prose(text, format)
        self.title = self.prose.title if title is None else title
        self.headings = self.prose.headings if headings is None else list(headings)
        body, sections = _body(self.prose.blocks)
        sample = " ".join(block.text[:_LANGUAGE_SAMPLE] for block in body[:40])
        self.language = languages.resolve(language, sample[:_LANGUAGE_SAMPLE])
        self.sentences: list[str] = []
        self.places: list[tuple[Block, int, int]] = []
        paragraphs = []
        for number, block in enumerate(body):
            for start, piece in _split(block, self.language):
                if sentence := " ".join(piece.split()):
                    self.sentences.append(sentence)
                    self.places.append((block, start, start + len(piece)))
                    paragraphs.append(number)
        self.paragraph = np.array(paragraphs, np.intp)
        self.section = np.array(sections, np.intp)[self.paragraph]
        self._index_words()

    def __len__(self) -> int:
        return len(self.sentences)

    def span(self, index: int) -> tuple[int, int]:
        """Return where a sentence starts and ends in the source."""
        block, start, end = self.places[index]
        piece = block.text[start:end]
        return block.source_span(end - len(piece.lstrip()), start + len(piece.rstrip()))

    def total(self, word_values: NDArray[np.generic]) -> Floats:
        """Sum one value for each word over each sentence."""
        return np.bincount(self.sentence, word_values.astype(float), len(self)).astype(float)

    def stems_of(self, text: str) -> list[str]:
        return languages.stems(languages.tokens(text.replace("\n", " ")), self.language)

    def numbers_of(self, text: str) -> Integers:
        """Return the number of each stem of `text`; -1 where the document lacks it."""
        return np.array([self.vocabulary.get(stem, -1) for stem in self.stems_of(text)], np.intp)

    def pair_places(self, first: Integers, second: Integers) -> Integers:
        """Return the place in `pairs.codes` of pairs of stem numbers, or -1."""
        codes, wanted = np.append(self.pairs.codes, -1), first * len(self.vocabulary) + second
        places = np.searchsorted(codes[:-1], wanted)
        return np.where((codes[places] == wanted) & (first >= 0) & (second >= 0), places, -1)

    @cached_property
    def frequency(self) -> Floats:
        """How often each stem occurs as a word with content."""
        return np.bincount(self.stem[self.content], minlength=len(self.vocabulary)).astype(float)

    @cached_property
    def first_use(self) -> NDArray[np.bool_]:
        """For each word, whether its stem is new to its sentence."""
        return first_uses(self.sentence * len(self.vocabulary) + self.stem)

    @cached_property
    def pairs(self) -> Pairs:
        left = np.flatnonzero(self.sentence[1:] == self.sentence[:-1])
        codes, pair = np.unique(
            self.stem[left] * len(self.vocabulary) + self.stem[left + 1], return_inverse=True
        )
        sentence = self.sentence[left]
        content = self.content[left].astype(np.intp) + self.content[left + 1]
        once = first_uses(sentence * len(codes) + pair)
        return Pairs(codes, pair[once], sentence[once], content[once])

    def _index_words(self) -> None:
        # The opening break makes breaks number 0.
        numbers, word = languages.numbered(languages.tokens("\n" + "\n".join(self.sentences)))
        distinct = list(numbers)[1:]
        self.sentence = np.cumsum(word == 0)[word > 0] - 1
        word = word[word > 0] - 1
        self.vocabulary, stem_numbers = languages.numbered(languages.stems(distinct, self.language))
        self.stem = stem_numbers[word]
        self.content = np.array(languages.carry_content(distinct, self.language), bool)[word]
        self.lengths = np.bincount(self.sentence, minlength=len(self))


def as_document(text: "Source | Document", language: str | None = None) -> Document:
    return text if isinstance(text, Document) else Document(text, language=language)


def first_uses(keys: Integers) -> NDArray[np.bool_]:
    first = np.zeros(len(keys), bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first


def _prose(text: Source, format: str | None) -> Prose:
    if isinstance(text, Prose):
        return text
    if isinstance(text, str):
        return parse_prose(text, format)
    if isinstance(text, os.PathLike):
        return read_prose(text, format=format)
    if isinstance(text, Sequence) and all(isinstance(sentence, str) for sentence in text):
        return parse_prose("\n".join(" ".join(s.splitlines()) for s in text), "lines")
    raise InputError(
        f"A {type(text).__name__} cannot be summarized. Pass a str, a Path or a list of sentences."
    )


def _body(blocks: list[Block]) -> tuple[list[Block], list[int]]:
    """Return the blocks that a summary may draw on, and the section of each.

    Table cells, code, headings and lists of references serve only where there is nothing else.
    """
    body, sections, section, wanted = [], [], 0, True
    for block in blocks:
        if block.kind == "heading":
            section, wanted = section + 1, not _BACK_MATTER.fullmatch(block.clean())
        elif wanted and block.kind in ("paragraph", "item"):
            body.append(block)
            sections.append(section)
    body = body or blocks
    return body, sections if len(set(sections)) > 2 else list(range(len(body)))


def _split(block: Block, language: str) -> Iterator[tuple[int, str]]:
    """Yield each sentence, with any space around it, and its offset in the block's text."""
    text, start = block.text, 0
    for piece in text.splitlines(True) if block.one_sentence_a_line else _segments(text, language):
        start = max(start, text.find(piece, start))
        cut = 0
        while cut < len(piece):
            end = _cut_after(piece, cut, _LONGEST_SENTENCE)
            yield start + cut, piece[cut:end]
            cut = end
        start += len(piece)


def _segments(text: str, language: str) -> Iterator[str]:
    """Split a window at a time, because the splitter's time grows with the square of a paragraph."""
    start = 0
    while len(text) - start > _WINDOW:
        window = text[start : _cut_after(text, start, _WINDOW)]
        pieces, used = sentencex.segment(language, window), len(window)
        if len(pieces) > 1 and len(pieces[-1]) < _LONGEST_SENTENCE:
            used = window.rfind(pieces.pop())  # The last sentence may go on past the window.
        yield from pieces
        start += used if used > 0 else len(window)
    yield from sentencex.segment(language, text[start:])


def _cut_after(text: str, start: int, most: int) -> int:
    """Return the end of the whole words within `most` characters of `start`."""
    end = start + most
    return text.rfind(" ", start, end) + 1 or end if end < len(text) else end
