from itertools import islice

import numpy as np
import pytest

from typica import InputError
from typica.base.progress import listening
from typica.phonetics import LetterToSound, cached, pronounce
from typica.phonetics.letters import kernels, ngrams
from typica.phonetics.letters.alignment import Ragged


@pytest.fixture(scope="module")
def unseen(cmu):
    return [word for word in islice(cmu, 7, None, 100) if word.isalpha()]


def test_held_out_words(model, cmu, unseen):
    guesses = model.predict(unseen)
    right = [
        g.unstressed in {own.unstressed for own in cmu[w]}
        for w, g in zip(unseen, guesses, strict=True)
    ]
    assert np.mean(right) > 0.48  # From a twentieth of the dictionary.
    assert np.mean([guess.stress.count("1") == 1 for guess in guesses]) > 0.97


def test_nbest_threads_and_saving(model, unseen, tmp_path):
    for guesses in model.predict_nbest(unseen[:50], 5):
        shares = [guess.probability for guess in guesses]
        assert 1 < len(set(guesses)) == len(guesses) <= 5
        assert shares == sorted(shares, reverse=True)
        assert sum(shares) <= 1 + 1e-9
    model.save(tmp_path / "model")
    loaded = LetterToSound.load(tmp_path / "model")
    loaded.n_jobs = 2
    assert loaded.predict(unseen) == model.predict(unseen)
    assert loaded.predict([]) == []


def test_rules_of_an_invented_language_are_recovered():
    def spoken(word):
        for spelling, sounds in [
            ("σχ", "S "),
            ("ξ", "k s "),
            ("κι", "tS i "),
            ("κ", "k "),
            ("χ", ""),
        ]:
            word = word.replace(spelling, sounds)
        return word.translate(
            {ord(a): b + " " for a, b in zip("σαιο", "saio", strict=True)}
        ).split()

    rng = np.random.default_rng(0)
    syllables = [head + vowel for head in ["σχ", "ξ", "κ", "σ", "χ"] for vowel in "αιο"]
    words = list(
        dict.fromkeys("".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(700))
    )
    model = LetterToSound().fit(words[100:], map(spoken, words[100:]))
    assert [list(guess) for guess in model.predict(words[:100])] == list(map(spoken, words[:100]))


def test_ngrams_match_a_naive_twin():
    rng, end, order = np.random.default_rng(0), 5, 4
    words = [
        rng.choice(end, rng.integers(1, 7), p=[0.5, 0.2, 0.1, 0.1, 0.1]).tolist() for _ in range(80)
    ]
    padded = [(end + 1, *word, end) for word in words]
    grams = [
        w[i : i + n] for w in padded for n in range(1, order + 1) for i in range(len(w) - n + 1)
    ]
    counts = {
        gram: grams.count(gram)
        if len(gram) == order or gram[0] == end + 1
        else sum(longer[1:] == gram for longer in set(grams))
        for gram in set(grams) - {(end + 1,)}
    }

    def chance(context, token):
        lower = chance(context[1:], token) if context else 1 / (end + 1)
        level = {gram: count for gram, count in counts.items() if len(gram) == len(context) + 1}
        discount = ngrams._discounts(np.array(list(level.values())))
        after = {gram[-1]: count for gram, count in level.items() if gram[:-1] == context}
        spare = sum(discount[min(count, 3)] for count in after.values())
        own = after.get(token, 0)
        return (
            (own - discount[min(own, 3)] + spare * lower) / sum(after.values()) if after else lower
        )

    lengths = np.array([len(word) for word in words])
    trie = ngrams.NGrams(Ragged.of(np.concatenate(words), lengths), end, order).trie()
    node, history = end + 2, (end + 1,)
    for token in rng.integers(end, size=30).tolist():
        costs = [
            kernels.follow(trie, node, own)[1] / ngrams.STEPS_PER_NAT for own in range(end + 1)
        ]
        twin = [chance(history[1 - order :], own) for own in range(end + 1)]
        assert sum(twin) == pytest.approx(1)
        np.testing.assert_allclose(costs, -np.log(twin), atol=order / 2 / ngrams.STEPS_PER_NAT)
        node, history = kernels.follow(trie, node, token)[0], (*history, token)


def test_mistakes_are_named(model):
    for call, message in [
        (lambda: LetterToSound().predict(["a"]), "Call fit first"),
        (lambda: LetterToSound().fit(["a", "b"], ["AH0"]), "2 words and 1 pron"),
        (lambda: LetterToSound().fit(["a"], [""]), "no phones"),
        (lambda: LetterToSound().fit(["w"], ["D AH1 B AH0 L Y UW0"]), "No word can be aligned"),
        (lambda: model.predict("word"), "list of words"),
        (lambda: model.predict(["a", "123"]), "'123' has none of the letters"),
        (lambda: model.predict(["a" * 201]), "1 to 200 letters"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_the_guesser_is_trained_once_and_again_if_damaged(monkeypatch, tmp_path, sample):
    monkeypatch.setenv("TYPICA_CACHE", str(tmp_path / "new"))
    monkeypatch.setattr(cached, "Dictionary", lambda: dict(islice(sample.items(), 0, None, 20)))

    def trains():
        cached._model.cache_clear()
        reports = []
        with listening(lambda *report: reports.append(report)):
            assert pronounce("blint")[0].guessed
        return bool(reports)

    assert [trains(), trains()] == [True, False]
    cached.cache_file().write_bytes(cached.cache_file().read_bytes()[:-100])
    assert [trains(), trains()] == [True, False]
