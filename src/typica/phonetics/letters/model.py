"""The letter-to-sound model, as users meet it."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from typica import storage
from typica.base.errors import InputError
from typica.base.files import PathLike
from typica.base.kernel import in_threads
from typica.base.progress import report_progress
from typica.base.wording import quoted
from typica.phonetics.arpabet import Pronunciation
from typica.phonetics.dictionary import Phones, normal_form, variants
from typica.phonetics.letters import kernels, stress
from typica.phonetics.letters.alignment import Ragged, align, dense_numbers, run_numbers
from typica.phonetics.letters.network import train_network
from typica.phonetics.letters.ngrams import STEPS_PER_NAT, NGrams

_LONGEST_WORD = 200
_MOST_TOKENS = 65_000
_MOST_GUESSES = 1000
_BATCH = 4096
_RAREST = 1 / 20_000  # A rarer reading of a letter is an abbreviation or a slip in the lexicon.
# Backward and forward n-grams, network, number of primary stresses.
_WEIGHTS = np.array([0.25 / STEPS_PER_NAT, 0.35 / STEPS_PER_NAT, 0.45, 0.4])
_BEAM, _MARGIN = 8, 3.5


class LetterToSound:
    """Guesses pronunciations from spelling, after learning from a lexicon in any alphabet.

    Letters are aligned with phones. A beam search from the end of the word then weighs a
    joint-sequence n-gram model [1]_ and a small network; the best readings are scored again by an
    n-gram model that runs the other way. Readings without exactly one primary stress lose out.

    Parameters
    ----------
    order : int, default=7
        Letters in the longest n-gram.
    units, epochs : int, default=192 and 4
        The size of the network's hidden layer, and its passes over the lexicon.
    n_jobs : int, default=-1
        Threads for long lists of words. Guesses do not depend on it.

    References
    ----------
    .. [1] Bisani and Ney, Speech Communication 50(5), 2008.

    Examples
    --------
    >>> lexicon = {"bat": "B AE1 T", "bit": "B IH1 T", "tab": "T AE1 B", "it": "IH1 T"}
    >>> LetterToSound().fit(list(lexicon), list(lexicon.values())).predict(["tib"])
    [('T', 'IH1', 'B')]
    """

    def __init__(
        self, *, order: int = 7, units: int = 192, epochs: int = 4, seed: int = 0, n_jobs: int = -1
    ) -> None:
        self.order, self.units, self.epochs = order, units, epochs
        self.seed, self.n_jobs = seed, n_jobs

    def fit(
        self,
        words: Iterable[str] | Mapping[str, Sequence[Phones]],
        phones: Iterable[Phones] | None = None,
    ) -> Self:
        """Learn from words and one pronunciation for each, or from a `Dictionary` alone.

        A word is repeated for its variants. A phone that ends in 0, 1 or 2 carries that stress.
        """
        return self._fit(words, phones, "Learning letter-to-sound rules")

    def _fit(self, words: Any, phones: Iterable[Phones] | None, task: str) -> Self:
        if min(self.order, self.units) < 2 or self.epochs < 1:
            raise InputError("order and units must be at least 2, and epochs at least 1.")
        report_progress(task, 0, 1)
        self.__dict__.pop("_tables", None)
        letters, tokens = self._tokenize(*_pairs(words, phones))
        report_progress(task, 0.15, 1)
        self.forward_ = NGrams(tokens, len(self.sounds_), self.order)
        letters, tokens = letters.reversed(), tokens.reversed()
        self.backward_ = NGrams(tokens, len(self.sounds_), self.order)
        table = self._token_table()
        primaries = np.add.reduceat(table[tokens.codes, kernels.PRIMARIES], tokens.edges[:-1])
        self.primary_costs_ = stress.primary_costs(primaries)
        self.inputs_, self.outputs_ = train_network(
            letters,
            tokens,
            self.ranges_,
            table,
            units=self.units,
            epochs=self.epochs,
            seed=self.seed,
            progress=lambda share: report_progress(task, 0.25 + 0.75 * share, 1),
        )
        return self

    def predict(self, words: Iterable[str]) -> list[Pronunciation]:
        """Return the likeliest pronunciation of each word."""
        return [guesses[0] for guesses in self.predict_nbest(words, 1)]

    def predict_nbest(self, words: Iterable[str], count: int = 5) -> list[list[Pronunciation]]:
        """Return up to `count` pronunciations of each word, with their `probability`, best first.

        Letters that the lexicon lacked, such as accents, are passed over.
        """
        if not hasattr(self, "inputs_"):
            raise InputError("This LetterToSound has learned nothing yet. Call fit first.")
        if isinstance(words, str):
            raise InputError(f"Pass a list of words, such as [{quoted(words)}].")
        if not 1 <= count <= _MOST_GUESSES:
            raise InputError(f"The number of guesses is {count}. Give 1 to {_MOST_GUESSES:,}.")
        words, tables = list(words), self._tables

        def guess(part: slice) -> list[list[Pronunciation]]:
            own = words[part]
            batches = (own[start : start + _BATCH] for start in range(0, len(own), _BATCH))
            return [found for batch in batches for found in self._guess(batch, count, tables)]

        return list(chain.from_iterable(in_threads(guess, len(words), self.n_jobs)))

    def save(self, path: PathLike) -> None:
        storage.save(self, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return storage.load(path, cls)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_tables"}

    def _tokenize(self, spellings: list[str], sounds: list[Sequence[str]]) -> tuple[Ragged, Ragged]:
        """Align the lexicon, list its tokens by letter, and return its letters and tokens."""
        flat = list(chain.from_iterable(sounds))
        symbols = {symbol: number for number, symbol in enumerate(sorted(set(flat)))}
        codes = np.fromiter(map(symbols.__getitem__, flat), np.int32, len(flat))
        phones = Ragged.of(codes, np.array([len(own) for own in sounds]))
        bare = np.unique(
            [s[:-1] if stress.digits([s]) else s for s in symbols], return_inverse=True
        )
        points = _code_points(spellings)
        letters = Ragged.of(dense_numbers(points.codes), points.lengths)
        sizes = align(letters, Ragged.of(bare[1][codes], phones.lengths)).astype(np.int64)
        aligned = sizes[letters.edges[:-1]] >= 0
        if not aligned.any():
            raise InputError("No word can be aligned: each has over four phones for each letter.")
        letters, points, phones = (part.only(aligned) for part in (letters, points, phones))
        sizes = sizes[sizes >= 0]
        starts = np.cumsum(sizes) - sizes
        runs = run_numbers(phones.codes, int(sizes.max()))[starts, sizes]
        keys = dense_numbers(letters.codes.astype(np.int64) * (runs.max() + 1) + runs)
        rare = np.bincount(keys)[keys] < _RAREST * np.bincount(letters.codes)[letters.codes]
        usual = ~np.logical_or.reduceat(rare, letters.edges[:-1])
        kept = np.flatnonzero(np.repeat(usual, letters.lengths))
        tokens = Ragged.of(dense_numbers(keys[kept]), letters.lengths[usual])
        if tokens.codes.max() >= _MOST_TOKENS:
            raise InputError(f"The lexicon pairs letters and sounds in over {_MOST_TOKENS:,} ways.")
        example = np.empty(tokens.codes.max() + 1, np.intp)
        example[tokens.codes] = kept
        names = list(symbols)
        self.sounds_ = [
            tuple(names[code] for code in phones.codes[starts[at] : starts[at] + sizes[at]])
            for at in example
        ]
        self.alphabet_, first_tokens = np.unique(points.codes[example], return_index=True)
        self.ranges_ = np.append(first_tokens, len(example)).astype(np.int64)
        return Ragged.of(
            np.searchsorted(self.alphabet_, points.codes[kept]), tokens.lengths
        ), tokens

    def _token_table(self) -> NDArray[np.int64]:
        numbers = {sound: number for number, sound in enumerate(sorted(set(self.sounds_)))}
        patterns = map(stress.digits, self.sounds_)
        return np.array(
            [
                (numbers[sound], stress.code(pattern), len(pattern), pattern.count("1"))
                for sound, pattern in zip(self.sounds_, patterns, strict=True)
            ],
            np.int64,
        )

    @cached_property
    def _tables(self) -> tuple[Any, ...]:
        return (
            self.ranges_,
            self._token_table(),
            self.inputs_.astype(np.float32),
            self.outputs_.astype(np.float32),
            (self.backward_.trie(), self.forward_.trie()),
            self.primary_costs_,
        )

    def _guess(
        self, words: list[str], count: int, tables: tuple[Any, ...]
    ) -> Iterator[list[Pronunciation]]:
        points = _code_points([_spelling(word) for word in words])
        known = np.isin(points.codes, self.alphabet_)
        lengths = np.add.reduceat(known.astype(np.int64), points.edges[:-1])
        if not lengths.all():
            word = quoted(words[int(lengths.argmin())])
            raise InputError(f"{word} has none of the letters that the model learned from.")
        letters = Ragged.of(np.searchsorted(self.alphabet_, points.codes[known]), lengths)
        beam, margin = max(_BEAM, 4 * count), _MARGIN + 2 * math.log(count)
        paths, costs = kernels.search(*letters.reversed(), *tables, _WEIGHTS, beam, margin)
        chances = np.exp(costs.min(axis=1, keepdims=True) - costs)
        chances /= chances.sum(axis=1, keepdims=True)
        ranks = np.argsort(costs, axis=1, kind="stable")
        edges, sounds = letters.edges.tolist(), self.sounds_
        for start, end, order, shares in zip(
            edges, edges[1:], ranks.tolist(), chances.tolist(), strict=False
        ):
            guesses: dict[tuple[str, ...], float] = {}
            for rank in order:
                if len(guesses) == count or not shares[rank]:
                    break
                tokens = paths[rank, start:end].tolist()
                # Another alignment of the same phones is no new guess, and silence is none at all.
                if reading := tuple([phone for token in tokens for phone in sounds[token]]):
                    guesses.setdefault(reading, shares[rank])
            yield [Pronunciation.guess(*guess) for guess in (guesses or {(): 1.0}).items()]


def _spelling(word: str) -> str:
    """Take accents apart from their letters, so that both generalise."""
    if not isinstance(word, str) or not 0 < len(word.strip()) <= _LONGEST_WORD:
        raise InputError(f"{quoted(word)} is no word: give text of 1 to {_LONGEST_WORD} letters.")
    return unicodedata.normalize("NFD", normal_form(word))


def _code_points(spellings: list[str]) -> Ragged:
    points = np.frombuffer("".join(spellings).encode("utf-32-le", "replace"), np.int32)
    return Ragged.of(points, np.array([len(word) for word in spellings]))


def _pairs(words: Any, phones: Iterable[Phones] | None) -> tuple[list[str], list[Sequence[str]]]:
    if phones is None:
        if not isinstance(words, Mapping):
            raise InputError("Give the phones of each word too, or a Dictionary in place of both.")
        lexicon = {word: variants(given) for word, given in words.items()}
        words = [word for word, found in lexicon.items() for _ in found]
        phones = chain.from_iterable(lexicon.values())
    spellings = [_spelling(word) for word in words]
    sounds: list[Sequence[str]] = [
        own.split() if isinstance(own, str) else tuple(own) for own in phones
    ]
    if len(spellings) != len(sounds) or not spellings:
        raise InputError(
            f"There are {len(spellings):,} words and {len(sounds):,} pronunciations. Give one "
            "pronunciation for each word, and repeat a word for its variants."
        )
    for word, own in zip(spellings, sounds, strict=True):
        if not own or not all(own):
            raise InputError(
                f"{quoted(word)} has no phones, or an empty one. Give them or drop it."
            )
    return spellings, sounds
