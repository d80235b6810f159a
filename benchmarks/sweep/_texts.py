"""Made-up prose for the cases on text: Zipf's law over invented words, with English in between."""

import numpy as np

_SMALL = ["the", "of", "and", "a", "in", "to", "is", "with", "for", "on"]


def invented_words(count, seed):
    rng = np.random.default_rng(seed)
    onsets = [*"bdfgklmnprstvz", "br", "st", "pl", "sh", "tr"]
    syllables = np.array([a + b + c for a in onsets for b in "aeiou" for c in ("", "n", "l")])
    picks, sizes = rng.choice(syllables, (count, 3)).tolist(), rng.integers(2, 4, count)
    return ["".join(own[:size]) + "t" for own, size in zip(picks, sizes, strict=True)]


def sentences(count, seed, topic=0):
    """Return sentences of 16 words. Topics share their vocabulary and rank it differently."""
    rng = np.random.default_rng([seed, topic])
    vocabulary = np.roll(invented_words(20_000, 0), -7 * topic)
    weights = 1 / np.arange(3, len(vocabulary) + 3) ** 1.1
    words = rng.choice(vocabulary, (count, 16), p=weights / weights.sum())
    words = np.where(rng.random(words.shape) < 0.4, rng.choice(_SMALL, words.shape), words)
    return [" ".join(row).capitalize() + "." for row in words.tolist()]


def grouped(parts, size, joint=" "):
    return [joint.join(parts[start : start + size]) for start in range(0, len(parts), size)]
