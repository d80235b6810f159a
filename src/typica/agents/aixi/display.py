"""Learning as it goes on, and afterwards."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from typica.base.progress import Listener
from typica.base.wording import number

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def printed(rewards: Sequence[float]) -> Iterator[Listener]:
    """Yield a listener that prints the progress and the mean of the latest `rewards`."""
    live, last = sys.stderr.isatty(), time.monotonic()

    def show(task: str, done: float, _: float | None) -> None:
        nonlocal last
        finished = task == "Learning" and done == 1
        if finished or time.monotonic() - last > (0.5 if live else 10):
            last, recent = time.monotonic(), rewards[-1000:]
            mean = number(sum(recent) / max(len(recent), 1))
            line = f"{task}: {done:.0%}, {len(rewards):,} cycles, recent mean reward {mean}"
            print(f"\r{line:<79}" if live else line, end="" if live else "\n", file=sys.stderr)

    try:
        yield show
    finally:
        if live:
            print(file=sys.stderr)


def curve_figure(ages: Any, means: Any, optimum: float | None) -> "Figure":
    from typica.report.charts import MUTED, chart

    with chart(6.5, 3) as figure:
        axes = figure.subplots()
        axes.plot(ages, means, label="the agent, random moves included")
        if optimum is not None:
            axes.axhline(optimum, color=MUTED, linestyle="--", label="optimum")
        axes.set(xlabel="cycles", ylabel="mean reward")
        axes.legend()
    return figure
