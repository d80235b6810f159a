from pathlib import Path

import typica
from typica.base.files import check_outputs
from typica.cli.console import note_saved, show
from typica.cli.options import PLAINLY, Output, Reading


def command(
    model: Path,
    new: list[str],
    /,
    *,
    output: Output | None = None,
    report: Path | None = None,
    masks: Path | None = None,
    false_alarms: float | None = None,
    false_discoveries: float | None = None,
    with_columns: bool = False,
    fail: bool = False,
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
    """
    from typica.io.output import check_table_name

    if output is not None:
        check_table_name(output)
    check_outputs([output, report], [model, *typica.io.list_files(new, None)])
    findings = typica.load(model).check(
        new,
        false_alarms,
        false_discoveries=false_discoveries,
        with_columns=with_columns,
        **vars(reading),
    )
    # Files first: a reader that closes the pipe early must not cost them.
    if masks is not None:
        from typica.monitor.images import save_masks

        save_masks(findings, masks)
    if report is not None:
        findings.report(report)
    if output is not None:
        findings.save(output)
    if str(output) != "-":
        show(findings.page(pictures=False))
        note_saved(findings=output, report=report, masks=masks)
    return int(fail and findings.alarming)
