from pathlib import Path
from typing import Literal

import typica
from typica.base.errors import InputError
from typica.base.files import check_outputs
from typica.cli.console import note, note_saved, show
from typica.cli.options import PLAINLY, Output, Reading


def command(
    table: list[str] | None = None,
    /,
    *,
    target: str | None = None,
    model: Path | None = None,
    output: Output | None = None,
    report: Path | None = None,
    export: Path | None = None,
    task: Literal["classify", "regress"] | None = None,
    ignore: list[str] | None = None,
    type: list[str] | None = None,
    balanced: bool = False,
    penalty: float = 1.0,
    max_rules: int | None = None,
    folds: int = 5,
    seed: int = 0,
    reading: Reading = PLAINLY,
) -> None:
    """Learn short readable rules that predict a column, or predict with saved ones.

    Parameters
    ----------
    table
        Files, globs or folders of rows; - is standard input.
    target
        Learn rules for this column, which holds classes or numbers.
    model
        Instead, predict with this model file; without a table, print its rules.
    output
        With --target, the model file to write. With --model, the predictions (default: stdout).
    report
        Write a report as one HTML file.
    export
        Write the rules as .txt, .json or .sql.
    task
        What to make of a target of numbers; up to 10 whole values are classes unless told.
    ignore
        A column to leave out. Can be repeated.
    type
        COLUMN=TYPE: number, category or date. Can be repeated.
    balanced
        Let every class weigh the same, however rare.
    penalty
        Higher gives fewer conditions, lower gives more.
    max_rules
        The most rules; by default 200 for classes and 20 for a number.
    folds
        Folds of cross-validation; 0 for none.
    seed
        Decides the folds, and the rows that are searched in a large table.
    """
    from typica.io.output import check_table_name
    from typica.rules.tables import check_export_name

    if (target is None) == (model is None) or not (table or model):
        raise InputError(
            "To learn, give TABLE --target COLUMN; to predict, give TABLE --model FILE."
        )
    if export is not None:
        check_export_name(export)
    inputs = [*typica.io.list_files(table, None)] if table else []
    check_outputs([output, report, export], [*inputs, *filter(None, [model])])
    if model is not None:
        if task or ignore or type or balanced or max_rules or (penalty, folds, seed) != (1, 5, 0):
            raise InputError("The options for learning need --target; a saved model is fixed.")
        if output is not None and not table:
            raise InputError("There is nothing to write to --output. Give a TABLE to predict for.")
        check_table_name(output or "-")
        rules = typica.rules.load(model)
    else:
        pairs = [wish.rpartition("=") for wish in type or ()]
        if not all(column for column, _, _ in pairs):
            raise InputError("--type takes COLUMN=TYPE, as in --type zip=category.")
        if str(output).lower().endswith(("-", ".csv", ".txt", ".json", ".sql", ".html")):
            raise InputError(
                f"{output}: with --target, --output is the model file, such as rules.typica. "
                "For the rules as text, JSON or SQL use --export, and for a page --report."
            )
        rules = typica.rules.learn(
            table,
            target or "",
            task=task,
            ignore=ignore or (),
            type={column: wished for column, _, wished in pairs},
            balanced=balanced,
            penalty=penalty,
            max_rules=max_rules,
            folds=folds,
            seed=seed,
            **vars(reading),
        )
        if output is not None:
            rules.save(output)
    if report is not None:
        rules.report(report)
    if export is not None:
        rules.export(export)
    if model is not None and table:
        predictions = rules.predictions(table, **vars(reading))
        predictions.save(output or "-")
        for line in predictions.summary():
            note(line)
        note_saved(predictions=None if str(output) == "-" else output)
    else:
        show(rules.page(pictures=False))
        note_saved(model=output)
    note_saved(report=report, rules=export)
