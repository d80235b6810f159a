"""ROUGE against people's summaries. Whatever is fitted is scored on five folds of documents."""

import copy
from collections import defaultdict
from functools import cache
from types import SimpleNamespace

import numpy as np
from nltk.stem.porter import PorterStemmer
from rouge_score import rouge_scorer, tokenize

from benchmarks.harness import options, print_table
from benchmarks.summary import _sumy
from benchmarks.summary._sets import SENTENCES, fitted, load
from typica.summary import Summarizer

FOLDS = 5
MEASURES = ["rouge1", "rouge2", "rougeL"]


def summaries(rows):
    """Yield a method, a row and the sentences chosen."""
    for fold in range(FOLDS):
        training = [row for number, row in enumerate(rows) if number % FOLDS != fold]
        # The shipped default has seen these documents, so each fold fits its own.
        default = fitted(Summarizer(None), training)
        for name, count in SENTENCES.items():
            own = fitted(copy.deepcopy(default), [row for row in training if row["set"] == name])
            for row in rows[fold::FOLDS]:
                if row["set"] == name:
                    yield "default", row, default.summarize(row["document"], count)
                    yield "fitted to the set", row, own.summarize(row["document"], count)
    for method in ("edmundson", "luhn"):
        ours, theirs = Summarizer(method), _sumy.summarizer(method)
        for row in rows:
            yield method, row, ours.summarize(row["document"], SENTENCES[row["set"]])
            yield f"sumy {method}", row, theirs(row, SENTENCES[row["set"]])
    for row in rows:
        yield "first sentences", row, row["document"].sentences[: SENTENCES[row["set"]]]


def main():
    stemmer = SimpleNamespace(stem=cache(PorterStemmer().stem))  # use_stemmer=True, but cached.
    tokenizer = SimpleNamespace(tokenize=lambda text: tokenize.tokenize(text, stemmer))
    scorer = rouge_scorer.RougeScorer(MEASURES, tokenizer=tokenizer)
    pairs_only = rouge_scorer.RougeScorer(["rouge2"], tokenizer=tokenizer)
    results = defaultdict(list)
    for method, row, sentences in summaries(load(options(__doc__).data)):
        words = " ".join(sentences).split()
        scores = scorer.score_multi(row["summaries"], " ".join(words))
        cut = pairs_only.score_multi(row["summaries"], " ".join(words[:100]))["rouge2"]
        figures = [*(scores[measure] for measure in MEASURES), cut]
        results[row["set"], method].append([*(100 * own.fmeasure for own in figures), len(words)])
    print_table(
        [
            "set",
            "method",
            *MEASURES,
            "rouge2, cut to 100 words",
            "words",
            "standard error of rouge2",
        ],
        [
            [*key, *np.mean(own, axis=0).tolist(), float(np.std(own, axis=0)[1] / len(own) ** 0.5)]
            for key, own in sorted(results.items())
        ],
    )


if __name__ == "__main__":
    main()
