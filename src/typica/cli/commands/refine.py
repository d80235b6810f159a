from pathlib import Path

import typica
from typica.base.files import check_outputs
from typica.cli.console import note_saved, show
from typica.cli.options import PLAINLY, Output, Reading


def command(
    model: Path,
    verdicts: Path,
    new: list[str] | None = None,
    /,
    *,
    output: Output,
    reading: Reading = PLAINLY,
) -> None:
    """Write a new model that has learned from verdicts on findings.

    Parameters
    ----------
    model
        A model file from 'typica learn'.
    verdicts
        The file from 'typica review', or a table with the columns item and verdict.
    new
        For a table of verdicts: the files that were checked.
    output
        The new model file.
    """
    check_outputs([output], [model, verdicts, *typica.io.list_files(new, None)])
    refined = typica.load(model).refine(verdicts, new, **vars(reading))
    refined.save(output)
    show(refined.page(pictures=False))
    note_saved(model=output)
