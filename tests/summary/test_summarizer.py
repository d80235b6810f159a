import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from typica import InputError
from typica.summary import HEURISTICS, Corpus, Document, Summarizer, summarize
from typica.summary.fitting import overlap

NOUNS = [f"{a}{b}{c}k" for a in "bdfglmnprt" for b in "aiou" for c in "lnr"]


def random_sentences(seed, count=30):
    rng = np.random.default_rng(seed)
    words = [*NOUNS, "the", "of"]
    chances = np.append(1 / np.arange(5, len(NOUNS) + 5), [1, 1])
    return [
        " ".join(["The", *rng.choice(words, rng.integers(5, 30), p=chances / chances.sum())]) + "."
        for _ in range(count)
    ]


def by_scores(sentences, scores, *arguments, **limits):
    summarizer = Summarizer(None).add("given", lambda document: scores)
    return [own.number for own in summarizer.summarize(sentences, *arguments, **limits)]


@pytest.mark.parametrize("seed", range(4))
def test_heuristics_match_naive_twins(seed):
    sentences = random_sentences(seed)
    words = [sentence.lower().rstrip(".").split() for sentence in sentences]
    counts = Counter(word for own in words for word in own if word in NOUNS)

    def luhn(own):
        best, cluster = 0, []
        for place in [place for place, word in enumerate(own) if counts[word] >= 3]:
            cluster = [*cluster, place] if cluster and place - cluster[-1] <= 5 else [place]
            if not any(counts[word] >= 3 for word in own[place + 1 : place + 6]):
                best = max(best, len(cluster) ** 2 / (place - cluster[0] + 1))
        return best

    def density(value):
        return [
            sum(value(word) for word in set(own) & set(NOUNS)) / (len(own) + 20) for own in words
        ]

    expected = {
        "clusters": [luhn(own) for own in words],
        "key_words": density(lambda word: math.log(counts[word])),
        "title_words": density(lambda word: word in NOUNS[:2]),
        "tf_idf": density(lambda w: counts[w] * math.log(31 / sum(w in own for own in words))),
    }
    document = Document(sentences, f"The {NOUNS[0]}s of {NOUNS[1]}")
    for name, values in expected.items():
        np.testing.assert_allclose(HEURISTICS[name](document), np.divide(values, max(values)))
    pairs = len(set(pairwise(words[0])) & set(pairwise(words[1])))
    shared = pairs + 0.25 * len(set(words[0]) & set(words[1]))
    assert overlap(document, sentences[1])[0] == pytest.approx(
        2 * shared / (len(words[0]) + len(words[1]) + 1)
    )


@pytest.mark.parametrize("method", ["default", "luhn", "edmundson"])
@pytest.mark.parametrize("seed", range(3))
def test_order_spans_shares_and_limits(seed, method):
    text = " ".join(random_sentences(seed))
    chosen = summarize(text, 4, method=method)
    assert len(chosen) == 4
    assert [own.start for own in chosen] == sorted(own.start for own in chosen)
    for own in chosen:
        assert text[own.start : own.end] == own
        assert sum(own.shares.values()) == pytest.approx(own.score)
    assert 60 < len(" ".join(summarize(text, words=80, method=method)).split()) <= 80
    assert len(summarize(text, 1, words=80, method=method)) == 1
    assert len(summarize(text, 100, method=method)) == 30


def test_repeats_are_avoided():
    leak = "The inlet seal of the second pump leaked badly"
    sentences = [
        f"{leak}.",
        f"{leak} again.",
        f"{leak.upper()}!",
        "The bearings stayed cool all day.",
    ]
    assert by_scores(sentences, [9, 8, 7, 0], 2) == [0, 3]
    assert by_scores(sentences, [9, 8, 7, 0], 4) == [0, 1, 3]


def test_a_dangling_opener_needs_the_sentence_before_it():
    sentences = [
        "The seal was new in May.",
        "However, it leaked at once.",
        "This report lists all faults.",
    ]
    assert by_scores(sentences, [0, 9, 5], 1) == [2]
    assert by_scores(sentences, [5, 9, 4], 2) == [0, 1]


def test_cues_weights_and_corpus():
    sentences = ["Pumps need some oil.", "Valves may stick shut.", "Fans shut down early."]
    assert Summarizer(bonus={"shutting down": 9}).summarize(sentences, 1) == [sentences[2]]
    assert Summarizer(None, stigma=["pump", "fan"]).summarize(sentences, 1) == [sentences[1]]
    assert Summarizer(None, weights={"near_start": -1}).summarize(sentences, 1) == [sentences[2]]
    corpus = Corpus(["Pumps need oil and fans shut down early."] * 5)
    rare = Summarizer(None, weights={"tf_idf": 1}, corpus=corpus)
    assert rare.summarize(sentences, 1) == [sentences[1]]


def test_fitting_finds_a_planted_cue_and_survives_saving(tmp_path):
    texts, summaries = [], []
    for seed in range(60):
        sentences = random_sentences(seed, 8)
        summaries.append(sentences[seed % 8])
        sentences[seed % 8] = sentences[seed % 8].replace("The", "Verdict:")
        texts.append(sentences)

    def hits(summarizer):
        return sum(summarizer.summarize(text, 1)[0].startswith("Verdict") for text in texts[40:])

    fitted = Summarizer().fit(texts[:40], summaries[:40])
    assert max(fitted.cues, key=fitted.cues.get) == "verdict"
    assert hits(Summarizer()) <= 8
    assert hits(fitted) >= 17
    fitted.adjust(corpus=Corpus(texts)).save(tmp_path / "own.typica")
    loaded = Summarizer.load(tmp_path / "own.typica")
    np.testing.assert_array_equal(loaded.extract(texts[0]).scores, fitted.extract(texts[0]).scores)


@pytest.mark.parametrize(
    ("title", "language", "text"),
    [
        (
            "Dichtung",
            "de",
            "Das Wetter war am 3. Mai sehr gut. Die Dichtungen sind z. B. nicht dicht.",
        ),
        ("Насос", "ru", "Вчера на улице было тепло. Все насосы уже стоят в цехе."),
        ("水泵", "und", "今天的天气非常好。这台水泵漏水了。"),
        ("पंप", "und", "आज मौसम बहुत अच्छा है। यह पंप ठीक नहीं चलता।"),
    ],
)
def test_other_languages(title, language, text):
    summary = Summarizer(None, weights={"title_words": 1}).extract(text, 1, title)
    assert (summary.document.language, len(summary.document)) == (language, 2)
    assert [own.number for own in summary.sentences] == [1]


def test_small_and_odd_texts():
    assert summarize("") == summarize(" \n") == summarize("...") == []
    assert summarize("hello") == ["hello"]
    assert max(map(len, summarize("word " * 5000))) <= 3000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: summarize("A b.", 0), "whole number from 1"),
        (lambda: summarize(b"A b."), "bytes cannot be summarized"),
        (lambda: summarize("A b.", method="luhm"), "Did you mean 'luhn'"),
        (lambda: summarize("A b.", language="germen"), "Did you mean 'german'"),
        (lambda: Summarizer(weights={"title_word": 1}), "Did you mean 'title_words'"),
        (lambda: Summarizer(bonus=["a b c"]), "one word or two"),
        (lambda: Summarizer().add("own", lambda _: [1, 2]).summarize("A b."), "one finite number"),
        (lambda: Summarizer().add("own", len).save("unused.typica"), "holds no code"),
        (lambda: Summarizer().fit(["Red one. Blue two."], ["green"]), "Nothing can be learned"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
