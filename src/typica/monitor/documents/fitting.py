"""Learning documents: their words, a calibration, and the good ones that look out of place."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica.base.errors import InputError
from typica.base.progress import report_progress
from typica.base.wording import counted, listed, shortened
from typica.calibration import Calibration, folds
from typica.calibration.tail import Floats
from typica.monitor.documents.normal import DocumentsNormal
from typica.monitor.documents.reading import Fields, read_documents
from typica.monitor.documents.reasons import explain
from typica.monitor.documents.topics import Topics
from typica.monitor.documents.words import Bags, Vocabulary
from typica.monitor.kind import Examples
from typica.summary.languages import resolve

_LEAST_DOCUMENTS = 5
_LONG = 20  # Distinct words. Shorter texts repeat by chance; longer ones only as copies.
_LEAST_TAIL = 0.05  # Nats.
_BATCH = 2000
_COMMON_WORDS = 30


def learn_documents(examples: Examples) -> DocumentsNormal:
    examples.refuse("documents", "by", "time", "session", "detector")
    if any(kind != "text" for kind in examples.types.values()):
        raise InputError("For documents, --type only names the text, as in --type body=text.")
    fields = Fields(list(examples.types), examples.id, list(examples.ignore))
    notes: list[str] = []
    batches = read_documents(examples.source, examples.reading, fields, notes, learning=True)
    found = pl.concat([batch.frame for batch in batches])
    names, texts = [shortened(item) for item in found["item"]], found["text"]
    sample = " ".join(texts.gather_every(1 + len(texts) // 50).str.head(400))
    vocabulary, parts = Vocabulary(resolve(None, sample)), []
    for start in range(0, max(len(texts), 1), _BATCH):
        report_progress("Reading words", start, len(texts))
        parts.append(vocabulary.bags(texts[start : start + _BATCH].to_list()))
    bags = Bags.joined(parts)

    used = np.random.default_rng(examples.seed).permutation(_usable(found, bags, names, notes))
    if len(used) < _LEAST_DOCUMENTS:
        where = listed(examples.files, 2) or "The input"
        raise InputError(
            f"{where}: it holds {counted(len(used), 'document')} to learn from, and at least "
            f"{_LEAST_DOCUMENTS} are needed. Give a folder of them, or JSON Lines with one a line."
        )
    held_out = _held_out(bags, used)
    odd, suspects = _too_strange(held_out), []
    if len(odd) and len(used) - len(odd) >= _LEAST_DOCUMENTS:
        rest, strange = np.delete(used, odd), bags.take(used[odd])
        topics = Topics(bags.take(rest))
        surprises = topics.judge(strange).surprises
        for place, document in enumerate(used[odd].tolist()):
            reason = explain(topics, vocabulary, strange, surprises, place, texts[document])
            suspects.append((names[document], reason.text))
        if examples.drop_suspects:
            used, held_out = rest, _held_out(bags, rest)
    topics = Topics(bags.take(used))
    return DocumentsNormal(
        fields,
        vocabulary,
        topics,
        Calibration(held_out, _LEAST_TAIL),
        names=[names[document] for document in used.tolist()],
        common_words=_common_words(topics, vocabulary, texts.gather(used[:200])),
        notes=notes,
        suspects=suspects,
        dropped_suspects=examples.drop_suspects,
    )


def _usable(
    found: pl.DataFrame, bags: Bags, names: list[str], notes: list[str]
) -> NDArray[np.intp]:
    unread = found["fault"].is_not_null().to_numpy()
    # Copies would vouch for each other, and make every new document look strange.
    words = [bags.terms[bags.span(document)].tobytes() for document in range(len(bags))]
    copies = ~pl.Series(words, dtype=pl.Binary).is_first_distinct().to_numpy() & (
        bags.sizes >= _LONG
    )
    empty = (bags.sizes == 0) & ~unread
    for mask, why in (
        (unread, "could not be read"),
        (empty, "had no words"),
        (copies, "repeated another"),
    ):
        if mask.any():
            which = listed([names[document] for document in np.flatnonzero(mask)], 3)
            notes.append(f"Left out {counted(mask.sum(), 'document')} that {why}: {which}.")
    return np.flatnonzero(~(unread | empty | copies))


def _held_out(bags: Bags, used: NDArray[np.intp]) -> Floats:
    strangeness, masks = np.empty(len(used)), list(folds(len(used)))
    for done, held in enumerate(masks):
        report_progress("Calibrating", done, len(masks))
        strangeness[held] = Topics(bags.take(used[~held])).judge(bags.take(used[held])).strangeness
    return strangeness


def _too_strange(held_out: Floats) -> NDArray[np.intp]:
    """Return the positions that lie too far out for a sample of this size, worst first."""
    middle, high = np.quantile(held_out, [0.5, 0.84])
    deviations = 2 + math.sqrt(2 * math.log(len(held_out)))
    found = np.flatnonzero(held_out > middle + deviations * max(high - middle, 2 * _LEAST_TAIL))
    return found[np.argsort(-held_out[found], kind="stable")]


def _common_words(
    topics: Topics, vocabulary: Vocabulary, texts: pl.Series
) -> list[tuple[str, float]]:
    spellings = vocabulary.fork().spellings(" ".join(texts.str.head(5000)))
    commonest = np.argsort(-topics.uses, kind="stable")[:_COMMON_WORDS].tolist()
    return [(spellings[t], topics.uses[t] / len(topics.good)) for t in commonest if t in spellings]
