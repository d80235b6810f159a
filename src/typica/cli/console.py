"""Notes and progress, which go to standard error so that results can be piped."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from typica.base.progress import COMPILING, listening
from typica.base.wording import printable

_PATIENCE = 1.0  # Seconds of work before progress appears.
_LOG_EVERY = 10.0  # Seconds between lines where standard error is not a terminal.


def note(text: str) -> None:
    _display.close()
    print(printable(text), file=sys.stderr)


def note_saved(**paths: object) -> None:
    for what, path in paths.items():
        if path is not None:
            note(f"Saved the {what} as {path}.")


def show(page: Any) -> None:
    """Print a `report.Page` as the command's result."""
    from typica.report import print_page

    _display.close()
    print_page(page)


@contextmanager
def progress_shown() -> Iterator[None]:
    _display.last_spoke = time.monotonic()
    try:
        with listening(_display.update):
            yield
    finally:
        _display.close()


class _Display:
    def __init__(self) -> None:
        self.bars: Any = None
        self.tasks: dict[str, Any] = {}
        self.last_spoke = 0.0

    def update(self, task: str, done: float, total: float | None) -> None:
        waited = time.monotonic() - self.last_spoke
        count = f"{done / total:.0%}" if total else f"{done:,.0f}" if done else ""
        if not sys.stderr.isatty():
            if waited > _LOG_EVERY:
                self.last_spoke = time.monotonic()
                print(printable(f"{task}: {count}" if count else task), file=sys.stderr)
        elif waited > _PATIENCE or task == COMPILING:  # One kernel may take seconds.
            self.bars = self.bars or _start_bars()
            if task not in self.tasks:
                self.tasks[task] = self.bars.add_task(printable(task), count=count, total=total)
            going = not total or done < total
            self.bars.update(self.tasks[task], completed=done, count=count, visible=going)

    def close(self) -> None:
        if self.bars is not None:
            self.bars.stop()
        self.bars, self.tasks, self.last_spoke = None, {}, time.monotonic()


def _start_bars() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bars.start()
    return bars


_display = _Display()
