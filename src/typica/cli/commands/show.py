from pathlib import Path

import typica
from typica.cli.console import note_saved, show


def command(model: Path, /, *, report: Path | None = None) -> None:
    """Say what a model has learned.

    Parameters
    ----------
    model
        A model file from 'typica learn'.
    report
        Also write it, with a picture of normal, as one HTML file.
    """
    monitor = typica.load(model)
    if report is not None:
        monitor.report(report)
    show(monitor.page(pictures=False))
    note_saved(report=report)
