"""Searched cycles a second in rock-paper-scissors: depth 32, horizon 4, 500 simulations."""

import subprocess
from pathlib import Path

from benchmarks.harness import options, peer_python, print_table, timed
from typica.agents import AIXI
from typica.trials.games import make_game

RANDOM_CYCLES = 5000


def ours(search, cycles):
    settings = {"depth": 32, "horizon": 4, "simulations": 500, "discount": 1, "exploration": 1}
    agent = AIXI(make_game("rock-paper-scissors"), search=search, **settings)
    agent.learn(RANDOM_CYCLES).evaluate(1)
    seconds, reward = timed(lambda: agent.evaluate(cycles), repeats=1)
    error = agent.rewards[-cycles:].std() / cycles**0.5
    return cycles / seconds, f"{reward:.3f} ± {1.96 * error:.3f} ({cycles:,} cycles)"


def main():
    chosen = options(__doc__, peer_cycles=10, exact_cycles=1000)
    python = peer_python("pyaixi", "pyaixi==1.0.4.post1", "six")
    script = Path(__file__).with_name("_pyaixi.py")
    peer = float(
        subprocess.check_output([python, script, f"{RANDOM_CYCLES}", f"{chosen.peer_cycles}"])
    )
    rows = [["pyaixi", peer, 1, ""]]
    for search, cycles in ("exact", chosen.exact_cycles), ("fast", 30_000):
        speed, reward = ours(search, cycles)
        rows.append([f"typica, {search}", speed, round(speed / peer), reward])
    print_table(["", "cycles a second", "ratio", "mean reward"], rows)


if __name__ == "__main__":
    main()
