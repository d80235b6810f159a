"""Texts as bags of word stems."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typica.summary.languages import carry_content, numbered, stems, tokens

_NO_CONTENT = -1
_MOST_DIGITS = 2  # Words with more are serial numbers, dates or hashes.


@dataclass
class Bags:
    """Document `i` holds `terms[starts[i]:starts[i + 1]]`, each so many times."""

    starts: NDArray[np.int64]
    terms: NDArray[np.int32]
    counts: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def owners(self) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self)), self.sizes)

    def span(self, document: int) -> slice:
        return slice(self.starts[document], self.starts[document + 1])

    def take(self, documents: NDArray[Any]) -> "Bags":
        sizes = self.sizes[documents]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        entries = np.repeat(self.starts[documents] - starts[:-1], sizes) + np.arange(starts[-1])
        return Bags(starts, self.terms[entries], self.counts[entries])

    @staticmethod
    def joined(parts: Sequence["Bags"]) -> "Bags":
        starts = np.concatenate([[0], *(part.sizes for part in parts)]).cumsum()
        terms, counts = zip(*((part.terms, part.counts) for part in parts), strict=True)
        return Bags(starts, np.concatenate(terms), np.concatenate(counts))


class Vocabulary:
    """Numbers the stems of content words. It grows as it reads, so work on a `fork` to keep it."""

    def __init__(self, language: str, known: Sequence[str] = ()) -> None:
        self.language = language
        self._numbers = {stem: number for number, stem in enumerate(known)}
        self._of_word: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def __getstate__(self) -> dict[str, Any]:
        return {"language": self.language, "known": list(self._numbers)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Vocabulary.__init__(self, **state)

    def fork(self) -> "Vocabulary":
        fork = Vocabulary(self.language)
        fork._numbers, fork._of_word = self._numbers.copy(), self._of_word.copy()
        return fork

    def words_beyond(self, origin: "Vocabulary") -> int:
        """Return how many more spellings this fork remembers than its `origin`."""
        return len(self._of_word) - len(origin._of_word)

    def bags(self, texts: Sequence[str]) -> Bags:
        words = list(map(tokens, texts))
        flat = list(chain.from_iterable(words))
        terms = self.numbers(flat)
        owners = np.repeat(np.arange(len(words)), list(map(len, words)))
        keys, counts = np.unique(((owners << 32) | terms)[terms >= 0], return_counts=True)
        starts = np.searchsorted(keys >> 32, np.arange(len(words) + 1))
        return Bags(starts, keys.astype(np.int32), counts.astype(np.int32))

    def numbers(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Return the number of each word's stem; negative for function words and figures."""
        (distinct, places), known, numbers = numbered(words), self._of_word, self._numbers
        new = [word for word in distinct if word not in known]
        telling = carry_content(new, self.language)
        for word, stem, tells in zip(new, stems(new, self.language), telling, strict=True):
            tells = tells and (word.isalpha() or sum(map(str.isdigit, word)) <= _MOST_DIGITS)
            known[word] = numbers.setdefault(stem, len(numbers)) if tells else _NO_CONTENT
        return np.fromiter(map(known.__getitem__, distinct), np.int64, len(distinct))[places]

    def spellings(self, text: str) -> dict[int, str]:
        """Return the commonest spelling in `text` of each of its terms."""
        words = [word for word, _ in reversed(Counter(tokens(text)).most_common())]
        return dict(zip(self.numbers(words).tolist(), words, strict=True))
