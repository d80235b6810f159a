from pathlib import Path

from typica.base.files import check_outputs
from typica.cli.console import note_saved, show


def command(*, report: Path | None = None) -> None:
    """Learn benign breast-tumour samples and check the rest; needs no download.

    Parameters
    ----------
    report
        Write a report as one HTML file.
    """
    from typica.monitor.demo import demo_page
    from typica.report import write_page

    check_outputs([report])
    page = demo_page()
    if report is not None:
        write_page(page(True), report)
    show(page(False))
    note_saved(report=report)
