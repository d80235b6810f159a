"""How often `--fail` stops a batch of 1,000 items that are all good; it should be at most 1%."""

import numpy as np
from scipy import ndimage, signal

import typica
from benchmarks.harness import options, print_table
from benchmarks.modes.anomalies import strokes

WORDS = [f"{a}{b}{c}" for a in "bdfklmnprst" for b in "aeiou" for c in "bdglmnrt"]
ZIPF = 1 / np.arange(1, len(WORDS) + 1)
BUMP = np.exp(-(((np.arange(100) - 60) / 15) ** 2))


def texts(rng, count):
    lengths = rng.lognormal(3.5, 0.5, count).astype(int) + 5
    return [" ".join(rng.choice(WORDS, length, p=ZIPF / ZIPF.sum())) for length in lengths]


def sessions(rng, count):
    steps = (rng.choice(["read", "write"], rng.geometric(0.3)) for _ in range(count))
    return [["open", *map(str, middle), "close"] for middle in steps]


def lines(rng, count):
    pairs = zip(rng.choice(WORDS[:8], count), rng.lognormal(3, 0.5, count), strict=True)
    return [f"INFO job {word} took {time:.0f} ms" for word, time in pairs]


def drifting(rng, count):
    values = signal.lfilter([1], [1, -0.8], rng.normal(size=(3, count + 50)))[:, 50:]
    return dict(zip("abc", values, strict=True), time=np.arange(count))


MAKERS = {
    ("table", "Gaussian"): lambda rng, n: rng.normal(size=(n, 8)),
    ("table", "log-normal"): lambda rng, n: rng.lognormal(size=(n, 8)),
    ("curves", "one bump"): lambda rng, n: rng.normal(rng.normal(10, 0.4, (n, 1)) * BUMP, 0.05),
    ("curves", "strokes"): lambda rng, n: strokes(n, 100, rng.integers(2**32)),
    ("curves", "smooth noise"): lambda rng, n: ndimage.gaussian_filter1d(
        rng.normal(size=(n, 100)), 6
    ),
    ("documents", "Zipf's words"): texts,
    ("sessions", "reads and writes"): sessions,
    ("logs", "eight messages"): lines,
    ("series", "autoregressive"): drifting,
}


def stopped(kind, make, good, seeds):
    rngs = map(np.random.default_rng, range(100, 100 + seeds))
    found = [typica.learn(make(rng, good), kind).check(make(rng, 1000)) for rng in rngs]
    flagged = np.mean([findings.flagged_count / len(findings) for findings in found])
    return f"{sum(findings.alarming for findings in found)} of {seeds}, {flagged:.1%}"


if __name__ == "__main__":
    seeds = options(__doc__, seeds=30).seeds
    rows = []
    for (kind, name), make in MAKERS.items():
        scale = 10 if kind in ("logs", "series") else 1
        cells = [stopped(kind, make, good * scale, seeds) for good in (30, 200, 1000)]
        rows.append([f"{kind}, {name}", *cells])
    print_table(["data", "30 good items", "200", "1,000"], rows)
