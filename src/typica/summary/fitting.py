"""Weights and cue words from example summaries.

Each sentence is worth its overlap with the summaries. The fit makes the softmax of the scores within
a document match that of the worth, so it spends itself on the best sentences, not on the rest.
"""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize, sparse

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.base.wording import listed, quoted
from typica.summary.cues import CueIndex
from typica.summary.document import Document, Floats, Source
from typica.summary.heuristics import HEURISTICS

if TYPE_CHECKING:
    from typica.summary.summarizer import Summarizer

_SHARPNESS = 1.5
_WEIGHT_PULL, _CUE_PULL = 2.0, 30.0  # Towards the starting point, in documents' worth of evidence.
_LEAST_DOCUMENTS, _LEAST_SHARE = 3, 0.03  # That hold a new cue.
_MOST_CANDIDATES, _MOST_CUES = 3000, 600


def read_examples(
    path: str, encoding: str | None = None
) -> tuple[list[str], list[list[str]], list[str | None]]:
    """Return texts, their summaries and titles from a table; a text's rows are its summaries."""
    from typica.io import ReadOptions, read_table

    table = read_table(path, ReadOptions(encoding=encoding))
    names = {name.strip().lower(): name for name in table.names}
    if not {"text", "summary"} <= set(names):
        raise InputError(
            f"{path}: examples need the columns 'text' and 'summary', and may have 'title'. "
            f"This file has {listed([quoted(name) for name in table.names])}."
        )
    texts, summaries, titles = (
        table.text(names[name]).to_list() if name in names else [None] * len(table)
        for name in ("text", "summary", "title")
    )
    found: dict[tuple[str, str | None], list[str]] = {}
    for text, summary, title in zip(texts, summaries, titles, strict=True):
        if text and summary:
            found.setdefault((text, title), []).append(summary)
    return [text for text, _ in found], list(found.values()), [title for _, title in found]


def examples(
    texts: Sequence[Source | Document],
    summaries: Sequence[str | Sequence[str]],
    titles: Sequence[str | None] | None,
) -> tuple[list[Document], list[Floats]]:
    """Return the documents that can teach something, and the worth of their sentences."""
    titles = [None] * len(texts) if titles is None else titles
    if isinstance(texts, str) or not len(texts) == len(summaries) == len(titles):
        raise InputError("Give lists of equal length: a summary, and any title, for each text.")
    documents, worths = [], []
    for done, (text, given, title) in enumerate(zip(texts, summaries, titles, strict=True)):
        report_progress("Reading the examples", done, len(texts))
        document = text if isinstance(text, Document) else Document(text, title)
        references = [given] if isinstance(given, str) else list(given)
        if len(document) > 1 and references:
            worth = np.max([overlap(document, reference) for reference in references], axis=0)
            if np.ptp(worth) > 0:
                documents.append(document)
                worths.append(worth)
    if not documents:
        raise InputError(
            "Nothing can be learned: no text has two sentences and a summary that shares words with "
            "them. Check that texts and summaries are in the same order."
        )
    return documents, worths


def overlap(document: Document, summary: str) -> Floats:
    """Return each sentence's F-measure against `summary` on pairs of stems, plus some on stems."""
    stems, pairs = document.numbers_of(summary), document.pairs
    shared = np.isin(pairs.pair, document.pair_places(stems[:-1], stems[1:]))
    phrases = np.bincount(pairs.sentence[shared], minlength=len(document))
    words = document.total(np.isin(document.stem, stems) & document.first_use)
    return 2 * (phrases + 0.25 * words) / (document.lengths + len(stems) + 1)


def fit(summarizer: "Summarizer", documents: list[Document], worths: list[Floats]) -> None:
    language = Counter(document.language for document in documents).most_common(1)[0][0]
    names = [*HEURISTICS, *summarizer.own_heuristics]
    values = sparse.csr_array(np.vstack([summarizer.values(own, names) for own in documents]))
    weights = [summarizer.weights.get(name, 0.0) for name in names]
    bonus, stigma = (summarizer.weights.get(name, 0.0) for name in ("bonus_words", "stigma_words"))
    known = {
        cue: weight * (bonus if weight > 0 else -stigma)
        for cue, weight in summarizer.cues_for(language).items()
    }
    cues = list(dict.fromkeys([*known, *_candidates(documents)]))
    found = _cue_matrix(documents, cues)
    sizes = np.array([len(document) for document in documents])
    wanted = np.concatenate([_SHARPNESS * (own - own.mean()) / own.std() for own in worths])

    def solve(kept: list[int]) -> tuple[Floats, Floats]:
        start = np.array([*weights, *(known.get(cues[column], 0.0) for column in kept)])
        pull = np.repeat([_WEIGHT_PULL, _CUE_PULL], [len(names), len(kept)])
        design = sparse.hstack([values, found[:, kept]], format="csr")
        solution = _softmax_regression(design, sizes, wanted, start, pull)
        return solution[: len(names)], solution[len(names) :]

    report_progress("Fitting the weights", 0)
    strongest = np.argsort(-np.abs(solve(list(range(len(cues))))[1]), kind="stable")
    kept = sorted(strongest[:_MOST_CUES].tolist())
    fitted, cue_weights = solve(kept)
    summarizer.weights = dict(zip(names, fitted.round(3).tolist(), strict=True))
    summarizer.weights |= {"bonus_words": 1.0, "stigma_words": -1.0}
    ranked = sorted(zip(cue_weights.round(3).tolist(), kept, strict=True), reverse=True)
    summarizer.cues = {cues[column]: weight for weight, column in ranked if weight}
    summarizer.cue_language, summarizer.own_cues = language, {}


def _candidates(documents: list[Document]) -> list[str]:
    """Return the stems, and pairs of stems, that occur in many of the documents."""
    holders: Counter[str] = Counter()
    for document in documents:
        stems = list(document.vocabulary)
        first, second = np.divmod(document.pairs.codes, len(stems))
        holders.update(stems)
        holders.update(
            f"{stems[a]} {stems[b]}" for a, b in zip(first.tolist(), second.tolist(), strict=True)
        )
    least = max(_LEAST_DOCUMENTS, _LEAST_SHARE * len(documents))
    return [cue for cue, count in holders.most_common(_MOST_CANDIDATES) if count >= least]


def _cue_matrix(documents: list[Document], cues: list[str]) -> sparse.csc_array:
    index = CueIndex(cues)
    parts = []
    for document in documents:
        places = index.find(document)
        parts.append(
            sparse.csr_array((np.ones(len(places[0])), places), (len(document), len(cues)))
        )
    return sparse.vstack(parts).tocsc()


def _softmax_regression(
    design: sparse.csr_array, sizes: np.ndarray, wanted: Floats, start: Floats, pull: Floats
) -> Floats:
    firsts = np.cumsum(sizes) - sizes

    def log_softmax(scores: Floats) -> Floats:
        scores = scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes)
        return scores - np.repeat(np.log(np.add.reduceat(np.exp(scores), firsts)), sizes)

    target, scale = np.exp(log_softmax(wanted)), pull**-0.5

    def loss(step: Floats) -> tuple[float, Floats]:
        logs = log_softmax(design @ (start + scale * step))
        gradient = scale * ((np.exp(logs) - target) @ design) + step
        return float(step @ step / 2 - target @ logs), gradient

    step = optimize.minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", tol=1e-7).x
    return start + scale * step
