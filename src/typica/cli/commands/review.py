from pathlib import Path

from typica.cli.console import note
from typica.cli.hosting import Browser, attend
from typica.cli.options import PLAINLY, Output, Reading


def command(
    model: Path,
    new: list[str],
    /,
    *,
    verdicts: Path | None = None,
    output: Output | None = None,
    false_alarms: float | None = None,
    most: int = 1000,
    port: int = 0,
    browser: Browser = True,
    reading: Reading = PLAINLY,
) -> None:
    """Confirm or dismiss findings on a local page, and learn from the verdicts.

    Parameters
    ----------
    model
        A model file from 'typica learn'.
    new
        Files, globs or folders to check.
    verdicts
        The SQLite file that keeps the verdicts; by default MODEL's name with .verdicts.
    output
        Where 'Learn from verdicts' writes the new model; by default MODEL's name with -refined.
    false_alarms
        The share of good items that may be flagged; by default the model's.
    most
        Show at most this many findings, strangest first.
    port
        The port on this machine; 0 takes a free one.
    browser
        Open the page in the browser.
    """
    from typica.web.review import Review

    review = Review(
        model,
        new,
        verdicts=verdicts,
        output=output,
        false_alarms=false_alarms,
        most=most,
        **vars(reading),
    )
    if not review.items():
        note(
            "Nothing is flagged, so there is nothing to review. A higher --false-alarms shows more."
        )
        return
    with review.serving(port) as server:
        note(review.subtitle)
        attend(server, browser)
    note(f"The verdicts are in {review.verdicts}.")
