"""DriftDetector beside river's ADWIN and PageHinkley, at one false-alarm rate per run.

A run is 1,000 real good rows that the detectors have not seen. From row 300, one column moves by
one deviation, or doubles its spread, or is shuffled so that it loses its correlations. River's
detectors watch every column, after a warm-up on 300 good rows. Each gets the most sensitive of its
settings that keeps the wished rate on unchanged runs of the same set; ours is not tuned. A change
that is never found counts as a delay of 700 rows.
"""

import numpy as np
from river.drift import ADWIN, PageHinkley

from benchmarks.harness import options, print_table, timed
from benchmarks.oneclass._sets import table_sets
from typica.oneclass import DriftDetector

RATE, LENGTH, CHANGE, WARM_UP = 0.05, 1000, 300, 300
CHANGES = ("mean", "spread", "correlation")
PEERS = {  # Each ladder starts with the most sensitive setting.
    "ADWIN": [lambda d=d: ADWIN(d, clock=8) for d in np.geomspace(1, 1e-15, 32)],
    "PageHinkley": [lambda t=t: PageHinkley(threshold=t) for t in np.geomspace(20, 600, 32)],
    "PageHinkley, delta 0.5": [
        lambda t=t: PageHinkley(delta=0.5, threshold=t) for t in np.geomspace(5, 300, 32)
    ],
}


def river_alarm(make, warm_up, stream):
    first = len(stream)
    for before, column in zip(warm_up.T, stream.T, strict=True):
        detector = make()
        for value in before.tolist():
            detector.update(value)
        for row, value in enumerate(column[:first].tolist()):
            detector.update(value)
            if detector.drift_detected:
                first = row
                break
    return first


def tuned(ladder, quiet):
    def keeps_rate(make):
        alarms = 0
        for good, stream in quiet:
            alarms += river_alarm(make, good[:WARM_UP], stream) < LENGTH
            if alarms > RATE * len(quiet):
                return False
        return True

    low, high = 0, len(ladder) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if keeps_rate(ladder[middle]) else (middle + 1, high)
    return ladder[low]


def our_alarm(good, stream):
    drift = DriftDetector(false_alarms=RATE, horizon=LENGTH).fit(good).detect(stream)
    return len(stream) if drift is None else drift.row


def draw(rows, rng, change=None):
    rows = rng.permutation(rows)
    stream, good = rows[:LENGTH], rows[LENGTH : LENGTH + 3000]
    cells = stream[CHANGE:, rng.integers(rows.shape[1])]
    if change == "mean":
        cells += rng.choice([-1, 1])
    elif change == "spread":
        cells *= 2
    elif change == "correlation":
        rng.shuffle(cells)
    return good, stream


def compare(name, rows, runs):
    rng = np.random.default_rng(0)
    quiet = [draw(rows, rng) for _ in range(40)]
    moved = [[draw(rows, rng, change) for _ in range(runs)] for change in CHANGES]
    alarms = {"DriftDetector": our_alarm}
    for peer in PEERS:
        make = tuned(PEERS[peer], quiet)
        alarms[peer] = lambda good, stream, make=make: river_alarm(make, good[:WARM_UP], stream)
    for title, alarm in alarms.items():
        seconds, rate = timed(
            lambda alarm=alarm: np.mean([alarm(*run) < LENGTH for run in quiet]), 1
        )
        found = [np.array([alarm(*run) for run in some]) - CHANGE for some in moved]
        yield [name, title, rate, *(rows[rows >= 0].mean() for rows in found), seconds / len(quiet)]


if __name__ == "__main__":
    settings = options(__doc__, runs=20)
    sets = [
        (name, train)
        for name, train, _, _ in table_sets(settings.data, 3000)
        if train.shape[1] <= 16
    ]
    rows = [row for name, train in sets for row in compare(name, train, settings.runs)]
    for title in ["DriftDetector", *PEERS]:
        rows.append(["mean", title, *np.mean([row[2:] for row in rows if row[1] == title], axis=0)])
    delays = [f"{change} delay" for change in CHANGES]
    # Smooth columns with no relations are the hardest case for a detector that works on ranks.
    noise = np.random.default_rng(0).normal(size=(20_000, 10))
    rows += compare("independent Gaussian", noise, settings.runs)
    rows += compare("correlated Gaussian", 0.6 * noise[:, 1:] + 0.8 * noise[:, :1], settings.runs)
    print_table(["set", "detector", "false alarms", *delays, "s per run"], rows)
