"""Rules from a file: what `typica rules` learns, saves, reports and predicts with."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typica import storage
from typica.base.errors import InputError
from typica.base.files import PathLike, atomic_output
from typica.base.wording import counted, quoted
from typica.io.chunk import ReadOptions, Spelling
from typica.io.sources import list_files
from typica.io.table import Table, read_table
from typica.report.blocks import Page
from typica.report.shown import Shown
from typica.rules.conditions import Level
from typica.rules.frames import Column
from typica.rules.model import RuleSet
from typica.rules.page import rules_page
from typica.rules.predictions import Predictions
from typica.rules.reading import category_kind, cells_of, choose_columns
from typica.rules.validation import Validation, cross_validate

EXPORTS = (".txt", ".json", ".sql")
_MOST_CLASSES = 200
_MOST_NUMBERED_CLASSES = 10


@dataclass(repr=False)
class TableRules(Shown):
    """What `learn` and `load` return. Printing it gives the rules and how good they are."""

    rule_set: RuleSet
    target: Column
    validation: Validation | None
    header: list[str]
    """Every column of the table, for matching by position where a file has no header."""
    spelling: Spelling
    source: str
    notes: list[str]
    inputs: Sequence[PathLike] = ()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "inputs"}

    def predict(self, new: Any, **reading: Any) -> pl.DataFrame:
        """Return the rows of `new` with `prediction` and the rules that fired; see `Predictions`."""
        return pl.concat(self.predictions(new, **reading), how="diagonal_relaxed")

    def predictions(self, new: Any, **reading: Any) -> Predictions:
        return Predictions(self, new, ReadOptions(**reading))

    def save(self, path: PathLike) -> None:
        storage.save(self, path, self.inputs)

    def export(self, path: PathLike) -> None:
        """Write the rules as .txt, .json or .sql; the SQL queries a table named after the file."""
        check_export_name(path)
        rules, ending = self.rule_set, Path(path).suffix.lower()
        if ending == ".sql":
            text = rules.to_sql(self.source.partition(".")[0] or "data") + ";"
        else:
            text = rules.to_json() if ending == ".json" else rules.to_text()
        with atomic_output(path, self.inputs) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")

    def page(self, pictures: bool = True) -> Page:
        return rules_page(self, pictures)


def check_export_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in EXPORTS:
        raise InputError(f"{path}: unknown ending for rules. Use one of {', '.join(EXPORTS)}.")


def load(path: PathLike) -> TableRules:
    """Open a model file written by `TableRules.save` or `typica rules`."""
    if not os.path.isfile(path):
        raise InputError(f"{path}: there is no such model file. Make one with 'typica rules -o'.")
    return replace(storage.load(path, TableRules), inputs=[os.path.abspath(path)])


def learn(
    table: Any,
    target: str,
    *,
    task: str | None = None,
    ignore: Sequence[str] = (),
    type: Mapping[str, str] | None = None,
    balanced: bool = False,
    penalty: float = 1.0,
    max_rules: int | None = None,
    folds: int = 5,
    seed: int = 0,
    **reading: Any,
) -> TableRules:
    """Learn and cross-validate rules that predict the column `target` of a file or a frame.

    The keywords are the options of `typica rules`; `reading` takes those of `typica.learn`.
    """
    from typica.rules import fitting  # Predicting has no need of the compiler.

    settings = fitting.Settings(penalty, max_rules, seed)
    if folds < 0 or folds == 1 or seed < 0:
        raise InputError("--folds takes 2 or more, or 0 for no validation; --seed takes 0 or more.")
    read = read_table(table, ReadOptions(**reading))
    name = read.find(target, "--target")
    skipped = [ignore] if isinstance(ignore, str) else ignore
    skipped = [name, *(read.find(column, "--ignore") for column in skipped)]
    wished, cells = _target(read, name, task)
    columns = choose_columns(read, [n for n in read.names if n not in skipped], type or {})
    if not columns:
        raise InputError(
            " ".join(
                [f"{read.name}: no column is left to predict {quoted(name)} from.", *read.notes]
            )
        )
    known = cells.is_not_null()
    frame = pl.DataFrame([cells_of(read, c.name, c.kind) for c in columns]).filter(known)
    if not known.all():
        read.notes.append(
            f"Left out {counted(cells.null_count(), 'row')} with no {quoted(name)}; the first is "
            f"{read.place((~known).arg_true()[0])}."
        )
    classes, values = _values(cells.drop_nulls(), wished)
    if balanced and classes is None:
        raise InputError(f"--balanced needs classes, and {quoted(name)} is a number. Leave it out.")

    def fit(rows: NDArray[np.bool_]) -> RuleSet:
        series, own, weights = frame.filter(rows).get_columns(), values[rows], np.ones(rows.sum())
        if classes is None:
            return fitting.fit_numbers(columns, series, own, weights, settings)
        if balanced:
            weights = fitting.effective_weights(weights, fitting.balancing_factors(own, weights))
        return fitting.fit_classes(columns, series, own, classes, weights, settings)

    rule_set = fit(np.ones(len(values), bool))
    validation = cross_validate(fit, frame, values, classes, folds, seed) if folds else None
    files = [path for path in list_files(table, None) if path != "-"]
    source, protected = Path(files[0]).name if files else "", [*map(os.path.abspath, files)]
    return TableRules(
        rule_set, wished, validation, read.names, read.spelling, source, read.notes, protected
    )


def _target(table: Table, name: str, task: str | None) -> tuple[Column, pl.Series]:
    if task not in (None, "classify", "regress"):
        raise InputError(f"--task takes classify or regress, not {quoted(task)}.")
    where, stored = f"{table.name}: the target {quoted(name)}", table.type_of(name)
    if task == "regress" and stored != "number":
        raise InputError(f"{where} does not hold numbers. Leave out --task regress.")
    kind = category_kind(table, name, stored)
    if stored == "number":
        numbers = table.numbers(name).values
        distinct = np.unique(numbers[np.isfinite(numbers)])
        numbered = len(distinct) <= _MOST_NUMBERED_CLASSES and not (distinct % 1).any()
        if task == "regress" or (task is None and len(distinct) > 2 and not numbered):
            kind = "number"
    cells = cells_of(table, name, kind)
    if cells.dtype.is_float():
        cells = cells.set(cells.is_infinite().fill_null(False), None)
    count = cells.drop_nulls().n_unique()
    if count < 2:
        raise InputError(
            f"{where} has {'only one value' if count else 'no values'}, so there is nothing to "
            "tell apart. Give rows of at least two kinds, or use 'typica learn' on good rows alone."
        )
    if kind != "number" and (count > _MOST_CLASSES or count == len(cells) > 20):
        raise InputError(
            f"{where} has {count:,} different values in {len(cells):,} rows, too many for classes "
            f"(the limit is {_MOST_CLASSES}). Choose a column of classes or of numbers."
        )
    return Column(name, kind), cells


def _values(cells: pl.Series, target: Column) -> tuple[list[Level] | None, NDArray[Any]]:
    if target.kind == "number":
        return None, cells.to_numpy()
    classes = cells.unique().sort()
    if target.kind == "code" and (classes % 1 == 0).all() and (classes.abs() < 2**53).all():
        classes = classes.cast(pl.Int64)
    return classes.to_list(), cells.rank("dense").to_numpy().astype(np.int64) - 1
