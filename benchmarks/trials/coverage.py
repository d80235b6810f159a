"""How often the trials' intervals cover the true rate, and their tests err, by simulation."""

import numpy as np

from benchmarks.harness import options, print_table
from typica.trials import statistics

DESIGNS = [  # Judges, fewest and most games each, correlation within a judge.
    (40, 1, 1, 0.0),
    (227, 1, 1, 0.0),
    (5, 8, 8, 0.2),
    (10, 2, 30, 0.2),
    (30, 8, 8, 0.0),
    (30, 8, 8, 0.2),
    (100, 2, 14, 0.2),
]


def simulated(rng, design, rate):
    """Return each judge's wins and games, and the effective count."""
    judges, fewest, most, correlation = design
    games, rates = rng.integers(fewest, most + 1, judges), np.full(judges, rate)
    if correlation:
        rates = rng.beta(*np.array([rate, 1 - rate]) * (1 / correlation - 1), judges)
    who = np.repeat(np.arange(judges), games)
    wins = rng.random(len(who)) < rates[who]
    return np.bincount(who, wins), games, statistics.effective_count(wins, who.tolist())


def covers(rng, design, rate):
    wins, games, count = simulated(rng, design, rate)
    drawn = rng.integers(len(games), size=(200, len(games)))
    intervals = (
        statistics.exact_interval(wins.sum(), games.sum()),
        np.quantile(wins[drawn].sum(axis=1) / games[drawn].sum(axis=1), [0.025, 0.975]),
        statistics.exact_interval(*count),
    )
    return [low <= rate <= high for low, high in intervals]


def passes(rng, design, rate):
    return statistics.equivalence_p(*simulated(rng, design, rate)[2]) <= statistics.ALPHA


if __name__ == "__main__":
    runs, rng, rows = options(__doc__, runs=2000).runs, np.random.default_rng(0), []
    for design in DESIGNS:
        covered = [[covers(rng, design, rate) for _ in range(runs)] for rate in (0.2, 0.5)]
        passing = [np.mean([passes(rng, design, rate) for _ in range(runs)]) for rate in (0.4, 0.5)]
        shares = [*np.mean(covered, axis=1).min(axis=0), *passing]
        rows.append([*design, *(f"{share:.1%}" for share in shares)])
    design_columns = ["judges", "fewest games", "most", "correlation"]
    intervals = ["exact", "percentile bootstrap", "by judge"]
    print_table([*design_columns, *intervals, "passes at 40%", "passes at 50%"], rows)
