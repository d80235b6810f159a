"""Progress reports from library code, heard only where a listener is set, as by the commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float, float | None], None]

COMPILING = "Compiling, on this first run only"

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_in_any_thread: list[Listener] = []
_told_at_prompt = False


def report_progress(task: str, done: float, total: float | None = None) -> None:
    """Say that `done` of `total` steps of `task` are finished."""
    if listener := _listener.get():
        listener(task, done, total)


def report_compiling(going: bool) -> None:
    """Say what the wait is for, from whichever thread; at a Python prompt or in a notebook, once."""
    global _told_at_prompt
    for listener in _in_any_thread[-1:]:
        listener(COMPILING, not going, None if going else 1)
    if hasattr(sys, "ps1") and not _told_at_prompt:
        _told_at_prompt = True
        print(f"typica: {COMPILING}.", file=sys.stderr)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    _in_any_thread.append(listener)
    try:
        yield
    finally:
        _in_any_thread.remove(listener)
        _listener.reset(token)
