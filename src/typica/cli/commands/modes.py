from pathlib import Path

import typica
from typica.base.files import check_outputs
from typica.cli.console import note_saved, show
from typica.cli.options import PLAINLY, Output, Reading


def command(
    curves: list[str],
    /,
    *,
    report: Path | None = None,
    output: Output | None = None,
    n_components: float | None = None,
    smoothing: float | None = None,
    id: str | None = None,
    time: str | None = None,
    ignore: list[str] | None = None,
    reading: Reading = PLAINLY,
) -> None:
    """Find the main ways in which curves vary.

    Parameters
    ----------
    curves
        Files of curves: one in each row under a header of positions, or columns id, t and value.
    report
        Also draw the modes, with a slider, in one HTML file.
    output
        Write each curve's scores as .csv, .tsv, .parquet, .jsonl or .xlsx.
    n_components
        How many modes, or the share of the variance that they should explain, such as 0.9.
    smoothing
        Smooth even complete curves: 1 is as much as the data choose, 10 is more.
    id
        The column that names a curve.
    time
        The column that holds a point's time or position.
    ignore
        A column to leave out. Can be repeated.
    """
    from typica.io.output import check_table_name
    from typica.modes.page import Study

    files = typica.io.list_files(curves, None)
    check_outputs([report, output], files)
    if output is not None:
        check_table_name(output)
    options = typica.io.ReadOptions(**vars(reading))
    study = Study.of(curves, options, id, time, ignore or (), n_components, smoothing)
    if report is not None:
        from typica.report import write_page

        write_page(study.page(pictures=True), report, files)
    if output is not None:
        typica.io.write_table(study.table(), output, files)
    if str(output) != "-":
        show(study.page(pictures=False))
    note_saved(report=report, scores=None if str(output) == "-" else output)
