"""Faults found and false alarms on SKAB and NAB, beside k-NN; and whether Oja would help --adapt."""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.neighbors import NearestNeighbors

import typica
from benchmarks.harness import options, print_table
from benchmarks.series._sets import nab_series, skab_healthy, skab_runs
from typica.hebbian import Oja


def checked(good, new, rate=0.01):
    return typica.learn(good, "series", rate).check(new).table["flagged"].to_numpy()


def adapting(good, new):
    found = typica.learn(good, "series").stream(adapt=True).push(new)
    return np.array([finding["flagged"] for finding in found])


def standardised(good, new):
    rows = good.vstack(new)[:, 1:].to_numpy().astype(float)
    return (rows - rows[: len(good)].mean(axis=0)) / rows[: len(good)].std(axis=0)


def adapting_with_oja(good, new):
    """Also flag rows far from a subspace that Oja follows over the unflagged ones."""
    flagged, rows = adapting(good, new), standardised(good, new)
    if rows.shape[1] == 1:
        return flagged
    oja = Oja(rows.shape[1] // 2, memory=400).fit(rows[: len(good)])

    def distance(part):
        return np.linalg.norm(part - oja.inverse_transform(oja.transform(part)), axis=1)

    limit = 1.3 * np.quantile(distance(rows[: len(good)]), 0.99)
    for start in range(0, len(new), 25):
        part, own = rows[len(good) + start :][:25], flagged[start : start + 25]
        own |= distance(part) > limit
        if not own.any():
            oja.partial_fit(part)
    return flagged


def nearest_neighbours(good, new):
    """Five neighbours among the first good rows, with the threshold from the last."""
    rows = standardised(good, new)
    single = rows.shape[1] == 1
    if single:
        rows = sliding_window_view(np.pad(rows[:, 0], (11, 0), "edge"), 12)
    fitted = len(good) * 2 // 3 if single else len(good) * 3 // 4
    scores = NearestNeighbors().fit(rows[:fitted]).kneighbors(rows[fitted:])[0].mean(axis=1)
    held_out, scores = np.split(scores, [len(good) - fitted])
    return scores > np.quantile(held_out, 1 if single else 0.99)


def measure(flag, data):
    runs = [(flag(good, new), faulty) for good, new, faulty in skab_runs(data)]
    flagged, faulty = map(np.concatenate, zip(*runs, strict=True))
    series = [(flag(good, new), windows) for good, new, windows in nab_series(data)]
    hits = [flags[window].any() for flags, windows in series for window in windows]
    outside = [flags[~np.any(windows, axis=0)].mean() for flags, windows in series]
    return [
        f"{2 * (flagged & faulty).sum() / (flagged.sum() + faulty.sum()):.3f}",
        f"{flagged[~faulty].mean():.1%}",
        f"{flag(*skab_healthy(data)).mean():.2%}",
        f"{sum(hits)} of {len(hits)}",
        f"{np.median(outside):.2%}",
        f"{max(outside):.0%}",
    ]


if __name__ == "__main__":
    given = options(__doc__)
    detectors = {
        "typica": checked,
        "typica, 0.2% wish": partial(checked, rate=0.002),
        "typica --adapt": adapting,
        "typica --adapt, with Oja's subspace": adapting_with_oja,
        "k-NN": nearest_neighbours,
    }
    columns = ["SKAB F1", "SKAB false alarms", "healthy run flagged", "NAB windows"]
    print_table(
        ["detector", *columns, "NAB median false alarms", "NAB worst"],
        [[name, *measure(flag, given.data)] for name, flag in detectors.items()],
    )
