from collections import deque
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import typica
from typica.cli.console import note
from typica.cli.options import PLAINLY, Output, Reading


def command(
    model: Path,
    source: Annotated[str, Parameter(allow_leading_hyphen=True)] = "-",
    /,
    *,
    output: Output | None = None,
    state: Path | None = None,
    all: bool = False,
    once: bool = False,
    adapt: bool = False,
    false_alarms: float | None = None,
    reading: Reading = PLAINLY,
) -> None:
    """Follow a growing file or a pipe, and print each alarm at once as a line of JSON.

    Parameters
    ----------
    model
        A model file from 'typica learn'.
    source
        A CSV, JSON Lines or log file, which may be rotated; - is standard input.
    output
        Append to this file in place of printing. With --state it gets each alarm exactly once.
    state
        Keep the place in this file, and go on from it after a stop or a kill.
    all
        Print every item's finding, flagged or not.
    once
        Stop at the end of the file.
    adapt
        For series: follow slow drift, but never learn from flagged stretches.
    false_alarms
        The share of good items that may be flagged; by default the model's.
    """
    findings = typica.load(model).watch(
        source,
        false_alarms,
        state=state,
        output=output or "-",
        all=all,
        once=once,
        adapt=adapt,
        on_note=note,
        **{name: value for name, value in vars(reading).items() if name != "sheet"},
    )
    deque(findings, maxlen=0)
