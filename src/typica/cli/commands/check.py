from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note_saved, show
from typica.cli.options import PLAINLY, Reading


def command(
    model: Path,
    new: list[str],
    /,
    *,
    output: Annotated[
        str | None, Parameter(name=["--output", "-o"], allow_leading_hyphen=True)
    ] = None,
    report: Path | None = None,
    incidents: Path | None = None,
    masks: Path | None = None,
    false_alarms: float | None = None,
    false_discoveries: float | None = None,
    with_columns: bool = False,
    fail: bool = False,
    scheduler: str | None = None,
    reading: Reading = PLAINLY,
) -> int:
    """Flag the new items that are unlike the good ones, and say why.

    Parameters
    ----------
    model
        A model file from 'typica learn'.
    new
        Files, globs or folders to check; - is standard input.
    output
        Write every item's finding: .csv, .tsv, .parquet, .jsonl or .xlsx; - is CSV on stdout.
    report
        Write a report as one HTML file.
    incidents
        For series: write one row for each incident, in any format of --output.
    masks
        For photos: a folder for a mask of each flagged one.
    false_alarms
        The share of good items that may be flagged; by default the model's.
    false_discoveries
        Instead, flag only so many that about this share of the flags are false.
    with_columns
        Put the input's own columns beside the findings.
    fail
        Exit with 1 for more findings than chance explains, or one too strange for the batch.
    scheduler
        Run on the Dask cluster at this address, or on a new 'local' one. --output is then a folder.
    """
    from typica.io.output import check_table_name

    if scheduler and (incidents or masks):
        raise InputError("--incidents and --masks do not work with --scheduler. Leave one out.")
    # With a scheduler, the output is a folder and both it and the inputs may be URLs.
    table, inputs = (None, []) if scheduler else (output, typica.io.list_files(new, None))
    for name in filter(None, [table, incidents]):
        check_table_name(name)
    check_outputs([table, incidents, report], [model, *inputs])
    findings = typica.load(model).check(
        new,
        false_alarms,
        false_discoveries=false_discoveries,
        with_columns=with_columns,
        scheduler=scheduler,
        output=output if scheduler else None,
        **vars(reading),
    )
    # Files first: a reader that closes the pipe early must not cost them.
    if masks is not None:
        from typica.monitor.images import save_masks

        save_masks(findings, masks)
    if report is not None:
        findings.report(report)
    if incidents is not None:
        findings.save_incidents(incidents)
    if table is not None:
        findings.save(table)
    if output != "-":
        show(findings.page(pictures=False))
        note_saved(findings=output, report=report, incidents=incidents, masks=masks)
    return int(fail and findings.alarming)
