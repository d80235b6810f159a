"""Weights over heuristics, and the function that applies them to a text."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from numbers import Integral
from typing import Any, Self

import numpy as np

from typica.base.errors import InputError, did_you_mean
from typica.base.files import PathLike
from typica.summary.corpus import Corpus
from typica.summary.cues import CueIndex, stemmed
from typica.summary.document import Document, Floats, Source
from typica.summary.heuristics import HEURISTICS, Heuristic, tf_idf
from typica.summary.presets import METHODS, preset
from typica.summary.result import Sentence, Summary
from typica.summary.selection import select

CUE_HEURISTICS = ("bonus_words", "stigma_words")
_OWN_CUE_WEIGHT = 1.0


class Summarizer:
    """Scores each sentence by a weighted sum of named heuristics, and picks the best.

    Parameters
    ----------
    method : "default", "luhn", "edmundson" or None
        The weights and cue words to start from; None starts with none.
    weights : dict, optional
        Weights by heuristic, which replace the method's. They may be negative or 0.
    bonus, stigma : words or pairs of words, optional
        More cues that raise or lower a sentence's score, by 1 or by the weights of a dict.
    corpus : Corpus, optional
        What `tf_idf` measures the rarity of words against.

    Attributes
    ----------
    weights : dict from heuristic to weight
    cues : dict from stem, or pair of stems, to weight; these apply to texts in `cue_language`

    References
    ----------
    Luhn, IBM Journal of Research and Development 2(2), 1958. Edmundson, JACM 16(2), 1969.

    Examples
    --------
    >>> text = "The pump ran all week without a stop. A leak was found at the inlet."
    >>> Summarizer(None, bonus=["leaks"]).summarize(text, 1)
    ['A leak was found at the inlet.']
    """

    def __init__(
        self,
        method: str | None = "default",
        *,
        weights: Mapping[str, float] | None = None,
        bonus: Iterable[str] | Mapping[str, float] = (),
        stigma: Iterable[str] | Mapping[str, float] = (),
        corpus: Corpus | None = None,
    ) -> None:
        start = {"weights": {}, "cues": {}} if method is None else preset(method.lower())
        self.weights: dict[str, float] = dict(start["weights"])
        self.cues: dict[str, float] = dict(start["cues"])
        self.cue_language = "en"
        self.own_cues: dict[str, float] = {}
        self.own_heuristics: dict[str, Heuristic] = {}
        self.corpus: Corpus | None = None
        self.adjust(weights=weights, bonus=bonus, stigma=stigma, corpus=corpus)

    def adjust(
        self,
        *,
        weights: Mapping[str, float] | None = None,
        bonus: Iterable[str] | Mapping[str, float] = (),
        stigma: Iterable[str] | Mapping[str, float] = (),
        corpus: Corpus | None = None,
    ) -> Self:
        """Change weights, add cues or set the corpus, as on construction."""
        for name, sign, cues in zip(CUE_HEURISTICS, (1.0, -1.0), (bonus, stigma), strict=True):
            if not isinstance(cues, Mapping):
                cues = dict.fromkeys([cues] if isinstance(cues, str) else cues, _OWN_CUE_WEIGHT)
            if stemmed(cues, self.cue_language):
                self.own_cues |= {cue: sign * abs(weight) for cue, weight in cues.items()}
                self.weights.setdefault(name, sign)
        known = [*HEURISTICS, *CUE_HEURISTICS, *self.own_heuristics]
        for name, weight in (weights or {}).items():
            if name not in known:
                hint = did_you_mean(name, known) or f" There are: {', '.join(known)}."
                raise InputError(f"There is no heuristic {name!r}.{hint}")
            if not math.isfinite(weight):
                raise InputError(f"The weight of {name} is {weight}. Give a finite number.")
            self.weights[name] = float(weight)
        self.corpus = corpus or self.corpus
        return self

    def add(self, name: str, heuristic: Heuristic, weight: float = 1.0) -> Self:
        """Add a function from a `Document` to one number for each of its sentences."""
        if name in HEURISTICS or name in CUE_HEURISTICS:
            raise InputError(f"{name!r} is a built-in heuristic. Choose another name.")
        self.own_heuristics[name] = heuristic
        return self.adjust(weights={name: weight})

    def fit(
        self,
        texts: Sequence[Source | Document],
        summaries: Sequence[str | Sequence[str]],
        titles: Sequence[str | None] | None = None,
    ) -> Self:
        """Learn weights and cue words from texts, each with one or more summaries of it.

        The summaries may be in people's own words. The present weights and cues are the starting
        point, so that a few examples do no harm.
        """
        from typica.summary.fitting import examples, fit

        fit(self, *examples(texts, summaries, titles))
        return self

    def summarize(
        self,
        text: Source | Document,
        sentences: int | None = None,
        title: str | None = None,
        **how: Any,
    ) -> list[Sentence]:
        """Return the sentences of `extract`."""
        return self.extract(text, sentences, title, **how).sentences

    def extract(
        self,
        text: Source | Document,
        sentences: int | None = None,
        title: str | None = None,
        *,
        words: int | None = None,
        language: str | None = None,
        format: str | None = None,
    ) -> Summary:
        """Return the summary with every sentence's score; the arguments are those of `summarize`."""
        check_limits(sentences, words)
        if sentences is None and words is None:
            sentences = 3
        if not isinstance(text, Document):
            text = Document(text, title, language=language, format=format)
        names = [name for name, weight in self.weights.items() if weight]
        if not len(text.stem):
            return Summary(text, names, np.zeros((len(text), len(names))), [])
        shares = self.values(text, names) * [self.weights[name] for name in names]
        return Summary(text, names, shares, select(text, shares.sum(axis=1), sentences, words))

    def values(self, document: Document, names: Sequence[str]) -> Floats:
        """Return the named heuristics before weighting, shape (sentences, names)."""
        values = np.empty((len(document), len(names)))
        cue_sums = self._cue_sums(document) if set(names) & set(CUE_HEURISTICS) else {}
        for column, name in enumerate(names):
            if name in cue_sums:
                values[:, column] = cue_sums[name]
            elif name == "tf_idf":
                values[:, column] = tf_idf(document, self.corpus)
            elif name in HEURISTICS:
                values[:, column] = HEURISTICS[name](document)
            else:
                own = np.asarray(self.own_heuristics[name](document), float)
                if own.shape != (len(document),) or not np.isfinite(own).all():
                    raise InputError(
                        f"The heuristic {name!r} must give one finite number for each of the "
                        f"{len(document)} sentences; it gave shape {own.shape}, or NaN or infinity."
                    )
                values[:, column] = own
        return values

    def cues_for(self, language: str) -> dict[str, float]:
        """Return the stemmed cues that apply to a language."""
        learned = self.cues if language == self.cue_language else {}
        return learned | stemmed(self.own_cues, language)

    def save(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        from typica import storage

        if self.own_heuristics:
            raise InputError(
                f"{path}: a model file holds no code, so the heuristic "
                f"{next(iter(self.own_heuristics))!r} cannot be saved. Keep `weights` and `cues` "
                "in your program, or save a summarizer without it."
            )
        storage.save(self, path, inputs)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        from typica import storage

        return storage.load(path, cls)

    @classmethod
    def named(cls, method: PathLike) -> Self:
        """Return a preset by its name, or a saved summarizer by its path."""
        if isinstance(method, str) and (method.lower() in METHODS or not os.path.exists(method)):
            return cls(method)
        return cls.load(method)

    def _cue_sums(self, document: Document) -> dict[str, Floats]:
        cues = self.cues_for(document.language)
        sums = _cue_index(tuple(cues)).sums(document, np.fromiter(cues.values(), float, len(cues)))
        return dict(zip(CUE_HEURISTICS, sums, strict=True))


def summarize(
    text: Source | Document,
    sentences: int | None = None,
    title: str | None = None,
    *,
    words: int | None = None,
    method: PathLike | Summarizer = "default",
    language: str | None = None,
    format: str | None = None,
) -> list[Sentence]:
    """Return the sentences that best stand for a text, in the text's order.

    Parameters
    ----------
    text : str, Path or list of sentences
        Plain text, Markdown or HTML.
    sentences : int, default 3 unless `words` is given
    title : str, optional
        By default the one that the text has.
    words : int, optional
        The most words in all. Sentences are never cut.
    method : "default", "luhn", "edmundson", a `Summarizer` or the path of a saved one
    language : str, optional
        A code such as "de"; by default told from the text.
    format : "text", "lines", "markdown" or "html", optional

    Examples
    --------
    >>> text = "Pump seals leak when they run dry. It rained that day. Lunch was late."
    >>> [best] = summarize(text, 1, title="Why pump seals leak")
    >>> best, best.start, best.end
    ('Pump seals leak when they run dry.', 0, 34)
    """
    if not isinstance(method, Summarizer):
        method = _default() if method == "default" else Summarizer.named(method)
    return method.summarize(text, sentences, title, words=words, language=language, format=format)


def check_limits(sentences: int | None, words: int | None) -> None:
    for name, limit in (("sentences", sentences), ("words", words)):
        if limit is not None and (not isinstance(limit, Integral) or limit < 1):
            raise InputError(f"The number of {name} is {limit!r}. Give a whole number from 1 up.")


@cache
def _default() -> Summarizer:
    return Summarizer()


@lru_cache(maxsize=8)
def _cue_index(cues: tuple[str, ...]) -> CueIndex:
    return CueIndex(list(cues))
