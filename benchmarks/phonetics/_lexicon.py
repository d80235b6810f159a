"""The benchmark's split of the dictionary, and its two error rates."""

import re

from typica.phonetics import Dictionary


def split(data):
    """Return the training and the test words, each with its pronunciations."""
    held_out = set((data / "phonetics" / "test_words.txt").read_text().split())
    usable = {w: found for w, found in Dictionary().items() if re.fullmatch("[a-z][a-z']*", w)}
    return (
        {word: found for word, found in usable.items() if word not in held_out},
        {word: found for word, found in usable.items() if word in held_out},
    )


def error_rates(guesses, truths, stress):
    """Return the word and the phone error in percent."""
    wrong = edits = phones = 0
    for guess, variants in zip(guesses, truths, strict=True):
        guess, *variants = (
            [phone if stress else phone.rstrip("012") for phone in own]
            for own in (guess, *variants)
        )
        distance, length = min((_edits(guess, variant), len(variant)) for variant in variants)
        wrong, edits, phones = wrong + (distance > 0), edits + distance, phones + length
    return 100 * wrong / len(guesses), 100 * edits / phones


def _edits(one, other):
    if one == other:
        return 0
    row = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        above, row = row, [i]
        for j, b in enumerate(other):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
    return row[-1]
