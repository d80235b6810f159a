"""AIXI's mean reward in each domain with the default settings, over several seeds."""

import time

import numpy as np

from benchmarks.harness import options, print_table
from typica.agents import AIXI
from typica.trials.games import DOMAINS, make_game
from typica.trials.statistics import cluster_interval

CYCLES = {  # To learn and to evaluate; rewards that vary more take longer to measure.
    "maze": (5000, 5000),
    "cheese": (20_000, 10_000),
    "tiger": (200_000, 150_000),
    "extended-tiger": (150_000, 40_000),
    "grid": (20_000, 10_000),
    "rock-paper-scissors": (10_000, 20_000),
    "kuhn-poker": (20_000, 20_000),
    "tic-tac-toe": (30_000, 4000),
    "pacman": (30_000, 4000),
}


def measured(name, seeds):
    learned, evaluated = CYCLES[name]
    rewards, curves, seconds = [], [], []
    for seed in seeds:
        start = time.process_time()
        agent = AIXI(make_game(name), seed=seed).learn(learned)
        seconds.append(time.process_time() - start)
        curves.append(agent.learning_curve(4)[1])
        rewards.append(agent.evaluate(evaluated))
    mean, optimum = np.mean(rewards), DOMAINS[name].optimum
    return [
        name,
        f"{learned:,} ({np.mean(seconds):.1f} s)",
        f"{evaluated:,}",
        f"{mean:.3f} ± {cluster_interval(rewards, seeds).high - mean:.3f}",
        f"{min(rewards):.3f}",
        f"{optimum:.3f} ({mean / optimum:.0%})" if optimum else "unknown",
        f"{AIXI(make_game(name), exploration=1).learn(50_000).rewards.mean():.2f}",
        ", ".join(f"{point:.2f}" for point in np.mean(curves, axis=0)),
    ]


def main():
    chosen = options(__doc__, seeds=4, games=",".join(CYCLES))
    AIXI(make_game("maze")).learn(100)  # Compile before the clock runs.
    columns = [
        "domain",
        "learned",
        "evaluated",
        "reward",
        "worst seed",
        "optimum",
        "random",
        "curve",
    ]
    seeds = range(1, chosen.seeds + 1)
    print_table(columns, [measured(name, seeds) for name in chosen.games.split(",")])


if __name__ == "__main__":
    main()
