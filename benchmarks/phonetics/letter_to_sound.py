"""Errors on held-out words, training time, model size and speed, beside Phonetisaurus."""

import tempfile
from pathlib import Path

import phonetisaurus

from benchmarks.harness import options, print_table, timed
from benchmarks.phonetics._lexicon import error_rates, split
from typica.phonetics import LetterToSound


def main():
    settings = options(__doc__, no_peer=False)
    training, test = split(settings.data)
    words = list(test)
    LetterToSound().fit(dict(list(training.items())[:50])).predict(["a"])  # Compile.

    def peer_guesses(path):
        guesses = dict(phonetisaurus.predict(words, path))
        return [guesses.get(word, []) for word in words]

    # Both are timed from a lexicon in memory to a file, and from that file to the guesses.
    methods = {
        "typica": (
            lambda path: LetterToSound(n_jobs=1).fit(training).save(path),
            lambda path: LetterToSound.load(path).predict(words),
        ),
        "Phonetisaurus": (lambda path: phonetisaurus.train(training, path), peer_guesses),
    }
    for name, (train, guess) in list(methods.items())[: 2 - settings.no_peer]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model")
            seconds = timed(lambda train=train, path=path: train(path), 1)[0]
            guessing, guesses = timed(lambda guess=guess, path=path: guess(path))
            size = path.stat().st_size / 1e6
        errors = [
            rate for stress in (False, True) for rate in error_rates(guesses, test.values(), stress)
        ]
        print_table(
            [
                "",
                "word %",
                "phone %",
                "stressed word %",
                "stressed phone %",
                "training s",
                "MB",
                "words/s",
            ],
            [[name, *errors, seconds, size, round(len(words) / guessing)]],
        )


if __name__ == "__main__":
    main()
