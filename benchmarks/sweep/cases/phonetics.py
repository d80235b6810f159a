from pathlib import Path

import numpy as np

from benchmarks.sweep._case import Work, case, script, typica
from benchmarks.sweep._texts import invented_words


def lexicon(count, seed):
    """Return words of the CMU dictionary with their first pronunciation, without importing it."""
    path = Path(__file__).parents[3] / "src/typica/phonetics/cmu/cmudict.dict"
    pairs = [line.partition(" #")[0].split(" ", 1) for line in path.read_text().splitlines()]
    pairs = [pair for pair in pairs if pair[0].isalpha()]
    return dict(pairs[i] for i in np.random.default_rng(seed).permutation(len(pairs))[:count])


@case(
    *("phonetics.pronounce", "phonetics.Pronunciation"),
    doing="with loading",
    size="2,000 known words",
    peer="pronouncing",
)
def known(scale):
    words = list(lexicon(2000 * scale, scale))

    def ours():
        from typica.phonetics import Dictionary, pronounce

        dictionary = Dictionary()
        return [pronounce(word, dictionary=dictionary) for word in words]

    def peer():
        import pronouncing

        pronouncing.pronunciations = None
        return [pronouncing.phones_for_word(word) for word in words]

    return Work(ours, peer)


@case("phonetics.rhymes", doing="with loading", size="20 words", peer="pronouncing")
def rhymes(scale):
    words = list(lexicon(20 * scale, scale))

    def ours():
        from typica.phonetics import rhymes
        from typica.phonetics.words import default_dictionary

        default_dictionary.cache_clear()
        return list(map(rhymes, words))

    def peer():
        import pronouncing

        pronouncing.pronunciations = None
        return list(map(pronouncing.rhymes, words))

    return Work(ours, peer)


@case("phonetics.homophones", size="3 words", peer="pronouncing")
def homophones(scale):
    words = lexicon(3 * scale, scale)

    def ours():
        from typica.phonetics import homophones

        return list(map(homophones, words))

    def peer():
        import pronouncing

        return [pronouncing.search(f"^{phones}$") for phones in words.values()]

    return Work(ours, peer)


@case("phonetics.sounds_like", size="5 words")
def sounds_like(scale):
    words = lexicon(5 * scale, scale)

    def ours():
        from typica.phonetics import sounds_like

        return list(map(sounds_like, words))

    return Work(ours)


@case("phonetics.Dictionary", "phonetics.export_lexicon", doing="file to file", size="5,000 words")
def files(scale):
    words = lexicon(5000 * scale, scale)
    Path("own.dict").write_text("".join(f"{word} {phones}\n" for word, phones in words.items()))

    def ours():
        from typica.phonetics import Dictionary, export_lexicon

        export_lexicon(words, "own.dic", dictionary=Dictionary("own.dict"))

    return Work(ours)


@case(
    "phonetics.LetterToSound",
    size="2,000 words learned, 500 guessed",
    peer="Phonetisaurus",
    quality="words right",
)
def letter_to_sound(scale):
    pairs = [(word, phones.split()) for word, phones in lexicon(2500 * scale, scale).items()]
    test, training = dict(pairs[: 500 * scale]), dict(pairs[500 * scale :])

    def ours():
        from typica.phonetics import LetterToSound

        return dict(zip(test, LetterToSound().fit(training).predict(test), strict=True))

    def peer():
        import phonetisaurus

        phonetisaurus.train({word: [phones] for word, phones in training.items()}, "peer.fst")
        return dict(phonetisaurus.predict(list(test), "peer.fst"))

    def score(guesses):
        return np.mean([list(guesses.get(word, ())) == phones for word, phones in test.items()])

    return Work(ours, peer if scale == 1 else None, score)


@case("phonetics.NearMisses", size="300 names and slips", peer="difflib", quality="found")
def near_misses(scale):
    names = list(dict.fromkeys(invented_words(300 * scale, scale)))
    slips = [name[:2] + name[3:] for name in names]

    def ours():
        from typica.phonetics import NearMisses

        return list(map(NearMisses(names).meant, slips))

    def peer():
        from difflib import get_close_matches

        return [next(iter(get_close_matches(slip, names, 1)), None) for slip in slips]

    return Work(ours, peer if scale == 1 else None, lambda found: np.mean(np.equal(found, names)))


@case("typica pronounce", size="1,000 known words", peer="pronouncing")
def command(scale):
    Path("words.txt").write_text("\n".join(lexicon(1000 * scale, scale)))
    peer = """
import pronouncing
for word in open("words.txt").read().split():
    for phones in pronouncing.phones_for_word(word):
        print(word, phones, pronouncing.syllable_count(phones), pronouncing.stresses(phones))
"""
    return Work(typica("pronounce --file words.txt"), script(peer))


@case("typica pronounce", doing="guessing", size="1,000 unknown words")
def guessing(scale):
    Path("words.txt").write_text("\n".join(invented_words(1000 * scale, scale)))
    return Work(typica("pronounce --file words.txt --format sphinx -o words.dic"))
