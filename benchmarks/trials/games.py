"""The default battery with its three own agents."""

import time

from benchmarks.harness import options
from typica.trials import GameBattery


def main():
    chosen = options(__doc__, seed=0, report="")
    start = time.process_time()
    results = GameBattery(seed=chosen.seed).run()
    print(f"{results}\n\n{time.process_time() - start:.0f} s of CPU")
    if chosen.report:
        results.report(chosen.report)


if __name__ == "__main__":
    main()
